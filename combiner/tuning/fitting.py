"""From a loaded dev set to a model, and what the dev set says about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path

import numpy as np

from combiner.model.model import DevSet, Fusion, Model, StoredMetric, TuningSettings
from combiner.model.selection import AUTO, FeatureOptions, choose_columns, choose_groups, used_columns
from combiner.model.weights import Weights, resolve_weights
from combiner.optimizers import TUNERS, Problem, TunerOptions
from combiner.rules.failures import mark_failures
from combiner.tuning.ablation import system_contributions
from combiner.tuning.folds import N_FOLDS, Folds, both_scored
from combiner.tuning.methods import BEST_SYSTEM, Fitter, Method, automatic_methods
from combiner.tuning.summary import DevBaseline, Tuning, Validation
from combiner.tuning.tuning_set import TuningSet
from combiner.tuning.validation import CrossValidation, validate_fusion
from features.groups import GROUPS
from features.groups.base import CrossFit, CustomFeature, FeatureInputs
from features.groups.posterior import WORDS
from features.groups.quality import REGRESSION
from features.metrics import Metric, MetricOptions, make_metric
from features.metrics.bleu import Bleu
from features.metrics.scores import ImportedScores
from nbest.compute.arrays import Floats, Ints
from nbest.errors import InputError, listed, log, look_up
from nbest.pool.pool import Corpus, Pool
from nbest.pool.texts import Texts


@dataclass(frozen=True, kw_only=True)
class TuneOptions:
    custom: Mapping[str, CustomFeature] | None = None
    fuse: bool = False
    optimizer: str = AUTO
    restarts: int | None = None
    init: Weights | None = None
    seed: int = 0
    jobs: int | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        look_up({AUTO: None, **TUNERS}, self.optimizer, "optimizer")
        if self.restarts is not None and self.optimizer != "mert":
            log.warning("--restarts has no effect without --optimizer mert")
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(f"the seed is {self.seed}", cure="Give a whole number, 0 or more.")


def tune_corpus(corpus: Corpus, metrics: MetricOptions, features: FeatureOptions, request: TuneOptions) -> Tuning:
    """Pass the only reference to `corpus`, so that its texts and columns are freed as soon as they have served."""
    # With features and optimizer both named there is nothing to choose, and tuning is a single fit.
    validates, custom = request.fuse or AUTO in (*features.groups, request.optimizer), request.custom or {}
    corpus = mark_failures(corpus)
    metric = metrics.make_one(corpus)
    _check(corpus, metric, features, request.fuse)
    statistics, dev_set = metric.corpus_statistics(corpus, request.jobs), DevSet.of(corpus)
    reads_texts = validates or custom or corpus.pool.voting is not None or not metric.length_columns
    if features.groups == ("given",) and not reads_texts:
        corpus = replace(corpus, pool=replace(corpus.pool, texts=Texts.of([])))
    columns = choose_columns(corpus.pool, features.groups, features.share)
    ratings = _ratings(corpus.pool, metric, statistics)
    rated = np.ones(corpus.pool.n_segments, bool)
    if ratings is not None:
        rated = np.logical_or.reduceat(~np.isnan(ratings), corpus.pool.offsets[:-1])
    folds = Folds.of(corpus, request.seed, rated) if rated.sum() >= N_FOLDS else None
    own_sums = statistics[corpus.pool.firsts].sum(axis=0, dtype=np.float64)
    system_scores = np.where(metric.imported & (own_sums[:, 1] == 0), np.nan, metric.score(own_sums))
    inputs = FeatureInputs(
        corpus,
        features.resources,
        metric.settings,
        request.device,
        request.jobs,
        used_columns(columns),
        features.share,
        custom,
        ratings=ratings,
    )
    tuning_set, fits = _prepare(inputs, statistics, metric, features.groups, request, folds)
    if not request.fuse:
        corpus = replace(corpus, pool=replace(corpus.pool, columns={}, sparse=frozenset()))
    inputs = replace(inputs, corpus=corpus)

    tunable = [axis.name for axis in tuning_set.axes[: tuning_set.n_tunable]]
    init = {} if request.init is None else resolve_weights(request.init, tunable, tuning_set.systems, columns)
    options = TunerOptions(seed=request.seed, jobs=request.jobs, restarts=request.restarts)
    methods = automatic_methods(tuning_set) if request.optimizer == AUTO else [Method(request.optimizer)]
    method, validation, fusion = methods[0], None, None
    if folds is not None and validates:
        validator = CrossValidation(tuning_set, folds, options, init)
        method, validation, fusion = _validate(validator, methods, inputs, fits, request.fuse)
    elif method.optimizer == BEST_SYSTEM:
        log.warning(
            "fewer than %d %s are too few to tune on; the model takes the best single system",
            N_FOLDS,
            "scored segments" if metric.imported else "segments",
        )

    problem = tuning_set.problem
    fitter = Fitter(tuning_set, problem, np.arange(corpus.pool.n_segments), tuning_set.rank, options, init)
    weights = fitter.fit(method)
    weighted = tuning_set.features(weights)
    in_use = {feature.group for feature in weighted} | ({WORDS} if fusion else set())
    model = Model(
        systems=corpus.pool.systems,
        best_system=corpus.pool.systems[fitter.best_system],
        metric=StoredMetric.of(metric, corpus.references),
        seed=request.seed,
        settings=TuningSettings(
            features=features.groups,
            optimizer=request.optimizer,
            restarts=request.restarts,
            share=features.share,
            init=init,
            method=str(method),
            lower_is_better=tuple(sorted(corpus.negated_scores)),
        ),
        dev_set=dev_set,
        columns=tuple(columns),
        features=weighted,
        fusion=fusion,
        single_list_failures=len(corpus.pool.systems) == 1,
        resources=features.resources.store(Path.cwd()),
        posteriors={group: fit.stored for group, fit in fits.items() if group in in_use},
    )
    if method.optimizer == REGRESSION and custom:
        log.info("no method that weighs %s beat the regression, so the model does not use that", listed(custom))
    winners = tuning_set.stand_in[problem.choose(weights)]
    shares = np.bincount(corpus.pool.system[winners], minlength=len(model.systems)) / len(winners)
    after, before = tuning_set.judged(winners), tuning_set.judged_system(fitter.best_system)
    compared = both_scored(metric, after, before)

    def score(statistics: Floats) -> float:
        sums = statistics.sum(axis=0, dtype=np.float64)
        return np.nan if metric.imported and not sums[1] else float(metric.score(sums))

    initial = tuning_set.stand_in[problem.choose(tuning_set.standardised(init))] if init else None
    return Tuning(
        model=model,
        dev_score=score(after[compared]),
        dev_baseline=None
        if tuning_set.rated.all()
        else DevBaseline(score(before[compared]), int(compared.sum()), len(compared)),
        initial_score=None if initial is None else score(tuning_set.judged(initial)),
        system_scores=dict(zip(model.systems, system_scores.tolist(), strict=True)),
        system_shares=dict(zip(model.systems, shares.tolist(), strict=True)),
        length_ratio=_length_ratio(corpus, problem, winners),
        validation=validation,
    )


def _check(corpus: Corpus, metric: Metric, features: FeatureOptions, fuse: bool) -> None:
    pool = corpus.pool
    if fuse and metric.imported:
        raise InputError("fused output has no imported scores", cure="Leave out --fuse, or use another --metric.")
    if fuse and pool.n_segments < N_FOLDS:
        raise InputError(f"--fuse needs a dev set of {N_FOLDS} segments or more", cure="Give a larger one.")
    if unknown := [name for name in features.resources.systems if name not in pool.systems]:
        problem = f"--config has resources for {listed(unknown)}, which is not among the systems"
        raise InputError(problem, cure=f"Use the names: {listed(pool.systems)}.")
    if len(pool) == pool.n_segments:
        log.warning("there is one candidate for each segment, so there is nothing to choose; give more systems")


def _ratings(pool: Pool, metric: Metric, statistics: Floats) -> Floats | None:
    """(candidates,) the scores of a metric that is their mean: higher is better, and NaN is missing."""
    if not isinstance(metric, ImportedScores):
        return None
    ratings = metric.sign * metric.sentence_scores(statistics)
    counts = np.bincount(pool.system, ~np.isnan(ratings))
    if not counts.any():
        raise InputError(
            f"every score of the metric {metric.name!r} is missing", cure="Give scores for some of the dev segments."
        )
    if unrated := [name for name, count in zip(pool.systems, counts, strict=True) if not count]:
        log.warning(
            "no candidate of %s has a score of its own in %s, so it counts as average", listed(unrated), metric.label
        )
    return ratings


def _prepare(
    inputs: FeatureInputs,
    statistics: Floats,
    metric: Metric,
    asked: Sequence[str],
    request: TuneOptions,
    folds: Folds | None,
) -> tuple[TuningSet, dict[str, CrossFit]]:
    corpus = inputs.corpus
    lack = None if folds else f"a dev set of {N_FOLDS} segments or more"
    groups = choose_groups([*asked, *[WORDS] * request.fuse], inputs, metric, lack)
    fold = np.zeros(corpus.pool.n_segments, np.int64) if folds is None else folds.fold
    fits = {group: fit(inputs, fold) for group in groups if (fit := GROUPS[group].fit)}
    columns = {group: GROUPS[group].compute(inputs) for group in groups if group not in fits}
    if not (fits or any(columns.values())):
        cure = "Plain text has no columns of its own. Leave out --features, or name other groups."
        raise InputError(f"--features {','.join(asked)} gives no feature for these files", cure=cure)
    fallback = [group for group in ("system", "rank") if group not in groups and request.optimizer == AUTO]
    untuned = {group: GROUPS[group].compute(inputs) for group in fallback}
    return TuningSet.build(corpus, statistics, metric, columns, untuned, fits, fold), fits


def _validate(
    validator: CrossValidation,
    methods: list[Method],
    inputs: FeatureInputs,
    fits: Mapping[str, CrossFit],
    fuse: bool,
) -> tuple[Method, Validation, Fusion | None]:
    tuning_set, folds, corpus = validator.tuning_set, validator.folds, inputs.corpus
    metric, found = tuning_set.problem.metric, validator.run(methods)
    gain = folds.gain(metric, tuning_set.judged(found.winners), found.baseline)
    fusion, fused_gain = None, None
    if fuse:
        held_out, allowed = fits[WORDS].held_out, tuning_set.stand_in == np.arange(len(corpus.pool))
        fusion, statistics = validate_fusion(inputs, held_out, folds.fold, found.winners, allowed, metric)
        fused_gain = folds.gain(metric, statistics, found.baseline)
    can_vote = corpus.references and len(corpus.pool.systems) > 1
    validation = Validation(
        gain=gain,
        fused_gain=fused_gain,
        by_document=folds.by_document,
        methods={str(method): gain for method, gain in found.gains.items()},
        systems=system_contributions(inputs, tuning_set.firsts, metric, folds) if can_vote else {},
        groups=validator.group_contributions(1.0 if found.method.optimizer == REGRESSION else found.method.l2),
    )
    return found.method, validation, fusion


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
