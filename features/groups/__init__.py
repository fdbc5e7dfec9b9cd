"""Feature groups: each maps a pool to named columns."""

from features.groups import consensus, given, guards, ibm, lm, posterior, pretrained, quality, source, surface
from features.groups.base import FeatureGroup

GROUPS: dict[str, FeatureGroup] = {
    group.name: group
    for group in (
        *given.GROUPS,
        *surface.GROUPS,
        *consensus.GROUPS,
        *guards.GROUPS,
        *lm.GROUPS,
        *ibm.GROUPS,
        *source.GROUPS,
        *pretrained.GROUPS,
        *posterior.GROUPS,
        *quality.GROUPS,
    )
}
