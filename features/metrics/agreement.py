"""How far the texts of a segment agree with those among them that vote."""

from collections.abc import Iterator

import numpy as np

from nbest.compute.arrays import Bools, Floats, Ints, group_ranges, offsets_of
from nbest.compute.kernels import kernel
from nbest.pool.pool import Pool
from nbest.tokens.ngrams import Items

_MOST_PSEUDO_REFERENCES = 100
"""In one segment, shared equally among the systems."""
_CHUNK_BYTES = 1 << 16


def pseudo_references(pool: Pool, depth: float = np.inf) -> Bools:
    """(candidates,) whether each is a pseudo-reference: among the first `depth` of its list, and not a failed output.

    In a segment where all of those failed, they all count.
    """
    first = pool.rank < depth
    if pool.voting is None:
        return first
    return first & (pool.voting | ~np.logical_or.reduceat(first & pool.voting, pool.offsets[:-1])[pool.segment])


def consensus_depth(pool: Pool) -> int:
    """The depth of `pseudo_references` that keeps the time linear in the size of the lists."""
    return max(1, _MOST_PSEUDO_REFERENCES // len(pool.systems))


def segment_chunks(pool: Pool) -> Iterator[tuple[int, int]]:
    """(start, stop) ranges of segments whose n-grams fit in the cache."""
    return group_ranges(offsets_of(pool.texts.ends - pool.texts.starts + 1)[pool.offsets], _CHUNK_BYTES)


def mean_f_scores(items: Items, offsets: Ints, voter: Ints, n_groups: int, beta: float) -> Floats:
    """(texts, groups) each text's mean F-score, from 0 to 100 and by chrF's formula, against each group of voters.

    `voter` is (texts,): the group that a text votes in, or -1.
    """
    agreement = np.zeros((len(voter), n_groups))
    _agree(items.member, items.tokens.offsets, items.offsets, offsets, voter.astype(np.int32), beta**2.0, agreement)
    return agreement


@kernel
def _agree(
    member: Ints,
    text_offsets: Ints,
    item_offsets: Ints,
    offsets: Ints,
    voter: Ints,
    beta_squared: float,
    agreement: Floats,
) -> None:
    """Each item gets a byte for each voter, so that a candidate's matches with all voters are one sum of vectors."""
    n_orders = member.shape[1]
    for segment in range(len(offsets) - 1):
        base = item_offsets[segment]
        voters = np.empty(offsets[segment + 1] - offsets[segment], np.int64)
        counts = np.zeros(agreement.shape[1])
        n_voters = 0
        for text in range(offsets[segment], offsets[segment + 1]):
            if voter[text] >= 0:
                voters[n_voters] = text
                counts[voter[text]] += 1
                n_voters += 1
        width = (n_voters + 31) // 32 * 32
        holds = np.zeros((item_offsets[segment + 1] - base, width), np.uint8)
        sizes = np.zeros(width)
        for column in range(n_voters):
            start, end = text_offsets[voters[column]], text_offsets[voters[column] + 1]
            sizes[column] = end - start
            for token in range(start, end):
                for n in range(min(n_orders, token - start + 1)):
                    holds[member[token, n] - base, column] = 1
        matches = np.empty(width, np.int32)
        precision, recall = np.empty(width), np.empty(width)
        for text in range(offsets[segment], offsets[segment + 1]):
            start, end = text_offsets[text], text_offsets[text + 1]
            for column in range(width):
                precision[column] = recall[column] = 0
            for n in range(min(n_orders, end - start)):
                for column in range(width):
                    matches[column] = 0
                for token in range(start + n, end):
                    held = holds[member[token, n] - base]
                    for column in range(width):
                        matches[column] += held[column]
                for column in range(width):
                    precision[column] += matches[column] / (end - start - n)
                    recall[column] += matches[column] / max(sizes[column] - n, 1.0)
            for column in range(n_voters):
                if precision[column] > 0:
                    score = 100 * (1 + beta_squared) * precision[column] * recall[column]
                    score /= beta_squared * precision[column] + recall[column]
                    group = voter[voters[column]]
                    agreement[text, group] += score / min(n_orders, end - start, sizes[column]) / counts[group]
