"""Agreement as features: with each list's first candidates (`consensus`), with all candidates (`mbr-*`, which is
minimum Bayes risk), and with the words that the rest of the document uses (`document`).
"""

from functools import partial

import numpy as np

from features.groups.base import FeatureGroup, FeatureInputs, FeatureValues
from features.metrics.agreement import consensus_depth, map_chunks, mean_f_scores, pseudo_references
from features.metrics.chrf import ORDER
from features.metrics.mbr import UTILITIES, expected_utility
from nbest.compute.arrays import Floats, Ints, group_of, take_groups
from nbest.pool.pool import Pool
from nbest.tokens.tokenizer import characters

CONSENSUS = "consensus.chrf"
_NEUTRAL_SHARE = 0.5


def consensus_columns(inputs: FeatureInputs) -> FeatureValues:
    """The mean over systems, and each system's own column: tuning their weights is weighted minimum Bayes risk."""
    pool = inputs.corpus.pool
    agreement = chrf_agreement(pool, inputs.settings.lowercase, inputs.jobs)
    columns = {CONSENSUS: agreement.mean(axis=1)}
    if len(pool.systems) > 1:
        columns |= {f"consensus[{name}]": agreement[:, index] for index, name in enumerate(pool.systems)}
    return columns


def chrf_agreement(pool: Pool, lowercase: bool = False, jobs: int | None = None) -> Floats:
    """(candidates, systems) the mean sentence chrF, from 0 to 100, against each system's first candidates.

    Where a system casts no vote, its column is the mean of the others.
    """
    group = np.where(pseudo_references(pool, consensus_depth(pool)), pool.system, -1)
    agreement = np.zeros((len(pool), len(pool.systems)))

    def fill(_: slice, rows: slice, offsets: Ints) -> None:
        letters = characters(pool.texts.take(rows), lowercase)
        agreement[rows] = mean_f_scores(letters, ORDER, offsets, group[rows], len(pool.systems), beta=2)

    map_chunks(fill, pool.texts, pool.offsets, jobs)
    if pool.succeeded is not None:
        has_vote = (np.maximum.reduceat(group, pool.list_offsets[:-1]) >= 0).reshape(pool.n_segments, -1)[pool.segment]
        agreement = np.where(has_vote, agreement, agreement.mean(axis=1, where=has_vote, keepdims=True))
    return agreement


def mbr_columns(utility: str, inputs: FeatureInputs) -> FeatureValues:
    return {f"mbr.{utility}": expected_utility(inputs.corpus.pool, utility, inputs.settings, inputs.jobs)}


def document_columns(inputs: FeatureInputs) -> FeatureValues:
    """Sum over a candidate's tokens how much the rest of its document supports each.

    A token's support is the share of systems that use it, averaged over the other segments where any does.
    A half is subtracted from that, so that length alone earns nothing.
    """
    corpus, tokens = inputs.corpus, inputs.tokens
    pool, size = corpus.pool, int(tokens.ids.max(initial=0)) + 1
    assert corpus.documents is not None
    positions, offsets = take_groups(tokens.offsets, pool.firsts.ravel())
    in_list = np.sort(group_of(offsets) * size + tokens.ids[positions])
    in_list = in_list[np.diff(in_list, prepend=-1) > 0]  # np.unique hashes, which takes 50 times as long here
    in_segment, votes = np.unique(in_list // size // len(pool.systems) * size + in_list % size, return_counts=True)
    if not len(in_segment):
        return {"document.agreement": np.zeros(len(pool))}
    _, member = np.unique(corpus.documents[in_segment // size] * size + in_segment % size, return_inverse=True)
    other_votes, others = np.bincount(member, votes)[member] - votes, np.bincount(member)[member] - 1
    support = (other_votes / len(pool.systems) - _NEUTRAL_SHARE * others) / (others + 1)
    row = group_of(tokens.offsets)
    keys = pool.segment[row] * size + tokens.ids
    position = np.searchsorted(in_segment, keys).clip(max=len(in_segment) - 1)
    agreement = np.bincount(row, support[position] * (in_segment[position] == keys), len(pool))
    return {"document.agreement": agreement.astype(np.float64)}


def _documents(inputs: FeatureInputs) -> str | None:
    return "--docs FILE" if inputs.corpus.documents is None else None


GROUPS = (
    FeatureGroup("consensus", consensus_columns),
    # Their time grows with the square of a list's depth, so `auto` leaves them out.
    *(FeatureGroup(f"mbr-{name}", partial(mbr_columns, name), suits=lambda metric: False) for name in UTILITIES),
    FeatureGroup("document", document_columns, [_documents]),
)
