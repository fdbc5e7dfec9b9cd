"""Which column of a score file has the ids. Rows are never matched by place against a column that could."""

from collections import defaultdict
from collections.abc import Container, Sequence
from itertools import groupby

from nbest.formats.fields import LIKE_ID, NO_ID, USUAL_KEYS, usual_keys
from nbest.formats.records.reader import RecordFile, counters, id_in

_NO_CHANCE = 4


def settle_ids(records: RecordFile, known: Container[str] | None, groups: list[str], taken: Sequence[str]) -> None:
    """Set `id_keys`, which is empty if the rows are to be matched by place.

    `known` has the segments' ids, unless they are only numbered. The keys `groups` tell systems and raters apart,
    and the keys `taken` have another role.
    """
    if records.named("id") or records.layout_keys("id") or records.file.selection.is_by_place:
        return
    columns = _columns(records, groups, [key for key in records.keys if key not in (*groups, *taken)])
    if known is not None:
        shared = [key for key, parts in columns.items() if all(name in known for part in parts for name in part)]
        shared = [key for key in shared if usual_keys([key], LIKE_ID) or not columns[key][0][0].isdigit()]
        if shared and not records.id_keys and all(columns[key] == columns[shared[0]] for key in shared):
            records.id_keys = shared[:1]
    elif records.id_keys:
        first = records.id_of(records.first[0][1], records.first[0][0])
        if not first.isdigit() or usual_keys(records.id_keys, USUAL_KEYS["doc"][0]):
            records.id_keys = []
    if records.id_keys and not all(map(_ascends, columns.get(records.id_keys[0], [["1", "0"]]))):
        return  # the ids do not merely count the rows, so they are meant
    for key, parts in columns.items():
        is_named_so = bool(usual_keys([key], LIKE_ID))
        if key in records.id_keys or all(map(_ascends, parts)) or (records.id_keys and not is_named_so):
            continue
        if _are_row_numbers(parts, records.n_records) or (known is not None and key in shared):
            raise records.other_id(key, f'its "{key}" give the rows another order')
        if is_named_so and not records.id_keys and not any(not records.is_numeric(other) for other in taken):
            records.file.warn(f'is matched by place, as no other input has ids like its "{key}"', kind="by place")


def _columns(records: RecordFile, groups: list[str], keys: list[str]) -> dict[str, list[list[str]]]:
    """For each key that could be the id, its values in each group. Only ids repeat in rows that follow each other."""
    parts = defaultdict(list)
    for _, record in records.first:
        parts[tuple(str(record.get(key)) for key in groups)].append(record)
    columns = {}
    for key in keys:
        values = [[id_in(record.get(key)) for record in part] for part in parts.values()]
        if usual_keys([key], LIKE_ID) and not usual_keys([key], USUAL_KEYS["doc"][0]):
            values = [[name for name, _ in groupby(part)] for part in values]
        is_unique = all(all(part) and len(set(part)) == len(part) for part in values)
        if is_unique and len({name for part in values for name in part}) > 1 and not usual_keys([key], NO_ID):
            columns[key] = values
    return columns


def _ascends(names: list[str]) -> bool:
    numbers = list(counters(names)[1])
    return bool(numbers) and numbers == sorted(numbers)


def _are_row_numbers(parts: list[list[str]], n_records: int) -> bool:
    prefix, numbers = counters(list({name for part in parts for name in part}))
    if not numbers or max(numbers) - min(numbers) >= max(len(numbers), n_records / len(parts)):
        return False
    return bool(prefix) or min(numbers) <= 1 or len(numbers) >= _NO_CHANCE
