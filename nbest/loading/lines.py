"""References, sources and document ids: a line for each segment, a range of segments at a time."""

from collections.abc import Iterator, Sequence

import numpy as np

from nbest.files import limits
from nbest.files.reading import Encodings, FilePath, describe, read_lines
from nbest.loading.candidates import ENDLESS, check_text_sizes
from nbest.loading.counts import LineCount, agree_on_segments, count_blank_tail


class LineStream:
    def __init__(self, origin: str, batches: Iterator[list[str]], unit: str = "line", hint: str = "") -> None:
        self.origin, self._batches, self._unit, self._hint = origin, batches, unit, hint
        self._held: list[str] = []
        self._held_from = self._end = self._blank_tail = 0

    def goes_beyond(self, segment: int) -> bool:
        while self._end <= segment and (batch := next(self._batches, None)) is not None:
            if max(map(len, batch), default=0) > limits.TEXT_BYTES // 4:
                sizes = np.array([len(line.encode()) for line in batch])
                check_text_sizes(sizes, self._end + 1 + np.arange(len(batch)), self.origin)
            self._held += batch
            self._end += len(batch)
            self._blank_tail = count_blank_tail(batch, self._blank_tail)
        return self._end > segment

    def end_of_run(self, stop: int) -> int:
        """The first segment from `stop` on whose line differs from the one before it."""
        while self.goes_beyond(stop) and self._line(stop).strip() == self._line(stop - 1).strip():
            stop += 1
        return stop

    def count(self) -> LineCount:
        """Reads to the end."""
        self.goes_beyond(ENDLESS)
        return LineCount(self.origin, self._end, self._blank_tail, unit=self._unit, hint=self._hint)

    def take(self, start: int, stop: int) -> list[str]:
        """Hand over these segments, which must be the next ones."""
        lines = self._held[start - self._held_from : stop - self._held_from]
        if 2 * (stop - self._held_from) >= len(self._held):
            self._held, self._held_from = self._held[stop - self._held_from :], stop
        return lines

    def _line(self, segment: int) -> str:
        return self._held[segment - self._held_from]


def read_aligned(paths: Sequence[FilePath], encoding: Encodings | str | None = None) -> list[list[str]]:
    """The lines of files that must have one line for each segment."""
    files = [read_lines(path, encoding) for path in paths]
    counts = [
        LineCount(describe(path), len(lines), count_blank_tail(lines)) for path, lines in zip(paths, files, strict=True)
    ]
    segments = agree_on_segments(counts) if counts else 0
    return [lines[:segments] for lines in files]
