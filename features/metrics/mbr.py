"""Exact minimum Bayes risk: each candidate's mean sentence score against all of its segment's, itself included.

Equal texts are merged and vote with their count. Each n-gram then gets a row with a byte for each voter, so that a
candidate's matches with hundreds of voters are one sum of rows. Voters go in tiles: no matrix of pairs is ever held.
"""

import math

import numpy as np

from features.metrics import bleu, chrf
from features.metrics.agreement import pseudo_references
from features.metrics.base import MetricSettings
from nbest.compute.arrays import Bytes, Floats, Ints, group_ranges, offsets_of
from nbest.compute.kernels import kernel
from nbest.compute.threads import thread_map
from nbest.pool.copies import first_copies
from nbest.pool.pool import Pool
from nbest.tokens.ngrams import list_items
from nbest.tokens.tokenizer import Tokenizer, characters

UTILITIES = {"chrf": chrf.ORDER, "bleu": bleu.ORDER}
"""The longest n-gram of each."""
_CHUNK_BYTES = 1 << 16
_TILE_VOTERS = 256
_TILE_BYTES = 1 << 27
"""The most that a tile's rows can take. Long texts go in narrower tiles."""
_DECIMALS = 10
"""Beyond these, sums differ only by their order, which must not break a tie."""
_TINY = 1e-300
_DEFAULTS = MetricSettings()


def expected_utility(
    pool: Pool, utility: str = "chrf", settings: MetricSettings = _DEFAULTS, jobs: int | None = None
) -> Floats:
    """(candidates,) from 0 to 100. A repeated text votes each time."""
    voting = pseudo_references(pool)
    distinct, copy_of = np.unique(first_copies(pool.texts, pool.offsets), return_inverse=True)
    texts, starts = pool.texts.take(distinct), np.searchsorted(distinct, pool.offsets)
    votes = np.bincount(copy_of, voting).astype(np.float64)
    tokenizer = Tokenizer(settings.tokenize, settings.lowercase) if utility == "bleu" else None
    sums = np.zeros(len(texts))

    def fill(segments: tuple[int, int]) -> None:
        own = starts[segments[0] : segments[1] + 1]
        rows, own = slice(own[0], own[-1]), own - own[0]
        tokens = tokenizer.encode(texts.take(rows)) if tokenizer else characters(texts.take(rows), settings.lowercase)
        items = list_items(tokens, own, UTILITIES[utility])
        _add_votes(items.member, tokens.offsets, items.offsets, own, votes[rows], utility == "bleu", sums[rows])

    thread_map(fill, group_ranges(offsets_of(texts.ends - texts.starts + 1)[starts], _CHUNK_BYTES), jobs)
    return np.round(sums[copy_of] / np.bincount(pool.segment, voting)[pool.segment], _DECIMALS)


@kernel
def _match(member: Ints, n: int, row_of: Ints, holds: Bytes, rows: Ints, part: Bytes, matches: Floats) -> None:
    """One text's matches of order n + 1 with each voter. Row 0 of `holds` is empty."""
    count, width = 0, len(part)
    for token in range(n, len(member)):
        row = rows[count] = row_of[member[token, n]]
        count += row > 0
    for spare in range(count, count + 8):
        rows[spare] = 0
    for voter in range(width):
        matches[voter] = 0
    for start in range(0, count, 248):  # as many as a byte can count, eight at a time
        for voter in range(width):
            part[voter] = 0
        for at in range(start, min(count, start + 248), 8):
            a, b, c, d = holds[rows[at]], holds[rows[at + 1]], holds[rows[at + 2]], holds[rows[at + 3]]
            e, f, g, h = holds[rows[at + 4]], holds[rows[at + 5]], holds[rows[at + 6]], holds[rows[at + 7]]
            for i in range(width):
                part[i] += a[i] + b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + h[i]
        for voter in range(width):
            matches[voter] += part[voter]


@kernel
def _chrf(matches: Floats, length: int, lengths: Floats, shares: Floats, given: Floats, taken: Floats) -> None:
    """The text's score against each voter is `given`, and the voter's against the text is `taken`.

    `shares` (orders, voters) is one over each voter's number of n-grams.
    """
    for voter in range(len(given)):
        given[voter] = taken[voter] = 0
    for n in range(len(matches)):
        own, matched, share = 1 / max(length - n, 1), matches[n], shares[n]
        for voter in range(len(given)):
            given[voter] += matched[voter] * own
            taken[voter] += matched[voter] * share[voter]
    most = float(min(len(matches), length))
    for voter in range(len(given)):
        precision, recall, orders = given[voter], taken[voter], min(most, lengths[voter])
        given[voter] = 500 * precision * recall / ((4 * precision + recall) * orders + _TINY)
        taken[voter] = 500 * precision * recall / ((4 * recall + precision) * orders + _TINY)


@kernel
def _bleu(matches: Floats, voter: int, length: float, reference_length: float) -> float:
    """As sacrebleu's `sentence_bleu`: exponential smoothing, and effective order."""
    if not matches[0, voter]:
        return 0.0
    orders, found, totals, unmatched = min(4, int(length)), 1.0, 1.0, 1.0
    for n in range(orders):
        if not matches[n, voter]:
            unmatched /= 2
        found *= max(matches[n, voter], unmatched)
        totals *= length - n
    mean = math.sqrt(math.sqrt(found / totals)) if orders == 4 else (found / totals) ** (1 / orders)
    return 100 * mean * (math.exp(1 - reference_length / length) if length < reference_length else 1.0)


@kernel
def _add_votes(
    member: Ints, spans: Ints, item_offsets: Ints, offsets: Ints, votes: Floats, is_bleu: bool, sums: Floats
) -> None:
    n_orders = member.shape[1]
    row_of = np.zeros(item_offsets[-1], np.int32)
    for segment in range(len(offsets) - 1):
        first, end = offsets[segment], offsets[segment + 1]
        rows = np.empty(spans[end] - spans[first] + 8, np.uint32)
        while first < end:
            width = min(end - first, _TILE_VOTERS)
            while width > 1 and (spans[first + width] - spans[first]) * n_orders * width > _TILE_BYTES:
                width //= 2
            for item in range(item_offsets[segment], item_offsets[segment + 1]):
                row_of[item] = 0
            n_rows = 1
            for token in range(spans[first], spans[first + width]):
                for item in member[token]:
                    if item >= 0 and not row_of[item]:
                        row_of[item] = n_rows
                        n_rows += 1
            holds = np.zeros((n_rows, width), np.uint8)
            lengths, given, taken, part = np.empty(width), np.empty(width), np.empty(width), np.empty(width, np.uint8)
            shares, matches = np.empty((n_orders, width)), np.empty((n_orders, width))
            for voter in range(width):
                lengths[voter] = spans[first + voter + 1] - spans[first + voter]
                for n in range(n_orders):
                    shares[n, voter] = 1 / max(lengths[voter] - n, 1.0)
                    for token in range(spans[first + voter] + n, spans[first + voter + 1]):
                        holds[row_of[member[token, n]], voter] = 1
            weights, totals = votes[first : first + width], sums[first : first + width]
            for text in range(first, end):  # matches are symmetric, so earlier tiles have had their turn
                own = member[spans[text] : spans[text + 1]]
                for n in range(n_orders):
                    _match(own, n, row_of, holds, rows, part, matches[n])
                if is_bleu:
                    for voter in range(width):
                        given[voter] = _bleu(matches, voter, float(len(own)), lengths[voter])
                        taken[voter] = _bleu(matches, voter, lengths[voter], float(len(own)))
                else:
                    _chrf(matches, len(own), lengths, shares, given, taken)
                total, back = 0.0, votes[text] * (text >= first + width)
                for voter in range(width):
                    total += weights[voter] * given[voter]
                    totals[voter] += back * taken[voter]
                sums[text] += total
            first += width
