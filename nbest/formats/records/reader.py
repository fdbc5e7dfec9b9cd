"""The one reader of records, whatever their form and whatever role they play."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import chain
from typing import Any

from nbest.errors import InputError, listed
from nbest.files.spool import Spool
from nbest.formats.base import OpenedFile, is_number
from nbest.formats.fields import USUAL_KEYS, plain_name, usual_keys
from nbest.formats.jsonl import number_of, parse_lines, read_document
from nbest.formats.layouts import MQM, known_layout
from nbest.formats.records.tables import Dialect, read_table
from nbest.formats.records.values import ABSENT, WHOLE_NUMBER, is_missing, list_in, plain_id, value_at
from nbest.pool.origins import Record

Numbered = list[tuple[int, Record]]
"""Records, each with the line where it starts."""

BY_POSITION = "--field id= (with no key) to match by position"

_ROW_NUMBER = r"seg|segment|sent|sentence|line|row|no\.?|nr\.?|#"
"""Keys of these names are ids if they hold numbers."""
_NO_VALUE = re.compile(r"|#?n/?a|none|null|-", re.I).fullmatch
_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]*,[0-9]+(?:[eE][-+]?[0-9]+)?").fullmatch
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}").fullmatch
_FRACTION = re.compile(r"0?[.,]0*[1-9][0-9]*").fullmatch


class RecordFile:
    """A file of JSON, a table if a dialect is given, or what `parse` makes of each chunk. Cells are all strings."""

    def __init__(
        self,
        file: OpenedFile,
        dialect: Dialect | None = None,
        parse: Callable[[OpenedFile, int, bytes], Numbered] = parse_lines,
    ) -> None:
        self.file, self.separator, self._parse = file, dialect.separator if dialect else None, parse
        self._rest: Iterable[tuple[int, bytes]] = ()
        self.keys: list[str]
        self.first: Numbered
        """The first records, whatever `--where` says of them. For a table or one JSON document, all."""
        if dialect:
            self.keys, self.first = read_table(file, dialect)
        else:
            if (document := read_document(file) if parse is parse_lines else None) is None:
                self._rest = file.chunks()
            self.first = document or next(filter(None, (parse(file, *chunk) for chunk in self._rest)), [])
            self.keys = list(dict.fromkeys(key for _, record in self.first for key in record))
        if not self.first:
            raise file.error("has no record", None, "Check that it was written whole.")
        file.selection.seen.update(dict.fromkeys(self.keys))
        nested = ((key, value) for _, record in self.first[:200] for key, value in record.items())
        inner = {f"{key}.{part}" for key, value in nested if isinstance(value, dict) for part in value}
        self.layout = known_layout(inner.union(self.keys))
        marked = self.layout_keys("source") + self.layout_keys("text") if self.layout is MQM else []
        for _, record in self.first if marked else ():
            record |= {key: re.sub("</?v>", "", record[key]) for key in marked if isinstance(record.get(key), str)}
        self.keys_read: dict[str, str] = {}
        """The key that each role was read from, for the notice."""
        self._fractions: dict[str, int | None] = {}
        self.block = 1
        """The number of records for each segment, where they have no ids."""
        self.is_held = False
        self.rejected: set[str] = set()
        """The ids of the records that `--where` has left out so far."""
        self._where: dict[str, list[str]] = {}
        for name, pattern in file.selection.where:
            if key := self.find(name):
                file.selection.used.add(("where", name))
                self._where.setdefault(key, []).extend(self._spellings(key, pattern))

    def _spellings(self, key: str, pattern: str) -> list[str]:
        """`003` also selects 3, unless the file has that very spelling."""
        if not WHOLE_NUMBER(pattern):
            return [pattern]
        values = {str(value_at(record, key, "")).strip() for _, record in self.first}
        if pattern in values:
            return [pattern]
        number = plain_id(pattern)
        padded = (number.zfill(width) for width in {len(value) for value in values if value.isdigit()})
        return list(dict.fromkeys([pattern, number, *padded, *(v for v in values if plain_id(v) == number)]))

    def hold(self) -> None:
        """Let `batches` be called again."""
        if not self.is_held:
            self._rest, self.is_held = Spool(self._rest), True

    def batches(self) -> Iterator[Numbered]:
        """The records that `--where` selects, none of the batches empty. Without `hold`, they come only once."""
        is_empty = True
        for batch in chain([self.first], (self._parse(self.file, *chunk) for chunk in self._rest)):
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
        self.hold()
        return list(chain.from_iterable(self.batches()))

    @cached_property
    def n_records(self) -> int:
        self.hold()
        return sum(map(len, self.batches()))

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

    def layout_keys(self, role: str) -> list[str]:
        """The key that a known layout gives this role, if the file has it."""
        names = self.layout.roles.get(role, "").split() if self.layout else []
        return [key for name in names if (key := self.find(name))][:1]

    @property
    def ignored_keys(self) -> list[str]:
        return [key for key in self.keys if self.layout and re.fullmatch(self.layout.ignored, key)]

    def usual(self, role: str) -> list[list[str]]:
        """The keys with a usual name for the role, grouped by pattern, the preferred pattern first."""
        if known := self.layout_keys(role):  # an output that was added to such a file has an equal claim
            added = usual_keys(self.keys, USUAL_KEYS[role][0]) if role == "text" else []
            return [list(dict.fromkeys(known + added))]
        selection = self.file.selection
        taken = {self.find(name) for other in ("text", "source", "ref", "doc") for name in selection.named(other)}
        free = [key for key in self.keys if key not in taken or role not in ("text", "source", "id")]
        if role == "id":
            free = [key for key in free if key not in self.ignored_keys]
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
        if groups and any(r.get(key) != r.get(groups[0][0]) for key in groups[0][1:] for _, r in self.first):
            raise self.unclear(f"has several keys that could hold the {role} ({listed(groups[0])})", role)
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

    def values_of(self, key: str) -> str:
        """For messages. A column without a name is known by its number."""
        return f"the values in column {key}" if self.separator and key.isdigit() else f'its "{key}"'

    def other_id(self, key: str, problem: str) -> InputError:
        """An error for a key that would match the records differently."""
        used = f'by "{self.id_keys[0]}"' if self.id_keys else "by position"
        keep = f"--field id={self.id_keys[0]}" if self.id_keys else BY_POSITION
        name = f"--field id={key}" if re.fullmatch(r"[\w-]+", key) else f"--field 'id={key}'"
        return self.file.error(
            f"would be matched {used}, but {problem}", None, f"Give {name} to match by them, or {keep}."
        )

    @cached_property
    def id_keys(self) -> list[str]:
        """The keys that together make a record's id. The list is empty if records are known only by their place."""
        selection = self.file.selection
        if selection.is_by_position:
            selection.used.add(("id", ""))
            return self.named("id")
        return self.named("id") or next(iter(self.usual("id")), [])[:1]

    @cached_property
    def spelled_ids(self) -> list[str]:
        """The id of each record of `batches`, as the file spells it. Files share these strings."""
        self.hold()
        return [sys.intern(self._spelled_id(record, line)) for batch in self.batches() for line, record in batch]

    def id_of(self, record: Record, line: int) -> str:
        return self.id_for(self._spelled_id(record, line))

    def id_for(self, spelled: str) -> str:
        name = self.plain(spelled)
        return spelled if name in self.file.selection.distinct_ids else name

    def plain(self, spelled: str) -> str:
        return "/".join(map(plain_id, spelled.split("/"))) if len(self.id_keys) > 1 else plain_id(spelled)

    def _spelled_id(self, record: Record, line: int) -> str:
        parts = []
        for key in self.id_keys:
            value = self.value(record, key, line)
            if type(value) is float and value.is_integer():
                value = int(value)
            if type(value) not in (int, str) or not (text := str(value).strip()):
                problem = f'expected a string or a whole number as "{key}", found {value!r:.60}'
                hint = "Give every record an id."
                raise self.file.error(problem, line, hint)
            parts.append(text)
        return "/".join(parts)

    def has_lists(self, key: str) -> bool:
        """Whether all the key's strings are lists, as a data frame writes them into cells."""
        cells = [cell for _, record in self.first[:200] if isinstance(cell := record.get(key), str) and cell.strip()]
        return bool(cells) and all(list_in(cell) is not None for cell in cells)

    def value(self, record: Record, key: str, line: int) -> Any:
        if (value := value_at(record, key)) is ABSENT:
            raise self.lacks(key, line)
        return value

    def lacks(self, key: str, line: int) -> InputError:
        hint = f'Give every record the key "{key}".'
        if self.separator:
            hint = "Give every row all its cells, and put a text that holds a line break in double quotes."
        return self.file.error(f'has no "{key}"', line, hint)

    def number(self, value: object, key: str, line: int) -> float:
        """`null` and an empty cell are NaN. A table may have decimal commas. `85%` is 85."""
        if isinstance(value, str) and value.rstrip().endswith("%"):
            if fraction := self._first_fraction(key):
                problem = f'has {value.strip()} as "{key}", but line {fraction} has a fraction'
                raise self.file.error(problem, line, "Write all of them as percentages, or none.")
            value = value.rstrip()[:-1].rstrip()
        if self.separator and isinstance(value, str):
            cell = _bare(value)
            if _THOUSANDS(cell) and not self._has_decimal_commas:
                problem = f'{cell} as "{key}" may have a decimal comma or a thousands separator'
                raise self.file.error(problem, line, "Write numbers with a decimal point and no separator.")
            value = None if _NO_VALUE(cell) else cell.replace(",", ".") if _DECIMAL_COMMA(cell) else cell
            if value is not None and not is_number(value):
                raise self.file.error(f'expected a number as "{key}", found {cell!r:.60}', line, "Correct the cell.")
        return number_of(self.file, value, key, line)

    def _first_fraction(self, key: str) -> int | None:
        """The first line with a number from 0 to 1, which beside percentages may be on either scale."""
        if key not in self._fractions:
            lines = (line for line, record in self.first if _FRACTION(str(value_at(record, key, "")).strip()))
            self._fractions[key] = next(lines, None)
        return self._fractions[key]

    def is_numeric(self, key: str) -> bool:
        """Whether most of the key's first values, the empty ones aside, are numbers."""
        values: Iterable[Any] = (value_at(record, key, None) for _, record in self.first[:1000])
        if self.separator:
            cells = [cell for value in values if not _NO_VALUE(cell := _bare(value or ""))]
            marks = [bool(is_number(cell) or re.fullmatch(r"[-+]?[0-9][0-9.,\s']*%?", cell)) for cell in cells]
        else:
            marks = [type(value) in (int, float) for value in values if not is_missing(value)]
        return 2 * sum(marks) > len(marks)

    @cached_property
    def _has_decimal_commas(self) -> bool:
        cells = (_bare(cell) for _, record in self.first for cell in record.values())
        return self.separator == ";" or any(_DECIMAL_COMMA(cell) and not _THOUSANDS(cell) for cell in cells)


def _bare(cell: str) -> str:
    return cell.strip().replace("\N{MINUS SIGN}", "-")
