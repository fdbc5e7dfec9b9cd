"""Batch MIRA (Cherry & Foster 2012): margin updates towards a hope and away from a fear candidate, averaged."""

import numpy as np

from combiner.optimizers.base import Problem, TunerOptions
from features.metrics.formula import Compiled
from nbest.compute.arrays import Floats, Ints
from nbest.compute.kernels import kernel
from nbest.compute.progress import progress

EPOCHS = 60
_LARGEST_STEP = 0.01
_DECAY = 0.999
_GAIN_A_POINT = 0.25
"""The paper's gain is BLEU, from 0 to 1, times the background's length. With 25 words a segment, that is this
much for each point and background segment, a form that suits every metric."""
_CELLS_A_CALL = 50_000_000


def tune_mira(problem: Problem, options: TunerOptions) -> Floats:
    """The average of all steps up to the epoch where that scores best, or the start if it is better."""
    best = start = options.starting_weights(problem)
    best_objective = problem.objective(start)
    n_segments = len(problem.offsets) - 1
    # The background corpus begins as one average segment. Its last entry counts its segments.
    background = np.append(problem.statistics.mean(axis=0, dtype=np.float64), 1.0)
    change, total = np.zeros_like(start), np.zeros_like(start)
    lists = (problem.features, problem.statistics, problem.offsets)
    gain = (problem.metric.formula.compiled, problem.metric.sign * problem.scale * _GAIN_A_POINT)
    rng = np.random.default_rng(options.seed)
    with progress("Tuning with MIRA", EPOCHS) as advance:
        for epoch in range(1, EPOCHS + 1):
            for segments in np.array_split(rng.permutation(n_segments), 1 + problem.features.size // _CELLS_A_CALL):
                _learn(*lists, *gain, segments, start, change, total, background)
            average = start + total / (epoch * n_segments)
            if (objective := problem.objective(average)) > best_objective:
                best, best_objective = average, objective
            advance()
    return best


@kernel
def _learn(
    features: Floats,
    statistics: Floats,
    offsets: Ints,
    formula: Compiled,
    unit: float,
    segments: Ints,
    start: Floats,
    change: Floats,
    total: Floats,
    background: Floats,
) -> None:
    """Visit the segments with weights `start + change`. Updates `change`, its running `total` and `background`."""
    sums, difference = np.empty(statistics.shape[1]), np.empty(len(start))
    for segment in segments:
        first, size = offsets[segment], offsets[segment + 1] - offsets[segment]
        scores, gains = np.zeros(size), np.empty(size)
        for axis in range(len(start)):
            values, weight = features[axis, first:], start[axis] + change[axis]
            for row in range(size):
                scores[row] += weight * values[row]
        hope = fear = 0
        for row in range(size):
            for column in range(len(sums)):
                sums[column] = background[column] + statistics[first + row, column]
            gains[row] = unit * (background[-1] + 1) * formula(sums.ctypes)
            hope = row if scores[row] + gains[row] > scores[hope] + gains[hope] else hope
            fear = row if scores[row] - gains[row] > scores[fear] - gains[fear] else fear
        if gains[hope] > gains[fear]:
            squared = 0.0
            for axis in range(len(start)):
                difference[axis] = features[axis, first + hope] - features[axis, first + fear]
                squared += difference[axis] * difference[axis]
            loss = gains[hope] - gains[fear] - (scores[hope] - scores[fear])
            if loss > 0 and squared > 0:
                for axis in range(len(start)):
                    change[axis] += min(_LARGEST_STEP, loss / squared) * difference[axis]
            for column in range(len(sums)):
                background[column] = _DECAY * background[column] + statistics[first + hope, column]
            background[-1] = _DECAY * background[-1] + 1
        for axis in range(len(start)):
            total[axis] += change[axis]
