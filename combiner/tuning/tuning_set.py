"""The dev set as tuners need it: one matrix of standardised features, and the way back to raw weights."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from combiner.model.building import guard_features, make_feature
from combiner.model.model import GUARD_WEIGHT, LARGEST_WEIGHT, Feature
from combiner.model.selection import is_guard, require_distinct_names
from combiner.optimizers.base import Problem
from combiner.rules.tiers import Tiers, finite_or_missing
from features.groups import GROUPS
from features.groups.base import CrossFit, Role
from features.groups.given import SHARED
from features.groups.surface import system_name
from features.metrics import Metric
from features.models.quality.scales import limited, mean_of_equals, robust_scale
from nbest.compute.arrays import Bools, Floats, Ints, best_rows, offsets_of
from nbest.compute.segments import centred, means
from nbest.pool.pool import Corpus, Pool

_LIMIT = 6
"""An outside score is soft-clipped at this many robust scales from its segment's median."""


@dataclass(frozen=True)
class Axis:
    """One row of the matrix."""

    name: str
    group: str
    scale: float
    owner: str | None = None
    centre: float = 0.0
    """Subtracted in the owner's rows, so that a decoder's score does not double as a flag for its system."""
    limit: float | None = None


@dataclass(frozen=True, eq=False)
class TuningSet:
    axes: list[Axis]
    n_tunable: int
    """The first axes are those that the user asked for. The rest serve only to express the best single system."""
    problem: Problem
    """Its learned columns are cross-fitted."""
    stand_in: Ints
    """(candidates,) the row that each row of the problem copies. One in a lower tier copies one in the best."""
    rank: Ints
    systems: tuple[str, ...]
    firsts: Floats
    """(segments, systems, statistics) of each system's own first choice."""
    guards: list[Feature]
    first_rows: Ints
    """(segments, systems)"""
    rated: Bools
    """(candidates,) False where an imported metric has no score, and the statistics above hold a guess."""
    views: dict[int, Floats] = field(default_factory=dict)
    """By axis, (folds, candidates): see `CrossFit.views`."""

    @classmethod
    def build(
        cls,
        corpus: Corpus,
        statistics: Floats,
        metric: Metric,
        columns: Mapping[str, Mapping[str, Floats]],
        untuned: Mapping[str, Mapping[str, Floats]],
        fits: Mapping[str, CrossFit],
        fold: Ints,
    ) -> "TuningSet":
        """`columns`, `untuned` and `fits` are by group. `fold` is (segments,)."""
        pool, finite = corpus.pool, finite_or_missing(corpus.pool)
        guards = [guard for group in columns if is_guard(group) for guard in guard_features(group, *columns[group])]
        tiers = Tiers.of(corpus, finite, [columns[guard.group][guard.name] for guard in guards], {})
        stand_in = _stand_ins(tiers.penalties, finite, pool)
        tunable = {group: values for group, values in columns.items() if not is_guard(group)}
        for group, fit in fits.items():
            held_out = fold[pool.segment], np.arange(len(pool))
            tunable[group] = {name: views[held_out] for name, views in fit.views.items()} | dict(fit.fixed)
        named = [(group, name) for group, values in {**tunable, **untuned}.items() for name in values]
        require_distinct_names([name for _, name in named])
        matrix, axes = np.empty((len(named), len(pool)), np.float32), []
        for row, (group, name) in zip(matrix, named, strict=True):
            values = tunable[group][name] if group in tunable else untuned[group][name]
            owner = _owner(name, pool) if GROUPS[group].role is Role.OWNED and "system" in tunable else None
            centre = 0.0
            if owner is not None:
                owned = pool.system == pool.systems.index(owner)
                centre = float(values[owned].mean())
                values = values - centre * owned
            limit = _LIMIT * robust_scale(values, pool.offsets) if GROUPS[group].role is Role.ALWAYS else None
            if limit:
                values = limited(values, pool.offsets, limit)
            scale = standardise(values[stand_in], pool.offsets, row)
            axes.append(Axis(name, group, scale, owner, centre, limit or None))
        by_axis = {}
        for group, fit in fits.items():
            for name, learned in fit.views.items():
                index = named.index((group, name))
                by_axis[index] = np.stack(
                    [centred(view[stand_in], pool.offsets) / axes[index].scale for view in learned], dtype=np.float32
                )
        rated = np.ones(len(pool), bool)
        if metric.imported:
            statistics, rated = _with_guesses(statistics, pool)
        firsts = statistics[pool.firsts].astype(np.float64)
        problem = Problem(matrix, statistics[stand_in] if tiers.penalties.any() else statistics, pool.offsets, metric)
        n_tunable = sum(group in tunable for group, _ in named)
        return cls(
            axes, n_tunable, problem, stand_in, pool.rank, pool.systems, firsts, guards, pool.firsts, rated, by_axis
        )

    @cached_property
    def index(self) -> dict[str, int]:
        return {axis.name: row for row, axis in enumerate(self.axes)}

    def winners(self, weights: Floats) -> Ints:
        """(segments,) the pool's rows that these standardised weights choose."""
        return self.stand_in[self.problem.choose(weights)]

    def rated_statistics(self, rows: Ints) -> Floats:
        """(..., statistics) of these rows, and zeros for one without a rating."""
        return self.problem.statistics[rows] * self.rated[rows, None]

    def system_statistics(self, system: int) -> Floats:
        """(segments, statistics) of a system's first candidates, and zeros for one without a rating."""
        return self.firsts[:, system] * self.rated[self.first_rows[:, system], None]

    def sample(self, rows: Ints, view: int) -> Problem:
        """The problem of these rows, in rising order, as it would be if the fold `view` had no references."""
        problem = self.problem
        features = problem.features.take(rows, axis=1)
        for axis, values in self.views.items():
            features[axis] = values[view, rows]
        sizes = np.diff(np.searchsorted(rows, problem.offsets))
        return replace(
            problem, features=features, statistics=problem.statistics[rows], offsets=offsets_of(sizes[sizes > 0])
        )

    def standardised(self, raw: Mapping[str, float]) -> Floats:
        """(axes,) the tuner's weights that choose as these weights of raw values do."""
        weights = dict(raw)
        self._move_centres(weights, +1)
        return np.array([weights.get(axis.name, 0.0) * axis.scale for axis in self.axes])

    def features(self, weights: Floats) -> tuple[Feature, ...]:
        """The model's features for the tuner's weights. A group whose weights are all 0 is left out."""
        raw = {axis.name: float(weight) / axis.scale for axis, weight in zip(self.axes, weights, strict=True)}
        self._move_centres(raw, -1)
        in_use = {axis.group for axis in self.axes if raw[axis.name]}
        tuned = [make_feature(a.name, a.group, raw[a.name], a.scale, a.limit) for a in self.axes if a.group in in_use]
        return (*tuned, *self.guards)

    def _move_centres(self, raw: dict[str, float], sign: int) -> None:
        for axis in self.axes:
            if axis.owner is not None:
                bias = system_name(axis.owner)
                raw[bias] = raw.get(bias, 0.0) + sign * raw.get(axis.name, 0.0) * axis.centre


def _with_guesses(statistics: Floats, pool: Pool) -> tuple[Floats, Bools]:
    """An imported metric's statistics with guesses for missing ratings, and which candidates are rated.

    An unrated candidate takes the rating of an equal text, or else counts as average for its segment. If it did not
    count, a tuner would learn to choose unrated candidates wherever ratings are low.
    """
    scores = np.where(statistics[:, 1] > 0, statistics[:, 0], np.nan)
    if np.isnan(scores).any():
        scores = np.where(np.isnan(scores), mean_of_equals(scores, pool), scores)
    rated = ~np.isnan(scores)
    scores = np.where(rated, scores, means(scores, pool.offsets)[pool.segment])
    return np.column_stack([np.nan_to_num(scores), ~np.isnan(scores)]), rated


def _owner(name: str, pool: Pool) -> str | None:
    owners = [system for system in pool.systems if name.startswith(f"{system}:") and system != SHARED]
    return max(owners, key=len) if owners and len(pool.systems) > 1 else None


def _stand_ins(penalties: Floats, finite: Bools, pool: Pool) -> Ints:
    """A candidate below its segment's best tier is replaced by the first in that tier, so no weights make it win."""
    first = best_rows(-penalties, pool.offsets)[pool.segment]
    return np.where((penalties == penalties[first]) & finite, np.arange(len(pool)), first)


def standardise(values: Floats, offsets: Ints, out: Floats) -> float:
    """Centre the values in each segment and write them with variance 1. Return their standard deviation."""
    values = centred(np.asarray(values, np.float64), offsets)
    scale = float(np.sqrt(np.square(values).mean()))
    scale = scale if scale > -GUARD_WEIGHT / LARGEST_WEIGHT else 1.0  # no weight could make up for less
    np.divide(values, scale, out=out, casting="same_kind")
    return scale
