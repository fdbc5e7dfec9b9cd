"""What the writers of n-best lists share."""

from collections.abc import Iterator

import numpy as np

from nbest.compute.arrays import group_of
from nbest.pool.columns import Columns
from nbest.pool.pool import SystemList

_BATCH = 10_000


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
