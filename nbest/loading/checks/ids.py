"""Whether the key that was taken for a file's id is one, and whether another key would match it differently."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from nbest.files.reading import describe
from nbest.formats.fields import LIKE_ID, NO_CHANCE, NO_ID, USUAL_KEYS, is_document_key, usual_keys
from nbest.formats.records.completions import is_completion
from nbest.formats.records.reader import BY_POSITION, RecordFile
from nbest.formats.records.values import plain_id
from nbest.loading.ids import IdOrder

_UNNAMED = r"unnamed:_\d+|\d+"
"""A column without a name is no feature, so even in a short table it does not number the rows by chance."""
_ENOUGH_SHARED = 10
_MANY = 1000
"""Longer columns may be only the start of their file, so two of them need not share most of their values."""

Column = dict[str, int | None]
"""The segment of each value of a key."""


def settle_id_keys(roles: Mapping[RecordFile, set[str]]) -> None:
    """Take the ids away from a file whose key has a usual name, but is no segment's id. Refuse an unclear key."""
    for file, its_roles in roles.items():
        if file.layout and file.layout.is_batch and not file.id_keys:
            file.file.warn("has no ids, so it is matched by position, but a service may answer in any order")
        if not file.id_keys or file.named("id") or file.layout_keys("id"):
            continue
        key, others = file.id_keys[0], [other for other in roles if other is not file and other.id_keys]
        values = _values(file, key)
        sharing = [other for other in others if not set(values).isdisjoint(_values(other, other.id_keys[0]))]
        if key == "id" and any(is_completion(record) for _, record in file.first):
            if not all(map(str.isdigit, filter(None, values))) and (len(set(values) - {""}) < 2 or not sharing):
                file.id_keys = []
        elif is_document_key(key) and "text" not in its_roles and its_roles & {"doc", "by"}:
            # A row for each segment names its document. It is an id only where the systems translate whole documents.
            systems = [other for other in sharing if "text" in roles[other]]
            is_id = any(is_document_key(other.id_keys[0]) or not values[0].isdigit() for other in systems)
            if not is_id and (len(set(values)) < len(values) or not sharing or its_roles <= {"doc", "by"}):
                file.id_keys = []
        else:
            _check_id_key(file, key, values)


def _check_id_key(file: RecordFile, key: str, values: list[str]) -> None:
    if usual_keys([key], "idx|index") and len(values) > 1:
        is_of_choices = "finish_reason" in file.keys and len(list(groupby(values))) > len(set(values))
        if len(set(values)) == 1 or is_of_choices:
            problem = f'repeats its "{key}", which may number a request\'s choices rather than the segments'
            raise file.file.error(problem, None, f"Give --field id={key} if it is the segment's id, or {BY_POSITION}.")
    for other in next(iter(file.usual("id")), [])[1:]:
        rival = _values(file, other)
        if not len(set(values)) == len(set(rival)) == len(set(zip(values, rival, strict=True))):
            hint = f"Name the right one with --field id={key} or --field id={other}, or give both to join them."
            raise file.file.error(f"has two keys that could be the id ({key}, {other})", None, hint)


def check_other_ids(files: Sequence[RecordFile], order: IdOrder, has_plain: bool, block: int) -> None:
    """Refuse a file in which another key would give the records other segments.

    `has_plain`: some input is no file of records. `block`: the number of records for a segment where there are no ids.
    """
    if len(files) + has_plain < 2 or files[0].file.selection.is_by_position:
        return
    columns = {file: _columns(file, order, block) for file in files}
    for file in (file for file in files if not file.named("id")):
        for key, column in columns[file].items():
            if key in file.id_keys or _counts_rows(column):
                continue
            if file.id_keys and _is_number(column) and not all(map(str.isdecimal, _values(file, file.id_keys[0]))):
                continue  # names that the files share say more than numbers
            is_unnamed = bool(usual_keys([key], _UNNAMED))
            is_sure = len(column) >= NO_CHANCE or is_unnamed or bool(usual_keys([key], LIKE_ID))
            for other in [other for other in files if other is not file][:3]:
                if _contradicts(file, key, column, other, columns[other]):
                    problem = f"{file.values_of(key)} are in another order than in {describe(other.file.path)}"
                    if is_sure:
                        raise file.other_id(key, problem)
                    if not file.id_keys:
                        file.file.warn(
                            f"is matched by position, but {problem}. To match by them, give --field id={key}."
                        )
            is_alone = has_plain or any(key not in other.keys for other in files)
            if is_unnamed and _is_number(column) and list(column) == sorted(column, key=int):
                continue  # a data frame that lost some rows keeps its order
            if is_alone and not file.id_keys and _is_shuffled_count(file, column, block):
                problem = f"{file.values_of(key)} number the rows in another order"
                if is_sure:
                    raise file.other_id(key, problem)
                file.file.warn(f"is matched by position, but {problem}. To match by them, give --field 'id={key}'.")


def _contradicts(file: RecordFile, key: str, column: Column, other: RecordFile, columns: Mapping[str, Column]) -> bool:
    """Whether the other file has this key's values, at other segments."""
    for other_key, other_column in columns.items():
        shared = column.keys() & other_column.keys()
        is_same = len(shared) == len(column) == len(other_column)
        if len(shared) >= _ENOUGH_SHARED and (2 * len(shared) > len(column) or len(column) > _MANY):
            is_same |= not _is_number(column) or (other_key == key and not file.id_keys)
        if other_key != key and file.id_keys:
            is_same &= other_key in other.id_keys and other.id_keys != file.id_keys
        if is_same and any(column[value] != other_column[value] for value in shared):
            return True
    return False


def _columns(file: RecordFile, order: IdOrder, block: int) -> dict[str, Column]:
    """The keys, other than those of texts and scores, that have a value of their own for each of the first segments."""
    if file.file.selection.where:
        file.hold()
    records = next(order.kept(file), []) if file.is_held else file.first
    if file.id_keys:
        segments = [order.place(file.id_of(record, line)) for line, record in records]
    else:
        segments = [place // (block if file.file.role == "text" else 1) for place in range(len(records))]
    size, columns = len(set(segments)), {}
    texts = [*file.named("text"), *file.layout_keys("text"), *usual_keys(file.keys, "|".join(USUAL_KEYS["text"]))]
    for key in file.keys if size > 1 else ():
        if key in texts or usual_keys([key], NO_ID):
            continue
        column: Column = {}
        for (_, record), segment in zip(records, segments, strict=True):
            value = record.get(key)
            if value is None or isinstance(value, bool) or (isinstance(value, float) and not value.is_integer()):
                break
            if column.setdefault(plain_id(str(value).strip()), segment) != segment:
                break
        else:
            if len(column) == size:
                columns[key] = column
    return columns


def _is_number(column: Column) -> bool:
    return all(value.isdecimal() and len(value) < 10 for value in column)


def _counts_rows(column: Column) -> bool:
    return any(list(column) == [str(first + row) for row in range(len(column))] for first in (0, 1))


def _is_shuffled_count(file: RecordFile, column: Column, block: int) -> bool:
    """Whether the values are the numbers of the file's rows. Of a long file, the column has only the first."""
    return _is_number(column) and max(map(int, column)) <= file.n_records // block


def _values(file: RecordFile, key: str) -> list[str]:
    return [plain_id(str(record.get(key, "")).strip()) for _, record in file.first]
