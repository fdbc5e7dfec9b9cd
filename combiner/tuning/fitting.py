"""From a prepared dev set to a model, and its scores on that dev set."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from combiner.model.building import build_model
from combiner.model.model import Fusion, Model, StoredMetric, TuningSettings
from combiner.model.selection import AUTO, FeatureOptions
from combiner.model.weights import resolve_weights
from combiner.optimizers import Problem
from combiner.tuning.folds import N_FOLDS, both_scored
from combiner.tuning.methods import BEST_SYSTEM, Fitter, Method, automatic_methods
from combiner.tuning.preparation import PreparedSet, TuneOptions, corpus_score
from combiner.tuning.summary import DevBaseline, Tuning, Validation
from combiner.tuning.tuning_set import TuningSet
from combiner.tuning.validation import CrossValidation, system_contributions, validate_fusion
from features.groups.posterior import WORDS
from features.groups.quality import REGRESSION
from features.metrics import make_metric
from features.metrics.bleu import Bleu
from nbest.compute.arrays import Floats, Ints
from nbest.errors import listed, log
from nbest.pool.pool import Corpus


def fit_model(
    dev: PreparedSet, features: FeatureOptions, options: TuneOptions, init: Mapping[str, float] | None = None
) -> Tuning:
    """Choose a method, by cross-validation if there is a choice, and fit it to the whole dev set.

    `init` is the result of `initial_weights`, if the caller has it already.
    """
    tuning_set, corpus, metric = dev.tuning_set, dev.inputs.corpus, dev.tuning_set.problem.metric
    init = initial_weights(dev, options) if init is None else init
    tuner_options, methods = options.for_tuners(), methods_to_try(tuning_set, options)
    method, validation, fusion = methods[0], None, None
    if dev.folds is not None and options.validates(features):
        validator = CrossValidation(tuning_set, dev.folds, tuner_options, init)
        method, validation, fusion = _validate(validator, methods, dev, options)
    elif method.optimizer == BEST_SYSTEM:
        unit = "scored segments" if metric.imported else "segments"
        log.warning("fewer than %d %s are too few to tune on; the model takes the best single system", N_FOLDS, unit)
    if method.optimizer == REGRESSION and options.custom:
        log.info(
            "the model does not use %s, because no method that can use it beat the regression",
            listed(options.custom),
        )

    segments = np.arange(corpus.pool.n_segments)
    fitter = Fitter(tuning_set, tuning_set.problem, segments, tuning_set.rank, tuner_options, init)
    weights = fitter.fit(method)
    weighted = tuning_set.features(weights)
    in_use = {feature.group for feature in weighted} | ({WORDS} if fusion else set())
    model = build_model(
        corpus.pool,
        weighted,
        dev.columns,
        fitter.best_system,
        metric=StoredMetric.of(metric, corpus.references),
        seed=options.seed,
        settings=TuningSettings(
            features=features.groups,
            optimizer=options.optimizer,
            restarts=options.restarts,
            share=features.share,
            init=dict(init),
            method=str(method),
            lower_is_better=tuple(sorted(corpus.negated_scores)),
        ),
        dev_set=dev.identity,
        fusion=fusion,
        single_list_failures=len(corpus.pool.systems) == 1,
        resources=features.resources.store(Path.cwd()),
        posteriors={group: fit.stored for group, fit in dev.fits.items() if group in in_use},
    )
    return _with_dev_scores(model, dev, weights, validation)


def initial_weights(dev: PreparedSet, options: TuneOptions) -> dict[str, float]:
    """The weights of `--init`, by feature name."""
    tuning_set = dev.tuning_set
    tunable = [axis.name for axis in tuning_set.axes[: tuning_set.n_tunable]]
    return {} if options.init is None else resolve_weights(options.init, tunable, tuning_set.systems, dev.columns)


def methods_to_try(tuning_set: TuningSet, options: TuneOptions) -> list[Method]:
    if options.max_systems == 1 and not tuning_set.rank.any():  # there is nothing to choose
        return [Method(BEST_SYSTEM)]
    return automatic_methods(tuning_set) if options.optimizer == AUTO else [Method(options.optimizer)]


def _validate(
    validator: CrossValidation, methods: list[Method], dev: PreparedSet, options: TuneOptions
) -> tuple[Method, Validation, Fusion | None]:
    tuning_set, folds, corpus = dev.tuning_set, validator.folds, dev.inputs.corpus
    metric, held_out = tuning_set.problem.metric, validator.run(methods)
    fusion, fused_gain = None, None
    if options.fuse:
        posteriors, allowed = dev.fits[WORDS].held_out, tuning_set.stand_in == np.arange(len(corpus.pool))
        fusion, statistics = validate_fusion(dev.inputs, posteriors, folds.fold, held_out.winners, allowed, metric)
        fused_gain = folds.gain(metric, statistics, held_out.baseline)
    can_ablate = corpus.references and len(corpus.pool.systems) > 1
    l2 = 1.0 if held_out.method.optimizer == REGRESSION else held_out.method.l2
    validation = Validation(
        gain=folds.gain(metric, tuning_set.rated_statistics(held_out.winners), held_out.baseline),
        fused_gain=fused_gain,
        by_document=folds.by_document,
        methods={str(method): gain for method, gain in held_out.gains.items()},
        systems=system_contributions(dev.inputs, tuning_set.firsts, metric, folds) if can_ablate else {},
        groups=validator.group_contributions(l2) if options._leaves_out_groups else {},
    )
    return held_out.method, validation, fusion


def _with_dev_scores(model: Model, dev: PreparedSet, weights: Floats, validation: Validation | None) -> Tuning:
    tuning_set, corpus, metric = dev.tuning_set, dev.inputs.corpus, dev.tuning_set.problem.metric
    winners = tuning_set.winners(weights)
    shares = np.bincount(corpus.pool.system[winners], minlength=len(model.systems)) / len(winners)
    after = tuning_set.rated_statistics(winners)
    before = tuning_set.system_statistics(model.systems.index(model.best_system))
    compared = both_scored(metric, after, before)
    baseline, initial_score = None, None
    if not tuning_set.rated.all():
        baseline = DevBaseline(corpus_score(metric, before[compared]), int(compared.sum()), len(compared))
    if model.settings.init:
        initial = tuning_set.winners(tuning_set.standardised(model.settings.init))
        initial_score = corpus_score(metric, tuning_set.rated_statistics(initial))
    return Tuning(
        model=model,
        dev_score=corpus_score(metric, after[compared]),
        dev_baseline=baseline,
        initial_score=initial_score,
        system_scores=dev.system_scores,
        system_shares=dict(zip(model.systems, shares.tolist(), strict=True)),
        length_ratio=_length_ratio(corpus, tuning_set.problem, winners),
        validation=validation,
    )


def _length_ratio(corpus: Corpus, problem: Problem, winners: Ints) -> float | None:
    if not corpus.references:
        return None
    if columns := problem.metric.length_columns:
        sums = problem.statistics[winners].sum(axis=0, dtype=np.float64)
    else:
        bleu = make_metric(Bleu.name, problem.metric.settings.tokenize)
        sums, columns = bleu.output_sums(corpus.pool.texts.take(winners), corpus.references), Bleu.length_columns
    length, reference_length = sums[list(columns)]
    return float(length / reference_length) if reference_length else None
