"""Tuners: from features and metric statistics to weights."""

from combiner.optimizers.base import Problem, Tuner, TunerOptions
from combiner.optimizers.mert import tune_mert
from combiner.optimizers.mira import tune_mira
from combiner.optimizers.pro import tune_pro
from combiner.optimizers.xbleu import tune_xbleu

__all__ = ["TUNERS", "Problem", "Tuner", "TunerOptions"]

TUNERS: dict[str, Tuner] = {
    "mert": tune_mert,
    "xbleu": tune_xbleu,
    "mira": tune_mira,
    "pro": tune_pro,
}
