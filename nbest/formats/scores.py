"""Outside scores: a row of numbers for each candidate line of one system's own file."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence, Sized
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from nbest.compute.arrays import Floats
from nbest.errors import InputError, counted
from nbest.files.reading import Encodings, FilePath, describe
from nbest.formats.base import NUMBER, OpenedFile
from nbest.formats.moses.labels import column_names

METRIC = "metric:"
"""Before its name while an imported metric travels with the features, whose names hold no colon."""

_MISSING = re.compile(r"(?ai:none|null|n/?a)")
_ROW = re.compile(rf"[ \t]*+(?:(?:{NUMBER}|{_MISSING.pattern})(?:[ \t]++|$))+")
_LARGEST_RATING = 1e30
_COMET = re.compile(rf"([^\t]*+)\t(Segment [0-9]++\t)?score: ({NUMBER})\s*")


class ScoreRows:
    """Hands out the rows of a score file, or of an array, in order."""

    def __init__(
        self, feature: str, given: FilePath | ArrayLike, label: str, encoding: Encodings | str | None, negated: bool
    ) -> None:
        """`label` stands for an array in messages."""
        self.feature, self.negated, self._blank_tail, self._taken = feature, negated, 0, 0
        if isinstance(given, str | PathLike):
            self.origin, self._tables = describe(given), self._read_tables(OpenedFile(given, encoding))
        else:
            self.origin, self._tables = label, iter([_as_table(given, label)])
        self._held = next(self._tables, np.zeros((0, 1)))
        self._rows = len(self._held)
        self.columns = column_names(feature, self._held.shape[1])
        if feature.startswith(METRIC) and len(self.columns) > 1:
            problem = f"has {len(self.columns)} numbers in a row"
            raise InputError(problem, path=self.origin, cure="A metric needs one score for each candidate.")
        self.ran_out = False

    def take(self, batch: Sized | int) -> dict[str, Floats]:
        """The next rows by column, NaN past the end."""
        count = batch if isinstance(batch, int) else len(batch)
        while len(self._held) < count and (table := next(self._tables, None)) is not None:
            self._held = np.concatenate([self._held, table])
            self._rows += len(table)
        taken = np.full((len(self.columns), count), np.nan)
        taken[:, : len(self._held)] = self._held[:count].T
        self.ran_out |= len(self._held) < count
        self._held = self._held[count:]
        for row in np.flatnonzero(abs(taken[0]) > _LARGEST_RATING)[: self.feature.startswith(METRIC)]:
            problem = f"the score {taken[0, row]:g} is too large to average"
            raise InputError(problem, path=self.origin, line=self._taken + row + 1, cure="Write None if it is missing.")
        self._taken += count
        return dict(zip(self.columns, 0 - taken if self.negated else taken, strict=True))

    def _read_tables(self, file: OpenedFile) -> Iterator[Floats]:
        width, self._blank_tail = yield from _read_tables(file)
        if self._blank_tail:
            yield np.full((self._blank_tail, width or 1), np.nan)

    def check_count(self, lines: int, dropped: int, system: str) -> None:
        """The system's file has `lines` candidate lines, and then `dropped` blank ones that may have rows too."""
        rows = self._rows + sum(map(len, self._tables))
        if not lines <= rows <= lines + dropped + self._blank_tail:
            raise InputError(
                f"has {counted(rows, 'row')}, but {system} has {counted(lines, 'candidate line')}",
                path=self.origin,
                cure="Scores need a row for each candidate line of the system's own file, duplicates and padding too.",
            )


def _as_table(given: ArrayLike, label: str) -> Floats:
    try:
        cells = np.asarray(given)
        table = np.array(cells if cells.dtype.kind in "biuf" else np.frompyfunc(_cell, 1, 1)(cells), np.float64)
    except (TypeError, ValueError, OverflowError):
        table = np.zeros(())
    if table.ndim not in (1, 2) or 0 in table.shape[1:]:
        raise InputError("is not numbers", path=label, cure="Give a path, or a number or a row for each candidate.")
    return table[:, None] if table.ndim == 1 else table


def _cell(cell: object) -> object:
    return None if isinstance(cell, str) and not _MISSING.sub("", cell, 1).strip() else cell


def _read_tables(file: OpenedFile) -> Generator[Floats, None, tuple[int, int]]:
    """(rows, width) for each chunk. A blank line is a row of NaN. Returns the width, and the blank lines at the end."""
    width = blanks = 0
    is_comet = any(match[2] for line in file.sample if (match := _COMET.fullmatch(line)))
    for batch in _comet_batches(file) if is_comet else file.batches():
        rows: list[Sequence[str]] = []
        for number, line in batch:
            if not line.strip():
                blanks += 1
                continue
            if not _ROW.fullmatch(line):
                cure = "A score file holds only numbers, with a decimal point, separated by blanks or tabs."
                raise file.error(f"expected numbers, found {line[:60]!r}", number, cure)
            fields = _MISSING.sub("nan", line.lower().replace("nan", "na")).split()
            if not width:
                file.check_width(width := len(fields), number)
            if len(fields) != width:
                problem = f"has {counted(len(fields), 'number')}, but the first row has {width}"
                raise file.error(problem, number, "Give every row the same columns.")
            rows += [["nan"] * width] * blanks + [fields]
            blanks = 0
        if rows:
            yield np.array(rows, np.float64)
    return width, blanks


def _comet_batches(file: OpenedFile) -> Iterator[Iterable[tuple[int, str]]]:
    """The segments' scores in what `comet-score` prints, without its log and its mean."""
    scored = None
    for batch in file.batches():
        matches = [(number, match) for number, line in batch if (match := _COMET.fullmatch(line)) and match[2]]
        for number, match in matches:
            scored = match[1] if scored is None else scored
            if match[1] != scored:
                raise file.error(f"scores both {scored} and {match[1]}", number, "Give a file for each system.")
        yield [(number, match[3]) for number, match in matches]
