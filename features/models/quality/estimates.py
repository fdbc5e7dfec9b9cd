"""Averaging quality estimates of any scale into one, and finding each system's mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, TypeVar

import numpy as np
from pydantic import Field

from features.models.quality.scales import deviations, robust_scale, standard_deviation
from nbest.compute.arrays import Floats, Ints, offsets_of
from nbest.compute.segments import centred, means
from nbest.errors import InputError, listed
from nbest.files.schema import Schema
from nbest.pool.pool import Pool

T = TypeVar("T")
Bounded = Annotated[float, Field(ge=-1e6, le=1e6)]
"""A stored number in units of a standard deviation."""
Unit = Annotated[float, Field(ge=1e-12)]

_WIDTH = 3
"""Where soft clipping levels off, as a multiple of the robust scale."""
_PRIOR_SEGMENTS = 10
"""A system's mean is shrunk as if it had also been average in this many segments."""
_MOST_SAMPLED = 300_000
"""The scales and means are taken from at most this many candidates, in whole segments."""


class RobustScaler(Schema):
    width: float = Field(gt=0)
    unit: Unit

    @classmethod
    def of(cls, values: Floats, offsets: Ints) -> "RobustScaler | None":
        """None if no segment has two different values."""
        if not (width := _WIDTH * robust_scale(values, offsets)):
            return None
        return cls(width=width, unit=standard_deviation(cls(width=width, unit=1).apply(values, offsets)))

    def apply(self, values: Floats, offsets: Ints) -> Floats:
        """Subtract each segment's median, soft-clip outliers, centre, and scale to unit variance."""
        far = 20 * self.width  # tanh is 1 by then, and the quotient cannot overflow
        return centred(np.tanh(deviations(values, offsets).clip(-far, far) / self.width), offsets) / self.unit


@dataclass(frozen=True, eq=False)
class Estimated:
    """The standardised estimates of a pool's candidates. Each array is (candidates,)."""

    each: dict[str, Floats]
    """By score name. A missing value is replaced by the mean of the other scores."""
    overall: Floats
    """The mean of the scores. Where all are missing, it is the system's mean."""
    known: Floats
    """Like `overall`, but NaN where all scores are missing."""


class Estimates(Schema):
    """How to standardise each score, and each system's mean. Both are fitted without ratings."""

    scales: dict[str, RobustScaler | None]
    unit: Unit
    """The standard deviation of the mean of the scaled scores."""
    means: dict[str, Bounded]
    """By system."""

    @classmethod
    def of(cls, scores: Mapping[str, Floats], list_offsets: Ints, systems: Sequence[str]) -> "Estimates":
        """`list_offsets` marks each system's list in each segment, as in a `Pool`."""
        offsets = list_offsets[:: len(systems)]
        scales = {name: RobustScaler.of(values, offsets) for name, values in sorted(scores.items())}
        overall = _mean_of([scale.apply(scores[name], offsets) for name, scale in scales.items() if scale], offsets)
        unit = max(standard_deviation(overall), 1e-6)  # estimates that cancel leave only rounding errors
        quality = system_means(means(overall / unit, list_offsets).reshape(-1, len(systems)))
        return cls(scales=scales, unit=unit, means=dict(zip(systems, quality.tolist(), strict=True)))

    @property
    def informative(self) -> dict[str, RobustScaler]:
        """The scores that differ within at least one segment."""
        return {name: scale for name, scale in self.scales.items() if scale}

    def apply(self, pool: Pool) -> Estimated:
        if name := min(self.informative.keys() - pool.scores.keys(), default=None):
            raise InputError(f"the model needs the score {name}", hint=f"Give --scores {name}=PATH, as in tuning.")
        each = {
            name: scale.apply(unless_failed(pool.scores[name], pool), pool.offsets)
            for name, scale in self.informative.items()
        }
        known = _mean_of(list(each.values()), pool.offsets) / self.unit
        overall = np.where(np.isnan(known), np.array(in_order(self.means, pool.systems))[pool.system], known)
        each = {name: np.where(np.isnan(values), overall * self.unit, values) for name, values in each.items()}
        return Estimated(each, overall, known)


def system_means(by_list: Floats) -> Floats:
    """(systems,) the means of `by_list` (segments, systems), shrunk towards 0. With one segment they are 0."""
    counts = (~np.isnan(by_list)).sum(axis=0)
    if by_list.shape[1] == 1:
        return np.zeros(1)
    return np.nansum(by_list, axis=0) / counts.clip(1) * (counts - 1).clip(0) / (counts - 1 + _PRIOR_SEGMENTS)


def unless_failed(values: Floats, pool: Pool) -> Floats:
    """NaN for the output of a system that failed."""
    return values if pool.succeeded is None else np.where(pool.succeeded, values, np.nan)


def in_order(stored: Mapping[str, T], names: Sequence[str]) -> list[T]:
    if lacking := [name for name in names if name not in stored]:
        raise InputError(f"the model lacks what it learned of {listed(lacking)}", hint="Restore it, or tune again.")
    return [stored[name] for name in names]


def _mean_of(scaled: Sequence[Floats], offsets: Ints) -> Floats:
    stacked = np.reshape(scaled, (len(scaled), offsets[-1]))
    counts = (~np.isnan(stacked)).sum(axis=0)
    return np.nansum(stacked, axis=0) / np.where(counts, counts, np.nan)


class ScoreSample:
    """The scores of an input's segments, or of a random share of them. How it was cut into blocks has no effect."""

    def __init__(self, first: Pool) -> None:
        self._systems, self._names = first.systems, sorted(first.scores)
        self._random, self._share = np.random.default_rng(0), 1.0
        self._draws = np.zeros(0)
        self._sizes = np.zeros((0, len(first.systems)), np.int64)
        self._scores = np.zeros((len(self._names), 0))
        self.add(first)

    def add(self, pool: Pool) -> None:
        draws = np.append(self._draws, self._random.random(pool.n_segments))
        sizes = np.vstack([self._sizes, np.diff(pool.list_offsets).reshape(pool.n_segments, -1)])
        scores = np.hstack([self._scores, [unless_failed(pool.scores[name], pool) for name in self._names]])
        while sizes[draws < self._share].sum() > _MOST_SAMPLED and draws.min() < self._share / 2:
            self._share /= 2
        kept = draws < self._share
        self._draws, self._sizes, self._scores = draws[kept], sizes[kept], scores[:, np.repeat(kept, sizes.sum(axis=1))]

    def estimates(self) -> Estimates:
        scores = dict(zip(self._names, self._scores, strict=True))
        return Estimates.of(scores, offsets_of(self._sizes.ravel()), self._systems)
