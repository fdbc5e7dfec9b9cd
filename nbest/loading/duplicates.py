"""Rules for merging a text that one system lists several times for a segment."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nbest.compute.arrays import Floats, Ints, best_rows, offsets_of
from nbest.formats.rows import Rows
from nbest.pool.pool import TOTAL

is_log_probability = re.compile("F[0-9]+|logprob").fullmatch
"""Whether a column's name is one that Marian, fairseq or JSON Lines use for a log-probability."""


def keep_best(rows: Rows) -> Rows:
    """Keep the copy with the highest total, or else the first, at the place of the first copy."""
    order, offsets = _group_copies(rows)
    return rows if len(offsets) > len(rows) else rows.take(_best_copies(rows, order, offsets))


def add_probabilities(rows: Rows) -> Rows:
    """As `keep_best`, but the total and any log-probability become the log of the copies' summed probability."""
    order, offsets = _group_copies(rows)
    merged = rows.take(_best_copies(rows, order, offsets))
    usable = rows.columns.finite()[order]
    dense = dict(merged.columns.dense)
    for name, values in rows.columns.dense.items():
        if name == TOTAL or is_log_probability(name):
            sums = np.logaddexp.reduceat(np.where(usable, values[order], -np.inf), offsets[:-1])
            dense[name] = np.where(np.isfinite(sums), sums, dense[name])
    return replace(merged, columns=replace(merged.columns, dense=dense))


def _group_copies(rows: Rows) -> tuple[Ints, Ints]:
    """The rows sorted so that copies are together, and the offsets of those groups."""
    segments = rows.run_offsets
    if len(segments) > len(rows):
        return np.arange(len(rows)), segments
    from nbest.pool.copies import first_copies  # loads the compiler, which one-best files never need

    first = first_copies(rows.texts, segments)
    sizes = np.bincount(first)
    return np.argsort(first, kind="stable"), offsets_of(sizes[sizes > 0])


def _best_copies(rows: Rows, order: Ints, offsets: Ints) -> Ints:
    totals: Floats = rows.columns.dense.get(TOTAL, np.zeros(len(rows)))
    return order[best_rows(np.where(rows.columns.finite(), totals, -np.inf)[order], offsets)]


DUPLICATE_RULES: dict[str, Callable[[Rows], Rows]] = {
    "best": keep_best,
    "sum": add_probabilities,
    "keep": lambda rows: rows,
}
"""Each rule takes whole segments in order."""
