"""JSON Lines: one candidate a line, with `id` from 0, `text`, and every other number a feature."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from typing import TextIO

from nbest.errors import listed, log
from nbest.files.reading import describe
from nbest.formats.base import OpenedFile, RowBuilder
from nbest.formats.numbers import is_number
from nbest.formats.records import Record, iter_records, number_of, segment_of, text_of
from nbest.formats.rows import Rows
from nbest.formats.writing import all_columns, iter_candidates
from nbest.pool.pool import TOTAL, SystemList

_RESERVED = ("id", "text", "sparse")
_SCORES = (TOTAL, "logprob")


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
        log.warning("%s: lines without %s count it as 0", describe(file.path), listed(partial))
    if ignored := [
        key for key, value in records[0].items() if key in present and key not in numeric and _hides_numbers(value)
    ]:
        log.warning("%s: not read, because a feature must be one bare number: %s", describe(file.path), listed(ignored))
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


_quoted = json.JSONEncoder(ensure_ascii=False).encode


def _json_number(value: float) -> str:
    """JSON has no NaN or Infinity, but a number too large to hold reads back as infinite."""
    if math.isfinite(value):
        return repr(value)
    return "null" if math.isnan(value) else "1e999" if value > 0 else "-1e999"
