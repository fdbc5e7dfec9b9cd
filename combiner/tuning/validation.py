"""Nested cross-validation: which method to use, what gain to expect, and what each system and feature group adds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from threadpoolctl import threadpool_limits

from combiner.fusion.search import fuse_parts
from combiner.model.model import Fusion
from combiner.optimizers import TunerOptions
from combiner.optimizers.descent import one_blas_thread
from combiner.tuning.folds import N_FOLDS, Folds, Gain
from combiner.tuning.methods import Fitter, Method, best_cost, held_out_by_cost, statistics_by_cost
from combiner.tuning.tuning_set import TuningSet
from features.groups.base import FeatureInputs
from features.groups.posterior import CHARACTERS, WORDS
from features.groups.quality import QUALITY, REGRESSION
from features.metrics import Metric
from features.models.posterior.cross_fit import prepare_folds
from features.models.posterior.evidence import NgramSettings
from features.models.posterior.leave_one_system_out import held_out_matches
from features.models.posterior.model import Posterior
from nbest.compute.arrays import Bools, Floats, Ints, group_of, take_groups
from nbest.compute.progress import progress
from nbest.compute.threads import thread_map
from nbest.pool.texts import Texts

_MOST_TRAINING_ROWS = 120_000
"""Inside the folds, tuners see a random sample of deeper lists. Held-out segments are always scored whole."""
_MOST_SHORT_FIT = 6_000_000
"""Folds run in parallel up to this many feature values. Larger fits and named optimizers would keep Ctrl-C
waiting, and use threads themselves."""
_MARGIN = 0.5
"""Standard errors by which a method must beat a simpler one."""
_MARGIN_OVER_REGRESSION = 3.0
"""The same for replacing the regression. Ratings are noisy, so one of its four rivals often leads by luck."""
_KNOWN_TO_REGRESSION = {REGRESSION, QUALITY, WORDS, CHARACTERS, "scores", "system", "length", "consensus", "document"}
"""The groups whose inputs the regression sees too. Beside any other group, it gets only the usual margin."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    method: Method
    """The method that is chosen on all folds."""
    gains: dict[Method, Gain]
    """The gain of each method over the best single system."""
    winners: Ints
    """(segments,) the pool's rows that win when the choice of method, too, is made without their fold."""
    baseline: Floats
    """(segments, statistics) of the system that is best without their fold."""


@dataclass(frozen=True, eq=False)
class CrossValidation:
    tuning_set: TuningSet
    folds: Folds
    options: TunerOptions
    init: Mapping[str, float]

    def run(self, methods: Sequence[Method]) -> HeldOut:
        """`methods` are in order of preference."""
        tuning_set, folds = self.tuning_set, self.folds
        outer, winners, baseline = self._nested(methods, range(N_FOLDS))
        gains = [folds.gain(tuning_set.problem.metric, tuning_set.rated_statistics(rows), baseline) for rows in outer]
        chosen = methods[self._choose(methods, outer, folds.outside())]
        return HeldOut(chosen, dict(zip(methods, gains, strict=True)), winners, baseline)

    def winners(self, methods: Sequence[Method], wanted: Sequence[int]) -> Ints:
        """(segments,) as `HeldOut.winners`, but set only in the `wanted` folds."""
        return self._nested(methods, wanted)[1]

    def _nested(self, methods: Sequence[Method], wanted: Sequence[int]) -> tuple[Ints, Ints, Floats]:
        """Each method's (methods, segments) winners, and the `winners` and `baseline` of `HeldOut`, in these folds."""
        tuning_set, folds = self.tuning_set, self.folds
        n_segments = len(folds.fold)
        outer = np.empty((len(methods), n_segments), np.int64)
        winners, baseline = np.empty(n_segments, np.int64), np.empty_like(tuning_set.firsts[:, 0])
        pairs = [(view, fold) for view in wanted for fold in range(N_FOLDS) if view == fold or len(methods) > 1]
        results = self._hold_out_each(methods, pairs, "Cross-validating")
        for fold in wanted:
            held_out, choice = folds.inside(fold), 0
            best_system, outer[:, held_out] = results[fold, fold]
            baseline[held_out] = tuning_set.system_statistics(best_system)[held_out]
            if len(methods) > 1:
                inner = np.zeros_like(outer)
                for other in set(range(N_FOLDS)) - {fold}:
                    inner[:, folds.inside(other)] = results[fold, other][1]
                choice = self._choose(methods, inner, folds.outside(fold))
            winners[held_out] = outer[choice, held_out]
        return outer, winners, baseline

    def group_contributions(self, l2: float | None) -> dict[str, Gain]:
        """What expected-metric tuning over all groups loses on held-out folds when one group is left out."""
        tuning_set, problem = self.tuning_set, self.tuning_set.problem
        groups = dict.fromkeys(tuning_set.axes[row].group for row in problem.varying if row < tuning_set.n_tunable)
        if len(groups) < 2:
            return {}
        methods = [Method("xbleu", l2, without) for without in (None, *groups)]
        winners = np.empty((len(methods), len(self.folds.fold)), np.int64)
        results = self._hold_out_each(methods, [(fold, fold) for fold in range(N_FOLDS)], "Leaving out feature groups")
        for fold in range(N_FOLDS):
            winners[:, self.folds.inside(fold)] = results[fold, fold][1]
        everything, *others = tuning_set.rated_statistics(winners)
        return {
            group: self.folds.gain(problem.metric, everything, other)
            for group, other in zip(groups, others, strict=True)
        }

    def _hold_out_each(
        self, methods: Sequence[Method], pairs: Sequence[tuple[int, int]], description: str
    ) -> dict[tuple[int, int], tuple[int, Ints]]:
        """The result of `_hold_out` for each pair of (view, fold)."""
        are_short = len(methods) > 1 and len(self.tuning_set.axes) * len(self._training_rows) <= _MOST_SHORT_FIT
        options = replace(self.options, jobs=1) if are_short else self.options
        with progress(description, len(pairs)) as advance, one_blas_thread():

            def hold_out(pair: tuple[int, int]) -> tuple[int, Ints]:
                result = self._hold_out(methods, *pair, options)
                advance()
                return result

            return dict(zip(pairs, thread_map(hold_out, pairs, self.options.jobs if are_short else 1), strict=True))

    def _hold_out(self, methods: Sequence[Method], view: int, fold: int, options: TunerOptions) -> tuple[int, Ints]:
        """Fit without the folds `view` and `fold`. Return the best system and `fold`'s (methods, segments) winners."""
        tuning_set, offsets = self.tuning_set, self.tuning_set.problem.offsets
        training = self.folds.outside(view, fold)
        rows = self._training_rows[np.isin(self._training_segment, training)]
        problem = tuning_set.sample(rows, view)
        fitter = Fitter(tuning_set, problem, training, tuning_set.rank[rows], options, self.init)
        rows = take_groups(offsets, self.folds.inside(fold))[0]
        held_out = tuning_set.sample(rows, view)
        winners = rows[[held_out.choose(fitter.fit(method)) for method in methods]]
        return fitter.best_system, tuning_set.stand_in[winners]

    def _choose(self, methods: Sequence[Method], winners: Ints, segments: Ints) -> int:
        """Start from the first method, and move to a later one only where it is clearly better."""
        problem, chosen = self.tuning_set.problem, 0
        for index in range(1, len(winners)):
            later, simpler = self.tuning_set.rated_statistics(winners[[index, chosen]])
            gain = self.folds.gain(problem.metric, later, simpler, segments)
            favoured = methods[chosen].optimizer == REGRESSION and self._regression_knows_all
            if gain.value > (_MARGIN_OVER_REGRESSION if favoured else _MARGIN) * gain.error:
                chosen = index
        return chosen

    @cached_property
    def _regression_knows_all(self) -> bool:
        return {self.tuning_set.axes[row].group for row in self.tuning_set.problem.varying} <= _KNOWN_TO_REGRESSION

    @cached_property
    def _training_rows(self) -> Ints:
        rank = self.tuning_set.rank
        draws = np.random.default_rng(self.options.seed).random(len(rank))
        return np.flatnonzero((rank == 0) | (draws < _MOST_TRAINING_ROWS / len(rank)))

    @cached_property
    def _training_segment(self) -> Ints:
        return group_of(self.tuning_set.problem.offsets)[self._training_rows]


_LENGTH_COSTS = np.linspace(0.0, 1.2, 9)


def validate_fusion(
    inputs: FeatureInputs, held_out: Sequence[Posterior], fold: Ints, winners: Ints, allowed: Bools, metric: Metric
) -> tuple[Fusion, Floats]:
    """The best length cost, and (segments, statistics) with each fold fused at the cost that is best on the others."""
    corpus = inputs.corpus
    by_cost = fuse_parts(inputs, held_out, fold, winners, allowed, _LENGTH_COSTS.tolist())
    texts = Texts.of(
        fused[segment].text if segment in fused else winner
        for segment, winner in enumerate(corpus.pool.texts.take(winners))
        for fused in by_cost
    )
    offsets = np.arange(len(winners) + 1) * len(by_cost)
    statistics = metric.statistics(texts, offsets, corpus.references, inputs.jobs).astype(np.float64)
    statistics = statistics.reshape(len(winners), len(by_cost), -1).swapaxes(0, 1)
    cost = _LENGTH_COSTS[best_cost(metric, statistics.sum(axis=1), _LENGTH_COSTS)]
    return Fusion(length_cost=round(float(cost), 2)), held_out_by_cost(metric, statistics, fold, _LENGTH_COSTS)


def system_contributions(inputs: FeatureInputs, firsts: Floats, metric: Metric, folds: Folds) -> dict[str, Gain]:
    """The cross-validated loss without each system. `firsts` is (segments, systems, statistics).

    Refitting everything once for each system would take many times as long as tuning. So this measures the core of the
    combination: the posterior's first regression, over the systems' first candidates.
    """
    pool = inputs.corpus.pool.first_candidates()
    settings = NgramSettings(characters=False, deep=False, **vars(inputs.settings))
    n_systems = len(pool.systems)
    present = np.vstack([np.ones(n_systems, bool), ~np.eye(n_systems, dtype=bool)])
    with progress("Leaving out systems"), threadpool_limits(1):
        training = prepare_folds(replace(inputs.corpus, pool=pool), settings, inputs.tokenizer, folds.fold, inputs.jobs)
        matches = np.concatenate(held_out_matches(training, present, inputs.jobs)).reshape(-1, n_systems, len(present))
    sample = np.concatenate([part.segments for part in training])
    lengths = np.concatenate([part.evidence.items.tokens.lengths for part in training]).astype(np.float64)
    fold, statistics = folds.fold[sample], firsts[sample].reshape(len(lengths), -1)

    def held_out_statistics(case: int) -> Floats:
        remaining = np.where(present[case], matches[:, :, case], -np.inf).ravel()
        by_cost = statistics_by_cost(remaining, lengths, statistics, np.arange(len(sample) + 1) * n_systems)
        chosen = np.zeros_like(firsts[:, 0])
        chosen[sample] = held_out_by_cost(metric, by_cost, fold)
        return chosen

    full, *others = map(held_out_statistics, range(len(present)))
    return {name: folds.gain(metric, full, other, sample) for name, other in zip(pool.systems, others, strict=True)}
