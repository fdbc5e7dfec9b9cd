"""The `quality` group, which needs no ratings, and the `regression` group, which learns from them."""

from collections.abc import Mapping

import numpy as np

from features.groups.base import CrossFit, FeatureGroup, FeatureInputs, FeatureValues
from features.models.quality.estimates import Estimates, ScoreSample, in_order
from features.models.quality.terms import Description
from nbest.compute.arrays import Ints
from nbest.files.schema import Schema

QUALITY = "quality"


def term_name(term: str) -> str:
    return f"{QUALITY}.{term}"


def estimates_in_use(learned: Mapping[str, Schema]) -> set[str]:
    """The names of the scores that a model's groups read as quality estimates."""
    return {name for own in learned.values() if isinstance(own, Estimates) for name in own.scales}


def _quality_columns(inputs: FeatureInputs, estimates: Estimates) -> FeatureValues:
    pool = inputs.corpus.pool
    description = Description.of(inputs.corpus, estimates.apply(pool), inputs.jobs)
    terms = description.terms(np.array(in_order(estimates.means, pool.systems)))
    return {term_name(term): values for term, values in terms.items()}


def _fit_quality(inputs: FeatureInputs, fold: Ints) -> CrossFit:
    estimates = ScoreSample(inputs.corpus.pool).estimates()
    return CrossFit(estimates, {}, _quality_columns(inputs, estimates))


GROUPS = (
    FeatureGroup(
        QUALITY,
        lambda inputs: _quality_columns(inputs, inputs.learned[QUALITY]),
        [lambda inputs: None if inputs.corpus.pool.scores else "--scores NAME=PATH"],
        fit=_fit_quality,
        stores=Estimates,
        suits=lambda metric: False,
    ),
)
