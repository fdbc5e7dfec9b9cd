"""Tuners: from features and metric statistics to weights."""

from combiner.tuning.base import Problem, Tuner, TunerOptions
from combiner.tuning.mert import tune_mert
from combiner.tuning.mira import tune_mira
from combiner.tuning.pro import tune_pro
from combiner.tuning.xbleu import tune_xbleu

__all__ = ["TUNERS", "Problem", "Tuner", "TunerOptions"]

TUNERS: dict[str, Tuner] = {
    "mert": tune_mert,
    "xbleu": tune_xbleu,
    "mira": tune_mira,
    "pro": tune_pro,
}
