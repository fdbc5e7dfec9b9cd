"""What the writers of n-best lists share."""

import re
from collections.abc import Iterator

import numpy as np

from nbest.compute.arrays import group_of
from nbest.errors import InputError, log
from nbest.pool.columns import Columns
from nbest.pool.pool import SystemList

_BATCH = 10_000
_LIKE_FIELDS = re.compile(r"\|\|\|(.*[0-9=:]|\s*$|.*\|\|\||\s*(?i:nan|[-+]?inf))")


class OneLine:
    """Puts texts on one line each, and says so once."""

    def __init__(self, form: str, hint: str = "") -> None:
        self._message = f"{form} cannot hold the line breaks inside a text, so they are written as blanks. {hint}"

    def __call__(self, text: str) -> str:
        if "\n" in text and self._message:
            log.warning(self._message.rstrip())
            self._message = ""
        return text.replace("\r\n", " ").replace("\n", " ")


def check_separators(text: str, segment: int) -> None:
    """Refuse a text whose end would be read back as the fields of a Moses list."""
    if _LIKE_FIELDS.search(text):
        problem = f"a text of id {segment} holds `|||` before what may be read as scores: {text[-60:]!r}"
        raise InputError(problem, hint="Moses's format cannot hold that. Give --format jsonl.")


def all_columns(candidates: SystemList) -> Columns[str]:
    """The list's own columns and its outside scores."""
    columns = Columns.of(candidates.columns, len(candidates.texts), candidates.sparse)
    scores = {f"{name}'" if name in columns else name: values for name, values in candidates.scores.items()}
    return Columns(columns.size, {**columns.dense, **scores}, columns.sparse, columns.entries)


def iter_candidates(
    candidates: SystemList, columns: Columns[str], dense: list[str], first_segment: int
) -> Iterator[tuple[int, str, list[float], dict[str, float]]]:
    """Each candidate's segment, text, values in these dense columns, and sparse columns that fire."""
    segments = group_of(candidates.offsets) + first_segment
    for start in range(0, columns.size, _BATCH):
        rows = slice(start, start + _BATCH)
        batch = columns.take(rows)
        table = np.array([batch.dense[name] for name in dense], np.float64).reshape(len(dense), batch.size).T.tolist()
        fired: list[dict[str, float]] = [{} for _ in range(batch.size)]
        entries = batch.entries.row.tolist(), batch.entries.column.tolist(), batch.entries.value.tolist()
        for row, column, value in zip(*entries, strict=True):
            fired[row][batch.sparse[column]] = fired[row].get(batch.sparse[column], 0.0) + value
        yield from zip(segments[rows].tolist(), candidates.texts.take(rows), table, fired, strict=True)
