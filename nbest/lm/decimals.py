"""The compiled parts of reading and writing ARPA entries.

Python's `float` and f-strings, one field at a time, take 40 and 25 times the CPU time.
"""

import numpy as np

from nbest.compute.arrays import Bytes, Floats, Ints
from nbest.compute.kernels import kernel
from nbest.compute.spans import read_number
from nbest.lm.model import Ngrams
from nbest.pool.texts import Texts

_TAB, _LF, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"
_NUMBER_ROOM = 16


def parse_decimals(fields: Texts) -> Floats:
    """The value of each field such as `-1.5` or `2e-07`, or NaN if it is anything else. Whitespace follows each."""
    values = np.empty(len(fields))
    _parse(fields.data, fields.starts, fields.ends, values)
    return values


def format_entries(ngrams: Ngrams, rows: slice, vocabulary: Texts) -> str:
    """ARPA lines with six decimals. A back-off of 0 is left out."""
    words = ngrams.words[rows]
    room = (vocabulary.ends[words] - vocabulary.starts[words] + 1).sum() + 2 * _NUMBER_ROOM * len(words)
    text = np.empty(room, np.uint8)
    size = _format(
        words, ngrams.log10[rows], ngrams.backoff[rows], vocabulary.data, vocabulary.starts, vocabulary.ends, text
    )
    return str(text[:size].data, "utf-8")


@kernel
def _parse(data: Bytes, starts: Ints, ends: Ints, values: Floats) -> None:
    for field in range(len(starts)):
        values[field] = read_number(data, starts[field], ends[field])[1]


@kernel
def _put_number(value: float, text: Bytes, size: int) -> int:
    millionths = int(abs(value) * 1e6 + 0.5)
    if value < 0 and millionths > 0:
        text[size] = _MINUS
        size += 1
    width = 8
    while millionths >= 10 ** (width - 1):
        width += 1
    for place in range(width):
        if place == 6:
            text[size + width - 1 - place] = _POINT
        else:
            text[size + width - 1 - place] = _ZERO + millionths % 10
            millionths //= 10
    return size + width


@kernel
def _format(words: Ints, log10: Floats, backoff: Floats, data: Bytes, starts: Ints, ends: Ints, text: Bytes) -> int:
    size = len(text[:0])  # not a literal, for which numba would compile _put_number a second time
    for row in range(len(words)):
        size = _put_number(log10[row], text, size)
        for place in range(words.shape[1]):
            text[size] = _SPACE if place else _TAB
            size += 1
            for position in range(starts[words[row, place]], ends[words[row, place]]):
                text[size] = data[position]
                size += 1
        if backoff[row] != 0:
            text[size] = _TAB
            size = _put_number(backoff[row], text, size + 1)
        text[size] = _LF
        size += 1
    return size
