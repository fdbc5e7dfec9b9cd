"""Features of a candidate's length, its place in its list, and the system that made it."""

import numpy as np

from features.groups.base import FeatureGroup, FeatureInputs, FeatureValues
from features.metrics.agreement import pseudo_references
from nbest.compute.segments import medians

LENGTH = "length.tokens"
RANK = "rank.log"


def system_name(system: str) -> str:
    return f"system[{system}]"


def length_columns(inputs: FeatureInputs) -> FeatureValues:
    """Tokens, and how far that is from the median of the systems' first candidates."""
    pool, lengths = inputs.corpus.pool, inputs.tokens.lengths.astype(np.float64)
    firsts = np.where(pseudo_references(pool, 1), lengths, np.nan)[pool.firsts.ravel()]
    median = medians(firsts, np.arange(pool.n_segments + 1) * len(pool.systems))[pool.segment * len(pool.systems)]
    return {LENGTH: lengths, "length.deviation": np.abs(lengths - median)}


def rank_columns(inputs: FeatureInputs) -> FeatureValues:
    rank = inputs.corpus.pool.rank
    return {RANK: np.log1p(rank, dtype=np.float64), "rank.first": (rank == 0).astype(np.float64)}


def system_columns(inputs: FeatureInputs) -> FeatureValues:
    """The paper's scheme coding (SC)."""
    pool = inputs.corpus.pool
    return {system_name(name): (pool.system == index).astype(np.float64) for index, name in enumerate(pool.systems)}


GROUPS = (
    FeatureGroup("system", system_columns),
    FeatureGroup("rank", rank_columns),
    FeatureGroup("length", length_columns),
)
