"""Kernels on a span of bytes, for other kernels to call: comparing it, finding it in a hash table, reading a number."""

import numpy as np

from nbest.compute.arrays import Bytes, Ints
from nbest.compute.kernels import inlined

EMPTY = -1
"""A free slot of a hash table."""

_TAB, _BLANK, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E = b"\t +-.09e"
_LOWER_CASE = 32
_POWERS = np.array([float(10**power) for power in range(23)])


@inlined
def same_bytes(data: Bytes, start: int, end: int, other: Bytes, other_start: int, other_end: int) -> bool:
    if end - start != other_end - other_start:
        return False
    matched = 0
    while start + matched < end and data[start + matched] == other[other_start + matched]:
        matched += 1
    return start + matched == end


@inlined
def hash_bytes(data: Bytes, start: int, end: int) -> int:
    code = 0
    for at in range(start, end):
        code = (code + data[at] + 1) * 0x2545F4914F6CDD1D
    return code >> 32


@inlined
def find_slot(slots: Ints, slot: int, data: Bytes, start: int, end: int, known: Bytes, starts: Ints, ends: Ints) -> int:
    """The first slot, from the hash `slot` on, that is EMPTY or holds the number of a `known` span with these bytes.

    The length of `slots` is a power of two, and one at least is EMPTY.
    """
    while True:
        slot &= len(slots) - 1
        if slots[slot] == EMPTY or same_bytes(data, start, end, known, starts[slots[slot]], ends[slots[slot]]):
            return slot
        slot += 1


@inlined
def read_number(data: Bytes, at: int, stop: int) -> tuple[int, float, bool]:
    """The end of the number at `at` (-1 if there is none), its value, and whether that is exact to the last bit.

    Up to 15 digits times an exact power of ten is rounded once, and so equals `float`. The byte at `stop` is
    read too, so it must exist and be no part of a number.
    """
    negative = data[at] == _MINUS
    if negative or data[at] == _PLUS:
        at += 1
    mantissa = digits = exponent = 0
    fraction = False
    while True:
        byte = data[at]
        if _ZERO <= byte <= _NINE:
            if mantissa < 1 << 53:
                mantissa = mantissa * 10 + (np.int64(byte) - _ZERO)  # type: ignore[assignment]
            else:
                exponent += 1
            digits += 1
            exponent -= fraction
        elif byte == _POINT and not fraction:
            fraction = True
        else:
            break
        at += 1
    if data[at] | _LOWER_CASE == _E:
        at += 1
        sign = -1 if data[at] == _MINUS else 1
        if data[at] == _MINUS or data[at] == _PLUS:
            at += 1
        first, power = at, 0
        while _ZERO <= data[at] <= _NINE and at < first + 4:
            power = power * 10 + (np.int64(data[at]) - _ZERO)  # type: ignore[assignment]
            at += 1
        exponent += sign * power
        if at == first:
            digits = 0
    if digits == 0 or (at < stop and data[at] != _BLANK and data[at] != _TAB):
        return -1, np.nan, False
    exact = mantissa < 1 << 53 and abs(exponent) < len(_POWERS)
    if exact:
        value = mantissa * _POWERS[exponent] if exponent >= 0 else mantissa / _POWERS[-exponent]
    else:
        value = mantissa * 10.0 ** float(exponent)
    return at, -value if negative else value, exact
