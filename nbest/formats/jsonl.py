"""JSON Lines: one candidate a line, with `id` from 0, `text`, and every other number a feature."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TextIO

from nbest.errors import listed
from nbest.formats.base import Format, OpenedFile, is_number, join_lines
from nbest.formats.rows import RowBuilder, Rows
from nbest.formats.writing import all_columns, iter_candidates
from nbest.pool.pool import TOTAL, SystemList

Record = dict[str, Any]

_OBJECT = r"""\s*\{\s*["'][^"']*["']\s*:"""
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_RESERVED = ("id", "text", "sparse")
_SCORES = (TOTAL, "logprob")
_quoted = json.JSONEncoder(ensure_ascii=False).encode


def sample_records(file: OpenedFile) -> list[Record]:
    """The objects among the first lines."""
    records = []
    for line in filter(re.compile(_OBJECT).match, file.sample):
        with suppress(ValueError, RecursionError):
            records.append(json.loads(line, strict=False))
    return records


def is_json_lines(file: OpenedFile) -> bool:
    if re.match(rb'\s*(\[\s*\{\s*|\{\n\s*)"[^"\n]*"\s*:', file.head):
        raise file.undecided("is one JSON document, not JSON Lines", "Write one object on each line.")
    return file.mostly(_OBJECT) or any("sentence_id" in r or {"id", "text"} <= {*r} for r in sample_records(file))


def iter_records(file: OpenedFile) -> Iterator[list[tuple[int, Record]]]:
    """The numbered objects of each chunk."""
    for batch in file.batches():
        yield [(number, _parse(file, line, number)) for number, line in batch if line.strip()]


def _parse(file: OpenedFile, line: str, number: int) -> Record:
    try:
        record = json.loads(line.removeprefix("\ufeff"), strict=False)
        if _SURROGATE_ESCAPE.search(line):
            json.dumps(record, ensure_ascii=False).encode()
    except RecursionError:
        raise file.error("is nested deeper than can be read", number, "Write flat objects.") from None
    except ValueError as error:
        other = "half of a surrogate pair" if isinstance(error, UnicodeError) else "a huge number"
        cure = "Write one whole JSON object on each line, or name the file's format with --input-format."
        raise file.error(f"is not valid JSON ({getattr(error, 'msg', other)})", number, cure) from None
    if not isinstance(record, dict):
        raise file.unexpected("a JSON object", line, number)
    return record


def text_of(file: OpenedFile, value: object, key: str, line: int) -> str:
    if not isinstance(value, str):
        raise file.unexpected(f'a string as "{key}"', value, line)
    if "\n" in value:  # it would add lines to the output
        file.warn("line breaks inside a text are read as blanks", line)
    return join_lines(value)


def segment_of(file: OpenedFile, value: object, key: str, line: int, first_id: int = 0) -> int:
    """Spreadsheets and data frames write the id 3 as "3" or 3.0."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) not in (int, str):
        raise file.unexpected(f'a whole number as "{key}"', value, line)
    return file.segment_id(str(value), line, first_id)


def number_of(file: OpenedFile, value: object, key: str, line: int) -> float:
    """`null` is NaN."""
    if type(value) is float:
        return value
    if value is None:
        return float("nan")
    if type(value) not in (int, str):
        raise file.unexpected(f'a number as "{key}"', value, line)
    return file.number(str(value), line)


def read_jsonl(file: OpenedFile) -> Iterator[Rows]:
    rows = RowBuilder(file)
    dense: list[str] | None = None
    for batch in filter(None, iter_records(file)):
        if dense is None:
            dense = _dense_keys(file, [record for _, record in batch])
        for line, record in batch:
            for key in ("id", "text", *dense):
                if key not in record:
                    raise file.error(f'has no "{key}"', line, f'Give every candidate the key "{key}".')
            rows.add(
                text_of(file, record.pop("text"), "text", line),
                segment_of(file, record.pop("id"), "id", line),
                line,
                {key: number_of(file, record.pop(key), key, line) for key in dense},
                _sparse_values(file, record, dense, line) if record else None,
            )
        yield from rows.flush()


def _dense_keys(file: OpenedFile, records: list[Record]) -> list[str]:
    """The numbers that all of the first lines have. A score is never sparse: 0 would be the best there is."""
    present = Counter(key for record in records for key in record if key not in _RESERVED)
    numeric = {key for record in records for key, value in record.items() if type(value) in (int, float)}
    numeric |= {key for key in present if all(record.get(key, "") is None for record in records)}
    numeric |= present.keys() & _SCORES
    dense = [key for key in present if key in numeric and (present[key] == len(records) or key in _SCORES)]
    if partial := sorted(numeric.difference(dense, _RESERVED)):
        file.warn(f"lines without {listed(partial)} count it as 0")
    unread = present.keys() - numeric
    if ignored := [key for key, value in records[0].items() if key in unread and _hides_numbers(value)]:
        file.warn(f"not read, because a feature must be one bare number: {listed(ignored)}")
    return dense


def _hides_numbers(value: object) -> bool:
    return isinstance(value, dict | list) or (isinstance(value, str) and bool(is_number(value)))


def _sparse_values(file: OpenedFile, rest: Record, dense: list[str], line: int) -> dict[str, float]:
    named = rest.pop("sparse", {})
    if not isinstance(named, dict) or any(key in named for key in dense):
        raise file.unexpected('an object of further features as "sparse"', named, line)
    numbers = {key: value for key, value in rest.items() if type(value) in (int, float)}
    return {key: number_of(file, value, key, line) for key, value in (numbers | named).items()}


def write_jsonl(file: TextIO, candidates: SystemList, first_segment: int = 0) -> None:
    """Write columns and outside scores as numbers, and the sparse columns that fire inside `"sparse"`."""
    columns = all_columns(candidates)
    keys = [_quoted(f"{name}'" if name in _RESERVED else name) for name in columns.dense]
    for segment, text, dense, sparse in iter_candidates(candidates, columns, list(columns.dense), first_segment):
        fields = [f'"id": {segment}, "text": {_quoted(text)}']
        fields += [f"{key}: {_json_number(value)}" for key, value in zip(keys, dense, strict=True)]
        if sparse:
            pairs = ", ".join(f"{_quoted(name)}: {_json_number(value)}" for name, value in sparse.items())
            fields.append(f'"sparse": {{{pairs}}}')
        file.write(f"{{{', '.join(fields)}}}\n")


def _json_number(value: float) -> str:
    """JSON has no NaN or Infinity, but a number too large to hold reads back as infinite."""
    if math.isfinite(value):
        return repr(value)
    return "null" if math.isnan(value) else "1e999" if value > 0 else "-1e999"


JSONL = Format("jsonl", read_jsonl, is_json_lines, write_jsonl, first_id=0, scattered=True)
