"""Flags for broken output: empty, cut short, running on, or copied from the source.

Such output is too rare in a dev set for a weight to be learned, and a gain in BLEU does not excuse it. So a flagged
candidate drops a tier. Each flag compares with the segment's median, so a majority is never flagged.
"""

from functools import partial

import numpy as np

from features.groups.base import FeatureGroup, FeatureInputs, FeatureValues, Role, shared_source
from features.metrics.agreement import pseudo_references
from nbest.compute.arrays import Bools, Floats, offsets_of
from nbest.compute.segments import middle_values
from nbest.pool.pool import ALL_SYSTEMS, Corpus, Pool
from nbest.pool.texts import Texts

LENGTH_FLAGS, COPY_FLAG = ("guard.empty", "guard.truncated", "guard.runaway"), "guard.copied"
_LENGTH_FACTOR = 2
_SLACK_BYTES = 20
"""Short segments vary widely in length for good reasons."""
_LEAST_COMPARED = 5
"""The median is taken over at least this many candidates, equally many from the top of each list."""
_INITIALS = np.array([ord(chr(byte).lower()) if ord(" ") < byte < 0x80 else 0 for byte in range(256)])
"""The lowercase character that a text's first byte stands for, or 0 if the byte alone does not tell."""


def source_copies(corpus: Corpus) -> Bools:
    """(candidates,) whether each equals its system's source, apart from case and spacing."""
    pool, copies = corpus.pool, np.zeros(len(corpus.pool), bool)
    for lines in corpus.sources.values():
        sources, initials = [_squeezed(line) for line in lines], _INITIALS[pool.texts.first_bytes]
        has_source = np.array([corpus.source_of(system) is lines for system in pool.systems])[pool.system]
        source_initials = np.array([ord(source[:1] or " ") for source in sources])[pool.segment]
        (rows,) = (has_source & ((initials == 0) | (initials == source_initials))).nonzero()
        copies[rows] = [
            sources[segment].startswith(_squeezed(text[:2])) and _squeezed(text) == sources[segment]
            for text, segment in zip(pool.texts.take(rows), pool.segment[rows].tolist(), strict=True)
        ]
    return copies


def _squeezed(text: str) -> str:
    return "".join(text.split()).casefold()


def length_flags(inputs: FeatureInputs, whole_lists: bool = False) -> FeatureValues:
    pool = inputs.corpus.pool
    size = np.where(pool.texts.blank, 0.0, pool.texts.ends - pool.texts.starts)
    shortest, longest = (extreme.reduceat(size, pool.offsets[:-1]) for extreme in (np.minimum, np.maximum))
    if shortest.all() and (longest <= _LENGTH_FACTOR * shortest + _SLACK_BYTES).all():  # whatever the medians are
        return dict(zip(LENGTH_FLAGS, np.zeros((len(LENGTH_FLAGS), len(pool))), strict=True))
    lower, upper = _medians(pool, size, whole_lists)
    empty = (size == 0) & (upper > 0)
    truncated = (size > 0) & (_LENGTH_FACTOR * size + _SLACK_BYTES < lower)
    runaway = (upper > 0) & (size > _LENGTH_FACTOR * upper + _SLACK_BYTES)
    return dict(zip(LENGTH_FLAGS, np.array([empty, truncated, runaway], np.float64), strict=True))


def copy_flag(inputs: FeatureInputs) -> FeatureValues:
    return _minority_copies(inputs.corpus.pool, source_copies(inputs.corpus))


def _copy_flag_by_tokens(inputs: FeatureInputs) -> FeatureValues:
    """Version 1, in which a copy has the same tokens as the source."""
    pool, tokens = inputs.corpus.pool, inputs.tokens
    source = inputs.tokenizer.encode(Texts.of(inputs.corpus.sources[ALL_SYSTEMS]))
    copies = tokens.lengths == source.lengths[pool.segment]
    copies[copies] = [np.array_equal(tokens[row], source[pool.segment[row]]) for row in np.flatnonzero(copies)]
    return _minority_copies(pool, copies)


def _minority_copies(pool: Pool, copies: Bools) -> FeatureValues:
    flags = copies.astype(np.float64)
    return {COPY_FLAG: flags * (_medians(pool, flags)[1] == 0) if copies.any() else flags}


def _medians(pool: Pool, values: Floats, whole_lists: bool = False) -> tuple[Floats, Floats]:
    """(candidates,) the lower and the upper median over the segment's leading candidates, failed ones aside."""
    compared = pseudo_references(pool, len(pool) if whole_lists else -(-_LEAST_COMPARED // len(pool.systems)))
    lower, upper = middle_values(values[compared], offsets_of(np.bincount(pool.segment[compared])))
    return lower[pool.segment], upper[pool.segment]


GROUPS = (
    FeatureGroup("guards", length_flags, role=Role.GUARD),
    # Samples come in no order, so the first few do not speak for the rest.
    FeatureGroup("sample-guards", partial(length_flags, whole_lists=True), role=Role.GUARD, suits=lambda metric: False),
    FeatureGroup("copy-guard", copy_flag, [shared_source], Role.GUARD, older=[_copy_flag_by_tokens]),
)
