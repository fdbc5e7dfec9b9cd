"""Feature groups: each maps a pool to named columns."""

from features.groups import (
    causal_lm,
    consensus,
    document,
    forced,
    given,
    guards,
    ibm,
    lm,
    mbr,
    posterior,
    quality,
    source,
    surface,
)
from features.groups.base import FeatureGroup

GROUPS: dict[str, FeatureGroup] = {
    group.name: group
    for group in (
        *given.GROUPS,
        *surface.GROUPS,
        consensus.GROUP,
        *mbr.GROUPS,
        document.GROUP,
        *guards.GROUPS,
        *lm.GROUPS,
        *ibm.GROUPS,
        *source.GROUPS,
        causal_lm.GROUP,
        forced.GROUP,
        *posterior.GROUPS,
        *quality.GROUPS,
    )
}
