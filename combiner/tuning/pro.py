"""Pairwise ranking optimisation (Hopkins & May 2011): logistic regression on pairs that clearly differ."""

import numpy as np

from combiner.tuning.base import Problem, TunerOptions, model_scores
from combiner.tuning.descent import maximise
from nbest.arrays import Floats, Ints
from nbest.errors import log
from nbest.progress import progress

L2 = 0.5
_DRAWS = 5000
_KEPT = 50
_LEAST_POINTS = 5.0
_TOLERANCE = 1e-8


def tune_pro(problem: Problem, options: TunerOptions) -> Floats:
    start = options.starting_weights(problem)
    better, worse = select_pairs(problem, options.seed)
    if not len(better):
        return start
    differences = problem.features.take(better, axis=1) - problem.features.take(worse, axis=1)

    def log_likelihood(weights: Floats) -> tuple[float, Floats]:
        margins = model_scores(weights, differences)
        doubts = (1 - np.tanh(margins / 2)) / 2
        return -float(np.logaddexp(0, -margins).sum()), np.array([(row * doubts).sum() for row in differences])

    with progress("Tuning with PRO"):
        return maximise(log_likelihood, start, problem.varying, L2 if options.l2 is None else options.l2, _TOLERANCE)


def select_pairs(problem: Problem, seed: int) -> Ints:
    """(2, pairs) the better and the worse row of each segment's most different pairs."""
    rng = np.random.default_rng(seed)
    gains = problem.scale * problem.metric.pairwise_gains(problem.statistics)
    kept = []
    for first, size in zip(problem.offsets[:-1].tolist(), np.diff(problem.offsets).tolist(), strict=True):
        few = size * (size - 1) // 2 <= _DRAWS
        pairs = first + (np.array(np.triu_indices(size, 1)) if few else rng.integers(size, size=(2, _DRAWS)))
        gaps = gains[pairs[0]] - gains[pairs[1]]
        widest = np.argsort(-np.abs(gaps), kind="stable")[:_KEPT]
        kept.append(np.where(gaps[widest] > 0, pairs[:, widest], pairs[::-1, widest]))
    pairs = np.concatenate(kept, axis=1)
    gaps = gains[pairs[0]] - gains[pairs[1]]
    if (gaps >= _LEAST_POINTS).any():
        return pairs[:, gaps >= _LEAST_POINTS]
    log.warning(
        f"PRO found no two candidates of a segment that differ by {_LEAST_POINTS:g} points, and learns from the "
        f"{np.count_nonzero(gaps)} pairs that differ at all; xbleu suits such lists better"
    )
    return pairs[:, gaps > 0]
