"""Feature groups: each maps a pool to named columns."""

from features.groups import consensus, given, guards, ibm, lm, posterior, pretrained, quality, source, surface
from features.groups.base import FeatureGroup

GROUPS: dict[str, FeatureGroup] = {
    group.name: group
    for module in (given, surface, consensus, guards, lm, ibm, source, pretrained, posterior, quality)
    for group in module.GROUPS
}
