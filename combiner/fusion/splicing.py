"""The compiled search of one segment: splice donors' spans into the winner while its expected matches rise.

A text is an array of slots, each a place in some donor. `piece[slot]` says which distinct piece stands there.
"""

import numpy as np

from nbest.compute.arrays import Floats, Ints
from nbest.compute.kernels import kernel

_ROUNDS = 3
_MOST_JOINED = 3
"""Neighbouring differences that may be exchanged together, which lets a phrase move."""
_REPEAT_COST = 100.0
"""The cost of a token that occurs more often than the table allows, as when two systems put it in different places."""
_MIX = 0x2545F4914F6CDD1D
_ORDERS = 4
_ROUNDING = 1e-9
_ONE, _ADD = np.uint64(1), np.int64(1)

Ragged = tuple[Ints, Ints]
"""Values, and the offsets of each piece's values."""
Table = tuple[Ints, Floats, Ints]
"""A hash table of items: their keys (0 where free), their expected gains, and how often the text holds each n-gram."""


@kernel
def build_table(ids: Ints, position: Ints, order: Ints, occurrence: Ints, gains: Floats) -> Table:
    size = 4
    while size < 3 * len(order):
        size *= 2
    keys, values = np.zeros(size, np.int64), np.zeros(size)
    for item in range(len(order)):
        key = 0
        for token in range(position[item] - order[item], position[item] + 1):
            key = _extend(key, ids[token])
        key += 2 * occurrence[item]
        slot = _find(keys, key)
        keys[slot], values[slot] = key, gains[item]
    return keys, values, np.zeros(size, np.int64)


@kernel
def splice(
    donors: Ints,
    piece: Ints,
    local: Ints,
    tokens: Ragged,
    protected: Ragged,
    table: Table,
    length_cost: float,
    edit_cost: float,
) -> tuple[Ints, Ints, float]:
    """Improve the first of the texts that the offsets `donors` mark in `piece`.

    `local` numbers the pieces of these texts alone, from 0.
    Returns the new text's slots, the slots whose leading whitespace they take, and the gain in expected matches.
    """
    room = 2 * (donors[-1] - donors[0])
    text, spacing, trial = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
    size = donors[1] - donors[0]
    for place in range(size):
        text[place] = spacing[place] = donors[0] + place
    window = np.empty(room, np.int64)
    table[2][:] = 0
    _count(text[:size], _ADD, piece, tokens, table, length_cost)
    total = 0.0
    for _ in range(_ROUNDS):
        before = total
        for donor in range(1, len(donors) - 1):
            gaps = _differences(text[:size], donors[donor], donors[donor + 1], local, donors[0])
            last = len(gaps) - 1
            while last >= 0:  # from the right, so that an exchange leaves the remaining places valid
                chosen, best = -1, edit_cost
                for gap in range(last, max(last - _MOST_JOINED, -1), -1):
                    start, stop, span, span_stop = gaps[gap, 0], gaps[last, 1], gaps[gap, 2], gaps[last, 3]
                    if not 1 < size - (stop - start) + (span_stop - span) <= room:
                        continue
                    old, new = _windows(text[:size], start, stop, span, span_stop, piece, tokens, window)
                    if _code(old, piece, protected) == _code(new, piece, protected):
                        gain = _exchange(old, new, piece, tokens, table, length_cost)
                        _exchange(new, old, piece, tokens, table, length_cost)
                        if gain > best + _ROUNDING:
                            chosen, best = gap, gain
                if chosen >= 0:
                    start, stop, span, span_stop = gaps[chosen, 0], gaps[last, 1], gaps[chosen, 2], gaps[last, 3]
                    old, new = _windows(text[:size], start, stop, span, span_stop, piece, tokens, window)
                    total += _exchange(old, new, piece, tokens, table, length_cost)
                    _replace(text[:size], start, stop, span, span_stop, trial)
                    text, trial = trial, text
                    # The piece after the span is the donor's too, and is spaced as the donor spaced it.
                    size = _replace(spacing[:size], start, stop + 1, span, span_stop + 1, trial)
                    spacing, trial = trial, spacing
                    last = chosen
                last -= 1
        if total == before:
            break
    return text[:size], spacing[:size], total


@kernel
def _windows(
    text: Ints, start: int, stop: int, span: int, span_stop: int, piece: Ints, tokens: Ragged, out: Ints
) -> tuple[Ints, Ints]:
    """The stretch of the text whose n-grams an exchange changes, before it and after it."""
    offsets, left, right, before, after = tokens[1], start, stop, 0, 0
    while left > 0 and before < _ORDERS - 1:
        left -= 1
        before += offsets[piece[text[left]] + 1] - offsets[piece[text[left]]]
    while right < len(text) and after < _ORDERS - 1:
        after += offsets[piece[text[right]] + 1] - offsets[piece[text[right]]]
        right += 1
    return text[left:right], out[: _replace(text[left:right], start - left, stop - left, span, span_stop, out)]


@kernel
def _exchange(old: Ints, new: Ints, piece: Ints, tokens: Ragged, table: Table, length_cost: float) -> float:
    return _count(old, -_ADD, piece, tokens, table, length_cost) + _count(new, _ADD, piece, tokens, table, length_cost)


@kernel
def _replace(text: Ints, start: int, stop: int, span: int, span_stop: int, out: Ints) -> int:
    """Write the text with the slots `span:span_stop` in place of `start:stop`. Returns its size."""
    size = len(text) - (stop - start) + (span_stop - span)
    for place in range(size):
        if place < start:
            out[place] = text[place]
        elif place < start + span_stop - span:
            out[place] = span + place - start
        else:
            out[place] = text[place + len(text) - size]
    return size


@kernel
def _differences(text: Ints, span: int, span_stop: int, piece: Ints, first: int) -> Ints:
    """(differences, 4) the start and stop in the text, then in the donor, of each gap in a longest common subsequence.

    `piece` begins at the slot `first`. Every text ends in the same empty piece, so a gap is always followed by a piece
    that both have.
    """
    n, m = len(text) - 1, span_stop - span - 1
    # Bit n - 1 - i of spare[j] says that text[i:] has no more in common with donor[j:] than text[i + 1:] has.
    # A row is one addition, 64 places at a time (Crochemore et al. 2001).
    places = np.zeros((piece.max() + 1, n // 64 + 1), np.uint64)
    for i in range(n):
        places[piece[text[i] - first], (n - 1 - i) >> 6] |= _ONE << np.uint64((n - 1 - i) & 63)
    spare = np.full((m + 1, places.shape[1]), ~np.uint64(0))
    for j in range(m - 1, -1, -1):
        carry = np.uint64(0)
        for word in range(places.shape[1]):
            bits, same = spare[j + 1, word], places[piece[span + j - first], word]
            added = bits + (bits & same) + carry
            carry = np.uint64(added < bits or (added == bits and carry != 0))
            spare[j, word] = added | (bits & ~same)
    gaps = np.empty((min(n, m) + 1, 4), np.int64)
    count = i = j = 0
    while i < n or j < m:
        start, donor_start = i, j
        while piece[text[i] - first] != piece[span + j - first]:
            if j == m or (i < n and spare[j, (n - 1 - i) >> 6] >> np.uint64((n - 1 - i) & 63) & _ONE):
                i += 1
            else:
                j += 1
        if i > start or j > donor_start:
            gaps[count, 0], gaps[count, 1], gaps[count, 2], gaps[count, 3] = start, i, span + donor_start, span + j
            count += 1
        i, j = i + 1, j + 1
    return gaps[:count]


@kernel
def _count(text: Ints, step: np.int64, piece: Ints, tokens: Ragged, table: Table, length_cost: float) -> float:
    """Add these slots' n-grams to the table's counts (step 1) or take them off (-1), and return the change in gain.

    An n-gram that no candidate offers gains nothing, which keeps seams to wording that some system wrote.
    """
    ids, offsets = tokens
    keys, values, counts = table
    ending = np.zeros(_ORDERS, np.int64)
    total, length = 0.0, 0
    for slot in text:
        for at in range(offsets[piece[slot]], offsets[piece[slot] + 1]):
            length += 1
            for n in range(min(_ORDERS, length) - 1, -1, -1):
                ending[n] = _extend(ending[n - 1] if n else 0, ids[at])
                entry = _find(keys, ending[n])
                if keys[entry] != 0:
                    counts[entry] += step
                    earlier = counts[entry] - max(step, 0)
                    if earlier:
                        entry = _find(keys, ending[n] + 2 * earlier)
                total += values[entry] if n or keys[entry] != 0 else -_REPEAT_COST
    return step * (total - length_cost * length)


@kernel
def _code(text: Ints, piece: Ints, protected: Ragged) -> int:
    """A hash of the protected parts of these slots, in order."""
    codes, offsets = protected
    key = 0
    for slot in text:
        for part in range(offsets[piece[slot]], offsets[piece[slot] + 1]):
            key = _extend(key, codes[part])
    return key


@kernel
def _extend(key: int, token: int) -> int:
    """Odd, so never 0. Later occurrences of an n-gram take the following odd numbers."""
    mixed = (key + 2 * token + 1) * _MIX
    return (mixed ^ (mixed >> 31)) * _MIX | 1


@kernel
def _find(keys: Ints, key: int) -> int:
    slot = (key >> 20) & (len(keys) - 1)
    while keys[slot] != key and keys[slot] != 0:
        slot = (slot + 1) & (len(keys) - 1)
    return slot
