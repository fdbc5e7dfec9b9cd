"""The compiled search of one segment: splice donors' spans into the winner while its expected worth rises.

A text is an array of slots, each a place in some donor. `piece[slot]` says which distinct piece stands there.
"""

import numpy as np

from nbest.compute.arrays import Floats, Ints
from nbest.compute.kernels import kernel

_ROUNDS = 3
_MOST_JOINED = 3
"""Neighbouring differences that may be exchanged together, which lets a phrase move."""
_REPEAT_COST = 100.0
"""For a token that occurs more often than the table has it: two systems put it in different places, and both stayed."""
_MIX = 0x2545F4914F6CDD1D
_ORDERS = 4

Ragged = tuple[Ints, Ints]
"""Values, and the offsets of each piece's values."""
Table = tuple[Ints, Floats, Ints]
"""A hash table of items: their keys (0 where free), their worth, and the last evaluation that counted each."""


@kernel
def build_table(ids: Ints, position: Ints, order: Ints, occurrence: Ints, worth: Floats) -> Table:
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
        keys[slot], values[slot] = key, worth[item]
    return keys, values, np.zeros(size + 1, np.int64)


@kernel
def splice(
    donors: Ints, piece: Ints, tokens: Ragged, protected: Ragged, table: Table, length_cost: float, edit_cost: float
) -> tuple[Ints, Ints, float]:
    """Improve the first of the texts that the offsets `donors` mark in `piece`.

    Returns the new text's slots, the slots whose leading whitespace they take, and the gain in worth.
    """
    room = 2 * (donors[-1] - donors[0])
    text, spacing, trial = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
    size = donors[1] - donors[0]
    for place in range(size):
        text[place] = spacing[place] = donors[0] + place
    first = best = _worth(text[:size], piece, tokens, table, length_cost)
    for _ in range(_ROUNDS):
        before = best
        for donor in range(1, len(donors) - 1):
            gaps = _differences(text[:size], donors[donor], donors[donor + 1], piece)
            last = len(gaps) - 1
            while last >= 0:  # from the right, so that an exchange leaves the remaining places valid
                chosen, chosen_worth = -1, best + edit_cost
                for gap in range(last, max(last - _MOST_JOINED, -1), -1):
                    start, stop, lent, lent_stop = gaps[gap, 0], gaps[last, 1], gaps[gap, 2], gaps[last, 3]
                    new_size = _replace(text[:size], start, stop, lent, lent_stop, trial)
                    if new_size > 1 and _code(text[start:stop], piece, protected) == _code(
                        trial[start : start + lent_stop - lent], piece, protected
                    ):
                        worth = _worth(trial[:new_size], piece, tokens, table, length_cost)
                        if worth > chosen_worth:
                            chosen, chosen_worth = gap, worth
                if chosen >= 0:
                    start, stop, lent, lent_stop = gaps[chosen, 0], gaps[last, 1], gaps[chosen, 2], gaps[last, 3]
                    _replace(text[:size], start, stop, lent, lent_stop, trial)
                    text, trial = trial, text
                    # The piece after the span is the donor's too, and is spaced as the donor spaced it.
                    size = _replace(spacing[:size], start, stop + 1, lent, lent_stop + 1, trial)
                    spacing, trial = trial, spacing
                    best, last = chosen_worth, chosen
                last -= 1
        if best == before:
            break
    return text[:size], spacing[:size], best - first


@kernel
def _replace(text: Ints, start: int, stop: int, lent: int, lent_stop: int, out: Ints) -> int:
    """Write the text with the slots `lent:lent_stop` in place of `start:stop`. Returns its size, or 0 if too long."""
    size = len(text) - (stop - start) + (lent_stop - lent)
    if size > len(out):
        return 0
    for place in range(size):
        if place < start:
            out[place] = text[place]
        elif place < start + lent_stop - lent:
            out[place] = lent + place - start
        else:
            out[place] = text[place + len(text) - size]
    return size


@kernel
def _differences(text: Ints, lent: int, lent_stop: int, piece: Ints) -> Ints:
    """(differences, 4) the start and stop in the text, then in the donor, of each gap in a longest common subsequence.

    Every text ends in the same empty piece, so a gap is always followed by a piece that both have.
    """
    n, m = len(text) - 1, lent_stop - lent - 1
    longest = np.zeros((n + 1, m + 1), np.int16)
    for i in range(n - 1, -1, -1):
        for j in range(m - 1, -1, -1):
            same = piece[text[i]] == piece[lent + j]
            longest[i, j] = longest[i + 1, j + 1] + 1 if same else max(longest[i + 1, j], longest[i, j + 1])
    gaps = np.empty((min(n, m) + 1, 4), np.int64)
    count = i = j = 0
    while i < n or j < m:
        start, donor_start = i, j
        while piece[text[i]] != piece[lent + j]:
            if j == m or (i < n and longest[i + 1, j] >= longest[i, j + 1]):
                i += 1
            else:
                j += 1
        if i > start or j > donor_start:
            gaps[count, 0], gaps[count, 1], gaps[count, 2], gaps[count, 3] = start, i, lent + donor_start, lent + j
            count += 1
        i, j = i + 1, j + 1
    return gaps[:count]


@kernel
def _worth(text: Ints, piece: Ints, tokens: Ragged, table: Table, length_cost: float) -> float:
    """An n-gram that no candidate offers is worth nothing, which keeps seams to wording that some system wrote."""
    ids, offsets = tokens
    keys, values, counted = table
    counted[-1] += 1
    ending = np.zeros(_ORDERS, np.int64)
    total, length = 0.0, 0
    for slot in text:
        for token in range(offsets[piece[slot]], offsets[piece[slot] + 1]):
            length += 1
            for n in range(min(_ORDERS, length) - 1, -1, -1):
                key = ending[n] = _extend(ending[n - 1] if n else 0, ids[token])
                found = _find(keys, key)
                while keys[found] != 0 and counted[found] == counted[-1]:
                    key += 2
                    found = _find(keys, key)
                counted[found] = counted[-1]
                total += values[found] if n or keys[found] != 0 else -_REPEAT_COST
    return total - length_cost * length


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
