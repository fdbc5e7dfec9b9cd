"""Pairwise ranking optimisation (Hopkins & May 2011): logistic regression on pairs that clearly differ."""

import numpy as np

from combiner.optimizers.base import Problem, TunerOptions, model_scores
from combiner.optimizers.descent import maximise
from nbest.compute.arrays import Floats, Ints
from nbest.compute.progress import progress
from nbest.errors import log

L2 = 0.5
_DRAWS = 5000
_KEPT = 50
_LEAST_POINTS = 5.0
_TOLERANCE = 1e-8


def tune_pro(problem: Problem, options: TunerOptions) -> Floats:
    """Fit each variant of the metric's sentence scores, and keep the weights with the best corpus score."""
    variants = problem.scale * problem.metric.pairwise_gains(problem.statistics)
    fits, widest = [], 0.0
    with progress("Tuning with PRO", len(variants)) as advance:
        for gains in variants:
            better, worse = select_pairs(gains, problem.offsets, options.seed)
            fits.append(_fit(problem, better, worse, options))
            widest = (gains[better] - gains[worse]).max(initial=widest)
            advance()
    if widest < _LEAST_POINTS:
        outcome = "learns from smaller differences; xbleu suits such lists better" if widest else "learns nothing"
        log.warning(f"PRO found no two candidates of a segment that differ by {_LEAST_POINTS:g} points, and {outcome}")
    return max(fits, key=problem.objective)


def select_pairs(gains: Floats, offsets: Ints, seed: int) -> Ints:
    """(2, pairs) the better and the worse row of each segment's most different pairs.

    Pairs that differ little are left out, unless there are no others.
    """
    rng = np.random.default_rng(seed)
    kept = []
    for first, size in zip(offsets[:-1].tolist(), np.diff(offsets).tolist(), strict=True):
        few = size * (size - 1) // 2 <= _DRAWS
        pairs = first + (np.array(np.triu_indices(size, 1)) if few else rng.integers(size, size=(2, _DRAWS)))
        gaps = gains[pairs[0]] - gains[pairs[1]]
        widest = _largest(np.abs(gaps), _KEPT)
        kept.append(np.where(gaps[widest] > 0, pairs[:, widest], pairs[::-1, widest]))
    pairs = np.concatenate(kept, axis=1)
    gaps = gains[pairs[0]] - gains[pairs[1]]
    clear = gaps >= _LEAST_POINTS
    return pairs[:, clear if clear.any() else gaps > 0]


def _fit(problem: Problem, better: Ints, worse: Ints, options: TunerOptions) -> Floats:
    differences = problem.features.take(better, axis=1) - problem.features.take(worse, axis=1)

    def log_likelihood(weights: Floats) -> tuple[float, Floats]:
        margins = model_scores(weights, differences)
        errors = (1 - np.tanh(margins / 2)) / 2
        return -float(np.logaddexp(0, -margins).sum()), np.array([(row * errors).sum() for row in differences])

    l2 = L2 if options.l2 is None else options.l2
    return maximise(log_likelihood, options.starting_weights(problem), problem.varying, l2, _TOLERANCE)


def _largest(values: Floats, count: int) -> Ints:
    """The indices of the largest values, the first of equals before the others, without sorting them all."""
    least = np.partition(values, -count)[-count] if len(values) > count else -np.inf
    near = np.flatnonzero(values >= least)
    return near[np.argsort(-values[near], kind="stable")[:count]]
