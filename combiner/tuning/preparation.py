"""From a loaded dev set to what tuning needs: checks, metric statistics, folds and features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from combiner.model.model import DevSet, FileColumn
from combiner.model.selection import AUTO, FeatureOptions, choose_columns, choose_groups, used_columns
from combiner.model.weights import Weights
from combiner.optimizers import TUNERS, TunerOptions
from combiner.rules.tiers import mark_failures
from combiner.tuning.folds import N_FOLDS, Folds
from combiner.tuning.tuning_set import TuningSet
from features.groups import GROUPS
from features.groups.base import CrossFit, CustomFeature, FeatureInputs
from features.groups.posterior import WORDS
from features.metrics import Metric, MetricOptions
from features.metrics.scores import ImportedScores
from nbest.compute.arrays import Floats
from nbest.compute.segments import means
from nbest.errors import InputError, check_positive, listed, log, look_up
from nbest.pool.pool import Corpus, Pool
from nbest.pool.texts import Texts


@dataclass(frozen=True, kw_only=True)
class TuneOptions:
    custom: Mapping[str, CustomFeature] | None = None
    fuse: bool = False
    max_systems: int | None = None
    optimizer: str = AUTO
    restarts: int | None = None
    init: Weights | None = None
    seed: int = 0
    jobs: int | None = None
    device: str = "auto"
    _leaves_out_groups: bool = True
    """Whether to measure what each feature group adds. The command does so only for a report that shows it."""

    def __post_init__(self) -> None:
        look_up({AUTO: None, **TUNERS}, self.optimizer, "optimizer")
        if self.restarts is not None and self.optimizer != "mert":
            log.warning("--restarts has no effect without --optimizer mert")
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(f"the seed is {self.seed}", hint="Give a whole number, 0 or more.")
        if self.max_systems is not None:
            check_positive(self.max_systems, "max_systems")

    def for_tuners(self) -> TunerOptions:
        return TunerOptions(seed=self.seed, jobs=self.jobs, restarts=self.restarts)

    def validates(self, features: FeatureOptions) -> bool:
        """With features and optimizer both named there is nothing to choose, and tuning is a single fit."""
        return self.fuse or self.max_systems is not None or AUTO in (*features.groups, self.optimizer)


@dataclass(frozen=True, eq=False)
class PreparedSet:
    inputs: FeatureInputs
    tuning_set: TuningSet
    fits: Mapping[str, CrossFit]
    """The fitted state of each feature group that learns."""
    folds: Folds | None
    """None if there are too few segments."""
    columns: Sequence[FileColumn]
    identity: DevSet
    system_scores: dict[str, float]


def prepare(
    corpus: Corpus, metrics: MetricOptions, features: FeatureOptions, options: TuneOptions, folds: Folds | None = None
) -> PreparedSet:
    """Pass the only reference to `corpus`, so that its texts and columns are freed as soon as they have served.

    `folds` are given for some of the systems of a set that has been prepared, and so needs no more checks.
    """
    corpus = mark_failures(corpus)
    metric = metrics.make_one(corpus)
    if folds is None:
        _check(corpus, metric, features, options.fuse)
    statistics, identity = metric.corpus_statistics(corpus, options.jobs), DevSet.of(corpus)
    reads_texts = options.validates(features) or options.custom or corpus.pool.succeeded is not None
    if features.groups == ("given",) and metric.length_columns and not reads_texts:
        corpus = replace(corpus, pool=replace(corpus.pool, texts=Texts.of([])))
    pool, ratings = corpus.pool, _ratings(metric, statistics)
    columns = choose_columns(pool, features.groups, features.share)
    if folds is None:
        _check_ratings(pool, metric, ratings)
        rated = np.ones(pool.n_segments, bool) if ratings is None else ~np.isnan(means(ratings, pool.offsets))
        folds = Folds.of(corpus, options.seed, rated) if rated.sum() >= N_FOLDS else None
    inputs = FeatureInputs(
        corpus,
        features.resources,
        metric.settings,
        options.device,
        options.jobs,
        used_columns(columns),
        features.share,
        options.custom or {},
        ratings=ratings,
    )
    tuning_set, fits = _compute_features(inputs, statistics, metric, features.groups, options, folds)
    if not options.fuse:
        corpus = replace(corpus, pool=replace(pool, columns={}, sparse=frozenset()))
    scores = {name: corpus_score(metric, statistics[pool.firsts[:, index]]) for index, name in enumerate(pool.systems)}
    return PreparedSet(replace(inputs, corpus=corpus), tuning_set, fits, folds, columns, identity, scores)


def corpus_score(metric: Metric, statistics: Floats) -> float:
    """The score of (segments, statistics), or NaN if an imported metric has no score for any of them."""
    sums = statistics.sum(axis=0, dtype=np.float64)
    return np.nan if metric.imported and not sums[1] else float(metric.score(sums))


def _check(corpus: Corpus, metric: Metric, features: FeatureOptions, fuse: bool) -> None:
    pool = corpus.pool
    if fuse and not metric.scores_new_text:
        raise InputError(
            "--fuse builds new candidates, which have no imported scores",
            hint="Leave out --fuse, or use another --metric.",
        )
    if fuse and pool.n_segments < N_FOLDS:
        raise InputError(f"--fuse needs a dev set of {N_FOLDS} segments or more", hint="Give a larger one.")
    if unknown := [name for name in features.resources.systems if name not in pool.systems]:
        problem = f"--config has resources for {listed(unknown)}, which is not among the systems"
        raise InputError(problem, hint=f"Use the names: {listed(pool.systems)}.")
    if len(pool) == pool.n_segments:
        log.warning("there is one candidate for each segment, so there is nothing to choose; give more systems")


def _ratings(metric: Metric, statistics: Floats) -> Floats | None:
    """(candidates,) the scores of a metric that is their mean: higher is better, and NaN is missing."""
    if not isinstance(metric, ImportedScores):
        return None
    return metric.sign * metric.sentence_scores(statistics)


def _check_ratings(pool: Pool, metric: Metric, ratings: Floats | None) -> None:
    if ratings is None:
        return
    counts = np.bincount(pool.system, ~np.isnan(ratings))
    if not counts.any():
        raise InputError(
            f"every score of the metric {metric.name!r} is missing", hint="Give scores for some of the dev segments."
        )
    if unrated := [name for name, count in zip(pool.systems, counts, strict=True) if not count]:
        log.warning(
            "no candidate of %s has a score of its own in %s, so it counts as average", listed(unrated), metric.label
        )


def _compute_features(
    inputs: FeatureInputs,
    statistics: Floats,
    metric: Metric,
    asked: Sequence[str],
    options: TuneOptions,
    folds: Folds | None,
) -> tuple[TuningSet, dict[str, CrossFit]]:
    lack = None if folds else f"a dev set of {N_FOLDS} segments or more"
    groups = choose_groups([*asked, WORDS] if options.fuse else asked, inputs, metric, lack)
    fold = np.zeros(inputs.corpus.pool.n_segments, np.int64) if folds is None else folds.fold
    fits = {group: fit(inputs, fold) for group in groups if (fit := GROUPS[group].fit)}
    columns = {group: GROUPS[group].compute(inputs) for group in groups if group not in fits}
    if not (fits or any(columns.values())):
        hint = "Plain text has no columns of its own. Leave out --features, or name other groups."
        raise InputError(f"--features {','.join(asked)} gives no feature for these files", hint=hint)
    fallback = [group for group in ("system", "rank") if group not in groups and options.optimizer == AUTO]
    untuned = {group: GROUPS[group].compute(inputs) for group in fallback}
    return TuningSet.build(inputs.corpus, statistics, metric, columns, untuned, fits, fold), fits
