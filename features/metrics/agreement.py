"""Comparing the candidates of a segment with its pseudo-references, which are other candidates.

Each n-gram gets a row with a byte for each pseudo-reference, so that a text's matches with all of them are a sum of
rows. Consensus, the quality features and minimum Bayes risk all count matches in this way.
"""

from collections.abc import Callable

import numpy as np

from features.metrics.matches import SECONDS_AN_NGRAM, count_by_sorting
from nbest.compute.arrays import Bools, Bytes, Floats, Ints, group_of, group_ranges, offsets_of, take_groups
from nbest.compute.kernels import is_worth_calling, kernel
from nbest.compute.threads import thread_map
from nbest.pool.pool import Pool
from nbest.pool.texts import Texts
from nbest.tokens.ngrams import list_items
from nbest.tokens.tokenizer import Tokens

_MOST_PSEUDO_REFERENCES = 100
"""In one segment, shared equally among the systems."""
_CHUNK_BYTES = 1 << 16
_LANES = 32
"""Wide rows are padded to a multiple of this, so that vector instructions add all of their bytes."""


def pseudo_references(pool: Pool, depth: float = np.inf) -> Bools:
    """(candidates,) whether each is a pseudo-reference: among the first `depth` of its list, and not a failed output.

    In a segment where all of those failed, they all count.
    """
    first = pool.rank < depth
    if pool.succeeded is None:
        return first
    return first & (pool.succeeded | ~np.logical_or.reduceat(first & pool.succeeded, pool.offsets[:-1])[pool.segment])


def consensus_depth(pool: Pool) -> int:
    """The depth of `pseudo_references` that keeps the time linear in the size of the lists."""
    return max(1, _MOST_PSEUDO_REFERENCES // len(pool.systems))


def map_chunks(work: Callable[[slice, slice, Ints], None], texts: Texts, offsets: Ints, jobs: int | None) -> None:
    """Call `work(segments, rows, offsets from 0)` on threads, for runs of segments whose n-grams fit in the cache."""

    def run(chunk: tuple[int, int]) -> None:
        bounds = offsets[chunk[0] : chunk[1] + 1]
        work(slice(*chunk), slice(bounds[0], bounds[-1]), bounds - bounds[0])

    chunks = list(group_ranges(offsets_of(texts.ends - texts.starts + 1)[offsets], _CHUNK_BYTES))
    thread_map(run, chunks, jobs if len(chunks) > 1 else 1)


def mean_f_scores(tokens: Tokens, n_orders: int, offsets: Ints, group: Ints, n_groups: int, beta: float) -> Floats:
    """(texts, groups) each text's mean F-score against each group of pseudo-references, from 0 to 100.

    The formula is chrF's (Popović 2015). `group` is (texts,), and -1 for a text that is no pseudo-reference.
    """
    means = np.zeros((len(group), n_groups))
    most_references = np.bincount(group_of(offsets), group >= 0).max(initial=0)
    # A job of a few lines takes twice as long if it has to load numba.
    if is_worth_calling(_add_f_scores, SECONDS_AN_NGRAM * n_orders * len(tokens.ids) * most_references):
        items = list_items(tokens, offsets, n_orders)
        _add_f_scores(items.member, tokens.offsets, items.offsets, offsets, group.astype(np.int32), beta, means)
    else:
        _add_f_scores_by_sorting(tokens, n_orders, offsets, group, beta, means)
    return means


def _add_f_scores_by_sorting(
    tokens: Tokens, n_orders: int, offsets: Ints, group: Ints, beta: float, means: Floats
) -> None:
    """The same values, to the last bit, with no kernel. Its arrays have a row for each text and reference."""
    segment, references = group_of(offsets), np.flatnonzero(group >= 0)
    text, pair_offsets = take_groups(offsets, segment[references])
    reference = references[group_of(pair_offsets)]
    places, spans = take_groups(tokens.offsets, text)
    matches = count_by_sorting(Tokens(tokens.ids[places], spans), pair_offsets, tokens, references[:, None], n_orders)
    totals = np.maximum(tokens.lengths[:, None] - np.arange(n_orders), 1)
    precision, recall = (matches / totals[text]).sum(axis=1), (matches / totals[reference]).sum(axis=1)
    orders = np.minimum(tokens.lengths[text], tokens.lengths[reference]).clip(max=n_orders)
    voters = segment[reference] * means.shape[1] + group[reference]
    group_sizes = np.bincount(segment[references] * means.shape[1] + group[references])[voters]
    with np.errstate(invalid="ignore"):
        scores = 100 * (1 + beta**2) * precision * recall / (beta**2 * precision + recall) / orders / group_sizes
    np.add.at(means, (text, group[reference]), np.where(precision > 0, scores, 0))


@kernel
def index_references(member: Ints, spans: Ints, references: Ints, n_items: int, row_of: Ints) -> Bytes:
    """(rows, references) whether each reference holds each of a segment's `n_items` items. Row 0 is empty.

    `row_of` (items,) gets the items' rows. It must be 0 for all items of the segment.
    """
    most = member.shape[1] * (spans[references + 1] - spans[references]).sum()
    width = len(references) if len(references) < _LANES // 4 else -(-len(references) // _LANES) * _LANES
    holds, n_rows = np.zeros((min(n_items, most) + 1, width), np.uint8), 0
    for column, text in enumerate(references):
        for n in range(member.shape[1]):
            for token in range(spans[text] + n, spans[text + 1]):
                item = np.uint32(member[token, n])
                n_rows += row_of[item] == 0
                row_of[item] = row_of[item] or n_rows
                holds[np.uint32(row_of[item]), column] = 1
    return holds


@kernel
def count_matches(member: Ints, row_of: Ints, holds: Bytes, matches: Floats) -> None:
    """Fill `matches` (orders, references) with the clipped n-gram matches of the text whose items are `member`."""
    width = holds.shape[1]
    rows, part = np.empty(len(member) + 8, np.uint32), np.empty(width, np.uint8)
    for n in range(len(matches)):
        count, matched = 0, matches[n]
        for token in range(n, len(member)):
            row = rows[count] = row_of[member[token, n]]
            count += row > 0
        for spare in range(count, count + 8):
            rows[spare] = 0
        for i in range(len(matched)):
            matched[i] = 0
        for start in range(0, count, 248):  # as many as a byte can count, eight at a time
            for i in range(width):
                part[i] = 0
            for at in range(start, min(count, start + 248), 8):
                a, b, c, d = holds[rows[at]], holds[rows[at + 1]], holds[rows[at + 2]], holds[rows[at + 3]]
                e, f, g, h = holds[rows[at + 4]], holds[rows[at + 5]], holds[rows[at + 6]], holds[rows[at + 7]]
                for i in range(width):
                    part[i] += a[i] + b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + h[i]
            for i in range(len(matched)):
                matched[i] += part[i]


@kernel
def _add_f_scores(
    member: Ints, spans: Ints, item_offsets: Ints, offsets: Ints, group: Ints, beta: float, means: Floats
) -> None:
    n_orders, row_of = member.shape[1], np.zeros(item_offsets[-1], np.int32)
    for segment in range(len(offsets) - 1):
        references = offsets[segment] + np.flatnonzero(group[offsets[segment] : offsets[segment + 1]] >= 0)
        holds = index_references(member, spans, references, item_offsets[segment + 1] - item_offsets[segment], row_of)
        groups, lengths = group[references], (spans[references + 1] - spans[references]).astype(np.float64)
        group_sizes = np.bincount(groups)[groups].astype(np.float64)
        matches, scores, recalls = np.empty((n_orders, len(groups))), np.empty(len(groups)), np.empty(len(groups))
        for text in range(offsets[segment], offsets[segment + 1]):
            count_matches(member[spans[text] : spans[text + 1]], row_of, holds, matches)
            _f_scores(matches, spans[text + 1] - spans[text], lengths, group_sizes, beta, scores, recalls)
            for column in range(len(groups)):
                means[text, groups[column]] += scores[column]


@kernel
def _f_scores(
    matches: Floats, length: int, lengths: Floats, divisors: Floats, beta: float, scores: Floats, recalls: Floats
) -> None:
    """Fill `scores` with the text's F-score against each reference, over its divisor. `recalls` is working space.

    This divides where `mbr._chrf` multiplies by reciprocals. Stored models depend on the rounding of each.
    """
    most = min(len(matches), length)
    for column in range(len(scores)):
        scores[column] = recalls[column] = 0
    for n in range(most):
        matched = matches[n]
        for column in range(len(scores)):
            scores[column] += matched[column] / (length - n)
            recalls[column] += matched[column] / max(lengths[column] - n, 1.0)
    for column in range(len(scores)):
        precision, recall, orders = scores[column], recalls[column], min(float(most), lengths[column])
        score = 100 * (1 + beta**2) * precision * recall / (beta**2 * precision + recall) / orders / divisors[column]
        scores[column] = score if precision > 0 else 0.0
