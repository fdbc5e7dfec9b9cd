"""Finding equal texts without making a Python string of each."""

import numpy as np

from nbest.compute.arrays import Bytes, Ints
from nbest.compute.kernels import kernel
from nbest.pool.texts import Texts


def first_copies(texts: Texts, offsets: Ints) -> Ints:
    """(texts,) the first row of the same group that has the same text."""
    first = np.empty(len(texts), np.int64)
    table = np.empty(4 * int(np.diff(offsets).max(initial=1)), np.int64)
    starts, ends = np.ascontiguousarray(texts.starts), np.ascontiguousarray(texts.ends)
    _find_first_copies(texts.data, starts, ends, offsets, table, first)
    return first


@kernel
def _find_first_copies(data: Bytes, starts: Ints, ends: Ints, offsets: Ints, table: Ints, first: Ints) -> None:
    hashes = np.empty(len(starts), np.uint64)
    for group in range(len(offsets) - 1):
        size = 1
        while size < 2 * (offsets[group + 1] - offsets[group]):
            size *= 2
        for slot in range(size):
            table[slot] = -1
        for row in range(offsets[group], offsets[group + 1]):
            text = data[starts[row] : ends[row]]
            code = np.uint64(0xCBF29CE484222325)  # FNV-1a
            for byte in text:
                code = (code ^ np.uint64(byte)) * np.uint64(0x100000001B3)
            hashes[row] = code
            slot = np.int64((code ^ (code >> np.uint64(32))) & np.uint64(size - 1))  # type: ignore[assignment]
            while table[slot] >= 0:
                other = table[slot]
                if hashes[other] == code and _equal(text, data[starts[other] : ends[other]]):
                    break
                slot = (slot + 1) & (size - 1)
            if table[slot] < 0:
                table[slot] = row
            first[row] = table[slot]


@kernel
def _equal(one: Bytes, other: Bytes) -> bool:
    if len(one) != len(other):
        return False
    matched = 0
    while matched < len(one) and one[matched] == other[matched]:
        matched += 1
    return matched == len(one)
