"""Scores of resampled test sets.

A *unit* is what is drawn or swapped: a segment, or a whole document. One system's statistics are an array
(runs, units, statistics). All systems share the draws, so a block of resamples is one matrix product.
"""

from collections.abc import Callable, Sequence

import numpy as np
from threadpoolctl import ThreadpoolController

from features.metrics.base import Metric
from nbest.compute.arrays import Floats, Ints, offsets_of
from nbest.compute.progress import progress
from nbest.compute.threads import thread_map

Pairs = Sequence[tuple[int, int]]

_THREAD_POOLS = ThreadpoolController()
_BLOCK_CELLS = 1 << 20
_BOOTSTRAP, _SWAP, _STRATIFIED = range(3)


class Resampler:
    """Each block of draws has its own seed, so results depend neither on `jobs` nor on which systems are listed."""

    def __init__(self, metric: Metric, systems: Sequence[Floats], resamples: int, seed: int, jobs: int | None) -> None:
        self.metric, self.systems, self.resamples, self.seed, self.jobs = metric, systems, resamples, seed, jobs
        self.n_units = systems[0].shape[1]
        self.run_offsets = offsets_of([len(runs) for runs in systems])
        self._runs = _side_by_side(np.concatenate(systems))
        self._pooled = _side_by_side(np.stack([runs.sum(axis=0) for runs in systems]))
        self._totals = self._pooled.sum(axis=0)
        self.tolerance = 1e-11 * float(np.abs(metric.score(self._pooled)).max())
        """Differences closer than this are ties: they come from rounding."""

    def observed(self) -> Floats:
        """(runs,) the score of every run of every system on the test set itself."""
        return self.metric.score(self._runs.sum(axis=0))

    def mean_over_runs(self, scores: Floats) -> Floats:
        """(..., systems) from (..., runs)."""
        return np.add.reduceat(scores, self.run_offsets[:-1], axis=-1) / np.diff(self.run_offsets)

    def bootstrap(self) -> Floats:
        """(resamples, runs) scores on test sets drawn with replacement."""
        return self._in_blocks(
            _BOOTSTRAP, lambda random, size: self.scores_of(random.integers(self.n_units, size=(size, self.n_units)))
        )

    def scores_of(self, draws: Ints) -> Floats:
        """(resamples, runs) scores of the units in each row of `draws`."""
        counts = np.empty(draws.shape, self._runs.dtype)
        for row, drawn in zip(counts, draws, strict=True):
            row[:] = np.bincount(drawn, minlength=self.n_units)
        sums = _sums(counts, self._runs)
        if self.metric.imported:  # A resample may draw none of the few segments that a system has.
            sums = np.where(sums[..., 1:] > 0, sums, self._runs.sum(axis=0))
        return self.metric.score(sums)

    def pooled_gaps(self, pairs: Pairs) -> Floats:
        """(pairs,) the statistic of the randomization tests: the absolute difference with all runs pooled."""
        scores = self.metric.score(self._totals)
        return np.array([abs(scores[first] - scores[second]) for first, second in pairs])

    def swapped_gaps(self, pairs: Pairs, swaps: np.ndarray) -> Floats:
        """(resamples, pairs) that statistic after exchanging the units marked in `swaps` (resamples, units)."""
        swapped = _sums(swaps, self._pooled)
        return self._gaps(pairs, swapped, swapped)

    def randomization(self, pairs: Pairs) -> Floats:
        """(pairs,) p-values when a coin for each unit decides whether two systems exchange it, with all its runs."""
        return self._p_values(
            _SWAP, pairs, lambda random, size: self.swapped_gaps(pairs, _coins(random, size, self.n_units))
        )

    def stratified_randomization(self, pairs: Pairs) -> Floats:
        """(pairs,) p-values of MultEval's test: in each unit the runs are paired at random, with a coin for each pair.

        All systems must have the same number of runs.
        """
        n_runs = len(self.systems[0])
        rows = _side_by_side(
            np.stack([runs.swapaxes(0, 1).reshape(n_runs * self.n_units, -1) for runs in self.systems])
        )

        def gaps(random: np.random.Generator, size: int) -> Floats:
            swaps = _coins(random, size, len(rows))
            partners = random.permuted(swaps.reshape(size, self.n_units, n_runs), axis=2).reshape(size, -1)
            return self._gaps(pairs, _sums(swaps, rows), _sums(partners, rows))

        return self._p_values(_STRATIFIED, pairs, gaps)

    def _gaps(self, pairs: Pairs, swapped_from_first: Floats, swapped_from_second: Floats) -> Floats:
        score, gaps = self.metric.score, np.empty((len(swapped_from_first), len(pairs)))
        for column, (first, second) in enumerate(pairs):
            moved = swapped_from_second[:, second] - swapped_from_first[:, first]
            gaps[:, column] = score(self._totals[first] + moved) - score(self._totals[second] - moved)
        return np.abs(gaps)

    def _p_values(self, stream: int, pairs: Pairs, gaps: Callable[[np.random.Generator, int], Floats]) -> Floats:
        threshold = self.pooled_gaps(pairs) - self.tolerance
        counts = self._in_blocks(stream, lambda random, size: (gaps(random, size) >= threshold).sum(0, keepdims=True))
        return (counts.sum(axis=0) + 1) / (self.resamples + 1)

    def _in_blocks(self, stream: int, work: Callable[[np.random.Generator, int], np.ndarray]) -> np.ndarray:
        block = min(2000, max(32, _BLOCK_CELLS // self.n_units))
        with progress("Resampling", self.resamples) as advance, _THREAD_POOLS.limit(limits=1, user_api="blas"):

            def run(start: int) -> np.ndarray:
                size = min(block, self.resamples - start)
                result = work(np.random.default_rng([self.seed, stream, start]), size)
                advance(size)
                return result

            return np.concatenate(thread_map(run, range(0, self.resamples, block), self.jobs))


def sum_by_document(statistics: Floats, documents: Ints | None) -> Floats:
    """(runs, documents, statistics) from (runs, segments, statistics). Without documents, nothing changes."""
    if documents is None:
        return statistics
    sums = np.zeros((len(statistics), documents.max() + 1, statistics.shape[2]))
    np.add.at(sums.swapaxes(0, 1), documents, statistics.swapaxes(0, 1))
    return sums


def _side_by_side(statistics: Floats) -> Floats:
    """(units, columns, statistics) from (columns, units, statistics), in single precision where every sum is exact."""
    small_counts = np.abs(statistics).max() * statistics.shape[1] < 1 << 23 and not (statistics % 1).any()
    return np.ascontiguousarray(statistics.swapaxes(0, 1), dtype=np.float32 if small_counts else np.float64)


def _sums(weights: np.ndarray, statistics: Floats) -> Floats:
    """(resamples, columns, statistics) from weights (resamples, units) and (units, columns, statistics)."""
    product = weights.astype(statistics.dtype, copy=False) @ statistics.reshape(len(statistics), -1)
    return product.reshape(len(weights), *statistics.shape[1:])


def _coins(random: np.random.Generator, rows: int, columns: int) -> Ints:
    return np.unpackbits(random.integers(256, size=(rows, -(-columns // 8)), dtype=np.uint8), axis=1, count=columns)
