"""BLEU, chrF, TER and imported scores, each as additive statistics."""

from features.metrics.base import Metric
from features.metrics.bleu import Bleu
from features.metrics.chrf import Chrf
from features.metrics.scores import ImportedScores
from features.metrics.ter import Ter
from nbest.errors import look_up

__all__ = ["METRICS", "Metric", "make_metric"]

METRICS: dict[str, type[Metric]] = {
    "bleu": Bleu,
    "chrf": Chrf,
    "ter": Ter,
    "scores": ImportedScores,
}


def make_metric(name: str, tokenize: str = "13a", lowercase: bool = False) -> Metric:
    return look_up(METRICS, name, "metric")(tokenize, lowercase)
