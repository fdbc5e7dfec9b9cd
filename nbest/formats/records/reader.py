"""The one reader of records, whatever their form and whatever role they play."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import chain
from typing import Any

from nbest.errors import InputError, listed
from nbest.formats.base import OpenedFile, is_number
from nbest.formats.fields import USUAL_KEYS, plain_name, usual_keys
from nbest.formats.jsonl import iter_records, number_of
from nbest.formats.records.tables import Dialect, read_table
from nbest.pool.origins import Record

Numbered = list[tuple[int, Record]]
"""Records, each with the line where it starts."""

ABSENT: Any = object()

_ROW_NUMBER = r"seg|segment|sent|sentence|line|row|no\.?|nr\.?|#"
"""Keys of these names are ids if they hold numbers."""
_NO_VALUE = re.compile(r"|#?n/?a|none|null|-", re.I).fullmatch
_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]*,[0-9]+(?:[eE][-+]?[0-9]+)?").fullmatch
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}").fullmatch
_WHOLE = re.compile(r"0*([0-9]+?)(?:[.,]0+)?").fullmatch


class RecordFile:
    """A file of JSON Lines, or a table if a layout is given. A table's values are all strings."""

    def __init__(self, file: OpenedFile, layout: Dialect | None = None) -> None:
        self.file, self.separator = file, layout.separator if layout else None
        self._rest: Iterator[Numbered] = iter(()) if layout else filter(None, iter_records(file))
        self.keys: list[str]
        self.first: Numbered
        """The first records, whatever `--where` says of them. For a table, all."""
        if layout:
            self.keys, self.first = read_table(file, layout)
        else:
            self.first = next(self._rest, [])
            self.keys = list(dict.fromkeys(key for _, record in self.first for key in record))
        if not self.first:
            raise file.error("has no record", None, "Check that it was written whole.")
        file.selection.seen.update(dict.fromkeys(self.keys))
        self.is_held = False
        self.rejected: set[str] = set()
        """The ids of the records that `--where` has left out so far."""
        self._where: dict[str, list[str]] = {}
        for name, pattern in file.selection.where:
            if key := self.find(name):
                file.selection.used.add(("where", name))
                self._where.setdefault(key, []).append(pattern)

    def batches(self) -> Iterator[Numbered]:
        """The records that `--where` selects, none of the batches empty. They can be gone through once."""
        is_empty = True
        for batch in chain([self.first], self._rest):
            if kept := [pair for pair in batch if self._is_selected(*pair)] if self._where else batch:
                is_empty = False
                yield kept
        if is_empty:
            asked = " and ".join(f"{key}={pattern}" for key, patterns in self._where.items() for pattern in patterns)
            values = dict.fromkeys(str(value_at(record, key, "")) for key in self._where for _, record in self.first)
            raise self.file.error(f"has no record with {asked}", None, f"Check --where. It has {listed(values, 4)}.")

    @cached_property
    def records(self) -> Numbered:
        """All of `batches`, kept in memory."""
        self.is_held = True
        return list(chain.from_iterable(self.batches()))

    def _is_selected(self, line: int, record: Record) -> bool:
        for key, patterns in self._where.items():
            value = value_at(record, key, "")
            spellings = [value.strip()] if isinstance(value, str) else [str(value), str(value).lower()]
            if not any(fnmatchcase(spelling, pattern) for spelling in spellings for pattern in patterns):
                if self.id_keys and all(value_at(record, id_key, None) not in (None, "") for id_key in self.id_keys):
                    self.rejected.add(self.id_of(record, line))
                return False
        return True

    def find(self, name: str) -> str | None:
        """The key as this file spells it. `a.b` is the key `b` inside `a`, and `a.0` the first item of a list."""
        if name in self.keys or ("." in name and any(value_at(r, name) is not ABSENT for _, r in self.first)):
            return name
        return next((key for key in self.keys if plain_name(key) == plain_name(name)), None)

    def named(self, role: str) -> list[str]:
        """The keys that `--field` gives this role, as far as this file has them."""
        keys = {name: key for name in self.file.selection.named(role) if (key := self.find(name))}
        self.file.selection.used.update((role, name) for name in keys)
        return list(keys.values())

    def usual(self, role: str) -> list[list[str]]:
        """The keys with a usual name for the role, grouped by pattern, the preferred pattern first."""
        selection = self.file.selection
        taken = {self.find(name) for other in ("text", "source", "ref", "doc") for name in selection.named(other)}
        free = [key for key in self.keys if key not in taken or role not in ("text", "source", "id")]
        groups = [keys for pattern in USUAL_KEYS[role] if (keys := usual_keys(free, pattern))]
        if not groups and role == self.file.role:  # `--field source=text` was meant for another file
            groups = [keys for pattern in USUAL_KEYS[role] if (keys := usual_keys(self.keys, pattern))]
        if not groups and role == "id":
            groups = [[key] for key in usual_keys(free, _ROW_NUMBER) if self.is_numeric(key)]
        return groups

    def key(self, role: str) -> str | None:
        """The one key that plays the role, if any."""
        if named := self.named(role):
            return named[0]
        groups = self.usual(role)
        if role in ("text", "source"):  # MetricX's `prediction` is a number
            textual = ([key for key in keys if not self.is_numeric(key)] for keys in groups)
            groups = list(filter(None, textual)) or groups
        if groups and len(groups[0]) > 1:
            raise self.unclear(f"has several candidates for the role {role} ({listed(groups[0])})", role)
        return groups[0][0] if groups else None

    def require(self, role: str) -> str:
        if (key := self.key(role)) is None:
            raise self.unclear(f'has no "{role}", nor another usual name for it', role)
        return key

    def unclear(self, problem: str, role: str) -> InputError:
        """An error that lists the keys, and names `--field`."""
        inner = {key: value for key, value in self.first[0][1].items() if isinstance(value, dict) and value}
        keys = [f"{key}.{part}" if key in inner else key for key in self.keys for part in inner.get(key, [""])]
        kind = "column" if self.separator else "key"
        hint = f"Its {kind}s are: {listed((f'{key:.40}' for key in keys), 30)}. Name one with --field {role}=KEY"
        hint += ", or by its number from 1 if there is no header." if self.separator else "."
        return self.file.undecided(problem, hint)

    @cached_property
    def id_keys(self) -> list[str]:
        """The keys that together make a record's id. The list is empty if records are known only by their place."""
        return self.named("id") or next(iter(self.usual("id")), [])[:1]

    def id_of(self, record: Record, line: int) -> str:
        """Spreadsheets and data frames write the id 3 as "3", "003" or 3.0, and those are all "3"."""
        parts = []
        for key in self.id_keys:
            value = self.value(record, key, line)
            if type(value) is float and value.is_integer():
                value = int(value)
            if type(value) not in (int, str) or not (text := str(value).strip()):
                problem = f'expected a string or a whole number as "{key}", found {value!r:.60}'
                hint = "Give every record an id."
                raise self.file.error(problem, line, hint)
            parts.append(match[1] if type(value) is str and (match := _WHOLE(text)) else text)
        return "/".join(parts)

    def value(self, record: Record, key: str, line: int) -> Any:
        if (value := value_at(record, key)) is ABSENT:
            hint = f'Give every record the key "{key}".'
            if self.separator:
                hint = "Give every row all its cells, and put a text that holds a line break in double quotes."
            raise self.file.error(f'has no "{key}"', line, hint)
        return value

    def number(self, value: object, key: str, line: int) -> float:
        """`null` and an empty cell are NaN. A table may have decimal commas."""
        if self.separator and isinstance(value, str):
            cell = _bare(value)
            if _THOUSANDS(cell) and not self._has_decimal_commas:
                problem = f'{cell} as "{key}" may have a decimal comma or a thousands separator'
                raise self.file.error(problem, line, "Write numbers with a decimal point and no separator.")
            value = None if _NO_VALUE(cell) else cell.replace(",", ".") if _DECIMAL_COMMA(cell) else cell
            if value is not None and not is_number(value):
                raise self.file.error(f'expected a number as "{key}", found {cell!r:.60}', line, "Correct the cell.")
        return number_of(self.file, value, key, line)

    def is_numeric(self, key: str) -> bool:
        """Whether most of the key's first values, the empty ones aside, are numbers."""
        values: Iterable[Any] = (value_at(record, key, None) for _, record in self.first[:1000])
        if self.separator:
            cells = [cell for value in values if not _NO_VALUE(cell := _bare(value or ""))]
            marks = [bool(is_number(cell) or re.fullmatch(r"[-+]?[0-9][0-9.,\s']*%?", cell)) for cell in cells]
        else:
            marks = [type(value) in (int, float) for value in values if value is not None]
        return 2 * sum(marks) > len(marks)

    @cached_property
    def _has_decimal_commas(self) -> bool:
        cells = (_bare(cell) for _, record in self.first for cell in record.values())
        return self.separator == ";" or any(_DECIMAL_COMMA(cell) and not _THOUSANDS(cell) for cell in cells)


def value_at(record: Record, key: str, default: Any = ABSENT) -> Any:
    if key in record:
        return record[key]
    value: Any = record
    for step in key.split("."):
        try:
            value = value[int(step)] if isinstance(value, list) else value[step]
        except (LookupError, TypeError, ValueError):
            return default
    return value


def parallel_lists(record: Record, size: int) -> dict[str, list[Any]]:
    """The record's lists that have one item for each of `size` candidates."""
    return {key: value for key, value in record.items() if isinstance(value, list) and len(value) == size}


def _bare(cell: str) -> str:
    return cell.strip().replace("\N{MINUS SIGN}", "-")
