"""`tune`: from a dev set to a model."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Annotated

from combiner.arguments import Expand, flattened
from combiner.model.model import ReadSettings, TuningSettings
from combiner.model.selection import AUTO, FeatureOptions
from combiner.model.weights import Weights
from combiner.optimizers import TUNERS
from combiner.tuning.fitting import Request, tune_corpus
from combiner.tuning.summary import Tuning
from features.groups.base import CustomFeature
from features.metrics import MetricOptions
from nbest.errors import InputError, log, look_up
from nbest.loading import load_corpus
from nbest.loading.inputs import Inputs
from nbest.loading.options import ReadOptions


@flattened
def tune(
    inputs: Annotated[Inputs, Expand(Inputs.of)],
    metrics: Annotated[MetricOptions, Expand(MetricOptions, tokenize="13a")],
    reading: Annotated[ReadOptions, Expand(ReadOptions.of)],
    features: Annotated[FeatureOptions, Expand(FeatureOptions.of)],
    *,
    custom: Mapping[str, CustomFeature] | None = None,
    fuse: bool = False,
    optimizer: str = AUTO,
    restarts: int | None = None,
    init: Weights | None = None,
    seed: int = 0,
    jobs: int | None = None,
    device: str = "auto",
) -> Tuning:
    """Learn on a dev set how to choose among the systems' candidates. The keywords are the flags of `combiner tune`.

    `systems` is a list of `[NAME=]PATH`, or maps each name to a path, a list of strings or a list of n-best lists.
    Each of `references` is a path or a list of strings. `custom` maps names to functions of your own, which take
    the candidates and the source of each (or None), and return a number for each candidate.
    """
    look_up({AUTO: None, **TUNERS}, optimizer, "optimizer")
    if restarts is not None and optimizer != "mert":
        log.warning("--restarts has no effect without --optimizer mert")
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"the seed is {seed}", cure="Give a whole number, 0 or more.")
    metric = metrics.make_one(bool(inputs.references))
    settings = TuningSettings(features=features.groups, optimizer=optimizer, restarts=restarts, share=features.share)
    inputs, reading = features.config.complete(inputs), features.complete(reading)
    request = Request(settings, metric, features.resources, custom or {}, fuse, init, seed, jobs, device)
    tuning = tune_corpus(load_corpus(inputs, reading, jobs), request)
    return replace(tuning, model=tuning.model.model_copy(update={"reading": ReadSettings.of(reading)}))
