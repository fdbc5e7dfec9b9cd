"""Metrics, each as additive statistics and a score of their sum."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from features.metrics.base import Metric, MetricSettings
from features.metrics.bleu import Bleu
from features.metrics.chrf import Chrf
from features.metrics.chrf_plus import ChrfPlus
from features.metrics.scores import ImportedScores
from features.metrics.ter import Ter
from nbest.errors import InputError, listed
from nbest.loading.inputs import Inputs, ScoreArgument, Scores, as_list, score_arguments
from nbest.pool.pool import Corpus

__all__ = ["METRICS", "Metric", "MetricOptions", "make_metric"]

METRICS: dict[str, type[Metric]] = {metric.name: metric for metric in (Bleu, Chrf, ChrfPlus, Ter, ImportedScores)}


def make_metric(name: str, tokenize: str = "13a", lowercase: bool = False, *, lower_is_better: bool = False) -> Metric:
    """Any name but those of METRICS is an imported metric's, and only for those does `lower_is_better` count."""
    kind, settings = METRICS.get(name, ImportedScores), MetricSettings(tokenize, lowercase)
    return ImportedScores(settings, name, not lower_is_better) if kind is ImportedScores else kind(settings)


@dataclass(frozen=True, kw_only=True)
class MetricOptions:
    """The flags that choose a metric. None leaves the choice to a model, or to the default."""

    metric: str | Scores = "bleu"
    """Names, and `NAME=PATH` for an imported metric. Or imported metrics by name, as `Inputs.of` takes `scores`."""
    tokenize: str | None = None
    lowercase: bool = False
    _given: Mapping[str, Metric] = field(default_factory=dict, init=False, compare=False)

    def with_metrics(self, metrics: Iterable[Metric]) -> "MetricOptions":
        """These options, in which `metric` may also name these."""
        options = replace(self)
        object.__setattr__(options, "_given", {metric.name: metric for metric in metrics})
        return options

    def complete(self, inputs: Inputs) -> Inputs:
        """The inputs with the imported metrics' scores. Refuses, before anything is read, what cannot be measured."""
        self.make(bool(inputs.references))
        return replace(inputs, scores=inputs.scores + self._parsed[1])

    def make(self, corpus: Corpus | bool) -> list[Metric]:
        """The metrics in the order given. Before there is a corpus, say whether it will have references."""
        has_references = corpus if isinstance(corpus, bool) else bool(corpus.references)
        negated = getattr(corpus, "negated_metrics", ())
        settings = self.tokenize or "13a", self.lowercase
        metrics = [
            self._given.get(name) or make_metric(name, *settings, lower_is_better=name in negated)
            for name in self._parsed[0]
        ]
        labels = [metric.label for metric in metrics]
        for metric in metrics:
            if metric.needs_references and not has_references:
                raise InputError(f"{metric.label} needs a reference", cure="Give --ref FILE.")
            if labels.count(metric.label) > 1:
                raise InputError(f"two metrics are called {metric.label}", cure="Give the imported one another name.")
        return metrics

    def make_one(self, corpus: Corpus | bool) -> Metric:
        first, *others = self.make(corpus)
        if others:
            raise InputError("several metrics are given", cure="Give one.")
        return first

    @cached_property
    def _parsed(self) -> tuple[list[str], list[ScoreArgument]]:
        """The metrics' names, and the scores of those that are imported."""
        names, imports = [], []
        for given in (
            [self.metric] if self.metric and isinstance(self.metric, Mapping) else as_list(self.metric or Bleu.name)
        ):
            if isinstance(given, Mapping) or "=" in str(given):
                imports += (own := score_arguments(given, is_metric=True))
                names += [scores.name for scores in own]
            elif isinstance(given, str) and (given in METRICS or given in self._given):
                names.append(given)
            else:
                cure = f"Choose from: {listed(METRICS)}. For another, give --metric {given}=PATH, or add a --scorer."
                raise InputError(f"unknown metric {given!r}", cure=cure)
        for name in {scores.name for scores in imports} & METRICS.keys() - {ImportedScores.name}:
            raise InputError(f"{name} is a metric that is computed here", cure="Give the imported one another name.")
        return list(dict.fromkeys(names)), imports
