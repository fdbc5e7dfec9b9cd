"""The weights of the terms, learned from ratings. `benchmarks.quality.built_in` refits them; NOTICE has credits."""

from features.models.quality.estimates import Estimates

WEIGHTS = {
    "none": {
        "system": 0.262,
        "neighbours": 0.745,
        "long": -0.117,
        "copied": -0.172,
        "agreement": 0.104,
        "short": -0.085,
    },
    "one": {
        "system": 0.057,
        "neighbours": 0.502,
        "long": -0.092,
        "copied": -0.122,
        "agreement": 0.092,
        "estimate": 0.242,
        "document": 0.073,
    },
    "several": {
        "system": 0.03,
        "neighbours": 0.355,
        "long": -0.101,
        "copied": -0.12,
        "agreement": 0.062,
        "estimate": 0.32,
        "document": 0.051,
    },
    "one, no means": {
        "system": 0.0,
        "neighbours": 0.0,
        "long": -0.062,
        "copied": -0.139,
        "agreement": 0.146,
        "estimate": 0.324,
        "document": 0.0,
    },
    "several, no means": {
        "system": 0.0,
        "neighbours": 0.0,
        "long": -0.081,
        "copied": -0.131,
        "agreement": 0.102,
        "estimate": 0.393,
        "document": 0.0,
    },
}
"""By the number of quality estimates. With none, a system's quality comes from ratings, so only `tune` uses those.

A single list or segment gives no system means, so its estimates get more weight.
"""


def built_in_weights(estimates: Estimates | None) -> dict[str, float]:
    if estimates is None:
        return WEIGHTS["none"]
    kind = "several" if len(estimates.informative) > 1 else "one"
    return WEIGHTS[kind if any(estimates.means.values()) else f"{kind}, no means"]
