"""The files of known tools, recognised by their keys. A layout settles which key plays which role."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    name: str
    keys: str
    """The keys that a file must have, between blanks."""
    roles: Mapping[str, str]
    """For each role of `--field`, its key. Of several between blanks, the first that the file has counts."""


MQM = Layout(
    "Google MQM",
    "system rater source target category severity",
    {"text": "target", "source": "source", "system": "system", "id": "globalSegId seg_id", "doc": "doc"},
)

LAYOUTS = (MQM,)


def known_layout(keys: Collection[str]) -> Layout | None:
    """The first layout whose keys are all among these."""
    return next((layout for layout in LAYOUTS if all(key in keys for key in layout.keys.split())), None)
