"""`tune`: from a dev set to a model."""

from dataclasses import replace
from typing import Annotated

from combiner.arguments import Expand, flattened
from combiner.documents.splitting import check_split, split_blocks, suggest_split
from combiner.model.model import ReadSettings
from combiner.model.selection import FeatureOptions
from combiner.tuning.fitting import fit_model
from combiner.tuning.preparation import TuneOptions, prepare
from combiner.tuning.subsets import fit_subset
from combiner.tuning.summary import Tuning
from features.groups.given import score_name
from features.groups.quality import estimates_in_use
from features.metrics import MetricOptions
from features.scorers import ScorerOptions
from nbest.loading import Inputs, ReadOptions, load_corpus
from nbest.pool.pool import Corpus


@flattened
def tune(
    inputs: Annotated[Inputs, Expand(Inputs.of)],
    metrics: Annotated[MetricOptions, Expand(MetricOptions, tokenize="13a")],
    reading: Annotated[ReadOptions, Expand(ReadOptions.of)],
    features: Annotated[FeatureOptions, Expand(FeatureOptions.of)],
    options: Annotated[TuneOptions, Expand(TuneOptions)],
    scoring: Annotated[ScorerOptions, Expand(ScorerOptions.of)],
    *,
    split: str | None = None,
) -> Tuning:
    """Learn on a dev set how to choose among the systems' candidates. The keywords are the flags of `combiner tune`.

    `systems` is a list of `[NAME=]PATH`, or maps each name to a path, a list of strings or a list of n-best lists.
    Each of `references` is a path or a list of strings. `custom` maps names to functions of your own, which take
    the candidates and the source of each (or None), and return a number for each candidate.
    """
    check_split(split)
    scorers, inputs = scoring.open(options.device, options.jobs).directed(features.config.complete(inputs))
    exact_source = bool(scorers.by_name)
    scorers, metrics = scorers.as_metrics(metrics, features=True)
    metrics.make_one(bool(inputs.references))
    inputs, reading = metrics.complete(inputs), features.complete(reading)

    def read() -> Corpus:  # a variable would keep the corpus alive, and `prepare` frees its parts early
        return scorers.add_scores(_read(inputs, reading, split, exact_source, options.jobs))

    if options.max_systems is None:
        tuning = fit_model(prepare(read(), metrics, features, options), features, options)
    else:
        tuning = fit_subset(read(), metrics, features, options)
        reading = reading.for_systems(tuning.model.systems)
    model = tuning.model
    needed = scorers.needed_by([*model.weights, *map(score_name, estimates_in_use(model.posteriors))])
    stored = {"reading": ReadSettings.of(reading), "scorers": needed, "split": split or None}
    return replace(tuning, model=model.model_copy(update=stored))


def _read(inputs: Inputs, reading: ReadOptions, split: str | None, exact_source: bool, jobs: int | None) -> Corpus:
    corpus = load_corpus(inputs, replace(reading, paragraph_scores=bool(split)), jobs)
    if split:
        (corpus,) = split_blocks([corpus], split, exact_source)
    elif split is None:
        suggest_split(corpus)
    return corpus
