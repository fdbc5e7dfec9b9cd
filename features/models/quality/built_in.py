"""The weights of the terms, learned from ratings. `benchmarks.quality.built_in` refits them; NOTICE has credits."""

from features.models.quality.estimates import Estimates

WEIGHTS = {
    "untuned": {
        "estimate": 3.572,
        "system": 2.046,
        "leader": 1.44,
        "neighbours": 1.482,
        "similarity": 2.404,
        "copied": -0.792,
    },
    "ratings": {
        "system": 0.414,
        "neighbours": 0.664,
        "similarity": 0.131,
        "agreement": 0.038,
        "long": -0.028,
        "short": -0.016,
        "copied": -0.116,
    },
    "ratings and estimates": {
        "estimate": 0.258,
        "system": 0.131,
        "neighbours": 0.376,
        "similarity": 0.153,
        "agreement": -0.034,
        "long": 0.006,
        "copied": -0.122,
        "document": -0.035,
    },
}
"""The first set chooses without a dev set. The others predict ratings, and are where the regression starts."""

_SYSTEM_PER_LONE_ESTIMATE = 8
"""Nothing in the input shows whether a lone estimate is weak, and a weak one can throw away a good system's lead.

So the system's mean then weighs this many times as much as the estimate. The factor is set by the worst rated task.
"""


def untuned_weights(estimates: Estimates) -> dict[str, float]:
    weights = WEIGHTS["untuned"]
    if len(estimates.informative) > 1:
        return weights
    return weights | {"system": _SYSTEM_PER_LONE_ESTIMATE * weights["estimate"]}


def starting_weights(estimates: Estimates | None) -> dict[str, float]:
    return WEIGHTS["ratings" if estimates is None else "ratings and estimates"]
