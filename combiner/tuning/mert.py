"""Minimum error rate training (Och 2003): exact line searches from many starting points."""

from functools import partial

import numpy as np

from combiner.tuning.base import Problem, TunerOptions
from combiner.tuning.line_search import LEAST_GAIN, LineSearch, Point
from nbest.arrays import Floats
from nbest.errors import InputError
from nbest.progress import progress
from nbest.threads import thread_map

RESTARTS = 20
_BROOD = 4
"""Perturbations of the best point that climb side by side. Fixed, so that the result does not depend on `jobs`."""
_CELLS_A_CALL = 60_000_000
"""Axes times candidates that one kernel call may search: Ctrl-C has to wait for it."""


def tune_mert(problem: Problem, options: TunerOptions) -> Floats:
    """Weights that are at least as good on this problem as the start."""
    restarts = RESTARTS if options.restarts is None else options.restarts
    if restarts < 0:
        raise InputError(f"restarts is {restarts}", cure="Give 0 or more.")
    start = options.starting_weights(problem)
    if options.nonnegative:
        start = np.maximum(start, 0)
    if not len(problem.varying):
        return start
    search = _Search(problem, options)
    with progress("Tuning with MERT", 1 + 3 * restarts) as advance:
        best = search.climb([start, *(search.perturb(np.zeros_like(start), 1.0) for _ in range(restarts))])
        advance(1 + restarts)
        for _ in range(2 * restarts // _BROOD):
            found = search.climb([search.perturb(best.weights, 0.3) for _ in range(_BROOD)])
            best = max(best, found, key=lambda point: point.objective)
            advance(_BROOD, f"{problem.metric.label} {problem.metric.sign * best.objective:.2f}")
    weights = best.weights / (np.abs(best.weights).sum() or 1)
    return weights if problem.objective(weights) > problem.objective(start) else start


class _Search:
    def __init__(self, problem: Problem, options: TunerOptions) -> None:
        self._axes, self._options = problem.varying, options
        self._lines = LineSearch(problem, options.nonnegative, options.jobs)
        self._rng = np.random.default_rng(options.seed)
        self._calls = min(len(self._axes), 1 + len(self._axes) * problem.features.shape[1] // _CELLS_A_CALL)

    def perturb(self, weights: Floats, strength: float) -> Floats:
        moved = weights.copy()
        size = np.abs(weights[self._axes]).mean() or 1.0
        moved[self._axes] += strength * size * self._rng.standard_normal(len(self._axes))
        return np.abs(moved) if self._options.nonnegative else moved

    def climb(self, starts: list[Floats]) -> Point:
        points = [Point(weights, -np.inf) for weights in starts]
        finished = []
        while points:
            moved = self._sweep([point.weights for point in points])
            going = []
            for before, after in zip(points, moved, strict=True):
                gained = after.objective - before.objective > LEAST_GAIN * abs(after.objective)
                (going if gained else finished).append(after)
            points = going
        return max(finished, key=lambda point: point.objective)

    def _sweep(self, starts: list[Floats]) -> list[Point]:
        for axes in np.array_split(self._rng.permutation(self._axes), self._calls):
            points = thread_map(partial(self._lines.sweep, axes=axes), starts, self._options.jobs)
            starts = [point.weights for point in points]
        return points
