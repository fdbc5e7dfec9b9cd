"""Warnings about lists that are not in the order of their totals, as decoders write them."""

from collections.abc import Iterator

import numpy as np

from nbest.errors import counted
from nbest.formats.base import OpenedFile
from nbest.formats.rows import Rows
from nbest.pool.pool import TOTAL

_ROUNDING = 1e-4
_ENOUGH_LISTS = 3
_RERANKED = "If references reordered them, a candidate's rank leaks into tuning: give the decoder's own list."


def check_order(
    file: OpenedFile,
    batches: Iterator[Rows],
    if_costs: str = "negate them",
    block: int = 1,
    strict: bool = False,
    ranked: bool = True,
) -> Iterator[Rows]:
    """Yield the batches unchanged, and warn if the lists in the first are not sorted by their totals.

    strict: the writer always sorts, so one list is proof. ranked: False where the lists may be samples, in no order.
    """
    for index, rows in enumerate(batches):
        if index == 0 and TOTAL in rows.columns.dense:
            _look_at(file, rows, if_costs, block, strict, ranked)
        yield rows


def _look_at(file: OpenedFile, rows: Rows, if_costs: str, block: int, strict: bool, ranked: bool) -> None:
    known = np.isfinite(rows.columns.dense[TOTAL])
    totals, segment = rows.columns.dense[TOTAL][known], rows.segment[known] // block
    margin, inside = _ROUNDING * abs(totals[:-1]), segment[1:] == segment[:-1]
    steps = totals[1:] / 2 - totals[:-1] / 2  # halved, so that nothing overflows
    rises = np.flatnonzero(inside & (steps > margin))
    if not len(rises):
        return
    rising, falling = np.unique(segment[rises]), np.unique(segment[:-1][inside & (steps < -margin)])
    line, varied = int(rows.line[known][rises[0] + 1]), len(np.union1d(rising, falling))
    if not strict and 10 * len(falling) < varied and (len(rising) >= _ENOUGH_LISTS or totals.min() >= 0):
        problem = "the total rises down the lists, so later candidates will beat the first"
        file.warn(f"{problem}. If the totals are costs, {if_costs}.", line)
    elif strict or (ranked and len(rising) >= _ENOUGH_LISTS and 2 * len(rising) > varied):
        file.warn(f"the order is not that of the scores in {counted(len(rising), 'list')}. {_RERANKED}", line)
