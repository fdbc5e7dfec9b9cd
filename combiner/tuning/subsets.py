"""`tune --max-systems`: which few systems to keep, and how well they do on held-out segments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from combiner.model.selection import FeatureOptions
from combiner.optimizers.descent import one_blas_thread
from combiner.tuning.fitting import fit_model, initial_weights, methods_to_try
from combiner.tuning.folds import N_FOLDS, Folds, both_scored
from combiner.tuning.forward_selection import ForwardSelection
from combiner.tuning.preparation import PreparedSet, TuneOptions, corpus_score, prepare
from combiner.tuning.summary import Subset, Tuning
from combiner.tuning.validation import CrossValidation
from features.metrics import Metric, MetricOptions
from nbest.compute.arrays import Floats, Ints
from nbest.errors import InputError, counted, log
from nbest.pool.pool import Corpus
from nbest.pool.systems import take_systems


def fit_subset(corpus: Corpus, metrics: MetricOptions, features: FeatureOptions, options: TuneOptions) -> Tuning:
    """Tune a model of `options.max_systems` systems. Its expected gain also cross-validates their selection."""
    assert options.max_systems is not None
    names, everything = corpus.pool.systems, prepare(corpus, metrics, features, options)
    if (folds := everything.folds) is None:
        raise InputError(f"--max-systems needs a dev set of {N_FOLDS} segments or more", hint="Give a larger one.")
    if options.max_systems >= len(names):
        log.info("--max-systems %d keeps all of the %s", options.max_systems, counted(len(names), "system"))
    size, metric = min(options.max_systems, len(names)), everything.tuning_set.problem.metric
    selection = ForwardSelection.of(everything)
    with one_blas_thread():
        order = selection.order(folds.outside(), size)
        orders = [selection.order(folds.outside(fold), size) for fold in range(N_FOLDS)]
    tuner = _SubsetTuner(corpus, everything, folds, metrics, features, options, initial_weights(everything, options))
    sizes = sorted({*range(1, size + 1), len(names)})
    by_fold = {n: [sorted(each[:n]) if n < len(names) else list(range(n)) for each in orders] for n in sizes}
    held_out = {n: tuner.held_out(subsets) for n, subsets in by_fold.items()}

    tuning = fit_model(tuner.prepare(order), tuner.features_of(order), options, tuner.init)
    assert tuning.validation is not None
    best_system = np.empty_like(held_out[size])
    for fold, (best, *_) in enumerate(orders):
        best_system[folds.inside(fold)] = everything.tuning_set.system_statistics(best)[folds.inside(fold)]
    validation = replace(tuning.validation, gain=folds.gain(metric, held_out[size], best_system))
    order += [system for system in range(len(names)) if system not in order]
    compared = _scored_by_all(metric, list(held_out.values()))
    subsets = tuple(
        Subset(
            systems=tuple(names[system] for system in order[:n]),
            score=corpus_score(metric, held_out[n][compared]),
            against_all=folds.gain(metric, held_out[n], held_out[len(names)], compared),
            folds=by_fold[n].count(sorted(order[:n])),
        )
        for n in sizes
    )
    return replace(tuning, validation=validation, subsets=subsets)


def _scored_by_all(metric: Metric, outputs: Sequence[Floats]) -> Ints:
    """The segments in which each output has a score. Each is given as (segments, statistics)."""
    return np.flatnonzero(np.all([both_scored(metric, output, outputs[0]) for output in outputs], axis=0))


@dataclass(frozen=True, eq=False)
class _SubsetTuner:
    """Tunes on some of the systems as if the others had not been given, but always with the same folds."""

    corpus: Corpus
    everything: PreparedSet
    folds: Folds
    metrics: MetricOptions
    features: FeatureOptions
    options: TuneOptions
    init: Mapping[str, float]

    def features_of(self, systems: Sequence[int]) -> FeatureOptions:
        """The options without those that concern only other systems."""
        pool, resources = self.corpus.pool, self.features.resources
        names = {pool.systems[system] for system in systems}
        columns = {column.name for column in self.everything.columns if column.system in names}
        sides = {name: side for name, side in resources.systems.items() if name in names}
        share = tuple(name for name in self.features.share if name in columns)
        return replace(self.features, share=share, resources=resources.model_copy(update={"systems": sides}))

    def prepare(self, systems: Sequence[int]) -> PreparedSet:
        if len(systems) == len(self.corpus.pool.systems):
            return self.everything
        corpus = take_systems(self.corpus, sorted(systems))
        return prepare(corpus, self.metrics, self.features_of(systems), self.options, self.folds)

    def held_out(self, subsets: list[list[int]]) -> Floats:
        """(segments, statistics) of what is chosen in each fold from its subset, after tuning on the other folds."""
        statistics = np.empty_like(self.everything.tuning_set.firsts[:, 0])
        for systems in dict.fromkeys(map(tuple, subsets)):
            wanted = [fold for fold, subset in enumerate(subsets) if tuple(subset) == systems]
            segments = np.flatnonzero(np.isin(self.folds.fold, wanted))
            if np.isin(self.corpus.pool.system, systems).sum() == len(statistics):  # there is nothing to choose
                statistics[segments] = self.everything.tuning_set.system_statistics(systems[0])[segments]
                continue
            tuning_set = self.prepare(systems).tuning_set
            validator = CrossValidation(tuning_set, self.folds, self.options.for_tuners(), self.init)
            winners = validator.winners(methods_to_try(tuning_set, self.options), wanted)
            statistics[segments] = tuning_set.rated_statistics(winners[segments])
        return statistics
