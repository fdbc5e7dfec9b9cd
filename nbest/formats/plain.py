"""Plain text: a line for each segment, or a fixed block of lines."""

from collections.abc import Iterator

import numpy as np

from nbest.formats.base import Format, OpenedFile
from nbest.formats.rows import Rows
from nbest.pool.columns import Columns
from nbest.pool.texts import Texts


def read_plain(file: OpenedFile) -> Iterator[Rows]:
    for first_line, chunk in file.chunks():
        data = np.frombuffer(bytearray(chunk), np.uint8)
        ends = np.flatnonzero(data == ord("\n"))
        lines = first_line + np.arange(len(ends))
        yield Rows(Texts(data, np.append(0, ends[:-1] + 1), ends), lines - 1, lines, Columns(len(ends)))


PLAIN = Format("plain", read_plain)
BLOCKS = Format("blocks", read_plain, lambda file: bool(file.nbest_size), blocks=True)
