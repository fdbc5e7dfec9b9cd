"""Mapping the ids of records to segment numbers."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from nbest.errors import listed
from nbest.files import limits
from nbest.files.reading import describe
from nbest.formats.fields import plain_name
from nbest.formats.jsonl import id_value
from nbest.formats.records.candidates import is_numbered_list
from nbest.formats.records.reader import Numbered, RecordFile
from nbest.formats.records.values import counters, is_missing, plain_id
from nbest.pool.origins import Record


class IdOrder:
    def __init__(
        self,
        ids: Sequence[str] | None = None,
        left_out: frozenset[str] = frozenset(),
        leader: RecordFile | None = None,
        is_open: bool = False,
    ) -> None:
        """Without `ids`, an id is the segment's number from 0.

        left_out: the ids that `--where` dropped from one file, and so from all.
        leader: the file that fixed the order.
        is_open: files without ids may show that more segments follow the last id.
        """
        self.ids, self.left_out, self.leader = ids, left_out, leader
        self.segments = None if ids is None or is_open else len(ids)
        self._places = {name: place for place, name in enumerate(ids or ())}

    def place(self, name: str) -> int | None:
        """The segment, from 0, or None if no segment has this id."""
        if self.ids is not None:
            return self._places.get(name)
        return number if isinstance(number := id_value(name), int) and number <= limits.SEGMENT_ID else None

    def name(self, segment: int) -> str:
        return self.ids[segment] if self.ids is not None and segment < len(self.ids) else str(segment)

    def place_record(self, records: RecordFile, record: Record, line: int) -> int:
        name = records.id_of(record, line)
        if self.ids is None or self.leader is None:
            if not name.lstrip("-").isdigit() and not is_numbered_list(records):
                problem = f"has the id {name:.200}, but a list in JSON Lines numbers the segments from 0"
                raise records.file.error(problem, line, "Give all files the same ids, or a --source that has these.")
            return records.file.segment_id(name, line)
        if name not in self._places:
            problem = f"id {name:.200} is not in {describe(self.leader.file.path)}, which has {listed(self.ids, 2)}"
            hint = "Use files of one test set, select a part with --where, or name the ids with --field id=KEY."
            raise records.file.error(problem, line, hint)
        return self._places[name]

    def kept(self, records: RecordFile) -> Iterator[Numbered]:
        """The file's batches, without the ids that `--where` left out."""
        for batch in records.batches():
            if self.left_out and records.id_keys:
                yield [(line, record) for line, record in batch if records.id_of(record, line) not in self.left_out]
            else:
                yield batch


def align(
    sources: Sequence[RecordFile], others: Sequence[RecordFile], has_unnamed: bool, allow_missing: bool
) -> IdOrder:
    """The source's order, or else the first file's. Ids that count up from 0 or 1 are in the order of their numbers.

    `has_unnamed`: some input has no ids, so is matched by position alone.
    """
    files = list(dict.fromkeys([*sources, *others]))
    if not files:
        return IdOrder()
    has_unnamed |= not all(file.id_keys for file in files)
    files = [file for file in files if file.id_keys]
    source = next((file for file in sources if file.id_keys), None)
    lists = [file for file in files if is_numbered_list(file)]
    if not files:
        return IdOrder()
    selection = files[0].file.selection
    if any(is_missing(record.get("text", "")) for file in lists for _, record in file.first):
        lists = []  # the last segments may have no text, and only the ids then show that they exist
    if not source and not selection.where and any(map(_starts_at_zero, lists)) and all(map(_has_bare_ids, lists)):
        return IdOrder()  # nothing has been read whole, so long lists can stream
    for file in files:
        spellings = Counter(map(file.plain, set(file.spelled_ids)))
        selection.distinct_ids.update(name for name, count in spellings.items() if count > 1)
    ids = {file: _ids_of(file) for file in files if file is source or not source or file.file.selection.where}
    left_out = frozenset(name for file, file_ids in ids.items() for name in file.rejected.difference(file_ids))
    ids = {file: [name for name in file_ids if name not in left_out] for file, file_ids in ids.items()}
    for file, file_ids in ids.items():
        if not file_ids:
            raise file.file.error("has none of the ids that --where selects", None, "Check the file and the pattern.")
    if source:
        return IdOrder(ids[source], left_out, source)
    everything = list(dict.fromkeys(name for file_ids in ids.values() for name in file_ids))
    are_numbers = not selection.distinct_ids and all(map(str.isdigit, everything))
    if lists and not left_out and are_numbers and (allow_missing or "0" in everything):
        return IdOrder()
    return _order_without_source(ids, everything, left_out, has_unnamed, allow_missing)


def _order_without_source(
    ids: Mapping[RecordFile, list[str]], names: list[str], left_out: frozenset[str], has_unnamed: bool, fill: bool
) -> IdOrder:
    leader = next(iter(ids))
    is_batch = plain_name(leader.id_keys[0]) == "custom_id" or bool(leader.layout and leader.layout.is_batch)
    prefix, by_number = counters(names)
    low, high = min(by_number, default=0), max(by_number, default=0)
    if by_number and low <= 1 and high <= 2 * len(names) + 1 and (not prefix or (is_batch and has_unnamed)):
        counted = [by_number.get(number, f"{prefix}{number}") for number in range(low, high + 1)]
        if low and is_numbered_list(leader):
            leader.file.notice("its ids count from 1. If the segment with id 0 is missing, give --allow-missing.")
        if len(counted) == len(names) or (not left_out and (fill or (is_batch and has_unnamed))):
            return IdOrder(counted, left_out, leader, is_open=has_unnamed and not low)
        skipped = [f"{prefix}{number}" for number in range(low, high) if number not in by_number]
        if skipped and not left_out:
            leader.file.warn(f"the ids skip {listed(skipped, 5)}. If segments are missing, give --allow-missing.")
    is_unordered = list(by_number) != sorted(by_number) if by_number else is_batch
    problem = f"the segments are taken in this file's order ({listed(names, 3)})"
    hint = "For another order, give a --source with these ids."
    orders_differ = any(len(file_ids) == len(names) and file_ids != names for file_ids in ids.values())
    if has_unnamed and (is_unordered or orders_differ):
        leader.file.warn(f"{problem}, and files without ids must follow it. {hint}")
    elif is_batch and is_unordered:
        leader.file.notice(f"{problem}. {hint}")
    return IdOrder(names, left_out, leader)


def _ids_of(file: RecordFile) -> list[str]:
    return list(dict.fromkeys(map(file.id_for, file.spelled_ids)))


def _starts_at_zero(file: RecordFile) -> bool:
    return any(record.get("id") in (0, "0") for _, record in file.first)


def _has_bare_ids(file: RecordFile) -> bool:
    """Whether the first ids are written as plain numbers, so that no two spellings can be taken for one."""
    names = (name for _, record in file.first if isinstance(name := record.get("id"), str))
    return all("." not in name and plain_id(name) == name for name in names)
