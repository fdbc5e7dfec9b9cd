"""The feature groups that consult a trained model or the source."""

from features.base import FeatureGroup

RESOURCE_GROUPS: dict[str, FeatureGroup] = {}
