"""JSON Lines: parsing its objects and their values, and writing a list with one candidate a line."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TextIO

from nbest.formats.base import OpenedFile
from nbest.formats.writing import all_columns, iter_candidates
from nbest.pool.origins import Record as Record
from nbest.pool.pool import SystemList

_OBJECT = r"""\s*\{\s*["'][^"']*["']\s*:"""
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_RESERVED = ("id", "text", "sparse")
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
        raise file.undecided(
            "is one JSON document, not JSON Lines", "Write one object on each line, as jq -c '.[]' does."
        )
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
    return value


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
