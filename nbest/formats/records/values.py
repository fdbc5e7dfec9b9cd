"""Reading single values of a record: nested keys, ids, and lists that were printed into a cell."""

import ast
import json
import math
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from nbest.formats.base import is_number
from nbest.pool.origins import Record

ABSENT: Any = object()
WHOLE_NUMBER = re.compile(r"0*([0-9]+?)(?:[.,]0+)?").fullmatch
_COUNTER = re.compile(r"(.*?)([0-9]{1,9})", re.S).fullmatch
_LIST_ITEM = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\})(\s++(?=['"{]))?""", re.S)


def plain_id(text: str) -> str:
    """Spreadsheets and data frames write the id 3 as "3", "003" or "3.0", and those are all "3"."""
    return match[1] if (match := WHOLE_NUMBER(text)) else text


def id_in(value: object) -> str:
    """The id that a value would be, or nothing if it can be none."""
    if type(value) not in (str, int) and not (type(value) is float and value.is_integer()):
        return ""
    text = plain_id(str(value).strip())
    return "" if is_number(text.replace(",", ".")) and not text.isdigit() else text


def counters(names: Sequence[str]) -> tuple[str, dict[int, str]]:
    """The prefix of ids such as `seg-7`, and each id by its number. Both are empty if any id is unlike that."""
    matches = [match for name in names if (match := _COUNTER(name))]
    by_number = {int(match[2]): match[0] for match in matches}
    is_counted = len(by_number) == len(names) and len({match[1] for match in matches}) == 1
    return (matches[0][1], by_number) if is_counted else ("", {})


def is_missing(value: object) -> bool:
    """A data frame writes NaN for a text that it lacks."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def list_in(cell: str) -> list[Any] | None:
    """The strings or objects in a cell, as JSON, Python or numpy print a list. numpy leaves out the commas."""
    if not re.match(r"""\[\s*+['"{\[\]]""", cell):
        return None
    with_commas = _LIST_ITEM.sub(lambda item: item[1] + ("," if item[2] else ""), cell)
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of unknown escapes
            return items if isinstance(items := parse(with_commas), list) else None
    return None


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
