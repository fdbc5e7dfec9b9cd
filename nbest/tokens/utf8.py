"""Kernels that cut valid UTF-8 into words and characters."""

import numpy as np

from nbest.compute.arrays import Bools, Bytes, Ints
from nbest.compute.kernels import kernel
from nbest.compute.spans import EMPTY, find_slot

IS_SPACE = np.array([chr(point).isspace() for point in range(0x3001)])
"""Whether `str.split` splits at each code point. There is no whitespace beyond the table's end."""
FIRST, LAST = 1, 2
"""Bits that mark a word as the first or the last of its text."""


@kernel
def _decode(data: Bytes, at: int) -> tuple[int, int]:
    """The code point that starts at this byte, and its width."""
    lead = int(np.int64(data[at]))
    if lead < 0x80:
        return lead, 1
    width = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    point = lead & (0x7F >> width)
    for step in range(1, width):
        point = point << 6 | (data[at + step] & 0x3F)
    return point, width


@kernel
def code_points(data: Bytes, starts: Ints, ends: Ints, is_space: Bools) -> tuple[Ints, Ints]:
    """The code points of all texts without whitespace, and each text's offset."""
    size = 0
    for text in range(len(starts)):
        size += ends[text] - starts[text]
    points = np.empty(size, np.int32)
    offsets = np.zeros(len(starts) + 1, np.int64)
    count = 0
    for text in range(len(starts)):
        at = starts[text]
        while at < ends[text]:
            point, width = _decode(data, at)
            at += width
            points[count] = point
            count += point >= len(is_space) or not is_space[point]
        offsets[text + 1] = count
    return points[:count], offsets


@kernel
def number_words(
    data: Bytes, starts: Ints, ends: Ints, is_space: Bools, alone_from: int, alone_to: int, mark_edges: bool
) -> tuple[Ints, Ints, Ints, bool]:
    """Number the distinct words. A code point from `alone_from` to `alone_to` is a word by itself.

    Returns each word's number, each text's offset, (3, distinct words) start, end and edge bits, and whether
    any text holds a newline. With `mark_edges`, a text's first word includes the whitespace before it.
    """
    most = 0
    for text in range(len(starts)):
        most += (ends[text] - starts[text]) // 2 + 1
    size = 2
    while size <= most + most // 4:
        size *= 2
    slots = np.full(size, EMPTY, np.int32)
    words = np.empty(most, np.int32)
    spans = np.empty((3, most), np.int64)
    word_starts, word_ends = spans[0], spans[1]
    offsets = np.zeros(len(starts) + 1, np.int64)
    count = distinct = 0
    has_newline = False
    for text in range(len(starts)):
        at, end = starts[text], ends[text]
        while end > at:  # drop trailing whitespace, so that the last word is known when it is met
            last = end - 1
            while data[last] & 0xC0 == 0x80:
                last -= 1
            point, _ = _decode(data, last)
            if point >= len(is_space) or not is_space[point]:
                break
            end = last
        while at < end:
            start, stop, code = at, at, 0
            while at < end:
                byte = data[at]
                if 32 < byte < 128:
                    code = code * 1000003 + byte
                    at = stop = at + 1
                    continue
                point, width = (32, 1) if byte == 32 else _decode(data, at)
                if point < len(is_space) and is_space[point]:
                    has_newline |= point == 10
                    at += width
                    break
                alone = alone_from <= point <= alone_to
                if alone and stop > start:
                    break
                code = code * 1000003 + point
                at = stop = at + width
                if alone:
                    break
            if stop == start:
                continue
            edges = 0
            if mark_edges:
                edges = FIRST * (count == offsets[text]) + LAST * (stop == end)
                start = starts[text] if edges & FIRST else start
            slot = find_slot(slots, code * 0x2545F4914F6CDD1D >> 32, data, start, stop, data, word_starts, word_ends)
            while slots[slot] != EMPTY and spans[2, slots[slot]] != edges:
                slot = find_slot(slots, slot + 1, data, start, stop, data, word_starts, word_ends)
            if slots[slot] == EMPTY:
                slots[slot], word_starts[distinct], word_ends[distinct] = distinct, start, stop
                spans[2, distinct] = edges
                distinct += 1
            words[count] = slots[slot]
            count += 1
        offsets[text + 1] = count
    return words[:count], offsets, spans[:, :distinct], has_newline


@kernel
def expand_words(words: Ints, offsets: Ints, word_tokens: Ints, word_offsets: Ints) -> tuple[Ints, Ints]:
    """Replace each word number by that word's tokens. Returns the tokens and each text's new offset."""
    size = 0
    for word in words:
        size += word_offsets[word + 1] - word_offsets[word]
    tokens = np.empty(size, np.int32)
    token_offsets = np.zeros(len(offsets), np.int64)
    count = 0
    for text in range(len(offsets) - 1):
        for place in range(offsets[text], offsets[text + 1]):
            for at in range(word_offsets[words[place]], word_offsets[words[place] + 1]):
                tokens[count] = word_tokens[at]
                count += 1
        token_offsets[text + 1] = count
    return tokens, token_offsets
