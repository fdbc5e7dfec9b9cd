"""JSON Lines: parsing its objects and their values, and writing a list with one candidate a line."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TextIO

from nbest.errors import InputError
from nbest.files.reading import split_lines
from nbest.formats.base import OpenedFile
from nbest.formats.writing import all_columns, iter_candidates
from nbest.pool.origins import Record
from nbest.pool.pool import SystemList

_OBJECT = r"""\s*\{\s*["'][^"']*["']\s*:"""
_LIST = rf"""\s*+\[(?:{_OBJECT}|\s*+"(?:[^"\\]|\\.)*+"\s*+,\s*+").*\]\s*+$"""
_VALUE_START = re.compile(r"[^\s,]")
_MEMBER_START = re.compile(r"[^\s,:]")
_DECODER = json.JSONDecoder(strict=False)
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
    """Or JSON in another layout. A line in quotes may be plain text, so only the file's name makes it a string."""
    if _is_document(file) or file.mostly(_OBJECT) or file.mostly(_LIST):
        return True
    if is_named_json(file.path) and (file.mostly(r'\s*["\[]') or sample_records(file)):
        return True
    return any("sentence_id" in r or {"id", "text"} <= {*r} for r in sample_records(file))


def is_named_json(path: object) -> bool:
    return bool(re.search(r"\.(nd)?jsonl?(\.\w+)?$", str(path), re.I))


def _is_document(file: OpenedFile) -> bool:
    """Whether the file is one array, or objects that take several lines each."""
    if re.match(rb'\s*+(\[\s*+)?\{\n\s*+"[^"\n]*+"\s*+:|\s*+\[\n\s*+["{\[]', file.head):
        return True
    first = file.sample[0].strip() if file.sample else ""
    is_array = re.match(rf"\[{_OBJECT}", first) or (first[:1] == "[" and is_named_json(file.path))
    return bool(is_array) and (len(file.sample) == 1 or not first.endswith("]"))


def iter_records(file: OpenedFile) -> Iterator[list[tuple[int, Record]]]:
    """The numbered objects of each chunk."""
    document = read_document(file)
    return (parse_lines(file, *chunk) for chunk in file.chunks()) if document is None else iter([document])


def parse_lines(file: OpenedFile, first_line: int, chunk: bytes) -> list[tuple[int, Record]]:
    """A bare string or list stands for a record with that as its `text`."""
    lines = enumerate(split_lines(chunk), first_line)
    return [(number, _parse(file, line, number)) for number, line in lines if line.strip()]


def read_document(file: OpenedFile) -> list[tuple[int, Record]] | None:
    """The records of an array, of indented objects, or of one object keyed by id. None for JSON Lines."""
    if not _is_document(file) and not (len(file.sample) == 1 and _is_keyed(file, next(iter(sample_records(file)), {}))):
        return None
    text = b"".join(chunk for _, chunk in file.chunks()).decode().rstrip()
    is_array = text.lstrip().startswith("[")
    if is_array and not text.endswith("]"):
        raise file.error("starts a JSON array, but does not end with its ]", None, "Check that it was written whole.")
    items = _values(file, text[:-1], text.index("[") + 1) if is_array else _values(file, text, 0)
    records = [(line, _parse(file, item, line)) for line, item in items]
    if is_array or len(records) > 1:
        return records
    if not _is_keyed(file, records[0][1]):  # a list inside may be of segments or of candidates
        hint = "Give an array of records, an object with a record for each id, or one record on each line."
        raise file.undecided("is one JSON object", hint)
    items = _values(file, text[:-1], text.index("{") + 1, _MEMBER_START)  # a decoder would drop a repeated id
    records = []
    for (line, name), (_, item) in zip(items, items, strict=True):
        value = _DECODER.decode(item)
        record = value if isinstance(value, dict) else {"text": value}
        records.append((line, {"key" if "id" in record else "id": _DECODER.decode(name)} | record))
    return records


def _is_keyed(file: OpenedFile, document: Record) -> bool:
    """Whether an object's keys are ids, rather than those of one record or the columns of a data frame."""
    named = {key.partition(".")[0] for _, key in file.selection.all_fields if not key.isdigit()}
    if not document or named & document.keys() or 4 * file.selection.count_known(list(document)) > len(document):
        return False
    if all(isinstance(value, dict) for value in document.values()):
        return True
    are_ids = str(file.path).lower().endswith(".json") or all(re.search("[0-9]", key) for key in document)
    kinds = {type(value) for value in document.values() if value is not None}
    return are_ids and (kinds == {str} or (kinds == {list} and len(document) > 1))


def _values(file: OpenedFile, text: str, end: int, starts: re.Pattern[str] = _VALUE_START) -> Iterator[tuple[int, str]]:
    """Each JSON value after `end`, with the line where it starts."""
    line, start = 1, 0
    while match := starts.search(text, end):
        line, start = line + text.count("\n", start, match.start()), match.start()
        try:
            end = _DECODER.raw_decode(text, start)[1]
        except (ValueError, RecursionError) as error:
            raise _invalid(file, error, getattr(error, "lineno", line)) from None
        yield line, text[start:end]


def _parse(file: OpenedFile, line: str, number: int) -> Record:
    try:
        record = _DECODER.decode(line.removeprefix("\ufeff"))
        if "\\" in line and _SURROGATE_ESCAPE.search(line):
            json.dumps(record, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise _invalid(file, error, number) from None
    if isinstance(record, dict):
        return record
    if file.sample[0].lstrip().startswith("{") or isinstance(record, int | float):
        raise file.unexpected("a JSON object", line, number)
    return {"text": record}


def _invalid(file: OpenedFile, error: Exception, line: int) -> InputError:
    if isinstance(error, RecursionError):
        return file.error("is nested deeper than can be read", line, "Write flat objects.")
    other = "half of a surrogate pair" if isinstance(error, UnicodeError) else "a huge number"
    hint = "Write one whole JSON object on each line, or name the file's format with --input-format."
    return file.error(f"is not valid JSON ({getattr(error, 'msg', other)})", line, hint)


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


def id_value(name: str) -> int | str:
    """An id keeps a leading zero only where its file has the bare number too."""
    is_number = name.isascii() and name.isdigit() and len(name) < 19 and (name[0] != "0" or name == "0")
    return int(name) if is_number else name


def write_jsonl(
    file: TextIO,
    candidates: SystemList,
    first_segment: int = 0,
    ids: Sequence[str] = (),
    details: Sequence[Record] = (),
) -> None:
    """Write columns and outside scores as numbers, and the sparse columns that fire inside `"sparse"`.

    `ids`, one for each segment, stand in for the segments' numbers. `details` has further keys for each text.
    """
    columns = all_columns(candidates)
    reserved = set(_RESERVED).union(*details)
    keys = [_quoted(f"{name}'" if name in reserved else name) for name in columns.dense]
    rows = iter_candidates(candidates, columns, list(columns.dense), first_segment)
    for row, (segment, text, dense, sparse) in enumerate(rows):
        segment_id = _quoted(id_value(ids[segment - first_segment])) if ids else segment
        fields = [f'"id": {segment_id}, "text": {_quoted(text)}']
        if details:
            fields += [f"{_quoted(key)}: {_quoted(value)}" for key, value in details[row].items()]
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
