"""Where the record with each id stands among the segments."""

from collections.abc import Sequence

from nbest.files import limits


class IdOrder:
    def __init__(self, ids: Sequence[str] | None = None, left_out: frozenset[str] = frozenset()) -> None:
        """Without `ids`, an id is the segment's number from 0."""
        self.ids, self.left_out = ids, left_out
        self._places = {name: place for place, name in enumerate(ids or ())}

    def place(self, name: str) -> int | None:
        """The segment, from 0, or None if the id is of none."""
        if self.ids is not None:
            return self._places.get(name)
        is_number = name.isascii() and name.isdigit() and len(name) < 19 and int(name) <= limits.SEGMENT_ID
        return int(name) if is_number else None

    def name(self, segment: int) -> str:
        return self.ids[segment] if self.ids is not None and segment < len(self.ids) else str(segment)
