"""References, sources and document ids as streams of lines, and whether all inputs have as many segments."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nbest.errors import InputError, counted, log
from nbest.files import limits
from nbest.files.reading import Encodings, FilePath, describe, read_lines
from nbest.loading.candidates import ENDLESS, check_text_sizes


@dataclass(frozen=True)
class LineCount:
    origin: str
    lines: int
    blank_tail: int = 0
    """How many of the last lines are blank, and may be dropped."""
    per_segment: int = 1
    unit: str = "line"
    hint: str = ""

    @property
    def segments(self) -> int:
        return self.lines // self.per_segment

    def fits(self, segments: int) -> bool:
        return self.lines - self.blank_tail <= segments * self.per_segment <= self.lines

    def __str__(self) -> str:
        blocks = f" in blocks of {self.per_segment}" if self.per_segment > 1 else ""
        return counted(self.lines, self.unit) + blocks


def count_blank_tail(lines: Sequence[str], before: int = 0) -> int:
    """The number of blank lines at the end, if `before` blank lines came just before these."""
    return next((count for count, line in enumerate(reversed(lines)) if line.strip()), len(lines) + before)


def agree_on_segments(counts: Sequence[LineCount]) -> int:
    """The number of segments. Blank lines at the very end are dropped if that alone makes the counts agree."""
    segments = min(count.segments for count in counts)
    if not all(count.fits(segments) for count in counts):
        raise _disagreement(counts)
    if not segments and any(count.lines for count in counts):
        empty = min(counts, key=lambda count: count.segments)
        raise InputError(f"has {empty}, so no segment", path=empty.origin, hint="Check that it was written whole.")
    for count in counts:
        if extra := count.lines - segments * count.per_segment:
            dropped = counted(extra, "blank line")
            log.info("%s: dropped %s at the end, so that the line counts agree", count.origin, dropped)
    return segments


def _disagreement(counts: Sequence[LineCount]) -> InputError:
    """An error about a file that differs from the majority. In a tie, the first file counts as right."""
    plain = [count for count in counts if count.per_segment == 1 and count.lines] or counts
    support = Counter({count.segments: sum(other.fits(count.segments) for other in counts) for count in plain})
    segments = support.most_common(1)[0][0]
    typical = next(count for count in plain if count.segments == segments)
    odd = next(count for count in counts if not count.fits(segments))
    hint = odd.hint or typical.hint or "Each file needs one line for each segment."
    if not odd.lines or odd.per_segment == 1:
        problem = f"has {odd}, but {typical.origin} has {typical}"
    elif odd is typical:
        problem = f"has {counted(odd.lines, 'line')}, which is not a multiple of --nbest-size {odd.per_segment}"
    else:
        problem = (
            f"has {counted(odd.lines, 'line')}, but {segments * odd.per_segment} are expected: "
            f"{odd.per_segment} for each of the {counted(segments, 'segment')} of {typical.origin}"
        )
    return InputError(problem, path=odd.origin, hint=hint if odd.lines else "It is empty: check that it was written.")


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
