"""`tune`: from a dev set to a model."""

from dataclasses import replace
from typing import Annotated

from combiner.arguments import Expand, flattened
from combiner.model.model import ReadSettings
from combiner.model.selection import FeatureOptions
from combiner.tuning.fitting import TuneOptions, tune_corpus
from combiner.tuning.summary import Tuning
from features.metrics import MetricOptions
from nbest.loading import load_corpus
from nbest.loading.inputs import Inputs
from nbest.loading.options import ReadOptions


@flattened
def tune(
    inputs: Annotated[Inputs, Expand(Inputs.of)],
    metrics: Annotated[MetricOptions, Expand(MetricOptions, tokenize="13a")],
    reading: Annotated[ReadOptions, Expand(ReadOptions.of)],
    features: Annotated[FeatureOptions, Expand(FeatureOptions.of)],
    options: Annotated[TuneOptions, Expand(TuneOptions)],
) -> Tuning:
    """Learn on a dev set how to choose among the systems' candidates. The keywords are the flags of `combiner tune`.

    `systems` is a list of `[NAME=]PATH`, or maps each name to a path, a list of strings or a list of n-best lists.
    Each of `references` is a path or a list of strings. `custom` maps names to functions of your own, which take
    the candidates and the source of each (or None), and return a number for each candidate.
    """
    metrics.make_one(bool(inputs.references))
    inputs, reading = metrics.complete(features.config.complete(inputs)), features.complete(reading)
    tuning = tune_corpus(load_corpus(inputs, reading, options.jobs), metrics, features, options)
    return replace(tuning, model=tuning.model.model_copy(update={"reading": ReadSettings.of(reading)}))
