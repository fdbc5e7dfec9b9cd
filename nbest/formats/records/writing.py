"""Writing chosen candidates as the records that they came in."""

import csv
import json
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any, TextIO

from nbest.errors import counted, log
from nbest.formats.jsonl import id_value, is_named_json
from nbest.formats.records.formulas import needs_escape
from nbest.formats.records.tables import SEPARATORS, table_suffix
from nbest.formats.records.values import parallel_lists, value_at
from nbest.pool.origins import Origin, Origins, Path, Pick, Record, RecordShape

Choice = tuple[int, str, int, str]
"""The segment in its block, the system, the rank in that system's list, and the text to write."""


class RecordWriter:
    """Where the systems' records differ in form, all get the first system's keys for the id and the text."""

    def __init__(
        self, file: TextIO, origins: Origins, output: object = None, suffix: str = "", is_submission: bool = False
    ) -> None:
        """The form is that of `suffix`, or of the suffix of `output`, or else that of the first system.

        A submission has only the ids and the texts.
        """
        self._file, shapes = file, list(origins.shapes.values())
        text_key = "hypothesis" if origins.id_key == "doc_id" else "text"  # as WMT takes submissions
        first = shapes[0] if shapes else RecordShape([], [origins.id_key], text_key, False, None)
        inherited = None if is_named_json(output) else first.separator
        separator = SEPARATORS.get(suffix or table_suffix(output), inherited)
        separator = ";" if (separator, first.separator) == (",", ";") else separator
        self._n_escaped = 0
        is_alike = len({(shape.text_key, shape.is_nested) for shape in shapes}) == 1
        self._stay_nested = is_alike and not separator
        self._id_keys = first.id_keys or ([origins.id_key] if any(shape.id_keys for shape in shapes) else [])
        self._text_key = "text" if first.is_nested and not self._stay_nested else first.text_key
        # Systems that share their records keep their keys, and the winner's text gets one of its own.
        self._kept = {shape.text_key for shape in shapes if shape.keys is first.keys}
        if len(self._kept) > 1:
            self._text_key = "hypothesis" if "hypothesis" not in first.keys else "combined"
        else:
            self._kept.clear()
        self._plain_key = "text" if self._stay_nested and first.is_nested else self._text_key
        self._table, self._is_submission = None, is_submission
        if is_submission:
            self._id_keys = self._id_keys or [origins.id_key]
            self._plain_key = self._text_key = text_key if origins.id_key == "doc_id" else self._plain_key
        if separator:
            keys = [self._renamed(shape, key) for shape in shapes for key in shape.keys if not is_submission]
            names = list(dict.fromkeys([*(key for key in keys if key), *self._id_keys, self._text_key]))
            # csv quotes a CR only if its rows end in one.
            with_lf = SimpleNamespace(write=lambda row: file.write(row.removesuffix("\r\n") + "\n"))
            self._table = csv.DictWriter(with_lf, names, delimiter=separator, extrasaction="ignore")
            self._table.writerow({key: self._escaped(key) for key in names})

    def write(self, origins: Origins, choices: Iterable[Choice]) -> None:
        for choice in choices:
            record = self._record(origins, *choice)
            if self._table:
                self._table.writerow({key: self._escaped(_cell(value)) for key, value in record.items()})
            else:
                self._file.write(json.dumps(record, ensure_ascii=False) + "\n")
        if self._n_escaped:
            message = "put an apostrophe before %s that a spreadsheet would run. JSON Lines hold text exactly."
            log.info(message, counted(self._n_escaped, "cell"))
            self._n_escaped = 0

    def _escaped(self, cell: str) -> str:
        if not needs_escape(cell):
            return cell
        self._n_escaped += 1
        return f"'{cell}"

    def _record(self, origins: Origins, segment: int, system: str, rank: int, text: str) -> Record:
        origin = origins.candidates[system][segment][rank] if system in origins.shapes else None
        if origin is None or self._is_submission:
            return {**self._ids(origins, segment), self._plain_key: text}
        shape = origins.shapes[system]
        record = _with_text(origin.record, origin.text, text)
        if shape.is_nested and not self._stay_nested:
            record[shape.text_key] = text
        ids = {} if len(shape.id_keys) == len(self._id_keys) else self._ids(origins, segment)
        added = ids | ({self._text_key: text} if shape.text_key in self._kept else {})
        return {new: value for key, value in record.items() if (new := self._renamed(shape, key))} | added

    def _renamed(self, shape: RecordShape, key: str) -> str | None:
        """The key's name in the output, or None if the id or the text needs that name."""
        if key == shape.text_key and key not in self._kept:
            return self._text_key
        if key in shape.id_keys and len(shape.id_keys) == len(self._id_keys):
            return self._id_keys[shape.id_keys.index(key)]
        return None if key in (self._text_key, *self._id_keys) else key

    def _ids(self, origins: Origins, segment: int) -> Record:
        """The segment's id fields, copied from another system's record if there is one."""
        for system, shape in origins.shapes.items():
            other: Origin | None = origins.candidates[system][segment][0]
            if other and len(shape.id_keys) == len(self._id_keys):
                return {new: value_at(other.record, key) for new, key in zip(self._id_keys, shape.id_keys, strict=True)}
        name = origins.ids[segment]
        parts = name.split("/", len(self._id_keys) - 1)
        return {key: id_value(part) for key, part in zip(self._id_keys, parts, strict=False)}


def _with_text(value: Any, path: Path, text: str) -> Any:
    """A copy with this text. A list of candidates, and each list beside it, keeps only the chosen one."""
    if not path:
        return text
    step, rest = path[0], path[1:]
    if isinstance(step, Pick):
        return [_with_text(value[step], rest, text)]
    if isinstance(value, list):
        items = list(value)
        items[int(step)] = _with_text(value[int(step)], rest, text)
        return items
    copy = dict(value)
    if rest and isinstance(place := rest[0], Pick):
        copy |= {key: [items[place]] for key, items in parallel_lists(value, len(value[step])).items()}
    return copy | {step: _with_text(value[step], rest, text)}


def _cell(value: object) -> str:
    if value is None:
        return ""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list | bool) else str(value)
