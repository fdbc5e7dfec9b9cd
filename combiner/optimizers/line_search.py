"""The exact line search of Och (2003), along the feature axes.

As one weight moves by x, a candidate's score is the line `score + x * feature`. A segment's winner changes only at
the corners of its lines' upper envelope, so the metric is constant between the corners of all segments.
"""

from typing import NamedTuple

import numpy as np

from combiner.optimizers.base import Problem
from features.metrics.formula import Compiled
from nbest.compute.arrays import Floats, Ints, group_ranges
from nbest.compute.kernels import kernel
from nbest.compute.threads import thread_map

_SORT_CELLS = 1 << 21
_NARROWEST = 1e-6
"""Intervals narrower than this, relative to the weights, exist only through rounding and are never chosen."""
_BEYOND = 0.1
"""How far to go into an interval without an end, relative to the weights."""
LEAST_GAIN = 1e-9


class Point(NamedTuple):
    weights: Floats
    objective: float


class LineSearch:
    """Sorts each segment by each feature once, since along an axis the slopes never change. Thread-safe."""

    def __init__(self, problem: Problem, nonnegative: bool = False, jobs: int | None = None) -> None:
        self._problem, self._nonnegative = problem, nonnegative
        self._order = _sort_by_features(problem.features, problem.offsets, jobs)

    def sweep(self, weights: Floats, axes: Ints) -> Point:
        """Move along each axis in turn to the middle of its best interval, if that is better than staying."""
        problem, metric = self._problem, self._problem.metric
        weights = weights.copy()
        lists = (problem.features, self._order, problem.statistics, problem.offsets)
        return Point(weights, _sweep(*lists, metric.formula.compiled, metric.sign, self._nonnegative, weights, axes))


def _sort_by_features(features: Floats, offsets: Ints, jobs: int | None) -> Ints:
    """(features, candidates) each segment's places, from 0, by rising value and then by place."""
    order: Ints = np.empty(features.shape, np.uint16 if np.diff(offsets).max() <= 1 << 16 else np.uint32)

    def sort(segments: tuple[int, int]) -> None:
        for segment in range(*segments):
            keys = _sort_keys(features, offsets[segment], offsets[segment + 1])
            keys.sort()
            order[:, offsets[segment] : offsets[segment + 1]] = keys  # the cast keeps only the place

    thread_map(sort, group_ranges(offsets, _SORT_CELLS // max(1, len(features))), jobs)
    return order


@kernel
def _rising(value: float) -> int:
    """A number below 2**32 that rises with the value in single precision."""
    bits = int(np.int64(np.float32(value + 0.0).view(np.int32)))  # adding 0 turns -0 into 0
    return ~bits if bits < 0 else bits + (1 << 31)


@kernel
def _sort_keys(features: Floats, start: int, stop: int) -> Ints:
    """Value and place in one integer, which numpy sorts many times faster than it does a stable argsort."""
    keys = np.empty((len(features), stop - start), np.int64)
    for axis in range(len(features)):
        for place in range(stop - start):
            keys[axis, place] = (_rising(features[axis, start + place]) - (1 << 31)) << 32 | place
    return keys


@kernel
def _order_corners(steps: Floats) -> Ints:
    """The indices of the steps above minus infinity, by their rising value in single precision: a radix sort."""
    keys, spare, count = np.empty(len(steps), np.int64), np.empty(len(steps), np.int64), 0
    for index in range(len(steps)):
        keys[count] = _rising(steps[index]) << 31 | index
        count += steps[index] > -np.inf
    keys, spare = keys[:count], spare[:count]
    for shift in range(31, 63, 11):
        places = np.zeros(2049, np.uint32)
        for key in keys:
            places[(key >> shift & 2047) + 1] += 1
        for digit in range(2048):
            places[digit + 1] += places[digit]
        for key in keys:
            spare[places[key >> shift & 2047]] = key
            places[key >> shift & 2047] += 1
        keys, spare = spare, keys
    for index in range(count):
        keys[index] &= (1 << 31) - 1
    return keys


@kernel
def _contenders(order: Ints, scores: Floats, offsets: Ints, winners: Ints, rows: Ints, spans: Ints) -> None:
    """Fill `rows[spans[i]:spans[i + 1]]` with the few rows of segment i that might win somewhere, by rising slope.

    In that order, only a line that is higher than all before it or all after it can ever win. The present winner
    is the highest, so one scan from each end up to it finds them. The scans store every row and count only the
    contenders, because a branch there would often be mispredicted. Unsigned indices save numba's test for negatives.
    """
    one, count = np.uint64(1), np.uint64(0)
    for segment in range(len(winners)):
        first, end = np.uint64(offsets[segment]), np.uint64(offsets[segment + 1])
        winner = np.uint64(winners[segment])
        top = -np.inf
        for at in range(first, end):
            row = rows[count] = first + order[at]
            if row == winner:
                break
            count += np.uint64(scores[row] > top)
            top = scores[row] if scores[row] > top else top
        count += one
        high, top = end - one, -np.inf
        for back in range(end - first):
            row = first + order[end - one - back]
            if row == winner:
                break
            rows[high] = row
            high -= np.uint64(scores[row] >= top)
            top = scores[row] if scores[row] > top else top
        for at in range(high + one, end):
            rows[count] = rows[at]
            count += one
        spans[segment + 1] = count


@kernel
def _envelopes(values: Floats, scores: Floats, rows: Ints, spans: Ints) -> Floats:
    """Thin `rows` and `spans` to the lines that do win, and return the step at which each begins to."""
    slopes, heights, steps = np.empty(spans[-1]), np.empty(spans[-1]), np.empty(spans[-1])
    for at in range(spans[-1]):  # a loop of its own, so that the cache misses overlap
        slopes[at], heights[at] = values[rows[at]], scores[rows[at]]
    count = stop = 0
    for segment in range(len(spans) - 1):
        base, start, stop = count, stop, spans[segment + 1]
        for at in range(start, stop):
            step = -np.inf
            while count > base:
                if slopes[at] == slopes[count - 1]:
                    step = -np.inf if heights[at] > heights[count - 1] else np.inf
                else:
                    step = (heights[count - 1] - heights[at]) / (slopes[at] - slopes[count - 1])
                if step > steps[count - 1]:
                    break
                count -= 1
            if step < np.inf:
                rows[count], slopes[count], heights[count], steps[count] = rows[at], slopes[at], heights[at], step
                count += 1
        spans[segment + 1] = count
    return steps[:count]


@kernel
def _best_step(
    statistics: Floats, rows: Ints, steps: Floats, formula: Compiled, sign: int, lowest: float, size: float
) -> tuple[float, float]:
    """The best step that is at least `lowest`, and its objective. Of equal intervals the nearest wins."""
    sums = np.zeros(statistics.shape[1])
    gathered = np.empty((len(steps), len(sums)), statistics.dtype)
    for at in range(len(steps)):  # a loop of its own, so that the cache misses overlap
        for column in range(len(sums)):
            gathered[at, column] = statistics[rows[at], column]
    for at in range(len(steps)):
        if steps[at] == -np.inf:
            for column in range(len(sums)):
                sums[column] += gathered[at, column]
    order = _order_corners(steps)
    best_step, best, right = 0.0, -np.inf, -np.inf
    for place in range(len(order) + 1):
        if place:
            new = np.uint64(order[place - 1])
            for column in range(len(sums)):
                sums[column] += np.float64(gathered[new, column]) - gathered[new - np.uint64(1), column]
        left, right = max(right, lowest), steps[order[place]] if place < len(order) else np.inf
        if right <= left or right - left < _NARROWEST * (size / 100 + min(abs(left), abs(right))):
            continue
        value = sign * formula(sums.ctypes)
        if value >= best:
            step = (left + right) / 2
            if left == -np.inf:
                step = 0.0 if right == np.inf else right - _BEYOND * max(size, abs(right))
            elif right == np.inf:
                step = left + _BEYOND * max(size, abs(left))
            if value > best or abs(step) < abs(best_step):
                best_step, best = step, value
    return best_step, best


@kernel
def _add_scaled(scores: Floats, values: Floats, weight: float) -> None:
    for row in range(len(scores)):
        scores[row] += weight * values[row]


@kernel
def _find_winners(scores: Floats, offsets: Ints, statistics: Floats, winners: Ints) -> Floats:
    """Fill in each segment's first best row, and return the sum of their statistics."""
    sums = np.zeros(statistics.shape[1])
    for segment in range(len(winners)):
        best, top = offsets[segment], -np.inf
        for row in range(offsets[segment], offsets[segment + 1]):
            if scores[np.uint64(row)] > top:
                best, top = row, scores[np.uint64(row)]
        winners[segment] = best
        for column in range(len(sums)):
            sums[column] += statistics[best, column]
    return sums


@kernel
def _sweep(
    features: Floats,
    order: Ints,
    statistics: Floats,
    offsets: Ints,
    formula: Compiled,
    sign: int,
    nonnegative: bool,
    weights: Floats,
    axes: Ints,
) -> float:
    """Improve `weights` in place, and return their objective."""
    scores = np.zeros(features.shape[1])
    size = 0.0
    for axis in range(len(weights)):
        _add_scaled(scores, features[axis], weights[axis])
        size = max(size, abs(weights[axis]))
    winners, spans = np.empty(len(offsets) - 1, np.int64), np.zeros(len(offsets), np.int64)
    sums = _find_winners(scores, offsets, statistics, winners)
    objective = sign * formula(sums.ctypes)
    rows = np.empty(len(scores), np.uint32)
    for axis in axes:
        _contenders(order[axis], scores, offsets, winners, rows, spans)
        steps = _envelopes(features[axis], scores, rows, spans)
        lowest = -weights[axis] if nonnegative else -np.inf
        step, value = _best_step(statistics, rows, steps, formula, sign, lowest, size or 1.0)
        if value > objective + LEAST_GAIN * abs(objective):
            objective = value
            weights[axis] += step
            size = max(size, abs(weights[axis]))
            _add_scaled(scores, features[axis], step)
            for segment in range(len(winners)):
                for at in range(spans[segment], spans[segment + 1]):
                    if steps[at] < step:
                        winners[segment] = rows[at]
    return objective
