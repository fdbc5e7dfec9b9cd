"""The weights of the terms, learned from ratings. `benchmarks.quality.built_in` refits them; NOTICE has credits."""

from features.models.quality.estimates import Estimates

_TERMS = ("system", "neighbours", "long", "copied", "agreement", "estimate", "document")
_TERMS_WITHOUT_ESTIMATES = ("system", "neighbours", "long", "copied", "agreement", "short")
_ROWS = {
    "none": (0.262, 0.745, -0.117, -0.172, 0.104, -0.085),
    "one": (0.057, 0.502, -0.092, -0.122, 0.092, 0.242, 0.073),
    "several": (0.03, 0.355, -0.101, -0.12, 0.062, 0.32, 0.051),
    "one, no means": (0.0, 0.0, -0.062, -0.139, 0.146, 0.324, 0.0),
    "several, no means": (0.0, 0.0, -0.081, -0.131, 0.102, 0.393, 0.0),
}
WEIGHTS = {
    kind: dict(zip(_TERMS_WITHOUT_ESTIMATES if kind == "none" else _TERMS, row, strict=True))
    for kind, row in _ROWS.items()
}
"""By the number of quality estimates. With none, a system's quality comes from ratings, so only `tune` uses those.

A single list or segment gives no system means, so its estimates get more weight.
"""


def built_in_weights(estimates: Estimates | None) -> dict[str, float]:
    if estimates is None:
        return WEIGHTS["none"]
    kind = "several" if len(estimates.informative) > 1 else "one"
    return WEIGHTS[kind if any(estimates.means.values()) else f"{kind}, no means"]
