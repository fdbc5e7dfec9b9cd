"""Minimum Bayes risk as features: `consensus` compares with each list's first candidates, and `mbr-*` with all."""

from functools import partial

import numpy as np

from features.groups.base import FeatureGroup, FeatureInputs, FeatureValues
from features.metrics.agreement import consensus_depth, map_chunks, mean_f_scores, pseudo_references
from features.metrics.chrf import ORDER
from features.metrics.mbr import UTILITIES, expected_utility
from nbest.compute.arrays import Floats, Ints
from nbest.pool.pool import Pool
from nbest.tokens.ngrams import list_items
from nbest.tokens.tokenizer import characters

CONSENSUS = "consensus.chrf"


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
        items = list_items(characters(pool.texts.take(rows), lowercase), offsets, ORDER)
        agreement[rows] = mean_f_scores(items, offsets, group[rows], len(pool.systems), beta=2)

    map_chunks(fill, pool.texts, pool.offsets, jobs)
    if pool.voting is not None:
        has_vote = (np.maximum.reduceat(group, pool.list_offsets[:-1]) >= 0).reshape(pool.n_segments, -1)[pool.segment]
        agreement = np.where(has_vote, agreement, agreement.mean(axis=1, where=has_vote, keepdims=True))
    return agreement


def mbr_columns(utility: str, inputs: FeatureInputs) -> FeatureValues:
    return {f"mbr.{utility}": expected_utility(inputs.corpus.pool, utility, inputs.settings, inputs.jobs)}


GROUPS = (
    FeatureGroup("consensus", consensus_columns),
    # Their time grows with the square of a list's depth, so `auto` leaves them out.
    *(FeatureGroup(f"mbr-{name}", partial(mbr_columns, name), suits=lambda metric: False) for name in UTILITIES),
)
