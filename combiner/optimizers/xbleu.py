"""Expected BLEU (Smith & Eisner 2006; Rosti et al. 2011) with an L2 penalty, for any metric.

The objective is the smooth score of the statistics that are expected under a softmax of the model scores.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from combiner.optimizers.base import Problem, TunerOptions
from combiner.optimizers.descent import maximise
from nbest.compute.arrays import Bools, Floats, Ints, group_ranges, offsets_of
from nbest.compute.progress import progress
from nbest.compute.threads import thread_map

L2 = 0.1
_TOLERANCE = 1e-6
_TASK_ROWS = 1 << 15
"""Sums are taken task by task, so this is fixed and the rounding does not depend on `jobs`."""
_NEGLIGIBLE = -30.0
"""No candidate falls further below the best in log-probability, because denormal numbers are very slow."""
_ROWS_A_STEP = 10
_FEWEST = 32
"""Fewer features than this are passed over sooner as they are."""


def tune_xbleu(problem: Problem, options: TunerOptions) -> Floats:
    expectation = Expectation(problem, options.jobs)
    l2 = L2 if options.l2 is None else options.l2
    with progress(f"Tuning expected {problem.metric.label}"):
        return maximise(expectation, options.starting_weights(problem), problem.varying, l2, _TOLERANCE)


class Expectation:
    """The objective in points, and its gradient, as a function of the weights."""

    def __init__(self, problem: Problem, jobs: int | None = None) -> None:
        self._problem = problem
        self._stepwise = Stepwise.find(problem.features)
        self._dense = slice(None) if self._stepwise is None else ~self._stepwise.axes
        self._shares = np.empty(problem.features.shape[1], np.float32)
        features, (self._base, self._units, differences) = problem.features[self._dense], problem.relative_statistics
        self._tasks = []
        for start, stop in group_ranges(problem.offsets, _TASK_ROWS):
            offsets = problem.offsets[start : stop + 1]
            rows = slice(offsets[0], offsets[-1])
            starts, sizes = offsets[:-1] - offsets[0], np.diff(offsets)
            self._tasks.append(_Task(features[:, rows], differences[:, rows], self._shares[rows], starts, sizes))
        self._jobs = jobs if len(self._tasks) > 1 else 1

    def __call__(self, weights: Floats) -> tuple[float, Floats]:
        problem, stepwise = self._problem, self._stepwise
        single = weights[self._dense].astype(np.float32)
        self._shares[:] = stepwise.scores(weights) if stepwise else 0
        sums = thread_map(lambda task: task.expect(single), self._tasks, self._jobs)
        value, by_statistic = problem.metric.smooth(self._base + self._units * np.sum(sums, axis=0, dtype=np.float64))
        by_difference = (problem.scale * self._units * by_statistic).astype(np.float32)
        slopes = thread_map(lambda task: task.differentiate(by_difference), self._tasks, self._jobs)
        gradient = np.empty(len(weights))
        gradient[self._dense] = np.sum(slopes, axis=0, dtype=np.float64)
        if stepwise:
            gradient[stepwise.axes] = stepwise.sums(self._shares)
        return problem.scale * float(value), gradient


@dataclass(frozen=True, eq=False)
class _Task:
    """A run of segments. Its products go to BLAS, whose rounding may break a tie, but a softmax does not mind that."""

    features: Floats
    """(features, candidates)"""
    statistics: Floats
    """(statistics, candidates)"""
    shares: Floats
    """(candidates,) both methods work in this."""
    starts: Ints
    sizes: Ints

    def expect(self, weights: Floats) -> Floats:
        """Add to the scores in `shares`, turn them into probabilities, and return the expected statistics."""
        shares = self.shares
        shares += weights @ self.features
        shares -= np.maximum.reduceat(shares, self.starts).repeat(self.sizes)
        np.exp(np.maximum(shares, _NEGLIGIBLE, out=shares), out=shares)
        shares /= self._segment_sums(shares)
        return self.statistics @ shares

    def differentiate(self, metric_gradient: Floats) -> Floats:
        """The covariance of each feature with the candidates' linearised metric, summed over segments.

        It is `features @ shares`, with `shares` as this leaves them.
        """
        shares, gains = self.shares, metric_gradient @ self.statistics
        gains -= self._segment_sums(shares * gains)
        shares *= gains
        return self.features @ shares

    def _segment_sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts).repeat(self.sizes)


@dataclass(frozen=True, eq=False)
class Stepwise:
    """Features that seldom change from one row to the next, such as the flags of many systems, kept as their changes.

    Centring leaves no zeros in a flag, but its changes are sparse. Without this, a pass costs the square of the
    systems.
    """

    axes: Bools
    """(features,) which ones are held."""
    steps: Any
    """Sparse (held features, candidates): each value less the one before it."""

    @classmethod
    def find(cls, features: Floats) -> "Stepwise | None":
        """Among (features, candidates). None if too few are of this kind."""
        if len(features) < _FEWEST:
            return None
        n_rows = features.shape[1]
        axes = np.array([np.count_nonzero(row[1:] != row[:-1]) * _ROWS_A_STEP < n_rows for row in features])
        if axes.sum() < _FEWEST:
            return None
        from scipy.sparse import csr_array

        held = [features[axis] for axis in np.flatnonzero(axes)]
        places = [np.flatnonzero(np.append(True, row[1:] != row[:-1])) for row in held]
        sizes = [np.diff(row[at].astype(np.float64), prepend=0) for row, at in zip(held, places, strict=True)]
        starts = offsets_of(np.array([len(at) for at in places]))
        return cls(axes, csr_array((np.concatenate(sizes), np.concatenate(places), starts), (len(held), n_rows)))

    def scores(self, weights: Floats) -> Floats:
        """(candidates,) `weights[axes] @ features[axes]`."""
        return np.cumsum(weights[self.axes] @ self.steps)

    def sums(self, values: Floats) -> Floats:
        """(held features,) `features[axes] @ values`."""
        return np.asarray(self.steps @ np.cumsum(values[::-1], dtype=np.float64)[::-1])
