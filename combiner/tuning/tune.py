"""`tune`: from a dev set to a model."""

from dataclasses import replace
from typing import Annotated

from combiner.arguments import Expand, flattened
from combiner.model.model import ReadSettings
from combiner.model.selection import FeatureOptions
from combiner.tuning.fitting import fit_model
from combiner.tuning.preparation import TuneOptions, prepare
from combiner.tuning.summary import Tuning
from features.groups.given import score_name
from features.groups.quality import estimates_in_use
from features.metrics import MetricOptions
from features.scorers import ScorerOptions
from nbest.loading import Inputs, ReadOptions, load_corpus


@flattened
def tune(
    inputs: Annotated[Inputs, Expand(Inputs.of)],
    metrics: Annotated[MetricOptions, Expand(MetricOptions, tokenize="13a")],
    reading: Annotated[ReadOptions, Expand(ReadOptions.of)],
    features: Annotated[FeatureOptions, Expand(FeatureOptions.of)],
    options: Annotated[TuneOptions, Expand(TuneOptions)],
    scoring: Annotated[ScorerOptions, Expand(ScorerOptions.of)],
) -> Tuning:
    """Learn on a dev set how to choose among the systems' candidates. The keywords are the flags of `combiner tune`.

    `systems` is a list of `[NAME=]PATH`, or maps each name to a path, a list of strings or a list of n-best lists.
    Each of `references` is a path or a list of strings. `custom` maps names to functions of your own, which take
    the candidates and the source of each (or None), and return a number for each candidate.
    """
    scorers, inputs = scoring.open(options.device, options.jobs).directed(features.config.complete(inputs))
    scorers, metrics = scorers.as_metrics(metrics, features=True)
    metrics.make_one(bool(inputs.references))
    inputs, reading = metrics.complete(inputs), features.complete(reading)
    dev = prepare(scorers.add_scores(load_corpus(inputs, reading, options.jobs)), metrics, features, options)
    tuning = fit_model(dev, features, options)
    model = tuning.model
    needed = scorers.needed_by([*model.weights, *map(score_name, estimates_in_use(model.posteriors))])
    return replace(tuning, model=model.model_copy(update={"reading": ReadSettings.of(reading), "scorers": needed}))
