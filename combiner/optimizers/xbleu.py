"""Expected BLEU (Smith & Eisner 2006; Rosti et al. 2011) with an L2 penalty, for any metric.

The objective is the smooth score of the statistics that are expected under a softmax of the model scores.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from combiner.optimizers.base import Problem, TunerOptions
from combiner.optimizers.descent import maximise
from nbest.compute.arrays import Bools, Floats, Ints, group_ranges, offsets_of
from nbest.compute.kernels import kernel
from nbest.compute.progress import progress
from nbest.compute.threads import thread_map

L2 = 0.1
_TOLERANCE = 1e-6
_TASK_ROWS = 1 << 15
"""Sums are taken task by task, so this is fixed and the rounding does not depend on `jobs`."""
_BLOCK_ROWS = 2048
"""Rows whose running sums stay in the first-level cache while the features stream past."""
_LANES = 512
_NEGLIGIBLE = -30.0
"""A candidate this far below the best in log-probability gets none: denormal numbers are very slow."""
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
        self._tasks = [problem.offsets[start : stop + 1] for start, stop in group_ranges(problem.offsets, _TASK_ROWS)]
        self._jobs = jobs if len(self._tasks) > 1 else 1
        self._shares = np.empty(problem.features.shape[1], np.float32)
        self._stepwise = Stepwise.find(problem.features)
        self._dense = slice(None) if self._stepwise is None else ~self._stepwise.axes
        self._features = problem.features[self._dense]

    def __call__(self, weights: Floats) -> tuple[float, Floats]:
        problem, stepwise = self._problem, self._stepwise
        arrays = (self._features, problem.statistics, self._shares)
        single = weights[self._dense].astype(np.float32)
        self._shares[:] = stepwise.scores(weights) if stepwise else 0
        sums = thread_map(lambda offsets: _expect(*arrays, offsets, single), self._tasks, self._jobs)
        value, metric_gradient = problem.metric.smooth(np.sum(sums, axis=0))
        metric_gradient = metric_gradient * problem.scale
        slopes = thread_map(lambda offsets: _differentiate(*arrays, offsets, metric_gradient), self._tasks, self._jobs)
        gradient = np.empty(len(weights))
        gradient[self._dense] = np.sum(slopes, axis=0)
        if stepwise:
            gradient[stepwise.axes] = stepwise.sums(self._shares)
        return problem.scale * float(value), gradient


@kernel
def _expect(features: Floats, statistics: Floats, shares: Floats, offsets: Ints, weights: Floats) -> Floats:
    """Add to the scores in `shares`, turn them into probabilities, and return the expected statistics."""
    for start in range(offsets[0], offsets[-1], _BLOCK_ROWS):
        scores = shares[start : min(start + _BLOCK_ROWS, offsets[-1])]
        for axis in range(len(weights)):
            values, weight = features[axis, start:], weights[axis]
            for row in range(len(scores)):
                scores[row] += weight * values[row]
    sums = np.zeros(statistics.shape[1])
    for segment in range(len(offsets) - 1):
        probs, counts = shares[offsets[segment] : offsets[segment + 1]], statistics[offsets[segment] :]
        top, total = probs[0], 0.0
        for score in probs:
            top = max(top, score)
        for row in range(len(probs)):
            probs[row] = math.exp(probs[row] - top) if probs[row] - top > _NEGLIGIBLE else 0.0
            total += probs[row]
        for row in range(len(probs)):
            share = probs[row] / total
            probs[row] = share
            for column in range(len(sums)):
                sums[column] += share * counts[row, column]
    return sums


@kernel
def _differentiate(
    features: Floats, statistics: Floats, shares: Floats, offsets: Ints, metric_gradient: Floats
) -> Floats:
    """The covariance of each feature with the candidates' linearised metric, summed over segments.

    It is `features @ shares`, with `shares` as this leaves them.
    """
    gains = np.empty(offsets[-1] - offsets[0])
    for segment in range(len(offsets) - 1):
        probs, counts = shares[offsets[segment] : offsets[segment + 1]], statistics[offsets[segment] :]
        mean = 0.0
        for row in range(len(probs)):
            gain = 0.0
            for column in range(len(metric_gradient)):
                gain += metric_gradient[column] * (counts[row, column] - counts[0, column])
            gains[row] = gain
            mean += probs[row] * gain
        for row in range(len(probs)):
            probs[row] *= gains[row] - mean
    derivatives = shares[offsets[0] : offsets[-1]]
    gradient = np.zeros(len(features))
    # Many running sums side by side: the compiler may not reorder a single one into vector instructions.
    lanes = np.empty(min(_LANES, len(derivatives)), np.float32)
    for axis in range(len(features)):
        lanes[:] = 0
        for start in range(0, len(derivatives), len(lanes)):
            block, values = derivatives[start : start + len(lanes)], features[axis, offsets[0] + start :]
            for row in range(len(block)):
                lanes[row] += block[row] * values[row]
        for lane in lanes:
            gradient[axis] += lane
    return gradient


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
        from scipy.sparse import csr_array

        if len(features) < _FEWEST:
            return None
        n_rows = features.shape[1]
        axes = np.array([np.count_nonzero(row[1:] != row[:-1]) * _ROWS_A_STEP < n_rows for row in features])
        if axes.sum() < _FEWEST:
            return None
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
