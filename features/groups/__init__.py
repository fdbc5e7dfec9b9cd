"""The table of feature groups that need no references. The n-gram posteriors are in `features.models.posterior`."""

from features.groups import consensus, document, given, guards, surface
from features.groups.base import FeatureGroup, FeatureInputs
from features.groups.resource_groups import RESOURCE_GROUPS, lacks_shared_source


def _lacks_documents(inputs: FeatureInputs) -> str | None:
    return "--docs FILE" if inputs.corpus.documents is None else None


GROUPS: dict[str, FeatureGroup] = {
    "given": FeatureGroup(given.given_columns),
    "derived": FeatureGroup(given.derived_columns),
    "scores": FeatureGroup(given.score_columns),
    "custom": FeatureGroup(given.custom_columns),
    "system": FeatureGroup(surface.system_columns),
    "rank": FeatureGroup(surface.rank_columns),
    "length": FeatureGroup(surface.length_columns),
    "consensus": FeatureGroup(consensus.consensus_columns),
    "document": FeatureGroup(document.document_columns, lacks=_lacks_documents),
    "guards": FeatureGroup(guards.guard_columns),
    "copy-guard": FeatureGroup(guards.copy_columns, lacks=lacks_shared_source),
    **RESOURCE_GROUPS,
}

GUARDS = ("guards", "copy-guard")
"""Groups of flags that are not tuned: a flagged candidate loses to any other."""
