"""The `mbr-chrf` and `mbr-bleu` groups: exact minimum Bayes risk, in which every candidate is a pseudo-reference."""

from functools import partial

from features.groups.base import FeatureGroup, FeatureInputs, FeatureValues
from features.metrics.mbr import UTILITIES, expected_utility


def mbr_columns(utility: str, inputs: FeatureInputs) -> FeatureValues:
    return {f"mbr.{utility}": expected_utility(inputs.corpus.pool, utility, inputs.settings, inputs.jobs)}


# Their time grows with the square of a list's depth, so `auto` takes `consensus` instead.
GROUPS = tuple(
    FeatureGroup(f"mbr-{utility}", partial(mbr_columns, utility), suits=lambda metric: False) for utility in UTILITIES
)
