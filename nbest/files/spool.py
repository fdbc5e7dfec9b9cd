"""Chunks of a file that is needed twice, but may be a pipe, or too large to keep in memory."""

import weakref
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile

_IN_MEMORY = 4 << 20


class Spool:
    """Numbered chunks, which can be gone through any number of times. Many are kept in a temporary file."""

    def __init__(self, chunks: Iterable[tuple[int, bytes]]) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115 - it lives as long as this object
        weakref.finalize(self, self._file.close)
        self._places = [(number, self._file.tell(), self._file.write(chunk)) for number, chunk in chunks]

    def __iter__(self) -> Iterator[tuple[int, bytes]]:
        for number, start, size in self._places:
            self._file.seek(start)
            yield number, self._file.read(size)
