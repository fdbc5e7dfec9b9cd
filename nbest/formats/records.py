"""Files with one JSON object a line."""

import json
import re
from collections.abc import Iterator
from typing import Any

from nbest.files import limits
from nbest.formats.base import OpenedFile

Record = dict[str, Any]

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*"?|[\[\]{}]')
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def iter_records(file: OpenedFile) -> Iterator[list[tuple[int, Record]]]:
    """The numbered objects of each chunk."""
    for batch in file.batches():
        yield [(number, parse_record(file, line, number)) for number, line in batch if line.strip()]


def parse_record(file: OpenedFile, line: str, number: int) -> Record:
    if line.count("[") + line.count("{") > limits.NESTING and _too_deep(line):
        raise file.error(f"is nested deeper than the limit of {limits.NESTING}", number, "Write flat objects.")
    try:
        record = json.loads(line.removeprefix("\ufeff"), strict=False)
        if _SURROGATE_ESCAPE.search(line):
            json.dumps(record, ensure_ascii=False).encode()
    except ValueError as error:
        reason = (
            "half of a surrogate pair" if isinstance(error, UnicodeError) else getattr(error, "msg", "a huge number")
        )
        cure = "Write one whole JSON object on each line, or name the file's format with --input-format."
        raise file.error(f"is not valid JSON ({reason})", number, cure) from None
    if not isinstance(record, dict):
        raise file.unexpected("a JSON object", line, number)
    return record


def _too_deep(line: str) -> bool:
    depth = 0
    for match in _STRING_OR_BRACKET.finditer(line):
        depth += (match[0] in "[{") - (match[0] in "]}")
        if depth > limits.NESTING:
            return True
    return False


def text_of(file: OpenedFile, value: object, key: str, line: int) -> str:
    if not isinstance(value, str):
        raise file.unexpected(f'a string as "{key}"', value, line)
    return file.one_line(value, line)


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
