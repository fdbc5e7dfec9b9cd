"""Matching a sheet's rows to a system's candidates. This checks values and texts, and makes higher better."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np

from nbest.compute.arrays import Floats, Ints
from nbest.errors import counted
from nbest.formats.base import Reporter
from nbest.formats.layouts import MQM
from nbest.formats.moses.labels import column_names
from nbest.formats.rows import Rows
from nbest.formats.scores.base import ScoreBatch, Sheet

_LARGEST_RATING = 1e30
_SPACING = re.compile(r"[\s▁￭\ufeff]|@@")
_MARKERS = (999, 9999, 99999)


@dataclass(frozen=True)
class ScoreUse:
    """The feature or metric that a sheet is read as."""

    name: str
    is_metric: bool
    origin: str
    negated: bool
    steps: Sequence[Callable[[str], str]] = ()
    """The system's postprocessing, after which it may have been scored."""


class ScoreRows(Reporter):
    """Gives each candidate line the next row."""

    def __init__(self, sheet: Sheet, use: ScoreUse) -> None:
        super().__init__(use.origin)
        self.use, self._exact_texts, self._file = use, sheet.exact_texts, sheet.file
        self._rows = self._optional = self._taken = self._missing = self._first_missing = self._used = 0
        self._batches: Iterator[ScoreBatch] = map(self._admit, sheet.batches)
        self._held = next(self._batches, None) or ScoreBatch(np.zeros((0, 1)), np.zeros(0, np.int64))
        self.columns = column_names(use.name, self._held.values.shape[1])
        self.ran_out = False
        self.paragraphs: dict[int, Floats] = {}
        """By a candidate's place among its system's lines, the scores of its paragraphs, if the sheet has them."""

    def take(self, candidates: Rows) -> dict[str, Floats]:
        """Their scores by column: higher is better, and NaN is missing."""
        values, lines = np.full((len(self.columns), len(candidates)), np.nan), np.zeros(len(candidates), np.int64)
        for places, batch, rows in self._find(candidates):
            values[:, places], lines[places] = batch.values[rows].T, batch.lines[rows]
            for place, row in zip(places.tolist(), rows.tolist(), strict=True) if batch.paragraphs else ():
                if (listed := batch.paragraphs.get(row)) is not None:
                    self.paragraphs[self._taken + place] = 0 - listed if self.use.negated else listed
            for place, row in zip(places.tolist(), rows.tolist(), strict=True) if batch.texts else ():
                if (text := batch.texts[row]) is not None and text != candidates.texts[place]:
                    self._check_text(text, int(lines[place]), candidates.texts[place], int(candidates.line[place]))
        missing = np.flatnonzero(np.isnan(values).any(axis=0))
        missing = missing[candidates.texts.ends[missing] > candidates.texts.starts[missing]]
        self._first_missing = int(lines[missing[0]]) if len(missing) and not self._missing else self._first_missing
        self._missing += len(missing)
        self._taken += len(candidates)
        return dict(zip(self.columns, 0 - values if self.use.negated else values, strict=True))

    def check_count(self, lines: int, dropped: int, system: str) -> None:
        """The system's file has `lines` candidate lines, and then `dropped` blank ones that may have rows too."""
        self._check_used(lines, dropped, system)
        if file := self._file:
            sizes = [len(s.batches[0].lines) if isinstance(s.batches, list) else self._rows for s in file.sheets]
            amount = counted(sum(sizes), "score") + (f" of {len(sizes)} systems" if len(sizes) > 1 else "")
            file.reporter.say_how_read(amount, file.keys, self._matched(), file.layout)
            if file.repeats:
                message = (
                    f"in {counted(len(file.repeats), 'row')}, a rater rates the same translation again, so the mean "
                    "of those ratings is used"
                )
                file.reporter.warn(message, min(file.repeats))
        if self._missing and not self.use.is_metric:
            message = f"{self.use.name} is missing for {counted(self._missing, 'candidate')} of {system}"
            self.warn(message, self._first_missing, "missing")

    def _matched(self) -> str:
        return "matched by position"

    def _find(self, candidates: Rows) -> Iterator[tuple[Ints, ScoreBatch, Ints]]:
        """Yield the indices of some candidates, with the batch and the rows that score them."""
        done = 0
        while done < len(candidates):
            if self._used == len(self._held.values):
                if (batch := next(self._batches, None)) is None:
                    self.ran_out = True
                    return
                self._held, self._used = batch, 0
            rows = np.arange(min(len(candidates) - done, len(self._held.values) - self._used))
            yield done + rows, self._held, self._used + rows
            done, self._used = done + len(rows), self._used + len(rows)

    def _check_used(self, lines: int, dropped: int, system: str) -> None:
        for _ in self._batches:
            pass
        if not lines <= self._rows <= lines + dropped + self._optional:
            problem = f"has {counted(self._rows, 'row')}, but {system} has {counted(lines, 'candidate line')}"
            hint = "Scores need a row for each candidate line of the system's own file, duplicates and padding too."
            hint += " If a column has the ids, name it with --field id=KEY." if self._file and self._file.keys else ""
            raise self.error(problem, None, hint)

    def _admit(self, batch: ScoreBatch) -> ScoreBatch:
        values = batch.values
        self._rows += len(values)
        self._optional += len(values) if batch.optional else 0
        if self.use.is_metric and values.shape[1] > 1:
            problem = f"has {values.shape[1]} numbers in a row"
            raise self.error(problem, None, "A metric needs one score for each candidate.")
        if len(extreme := np.argwhere(abs(values) > _LARGEST_RATING if self.use.is_metric else np.isinf(values))):
            row, column = extreme[0]
            line, problem = int(batch.lines[row]), f"{self.use.name} is {values[row, column]:g}"
            if self.use.is_metric:
                raise self.error(f"{problem}, which is too large to average", line, "Write None if it is missing.")
            self.warn(f"{problem}; a candidate with an infinite value loses to any without", line, "infinite")
        is_computed = self._file is not None and self._file.layout == MQM.name
        if values.shape[1] == 1 and not is_computed and (row := _find_outlier(values[:, 0])) is not None:
            problem = f"{self.use.name} is {values[row, 0]:g}, far from all its other values"
            self.warn(f"{problem}. If that marks a failure, write None instead.", batch.lines[row], "outlier")
        return batch

    def _check_text(self, scored: str, line: int, candidate: str, candidate_line: int) -> None:
        forms = [candidate]
        for step in self.use.steps:
            forms.append(step(forms[-1]))
        if _spelling(scored) in map(_spelling, forms):
            return
        start = max(0, next((i for i, (a, b) in enumerate(zip(scored, candidate, strict=False)) if a != b), 0) - 30)
        shown = [repr(("..." if start else "") + text[start : start + 60]) for text in (scored, candidate)]
        problem = f"scores the text {shown[0]}, but line {candidate_line} of the system is {shown[1]}"
        if self._exact_texts and letters_of(scored) not in map(letters_of, forms):
            raise self.error(problem, line, "Give the scores of this very output, in its order.")
        self.warn(f"{problem}. Are these the scores of this output?", line, "text")


def _spelling(text: str) -> str:
    return _SPACING.sub("", normalize("NFKC", text))


def letters_of(text: str) -> str:
    return "".join(filter(str.isalnum, _spelling(text).casefold()))


def _find_outlier(values: Floats) -> int | None:
    """The index of the first outlier: one of a few values that lie many times the others' range away from them."""
    distinct, counts = np.unique(values[np.isfinite(values)] / 2, return_counts=True)  # halved against overflow
    if len(distinct) < 3:
        return None
    cut = int(np.argmax(np.diff(distinct))) + 1
    below, above = slice(cut), slice(cut, None)
    usual, far = (above, below) if counts[below].sum() < counts[above].sum() else (below, above)
    # A few distinct ratings may lie far apart, so they need a wider gap, unless it leads to a well-known marker.
    factor = 5 if np.isin(2 * abs(distinct[far]), _MARKERS).all() else 8 if len(distinct[usual]) >= 20 else 100
    is_far = (distinct[cut] - distinct[cut - 1]) / factor > np.ptp(distinct[usual]) > 0
    if is_far and 3 * counts[far].sum() <= counts.sum():
        return int(np.argmax(np.isin(values / 2, distinct[far])))
    return None
