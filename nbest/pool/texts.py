"""Many strings in one byte buffer, so that kernels can read them and no Python object is made for each."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbest.compute.arrays import Bools, Bytes, Ints, offsets_of

_MAY_START_SPACE = np.array([byte <= ord(" ") or byte in b"\xc2\xe1\xe2\xe3" for byte in range(256)])


@dataclass(frozen=True, eq=False)
class Texts:
    """Text i is the valid UTF-8 in `data[starts[i]:ends[i]]`. Spans (int64) may be in any order, or overlap."""

    data: Bytes
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Texts":
        encoded = [string.encode() for string in strings]
        offsets = offsets_of([len(text) for text in encoded])
        # Always a writable buffer: numba would compile each kernel again for a read-only one.
        return cls(np.frombuffer(bytearray().join(encoded), np.uint8), offsets[:-1], offsets[1:])

    @classmethod
    def of_lines(cls, data: Bytes) -> "Texts":
        """The lines of a buffer in which each ends with LF, sharing that buffer."""
        ends = np.flatnonzero(data == ord("\n"))
        return cls(data, np.append(0, ends + 1)[:-1], ends)

    @classmethod
    def concatenate(cls, parts: "list[Texts]") -> "Texts":
        if len(parts) == 1:
            return parts[0]
        parts = [part.trimmed() for part in parts]
        shifts = offsets_of([len(part.data) for part in parts])
        return cls(
            np.concatenate([part.data for part in parts]),
            np.concatenate([part.starts + shift for part, shift in zip(parts, shifts, strict=False)]),
            np.concatenate([part.ends + shift for part, shift in zip(parts, shifts, strict=False)]),
        )

    def take(self, rows: Ints | slice) -> "Texts":
        """These texts, sharing the buffer."""
        return Texts(self.data, self.starts[rows], self.ends[rows])

    def trimmed(self) -> "Texts":
        """The same texts, in a buffer of which they fill at least half."""
        if not len(self):
            return Texts(self.data[:0], self.starts, self.ends)
        first, last = self.starts.min(), self.ends.max()
        if last - first <= 2 * (self.ends - self.starts).sum() + len(self):
            return Texts(self.data[first:last], self.starts - first, self.ends - first)
        return Texts.of(self)

    @cached_property
    def first_bytes(self) -> Bytes:
        """(texts,) for a quick filter that spares decoding most texts. It is 0 for an empty text."""
        data = self.data if len(self.data) else np.zeros(1, np.uint8)
        return data.take(self.starts, mode="clip") * (self.ends > self.starts)

    @cached_property
    def blank(self) -> Bools:
        """(texts,) whether each is empty or only whitespace."""
        blank = _MAY_START_SPACE[self.first_bytes]
        if len(rows := blank.nonzero()[0]):
            blank[rows] = [not text.strip() for text in self.take(rows)]
        return blank

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, row: int | np.integer) -> str:
        return str(self.data[self.starts[row] : self.ends[row]].data, "utf-8")

    def __iter__(self) -> Iterator[str]:
        view = self.data.data
        return (str(view[a:b], "utf-8") for a, b in zip(self.starts.tolist(), self.ends.tolist(), strict=True))
