"""Consensus: a candidate's mean chrF against the others, which is the utility of minimum Bayes risk decoding."""

import numpy as np

from features.groups.base import FeatureGroup, FeatureInputs, FeatureValues
from features.metrics.agreement import consensus_depth, map_chunks, mean_f_scores, pseudo_references
from features.metrics.chrf import ORDER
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
        heard = (np.maximum.reduceat(group, pool.list_offsets[:-1]) >= 0).reshape(pool.n_segments, -1)[pool.segment]
        agreement = np.where(heard, agreement, agreement.mean(axis=1, where=heard, keepdims=True))
    return agreement


GROUP = FeatureGroup("consensus", consensus_columns)
