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


@dataclass(frozen=True)
class RecordShape:
    """What the records of one system have in common."""

    keys: Sequence[str]
    id_keys: Sequence[str]
    text_key: str
    is_nested: bool
    """The text is not that key's value, but somewhere inside it."""
    separator: str | None
    """Of a table's cells. None for JSON Lines."""


@dataclass(frozen=True)
class Origins:
    """Of one block of segments."""

    ids: Sequence[str]
    """[segment]"""
    id_key: str
    """What the file that fixed the order calls them."""
    shapes: Mapping[str, RecordShape]
    """Of the systems that were read from records, in the order given."""
    candidates: Mapping[str, Sequence[Sequence[Origin | None]]]
    """[system][segment][rank], None for a blank that stands in for a missing segment."""
