"""The weights of the terms, learned from people's ratings. benchmarks/built_in.py refits them; NOTICE has credits."""

from features.models.quality.estimates import Estimates

WEIGHTS = {
    "none": {
        "system": 0.251,
        "neighbours": 0.774,
        "long": -0.103,
        "copied": -0.151,
        "agreement": 0.118,
        "short": -0.066,
    },
    "one": {
        "system": 0.041,
        "neighbours": 0.467,
        "long": -0.092,
        "copied": -0.084,
        "agreement": 0.1,
        "estimate": 0.282,
        "document": 0.079,
    },
    "several": {
        "system": 0.02,
        "neighbours": 0.306,
        "long": -0.101,
        "copied": -0.082,
        "agreement": 0.073,
        "estimate": 0.358,
        "document": 0.055,
    },
}
"""By the number of quality estimates. With none, a system's quality comes from ratings, so those serve only `tune`."""


def built_in_weights(estimates: Estimates | None) -> dict[str, float]:
    return WEIGHTS["none" if estimates is None else "several" if len(estimates.telling) > 1 else "one"]
