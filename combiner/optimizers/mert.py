"""Minimum error rate training (Och 2003): exact line searches from many starting points."""

from functools import partial
from heapq import nlargest
from operator import attrgetter

import numpy as np

from combiner.optimizers.base import Problem, TunerOptions
from combiner.optimizers.line_search import LEAST_GAIN, LineSearch, Point
from nbest.compute.arrays import Floats
from nbest.compute.progress import Advance, progress
from nbest.compute.threads import thread_map
from nbest.errors import InputError

RESTARTS = 20
_MOST_RESTARTS = 100
_CHEAP_CELLS = 100_000_000
"""By default, small lists get more restarts, until restarts * features * candidates reaches this number."""
_COSTLY_CELLS = 4_000_000
"""By default, lists with more features times candidates get a shorter search."""
_STRENGTHS = (0.15, 0.3, 0.5, 0.8)
"""Each round searches from one noisy copy of the best point for each of these, relative to the mean weight."""
_SHORT_RESTARTS, _SHORT_ROUNDS, _SHORT_STRENGTHS = 3, 4, (0.05, 0.1, 0.2, 0.3)
_N_BEST_POINTS = 6
"""The short search perturbs the mean of so many best points. On a large list they scatter around one broad peak."""
_PATIENCE = 2
"""A restart is abandoned when it improves too slowly to catch up with the best one in this many sweeps."""
_CELLS_A_CALL = 60_000_000
"""Axes times candidates that one kernel call may search: Ctrl-C has to wait for it."""

_objective = attrgetter("objective")


def tune_mert(problem: Problem, options: TunerOptions) -> Floats:
    """Weights that are at least as good on this problem as the start.

    It searches from the start and from random points, and then from perturbations of the best so far.
    """
    if options.restarts is not None and options.restarts < 0:
        raise InputError(f"restarts is {options.restarts}", hint="Give 0 or more.")
    start = options.starting_weights(problem)
    if options.nonnegative:
        start = np.maximum(start, 0)
    if not len(problem.varying):
        return start
    is_short = options.restarts is None and problem.features.size > _COSTLY_CELLS
    if is_short:
        restarts, rounds, strengths = _SHORT_RESTARTS, _SHORT_ROUNDS, _SHORT_STRENGTHS
    else:
        restarts = _default_restarts(problem.features.size) if options.restarts is None else options.restarts
        rounds, strengths = 2 * restarts // len(_STRENGTHS), _STRENGTHS
    with progress("Tuning with MERT", 1 + restarts + rounds * len(strengths)) as advance:
        search = _Search(problem, options, advance)
        search.ascend([start, *(search.perturb(np.zeros_like(start), 1.0) for _ in range(restarts))])
        for _ in range(rounds):
            centre = search.mean_of_best() if is_short else search.best.weights
            search.ascend([search.perturb(centre, strength) for strength in strengths])
    weights = _normalised(search.best.weights)
    return weights if problem.objective(weights) > problem.objective(start) else start


def _normalised(weights: Floats) -> Floats:
    return weights / (np.abs(weights).sum() or 1)


def _default_restarts(cells: int) -> int:
    return min(max(RESTARTS, _CHEAP_CELLS // max(1, cells)), _MOST_RESTARTS)


class _Search:
    """Coordinate ascent from several points. They advance in step, so that nothing depends on thread timing."""

    def __init__(self, problem: Problem, options: TunerOptions, advance: Advance) -> None:
        self._metric, self._axes, self._options, self._advance = problem.metric, problem.varying, options, advance
        self._lines = LineSearch(problem, options.nonnegative, options.jobs)
        self._rng = np.random.default_rng(options.seed)
        self._calls = min(len(self._axes), 1 + len(self._axes) * problem.features.shape[1] // _CELLS_A_CALL)
        self.best = Point(options.starting_weights(problem), -np.inf)
        self._best_points: list[Point] = []

    def mean_of_best(self) -> Floats:
        return np.mean([_normalised(point.weights) for point in self._best_points], axis=0)

    def perturb(self, weights: Floats, strength: float) -> Floats:
        moved = weights.copy()
        size = np.abs(weights[self._axes]).mean() or 1.0
        moved[self._axes] += strength * size * self._rng.standard_normal(len(self._axes))
        return np.abs(moved) if self._options.nonnegative else moved

    def ascend(self, starts: list[Floats]) -> None:
        """Sweep from each start while it may still beat `best`. Only the better half get a second sweep."""
        points = sorted(self._sweep(starts), key=_objective, reverse=True)[: (len(starts) + 1) // 2]
        self._report(len(starts) - len(points))
        while points:
            moved = self._sweep([point.weights for point in points])
            points = [after for before, after in zip(points, moved, strict=True) if self._may_catch_up(before, after)]
            self._report(len(moved) - len(points))

    def _may_catch_up(self, before: Point, after: Point) -> bool:
        gain = after.objective - before.objective
        return gain > LEAST_GAIN * abs(after.objective) and after.objective + _PATIENCE * gain >= self.best.objective

    def _sweep(self, starts: list[Floats]) -> list[Point]:
        for axes in np.array_split(self._rng.permutation(self._axes), self._calls):
            points = thread_map(partial(self._lines.sweep, axes=axes), starts, self._options.jobs)
            starts = [point.weights for point in points]
        self.best = max(self.best, *points, key=_objective)
        self._best_points = nlargest(_N_BEST_POINTS, [*self._best_points, *points], key=_objective)
        return points

    def _report(self, finished: int) -> None:
        self._advance(finished, f"{self._metric.label} {self._metric.sign * self.best.objective:.2f}")
