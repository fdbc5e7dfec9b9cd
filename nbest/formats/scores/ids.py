"""Which column of a score file has the ids. Rows are never matched by position against a column that could."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import chain, groupby, islice

from nbest.formats.fields import LIKE_ID, NO_CHANCE, NO_ID, is_document_key, usual_keys
from nbest.formats.records.reader import RecordFile
from nbest.formats.records.values import counters, id_in

Column = list[list[str]]
"""A key's values, for each system and rater."""


def settle_ids(records: RecordFile, known: Collection[str] | None, groups: list[str], taken: Sequence[str]) -> None:
    """Set `id_keys`, which is empty if the rows are to be matched by position.

    `known` has the segments' ids in their order, unless they are only numbered. The keys `groups` tell systems and
    raters apart, and the keys `taken` have another role.
    """
    if records.named("id") or records.layout_keys("id") or records.file.selection.is_by_position:
        return
    columns = _columns(records, groups, [key for key in records.keys if key not in (*groups, *taken)])
    if known is not None and not records.id_keys:
        shared = [key for key, parts in columns.items() if _has_ids(key, parts, known)]
        if shared and all(columns[key] == columns[shared[0]] for key in shared):
            records.id_keys = shared[:1]
    elif known is None and records.id_keys:
        first = records.id_of(records.first[0][1], records.first[0][0])
        if not first.isdigit() or is_document_key(records.id_keys[0]):
            records.id_keys = []
    if records.id_keys and not (records.id_keys[0] in columns and _ascends(columns[records.id_keys[0]])):
        return  # the ids do not merely count the rows, so they are meant
    for key, parts in columns.items():
        is_named_so = bool(usual_keys([key], LIKE_ID))
        if key in records.id_keys or (records.id_keys and (not is_named_so or _ascends(parts))):
            continue
        differs_by_system = not records.id_keys and _are_moved(parts, is_named_so)
        if differs_by_system or _gives_another_order(parts, known, is_named_so, records.n_records):
            raise records.other_id(key, f"{records.values_of(key)} give the rows another order")
        are_texts_checked = not all(map(records.is_numeric, taken))
        if is_named_so and not (records.id_keys or are_texts_checked or all(map(_counts_rows, parts))):
            records.file.warn(f'is matched by position, as no other input has ids like its "{key}"', kind="by position")


def _columns(records: RecordFile, groups: list[str], keys: list[str]) -> dict[str, Column]:
    """The keys that could be the id, even if a few cells are blank or mistyped."""
    parts = defaultdict(list)
    for _, record in records.first:
        parts[tuple(str(record.get(key)) for key in groups)].append(record)
    columns = {}
    for key in keys:
        values = [[id_in(record.get(key)) for record in part] for part in parts.values()]
        is_named_so = bool(usual_keys([key], LIKE_ID)) and not is_document_key(key)
        if is_named_so:  # the rows of a segment's candidates follow each other
            values = [[name for name, _ in groupby(part)] for part in values]
        may_be_distinct_by_chance = is_document_key(key) or (records.is_numeric(key) and not is_named_so)
        values_of_their_own = sum(len(set(part) - {""}) for part in values) / sum(map(len, values))
        is_distinct = values_of_their_own > (0.9 if may_be_distinct_by_chance else 0.5)
        if is_distinct and len({*chain(*values)} - {""}) > 1 and not usual_keys([key], NO_ID):
            columns[key] = [list(filter(None, part)) for part in values]
    return columns


def _has_ids(key: str, parts: Column, known: Collection[str]) -> bool:
    """Numbers may be among the ids by chance, so they need a fitting name too."""
    if all(map(str.isdigit, chain(*parts))):
        return bool(usual_keys([key], LIKE_ID)) and all(name in known for name in chain(*parts))
    return _are_mostly_in(known, parts)


def _are_mostly_in(known: Collection[str], parts: Column) -> bool:
    return 2 * sum(name in known for name in chain(*parts)) > sum(map(len, parts))


def _gives_another_order(parts: Column, known: Collection[str] | None, is_named_so: bool, n_records: int) -> bool:
    """Whether the values are in another order than the segments' ids, or number the rows in another order."""
    if known is not None and _are_mostly_in(known, parts):
        if all(part == list(islice(known, len(part))) for part in parts):
            return False
        if not all(map(_counts_rows, parts)) or {*chain(*parts)} == set(known):
            return True
    prefix, numbers = counters(list({*chain(*parts)}))
    if _ascends(parts) or not numbers or max(numbers) - min(numbers) >= max(len(numbers), n_records / len(parts)):
        return False
    return bool(prefix) or is_named_so or min(numbers) <= 1 or len(numbers) >= NO_CHANCE


def _are_moved(parts: Column, is_named_so: bool) -> bool:
    """Whether another system has mostly the first one's values, but at other places."""
    places = {name: place for place, name in enumerate(parts[0])}
    if len(places) < len(parts[0]) or not (is_named_so or len(places) >= NO_CHANCE):
        return False
    alike = (part for part in parts[1:] if len(set(part)) == len(part) <= 2 * len(places.keys() & part))
    return any(places.get(name, place) != place for part in alike for place, name in enumerate(part))


def _ascends(parts: Column) -> bool:
    numbered = [list(counters(part)[1]) for part in parts]
    return all(numbers and numbers == sorted(numbers) for numbers in numbered)


def _counts_rows(part: list[str]) -> bool:
    numbers = list(counters(part)[1])
    return bool(numbers) and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
