"""What every tuner takes and returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from features.metrics.base import Metric
from nbest.compute.arrays import Floats, Ints, best_rows, take_groups


@dataclass(frozen=True, eq=False)
class Problem:
    """Choose one candidate a segment by `weights @ features`, so that the metric is best."""

    features: Floats
    """(features, candidates), float32, C order, finite. Each varies by about 1 within a segment, or not at all."""
    statistics: Floats
    """(candidates, statistics) of the metric."""
    offsets: Ints
    """(segments + 1,)"""
    metric: Metric

    def choose(self, weights: Floats) -> Ints:
        """(segments,) the winning rows. The first of equals wins."""
        return best_rows(model_scores(weights, self.features), self.offsets)

    def objective(self, weights: Floats) -> float:
        """The corpus score of the winners, negated if lower is better."""
        sums = self.statistics[self.choose(weights)].sum(axis=0, dtype=np.float64)
        return self.metric.sign * float(self.metric.score(sums))

    @cached_property
    def varying(self) -> Ints:
        """The features that differ within some segment. The others cannot change a choice."""
        continues = np.ones(self.features.shape[1], bool)
        continues[self.offsets[:-1]] = False
        return np.flatnonzero([((row[1:] != row[:-1]) & continues[1:]).any() for row in self.features])

    @cached_property
    def scale(self) -> float:
        """Multiply a score by this to get points like BLEU's."""
        return self.metric.tuning_scale(self.statistics, self.offsets)

    @cached_property
    def relative_statistics(self) -> tuple[Floats, Floats, Floats]:
        """The statistics in a form that single precision can sum.

        Returns the sums over each segment's first candidate, a unit for each statistic, and (statistics, candidates)
        the float32 differences from the segment's first candidate in those units.
        """
        firsts = self.statistics[self.offsets[:-1]]
        differences = np.subtract(self.statistics.T, firsts.T.repeat(np.diff(self.offsets), axis=1), order="C")
        largest = np.abs(differences).max(axis=1)
        units = np.where(largest > 0, largest, 1)
        differences = (differences / units[:, None]).astype(np.float32, copy=False)
        return firsts.sum(axis=0, dtype=np.float64), units.astype(np.float64), differences

    def take_segments(self, segments: Ints) -> "Problem":
        rows, offsets = take_groups(self.offsets, segments)
        return replace(
            self, features=self.features.take(rows, axis=1), statistics=self.statistics[rows], offsets=offsets
        )


@dataclass(frozen=True, eq=False)
class TunerOptions:
    seed: int = 0
    jobs: int | None = None
    start: Floats | None = None
    """(features,) weights to start from. Regularised tuners also shrink towards them. None is all zeros."""
    restarts: int | None = None
    """Random restarts, for tuners that have them. None is the tuner's default."""
    l2: float | None = None
    """Strength of regularisation, for tuners that have it. None is the tuner's default."""
    nonnegative: bool = False
    """Keep every weight at or above 0 (MERT only)."""

    def starting_weights(self, problem: Problem) -> Floats:
        """(features,) a float64 copy of `start`."""
        return np.zeros(len(problem.features)) if self.start is None else np.array(self.start, np.float64)


Tuner = Callable[[Problem, TunerOptions], Floats]
"""Returns (features,) float64 weights: the same bytes for the same problem and seed, whatever `jobs`."""


def model_scores(weights: Floats, features: Floats) -> Floats:
    """(candidates,) weighted sums. BLAS is avoided: its rounding varies with a row's place, which would break ties."""
    scores = np.zeros(features.shape[1])
    for weight, values in zip(np.asarray(weights, np.float64), features, strict=True):
        if weight:
            scores += np.multiply(values, weight, dtype=np.float64)
    return scores
