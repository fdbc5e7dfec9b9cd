"""Metrics, each as additive statistics and a score of their sum."""

from collections.abc import Sequence
from dataclasses import dataclass

from features.metrics.base import Metric, MetricSettings
from features.metrics.bleu import Bleu
from features.metrics.chrf import Chrf
from features.metrics.chrf_plus import ChrfPlus
from features.metrics.scores import ImportedScores
from features.metrics.ter import Ter
from nbest.errors import InputError, look_up

__all__ = ["METRICS", "Metric", "MetricOptions", "make_metric"]

METRICS: dict[str, type[Metric]] = {metric.name: metric for metric in (Bleu, Chrf, ChrfPlus, Ter, ImportedScores)}


def make_metric(name: str, tokenize: str = "13a", lowercase: bool = False) -> Metric:
    return look_up(METRICS, name, "metric")(MetricSettings(tokenize, lowercase))


@dataclass(frozen=True, kw_only=True)
class MetricOptions:
    """The flags that choose a metric. None leaves the choice to a model, or to the default."""

    metric: str | Sequence[str] | None = "bleu"
    tokenize: str | None = None
    lowercase: bool = False

    def make(self, has_references: bool) -> list[Metric]:
        names = [self.metric] if isinstance(self.metric, str) else self.metric or [Bleu.name]
        metrics = [make_metric(name, self.tokenize or "13a", self.lowercase) for name in dict.fromkeys(names)]
        for metric in metrics:
            if metric.needs_references and not has_references:
                raise InputError(f"{metric.label} needs a reference", cure="Give --ref FILE.")
        return metrics

    def make_one(self, has_references: bool) -> Metric:
        first, *others = self.make(has_references)
        if others:
            raise InputError("several metrics are given", cure="Give one.")
        return first
