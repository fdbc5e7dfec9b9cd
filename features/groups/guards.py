"""Flags for broken output: empty, cut short, running on, or copied from the source.

Such output is too rare in a dev set for a weight to be learned, and a gain in BLEU does not excuse it. So a flagged
candidate loses to any other, and a flag is raised only against the evidence of most of the segment's candidates.
"""

import numpy as np

from features.groups.base import FeatureGroup, FeatureInputs, FeatureValues, Role, shared_source
from features.metrics.agreement import pseudo_references
from nbest.compute.arrays import Ints, group_of, offsets_of
from nbest.pool.pool import ALL_SYSTEMS, Corpus, Pool
from nbest.pool.texts import Texts

_LENGTH_FACTOR = 2
_SLACK_BYTES = 20
"""Short segments vary widely in length for good reasons."""
_LEAST_WITNESSES = 5


def guard_flags(corpus: Corpus) -> dict[str, str]:
    """The group of each flag that this input allows."""
    flags = dict.fromkeys(("guard.empty", "guard.truncated", "guard.runaway"), "guards")
    return flags | ({"guard.copied": "copy-guard"} if ALL_SYSTEMS in corpus.sources else {})


def guard_columns(inputs: FeatureInputs) -> FeatureValues:
    pool = inputs.corpus.pool
    size = np.where(inputs.tokens.lengths > 0, pool.texts.ends - pool.texts.starts, 0)
    lower, upper = _medians(pool, size)
    flags = {
        "guard.empty": (size == 0) & (upper > 0),
        "guard.truncated": (size > 0) & (_LENGTH_FACTOR * size + _SLACK_BYTES < lower),
        "guard.runaway": (upper > 0) & (size > _LENGTH_FACTOR * upper + _SLACK_BYTES),
    }
    return {name: flag.astype(np.float64) for name, flag in flags.items()}


def copy_columns(inputs: FeatureInputs) -> FeatureValues:
    pool, sources = inputs.corpus.pool, inputs.corpus.sources[ALL_SYSTEMS]
    source = inputs.tokenizer.encode(Texts.of(sources))
    tokens = inputs.tokens
    copied = np.zeros(len(pool), np.int64)
    suspects = np.flatnonzero(tokens.lengths == source.lengths[pool.segment])
    copied[suspects] = [np.array_equal(tokens[row], source[pool.segment[row]]) for row in suspects]
    return {"guard.copied": (copied > _medians(pool, copied)[1]).astype(np.float64)}


def _medians(pool: Pool, values: Ints) -> tuple[Ints, Ints]:
    """(candidates,) twice: the lower and the upper median over the first few candidates of the segment's lists."""
    witnesses = pseudo_references(pool, -(-_LEAST_WITNESSES // len(pool.systems)))
    offsets = offsets_of(np.bincount(pool.segment[witnesses]))
    ordered = values[witnesses][np.lexsort((values[witnesses], group_of(offsets)))]
    middle = offsets[:-1] + offsets[1:]
    return ordered[(middle - 1) // 2][pool.segment], ordered[middle // 2][pool.segment]


GROUPS = (
    FeatureGroup("guards", guard_columns, role=Role.GUARD),
    FeatureGroup("copy-guard", copy_columns, [shared_source], Role.GUARD),
)
