"""Cutting a dev set for cross-validation, and measuring differences on it. Documents stay whole."""

from dataclasses import dataclass

import numpy as np

from features.metrics import Metric
from nbest.compute.arrays import Bools, Floats, Ints
from nbest.pool.pool import Corpus

N_FOLDS = 5
_LEAST_DOCUMENTS = 10
_N_BLOCKS = 25


@dataclass(frozen=True)
class Gain:
    """A difference in corpus score. Positive is better, whatever the metric."""

    value: float
    error: float
    """Its standard error."""
    margin: float
    """Half the width of its 95% interval."""
    segments: int = 0
    """How many were compared: with an imported metric, those for which both sides have a score."""


@dataclass(frozen=True, eq=False)
class Folds:
    unit: Ints
    """(segments,) the document, or the block of neighbouring segments, that is kept whole."""
    fold: Ints
    """(segments,)"""
    by_document: bool

    @classmethod
    def of(cls, corpus: Corpus, seed: int, rated: Bools | None = None) -> "Folds":
        """Share the `rated` segments, at least N_FOLDS, evenly among the folds. The seed shuffles the units."""
        rated, unit = np.ones(corpus.pool.n_segments, bool) if rated is None else rated, corpus.documents
        by_document = unit is not None and len(np.unique(unit[rated])) >= _LEAST_DOCUMENTS
        if unit is None or not by_document:
            unit = (np.cumsum(rated) - 1).clip(0) * min(_N_BLOCKS, rated.sum()) // rated.sum()
        sizes = np.bincount(unit, rated)
        fold_of, filled = np.zeros(len(sizes), np.int64), np.zeros(N_FOLDS)
        for number in np.random.default_rng(seed).permutation(len(sizes)):
            fold_of[number] = filled.argmin()
            filled[fold_of[number]] += sizes[number]
        return cls(unit, fold_of[unit], by_document)

    def inside(self, fold: int) -> Ints:
        return np.flatnonzero(self.fold == fold)

    def outside(self, *folds: int) -> Ints:
        return np.flatnonzero(~np.isin(self.fold, folds))

    def gain(self, metric: Metric, ours: Floats, theirs: Floats, segments: Ints | slice = slice(None)) -> Gain:
        """The gain of `ours` over `theirs`, each (segments, statistics), with a jackknife error over the units."""
        from scipy.special import stdtrit

        segments = np.arange(len(self.unit))[segments]
        segments = segments[both_scored(metric, ours, theirs)[segments]]
        if not len(segments):
            return Gain(0.0, np.inf, np.inf)
        unit = np.unique(self.unit[segments], return_inverse=True)[1]
        count = int(unit.max()) + 1

        def scores(statistics: Floats) -> tuple[float, Floats]:
            sums = np.stack([np.bincount(unit, column) for column in statistics[segments].T], axis=1)
            total = sums.sum(axis=0)
            return metric.sign * float(metric.score(total)), metric.sign * metric.score(total - sums)

        (our_score, our_rest), (their_score, their_rest) = scores(ours), scores(theirs)
        error = float(np.sqrt((count - 1) * np.var(our_rest - their_rest))) if count > 1 else np.inf
        return Gain(our_score - their_score, error, error * float(stdtrit(max(count - 1, 1), 0.975)), len(segments))


def both_scored(metric: Metric, ours: Floats, theirs: Floats) -> Bools:
    """(segments,) whether both outputs have a score. Each is given as (segments, statistics)."""
    return (ours[:, 1] > 0) & (theirs[:, 1] > 0) if metric.imported else np.ones(len(ours), bool)
