"""The ways to get weights from a tuning set, from "take the best system" to a tuner over every feature."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from combiner.optimizers import TUNERS, Problem, TunerOptions
from combiner.tuning.folds import N_FOLDS
from combiner.tuning.tuning_set import TuningSet
from features.groups.posterior import CHARACTERS, WORDS, column_names
from features.groups.quality import REGRESSION
from features.groups.surface import RANK, system_name
from features.metrics import Metric
from nbest.compute.arrays import Floats, Ints, best_rows

BEST_SYSTEM, POSTERIOR = "best-system", "posterior"

LENGTH_COSTS = np.linspace(-0.2, 1.6, 19)
"""The costs of a token that are tried, in expected matches. A token of average quality earns about 1."""
_SMOOTHING = 0.1
_SHARPNESS = 4.0
"""A tuner's starting weight, in log-odds, for an expected match or for a standard deviation of a predicted rating."""


@dataclass(frozen=True)
class Method:
    optimizer: str
    """A tuner, or BEST_SYSTEM, POSTERIOR or REGRESSION."""
    l2: float | None = None
    without: str | None = None
    """A feature group to leave out."""

    def __str__(self) -> str:
        return self.optimizer if self.l2 is None else f"{self.optimizer}, L2 {self.l2:g}"


def automatic_methods(tuning_set: TuningSet) -> list[Method]:
    """What `--optimizer auto` chooses from, the default first and then the simplest."""
    groups, simple = {axis.group for axis in tuning_set.axes}, [Method(BEST_SYSTEM)]
    if REGRESSION in groups:
        simple.insert(0, Method(REGRESSION))
    if groups & {WORDS, CHARACTERS}:
        simple.append(Method(POSTERIOR))
    return [*simple, Method("xbleu", 1.0), Method("xbleu", 0.1), Method("xbleu", 0.01)]


@dataclass(frozen=True, eq=False)
class Fitter:
    """Fits any method to one part of the tuning set."""

    tuning_set: TuningSet
    problem: Problem
    segments: Ints
    rank: Ints
    """The rank of each of the problem's rows."""
    options: TunerOptions
    init: Mapping[str, float]
    _length_costs: dict[str, float] = field(default_factory=dict)

    def fit(self, method: Method) -> Floats:
        """(axes,) standardised weights."""
        if method.optimizer == BEST_SYSTEM:
            best = self.tuning_set.systems[self.best_system]
            return self.tuning_set.standardised({system_name(best): 1, RANK: -0.01})
        if method.optimizer == POSTERIOR:
            return self._posterior_weights(self._posterior_group(None) or WORDS)
        if method.optimizer == REGRESSION:
            return self._regression_weights
        axes = self.tuning_set.axes
        kept = [row for row in range(self.tuning_set.n_tunable) if axes[row].group != method.without]
        problem = (
            self.problem if len(kept) == len(axes) else replace(self.problem, features=self.problem.features[kept])
        )
        weights = np.zeros(len(axes))
        if kept:
            options = replace(self.options, start=self._start(problem, kept, method.without), l2=method.l2)
            weights[kept] = TUNERS[method.optimizer](problem, options)
        return weights

    @cached_property
    def best_system(self) -> int:
        metric = self.problem.metric
        return int(np.argmax(metric.sign * metric.score(self.tuning_set.firsts[self.segments].sum(axis=0))))

    def _start(self, problem: Problem, kept: list[int], without: str | None) -> Floats:
        if self.init:
            return self.tuning_set.standardised(self.init)[kept]
        if without != REGRESSION and self._regression_weights.any():
            return _SHARPNESS * self._regression_weights[kept]
        if group := self._posterior_group(without):
            return self._posterior_weights(group)[kept]
        return _decoder_order(problem, self.rank)

    @property
    def _regression_weights(self) -> Floats:
        return self.tuning_set.standardised({axis.name: 1 for axis in self.tuning_set.axes if axis.group == REGRESSION})

    def _posterior_group(self, without: str | None) -> str | None:
        present = {self.tuning_set.axes[row].group for row in self.tuning_set.views} - {without}
        preferred = (CHARACTERS, WORDS) if self.problem.metric.counts_characters else (WORDS, CHARACTERS)
        return next((group for group in preferred if group in present), None)

    def _posterior_weights(self, group: str) -> Floats:
        """Expected matches minus a cost for each token. Only the cost is tuned."""
        if group not in self._length_costs:
            rows = [self.tuning_set.index[name] for name in column_names(group)]
            matches, lengths = (self.problem.features[row] * self.tuning_set.axes[row].scale for row in rows)
            sums = statistics_by_cost(matches, lengths, self.problem.statistics, self.problem.offsets).sum(axis=1)
            self._length_costs[group] = float(LENGTH_COSTS[best_cost(self.problem.metric, sums)])
        sharpness = _SHARPNESS if group == WORDS else _SHARPNESS / 4  # about four characters a word
        matches_name, length_name = column_names(group)
        return self.tuning_set.standardised(
            {matches_name: sharpness, length_name: -sharpness * self._length_costs[group]}
        )


def statistics_by_cost(matches: Floats, lengths: Floats, statistics: Floats, offsets: Ints) -> Floats:
    """(costs, segments, statistics) of the winners under each of LENGTH_COSTS."""
    return np.stack([statistics[best_rows(matches - cost * lengths, offsets)] for cost in LENGTH_COSTS], dtype=float)


def best_cost(metric: Metric, sums: Floats, costs: Floats = LENGTH_COSTS) -> int:
    """The index of the best of `costs`, from (costs, statistics). Neighbours are averaged, since scores are jagged."""
    closeness = np.exp(-0.5 * ((costs[:, None] - costs) / _SMOOTHING) ** 2)
    scores = metric.sign * metric.score(sums)
    smoothed = closeness @ (scores - scores.max()) / closeness.sum(axis=1)
    return int(np.argmax(smoothed - 1e-9 * np.abs(costs - np.median(costs))))


def held_out_by_cost(metric: Metric, by_cost: Floats, fold: Ints, costs: Floats = LENGTH_COSTS) -> Floats:
    """From (costs, segments, statistics), each segment's statistics at the cost that is best on the other folds."""
    best = np.array([best_cost(metric, by_cost[:, fold != number].sum(axis=1), costs) for number in range(N_FOLDS)])
    return by_cost[best[fold], np.arange(len(fold))]


def _decoder_order(problem: Problem, rank: Ints) -> Floats:
    """The weights that best reproduce the order of the lists, by least squares. Zeros for lists of one."""
    if not rank.any():
        return np.zeros(len(problem.features))
    rows = slice(None, None, max(1, len(rank) // 50_000) | 1)
    features, wanted = problem.features[:, rows].astype(np.float64), -np.log1p(rank[rows], dtype=np.float64)
    gram = np.einsum("ai,bi->ab", features, features) + 1e-3 * len(wanted) * np.eye(len(features))
    return np.linalg.solve(gram, np.einsum("ai,i->a", features, wanted - wanted.mean()))
