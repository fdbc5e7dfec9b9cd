"""Finding equal texts without making a Python string of each: 7 times as fast as a dict."""

import numpy as np

from nbest.compute.arrays import Bytes, Ints, group_of
from nbest.compute.kernels import is_worth_calling, kernel
from nbest.compute.spans import EMPTY, find_slot, hash_bytes
from nbest.pool.texts import Texts

_SECONDS_A_TEXT = 2e-6  # with a dict, which spares a first run 0.7 s of compiling


def first_copies(texts: Texts, offsets: Ints) -> Ints:
    """(texts,) the first row of the same group that has the same text."""
    if not is_worth_calling(_find_first_copies, _SECONDS_A_TEXT * len(texts)):
        rows: dict[tuple[int, str], int] = {}
        keys = zip(group_of(offsets).tolist(), texts, strict=True)
        return np.array([rows.setdefault(key, row) for row, key in enumerate(keys)], np.int64)
    first = np.empty(len(texts), np.int64)
    table = np.empty(4 * int(np.diff(offsets).max(initial=1)), np.int64)
    starts, ends = np.ascontiguousarray(texts.starts), np.ascontiguousarray(texts.ends)
    _find_first_copies(texts.data, starts, ends, offsets, table, first)
    return first


@kernel
def _find_first_copies(data: Bytes, starts: Ints, ends: Ints, offsets: Ints, table: Ints, first: Ints) -> None:
    for group in range(len(offsets) - 1):
        size = 1
        while size < 2 * (offsets[group + 1] - offsets[group]):
            size *= 2
        slots = table[:size]
        slots.fill(EMPTY)
        for row in range(offsets[group], offsets[group + 1]):
            start, end = starts[row], ends[row]
            slot = find_slot(slots, hash_bytes(data, start, end), data, start, end, data, starts, ends)
            if slots[slot] == EMPTY:
                slots[slot] = row
            first[row] = slots[slot]
