"""The `quality` group, which needs no ratings, and the `regression` group, which learns from them."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from itertools import combinations_with_replacement

import numpy as np

from features.groups.base import CrossFit, FeatureGroup, FeatureInputs, FeatureValues, shared_source
from features.models.quality.estimates import Estimates, ScoreSample, in_order, unless_failed
from features.models.quality.regression import RatedSet, Regression
from features.models.quality.scales import shared_ratings
from features.models.quality.terms import QualityFeatures
from nbest.compute.arrays import Floats, Ints
from nbest.compute.progress import progress
from nbest.files.schema import Schema

QUALITY, REGRESSION = "quality", "regression"


def term_name(term: str) -> str:
    return f"{QUALITY}.{term}"


def estimates_in_use(learned: Mapping[str, Schema]) -> set[str]:
    """The names of the scores that a model's groups read as quality estimates."""
    states = [state.estimates if isinstance(state, Regression) else state for state in learned.values()]
    return {name for state in states if isinstance(state, Estimates) for name in state.scales}


def _quality_columns(inputs: FeatureInputs, estimates: Estimates) -> FeatureValues:
    pool = inputs.corpus.pool
    features = QualityFeatures.of(inputs.corpus, estimates.apply(pool), inputs.jobs)
    terms = features.terms(np.array(in_order(estimates.means, pool.systems)))
    return {term_name(term): values for term, values in terms.items()}


def _fit_quality(inputs: FeatureInputs, fold: Ints) -> CrossFit:
    estimates = ScoreSample(inputs.corpus.pool).estimates()
    return CrossFit(estimates, {}, _quality_columns(inputs, estimates))


def _regression_columns(inputs: FeatureInputs, version: int = 2) -> FeatureValues:
    regression, corpus = inputs.learned[REGRESSION], inputs.corpus
    estimated = regression.estimates and regression.estimates.apply(corpus.pool)
    return _named(regression.parts(QualityFeatures.of(corpus, estimated, inputs.jobs), version))


def _fit_regression(inputs: FeatureInputs, fold: Ints) -> CrossFit:
    corpus, pool, n_folds = inputs.corpus, inputs.corpus.pool, int(fold.max()) + 1
    assert inputs.ratings is not None
    estimates = ScoreSample(pool).estimates() if pool.scores else None
    estimates = estimates if estimates and estimates.informative else None
    features = QualityFeatures.of(corpus, estimates.apply(pool) if estimates else None, inputs.jobs)
    rated = RatedSet(features, estimates, shared_ratings(unless_failed(inputs.ratings, pool), pool))
    pairs = list(combinations_with_replacement(range(n_folds), 2))
    views: dict[str, Floats] = defaultdict(lambda: np.empty((n_folds, len(pool)), np.float32))
    with progress("Fitting the ratings", len(pairs)) as advance:
        for pair in pairs:
            for name, values in _named(rated.fit(~np.isin(fold, pair)).parts(features)).items():
                for view, held_out in (pair, pair[::-1]):
                    np.copyto(views[name][view], values, casting="same_kind", where=fold[pool.segment] == held_out)
            advance()
        return CrossFit(rated.fit(np.ones(len(fold), bool)), dict(views))


def _named(parts: FeatureValues) -> FeatureValues:
    return {f"{REGRESSION}.{name}": values for name, values in parts.items()}


def _regression_lacks(inputs: FeatureInputs) -> str | None:
    learned = inputs.learned.get(REGRESSION)
    if learned is None:
        return "--metric NAME=PATH" if inputs.ratings is None else None
    if learned.has_documents and inputs.corpus.documents is None:
        return "--docs FILE"
    return shared_source(inputs) if learned.has_source else None


GROUPS = (
    FeatureGroup(
        QUALITY,
        lambda inputs: _quality_columns(inputs, inputs.learned[QUALITY]),
        [lambda inputs: None if inputs.corpus.pool.scores else "--scores NAME=PATH"],
        fit=_fit_quality,
        stores=Estimates,
        suits=lambda metric: False,
    ),
    FeatureGroup(
        REGRESSION,
        _regression_columns,
        [_regression_lacks],
        fit=_fit_regression,
        stores=Regression,
        older=[partial(_regression_columns, version=1)],
    ),
)
