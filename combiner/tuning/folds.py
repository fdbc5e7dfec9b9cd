"""Cutting a dev set for cross-validation, and judging differences on it. Documents stay whole."""

from dataclasses import dataclass

import numpy as np

from features.metrics import Metric
from nbest.compute.arrays import Floats, Ints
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


@dataclass(frozen=True, eq=False)
class Folds:
    unit: Ints
    """(segments,) the document, or the block of neighbouring segments, that is kept whole."""
    fold: Ints
    """(segments,)"""
    by_document: bool

    @classmethod
    def of(cls, corpus: Corpus, seed: int) -> "Folds":
        """Needs at least N_FOLDS segments. The seed decides which units share a fold."""
        n_segments, unit = corpus.pool.n_segments, corpus.documents
        by_document = unit is not None and int(unit.max()) + 1 >= _LEAST_DOCUMENTS
        if unit is None or not by_document:
            unit = np.arange(n_segments) * min(_N_BLOCKS, n_segments) // n_segments
        sizes = np.bincount(unit)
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
        """Of one output over another, from their (segments, statistics). The error is the jackknife's, over units."""
        from scipy.special import stdtrit

        unit = np.unique(self.unit[segments], return_inverse=True)[1]
        count = int(unit.max()) + 1

        def scores(statistics: Floats) -> tuple[float, Floats]:
            sums = np.stack([np.bincount(unit, column) for column in statistics[segments].T], axis=1)
            total = sums.sum(axis=0)
            return metric.sign * float(metric.score(total)), metric.sign * metric.score(total - sums)

        (our_score, our_rest), (their_score, their_rest) = scores(ours), scores(theirs)
        error = float(np.sqrt((count - 1) * np.var(our_rest - their_rest))) if count > 1 else np.inf
        return Gain(our_score - their_score, error, error * float(stdtrit(max(count - 1, 1), 0.975)))
