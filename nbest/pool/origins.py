"""The records that candidates came from, kept where the winners are to be written as records again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Record = dict[str, Any]


class Pick(int):
    """A place in a list of candidates. The others in that list are no part of this candidate's record."""


Path = tuple[str | int, ...]
"""The keys and places that lead from a record to a value inside it."""


@dataclass(frozen=True)
class Origin:
    record: Record
    text: Path

    @property
    def value(self) -> Any:
        """What the record has at that place."""
        value: Any = self.record
        for step in self.text:
            value = value[int(step) if isinstance(value, list) else step]
        return value


@dataclass(frozen=True)
class RecordShape:
    """What the records of one system have in common."""

    keys: Sequence[str]
    id_keys: Sequence[str]
    text_key: str
    is_nested: bool
    """The text is not that key's value, but somewhere inside it."""
    separator: str | None
    """The separator of a table's cells, or None for JSON Lines."""


@dataclass(frozen=True)
class Origins:
    """The ids and records of one block of segments."""

    ids: Sequence[str]
    """Each segment's id."""
    id_key: str
    """The key of the ids in the file that fixed the order of segments."""
    shapes: Mapping[str, RecordShape]
    """Holds only the systems that were read from records, in the order given."""
    candidates: Mapping[str, Sequence[Sequence[Origin | None]]]
    """[system][segment][rank], None for a blank that stands in for a missing segment."""
