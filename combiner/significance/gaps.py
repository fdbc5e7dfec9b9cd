"""Imported scores with gaps. Statistics are (runs, segments, 2): (score, 1), or (0, 0) where there is no score."""

from collections.abc import Sequence

import numpy as np

from nbest.compute.arrays import Floats


def shared(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Two systems' statistics, with only the segments that both have."""
    both = (first[0, :, 1] * second[0, :, 1])[:, None]
    return first * both, second * both


def adjusted(systems: Sequence[Floats]) -> list[Floats]:
    """Statistics (1, segments, 2) whose mean is a system's score if all had been scored on the same segments.

    A system that was rated on easy segments would lead a ranking by plain means. So each score is taken as a system's
    effect plus a segment's, and both are fitted by least squares. A segment's statistic is the system's estimate plus
    that segment's influence on it, so that resampling segments gives the variance of the fit without fitting again.
    """
    scores, has = np.stack([runs.mean(axis=0) for runs in systems]).transpose(2, 1, 0)
    counts = has.sum(axis=1, keepdims=True)
    weights, scored = has / np.maximum(counts, 1), counts > 0

    def centred(values: Floats) -> Floats:
        return has * (values - (weights * values).sum(axis=1, keepdims=True))

    inverse = np.linalg.pinv(np.diag(has.sum(axis=0)) - has.T @ weights, rcond=1e-10, hermitian=True)
    effects = inverse @ centred(scores).sum(axis=0)
    level = (weights * (scores - effects)).sum(axis=1, keepdims=True)
    values = scored * (level + effects + scored.sum() * centred(scores - effects) @ inverse)
    return [np.column_stack([column, scored])[None] for column in values.T]
