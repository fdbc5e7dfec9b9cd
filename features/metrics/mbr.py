"""Exact minimum Bayes risk (Kumar & Byrne 2004): each candidate's mean sentence score against its segment's candidates.

Equal texts are merged, and weighted by their count. Pseudo-references are taken in tiles, so that no matrix of all
pairs is ever held.
"""

import math

import numpy as np

from features.metrics import bleu, chrf
from features.metrics.agreement import count_matches, index_references, map_chunks, pseudo_references
from features.metrics.base import MetricSettings
from nbest.compute.arrays import Floats, Ints
from nbest.compute.kernels import kernel
from nbest.pool.copies import first_copies
from nbest.pool.pool import Pool
from nbest.tokens.ngrams import list_items
from nbest.tokens.tokenizer import Tokenizer, characters

UTILITIES = {"chrf": chrf.ORDER, "bleu": bleu.ORDER}
"""The longest n-gram of each."""
_TILE_REFERENCES = 256
_TILE_BYTES = 1 << 27
"""The most that a tile's rows can take. Long texts go in narrower tiles."""
_DECIMALS = 10
"""Beyond these, sums differ only by their order, which must not break a tie."""
_TINY = 1e-300
_DEFAULTS = MetricSettings()


def expected_utility(
    pool: Pool, utility: str = "chrf", settings: MetricSettings = _DEFAULTS, jobs: int | None = None
) -> Floats:
    """(candidates,) from 0 to 100. A repeated text counts as a pseudo-reference each time."""
    is_reference = pseudo_references(pool)
    distinct, copy_of = np.unique(first_copies(pool.texts, pool.offsets), return_inverse=True)
    texts, starts = pool.texts.take(distinct), np.searchsorted(distinct, pool.offsets)
    weights = np.bincount(copy_of, is_reference).astype(np.float64)
    tokenizer = Tokenizer(settings.tokenize, settings.lowercase) if utility == "bleu" else None
    sums = np.zeros(len(texts))

    def fill(_: slice, rows: slice, offsets: Ints) -> None:
        tokens = tokenizer.encode(texts.take(rows)) if tokenizer else characters(texts.take(rows), settings.lowercase)
        items, is_bleu = list_items(tokens, offsets, UTILITIES[utility]), utility == "bleu"
        _add_utilities(items.member, tokens.offsets, items.offsets, offsets, weights[rows], is_bleu, sums[rows])

    map_chunks(fill, texts, starts, jobs)
    return np.round(sums[copy_of] / np.bincount(pool.segment, is_reference)[pool.segment], _DECIMALS)


@kernel
def _chrf(matches: Floats, length: int, lengths: Floats, shares: Floats, forward: Floats, backward: Floats) -> None:
    """Fill `forward` with the text's score against each reference, and `backward` with theirs against the text.

    `shares` (orders, references) is one over each reference's number of n-grams.
    """
    for column in range(len(forward)):
        forward[column] = backward[column] = 0
    for n in range(len(matches)):
        text_share, matched, share = 1 / max(length - n, 1), matches[n], shares[n]
        for column in range(len(forward)):
            forward[column] += matched[column] * text_share
            backward[column] += matched[column] * share[column]
    most = float(min(len(matches), length))
    for column in range(len(forward)):
        precision, recall, orders = forward[column], backward[column], min(most, lengths[column])
        forward[column] = 500 * precision * recall / ((4 * precision + recall) * orders + _TINY)
        backward[column] = 500 * precision * recall / ((4 * recall + precision) * orders + _TINY)


@kernel
def _bleu(matches: Floats, column: int, length: float, reference_length: float) -> float:
    """As sacrebleu's `sentence_bleu`: exponential smoothing, and effective order."""
    if not matches[0, column]:
        return 0.0
    orders, matched, totals, unmatched = min(4, int(length)), 1.0, 1.0, 1.0
    for n in range(orders):
        if not matches[n, column]:
            unmatched /= 2
        matched *= max(matches[n, column], unmatched)
        totals *= length - n
    mean = math.sqrt(math.sqrt(matched / totals)) if orders == 4 else (matched / totals) ** (1 / orders)
    return 100 * mean * (math.exp(1 - reference_length / length) if length < reference_length else 1.0)


@kernel
def _add_utilities(
    member: Ints, spans: Ints, item_offsets: Ints, offsets: Ints, weights: Floats, is_bleu: bool, sums: Floats
) -> None:
    n_orders, row_of = member.shape[1], np.empty(item_offsets[-1], np.int32)
    for segment in range(len(offsets) - 1):
        first, end = offsets[segment], offsets[segment + 1]
        segment_rows = row_of[item_offsets[segment] : item_offsets[segment + 1]]
        while first < end:
            width = min(end - first, _TILE_REFERENCES)
            while width > 1 and (spans[first + width] - spans[first]) * n_orders * width > _TILE_BYTES:
                width //= 2
            segment_rows[:] = 0
            holds = index_references(member, spans, np.arange(first, first + width), len(segment_rows), row_of)
            lengths, forward, backward = np.empty(width), np.empty(width), np.empty(width)
            shares, matches = np.empty((n_orders, width)), np.empty((n_orders, width))
            for column in range(width):
                lengths[column] = spans[first + column + 1] - spans[first + column]
                for n in range(n_orders):
                    shares[n, column] = 1 / max(lengths[column] - n, 1.0)
            tile_weights, tile_sums = weights[first : first + width], sums[first : first + width]
            for text in range(first, end):  # matches are symmetric, so earlier tiles have had their turn
                count_matches(member[spans[text] : spans[text + 1]], row_of, holds, matches)
                length = spans[text + 1] - spans[text]
                if is_bleu:
                    for column in range(width):
                        forward[column] = _bleu(matches, column, float(length), lengths[column])
                        backward[column] = _bleu(matches, column, lengths[column], float(length))
                else:
                    _chrf(matches, length, lengths, shares, forward, backward)
                total, weight = 0.0, weights[text] if text >= first + width else 0.0
                for column in range(width):
                    total += tile_weights[column] * forward[column]
                    tile_sums[column] += weight * backward[column]
                sums[text] += total
            first += width
