"""sacrebleu's paired tests, faults included, for matching a published figure.

The calls to the random generator have sacrebleu's shapes and order, on which equal results depend.
"""

import numpy as np

from combiner.significance.inference import Outcome
from combiner.significance.resampling import Pairs, Resampler
from nbest.compute.arrays import Floats

BOOTSTRAP_RESAMPLES = 1000
"""sacrebleu's default, both for its bootstrap test and for the intervals beside its randomization test."""

_BLOCK = 500


def randomization_test(resampler: Resampler, pairs: Pairs, baseline: int) -> Outcome:
    """`--paired-ar --confidence`. Only a strictly larger difference counts, so a tie is taken as evidence."""
    random = np.random.default_rng(resampler.seed)
    swaps = random.integers(2, size=(resampler.resamples, resampler.n_units), dtype=bool)
    threshold = resampler.pooled_gaps(pairs) + resampler.tolerance
    blocks = np.split(swaps, range(_BLOCK, len(swaps), _BLOCK))
    larger = np.sum([(resampler.swapped_gaps(pairs, block) > threshold).sum(axis=0) for block in blocks], axis=0)
    resampled = _bootstrap(resampler, random, BOOTSTRAP_RESAMPLES)
    intervals = _intervals(resampled)
    afresh = _bootstrap(resampler, np.random.default_rng(resampler.seed), BOOTSTRAP_RESAMPLES)
    intervals[baseline] = _intervals(afresh)[baseline]
    return Outcome(resampled, intervals, (larger + 1) / (resampler.resamples + 1))


def bootstrap_test(resampler: Resampler, pairs: Pairs) -> Outcome:
    """`--paired-bs`. It takes absolute values before it centres them, and so rejects too often."""
    resampled = _bootstrap(resampler, np.random.default_rng(resampler.seed), resampler.resamples)
    gaps = (np.abs(resampled[:, second] - resampled[:, first]) for first, second in pairs)
    thresholds = resampler.pooled_gaps(pairs) + resampler.tolerance
    larger = np.array([(gap - gap.mean() > threshold).sum() for gap, threshold in zip(gaps, thresholds, strict=True)])
    return Outcome(resampled, _intervals(resampled), (larger + 1) / (resampler.resamples + 1))


def _bootstrap(resampler: Resampler, random: np.random.Generator, resamples: int) -> Floats:
    return resampler.scores_of(random.choice(resampler.n_units, size=(resamples, resampler.n_units), replace=True))


def _intervals(resampled: Floats) -> Floats:
    """(systems, 2), symmetric around the mean of the resamples."""
    ordered, tail = np.sort(resampled, axis=0), len(resampled) // 40
    mean, half_width = resampled.mean(axis=0), (ordered[-tail - 1] - ordered[tail]) / 2
    return np.column_stack((mean - half_width, mean + half_width))
