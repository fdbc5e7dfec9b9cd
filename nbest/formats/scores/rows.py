"""Matching a sheet's rows to a system's candidates. This checks values and texts, and makes higher better."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from unicodedata import normalize

import numpy as np

from nbest.compute.arrays import Floats, Ints
from nbest.errors import counted
from nbest.formats.base import Reporter
from nbest.formats.layouts import APPRAISE, MQM
from nbest.formats.moses.labels import column_names
from nbest.formats.rows import Rows
from nbest.formats.scores.base import ScoreBatch, ScoreFile, Sheet

_LARGEST_RATING = 1e30
_SPACING = re.compile(r"[\s▁￭\ufeff]|@@")
_CANARY = re.compile(r"CANARY|\b[0-9a-f]{8}-[0-9a-f]{4}-")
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
        if self._exact_texts and _letters(scored) not in map(_letters, forms):
            raise self.error(problem, line, "Give the scores of this very output, in its order.")
        self.warn(f"{problem}. Are these the scores of this output?", line, "text")


class SegmentScores(ScoreRows):
    """Gives a segment's candidates the rows of that segment, in their order. A segment without rows is missing."""

    def __init__(
        self,
        sheet: Sheet,
        use: ScoreUse,
        numbers: Sequence[int | None],
        block: int | None,
        may_lack: bool,
        numbering: ScoreFile | None = None,
    ) -> None:
        """`numbers` has each row's segment, or None to skip the row. They count from 0, or as `numbering` does.

        block: the lines for each segment, if the system has no ids.
        may_lack: the system may lack the last segments.
        """
        super().__init__(sheet, use)
        self._block, self._may_lack, self._numbering, self._end = block, may_lack, numbering, 0
        self._of_number: dict[int, list[int]] = defaultdict(list)
        for row, number in enumerate(numbers):
            if number is not None:
                self._of_number[number].append(row)
        self._seen: Counter[int] = Counter()

    @property
    def _first(self) -> int:
        return self._numbering.first_id or 0 if self._numbering else 0

    def _matched(self) -> str:
        if not self._held.ids:
            return super()._matched()
        return f"matched by id, counting from {self._first}" if self._numbering else "matched by id"

    def _find(self, candidates: Rows) -> Iterator[tuple[Ints, ScoreBatch, Ints]]:
        block = self._block
        segments = (self._taken + np.arange(len(candidates))) // block if block else candidates.segment
        self._end = max(self._end, int(segments.max(initial=-1)) + 1)
        if self._held.raters:
            self._average_raters(is_one_best=len(np.unique(segments)) == len(segments))
        if file := self._numbering:
            if file.layout == APPRAISE.name and segments[:1].tolist() == [0] and _CANARY.search(candidates.texts[0]):
                self._count_from_canary(file)
            if file.first_id is None or file.is_first_id_guessed:
                self._find_first_id(file, segments.tolist(), candidates)
        pairs = []
        for place, number in enumerate((segments + self._first).tolist()):
            rows, rank = self._of_number.get(number, ()), self._seen[number]
            self._seen[number] += bool(rows)
            if rank < len(rows):
                pairs.append((place, rows[rank]))
            elif rows and candidates.texts[place].strip():
                problem = f"has {counted(len(rows), 'score')} for {self._id(rows[0])}, which has more candidates"
                raise self.error(problem, int(self._held.lines[rows[0]]), "Give each a row, with None if need be.")
        places, score_rows = np.array(pairs, np.int64).reshape(-1, 2).T
        yield places, self._held, score_rows

    def _count_from_canary(self, file: ScoreFile) -> None:
        """WMT's ratings give id 0 to the canary line that starts each of its outputs. Nobody rates that line."""
        file.first_id = file.first_id or 0
        if rows := self._of_number.get(file.first_id):
            hint = "If its ids do not count that line, remove it from the systems and the other files."
            raise self.error("rates the system's canary line", int(self._held.lines[rows[0]]), hint)

    def _find_first_id(self, file: ScoreFile, segments: list[int], candidates: Rows) -> None:
        """Texts that the rows repeat show it."""
        fits, texts = [0, 0], self._held.texts
        for place, segment in enumerate(segments if texts else ()):
            for first in (0, 1):
                scored = (_letters(texts[row] or "") for row in self._of_number.get(segment + first, ()))
                fits[first] += any(text and text == _letters(candidates.texts[place]) for text in scored)
        if fits[0] > fits[1] and file.first_id is None:
            file.first_id = 0
        else:
            file.first_id, file.is_first_id_guessed = 1, fits[1] <= fits[0]

    def _average_raters(self, is_one_best: bool) -> None:
        """A candidate gets the mean of its raters' means. In a list, a rater's next row is for the next candidate."""
        held, again = self._held, self._file.repeats if self._file else []
        values, paragraphs = held.values.copy(), dict(held.paragraphs)
        for number, rows in self._of_number.items():
            ranks, candidates = Counter[str](), defaultdict[object, dict[str, list[int]]](lambda: defaultdict(list))
            for row in rows:
                ranks[held.raters[row]] += not is_one_best
                text = _letters(held.texts[row] or "") if held.texts and self._exact_texts else ""
                candidates[ranks[held.raters[row]], text][held.raters[row]].append(row)
            self._of_number[number] = [min(map(min, by_rater.values())) for by_rater in candidates.values()]
            for row, by_rater in zip(self._of_number[number], candidates.values(), strict=True):
                again += [int(held.lines[repeat]) for own in by_rater.values() for repeat in own[1:]]
                if sum(map(len, by_rater.values())) > 1:
                    values[row] = _mean(np.array([_mean(held.values[own]) for own in by_rater.values()]))
                    paragraphs.pop(row, None)
        self._held = replace(held, values=values, paragraphs=paragraphs, raters=())

    def _check_used(self, lines: int, dropped: int, system: str) -> None:
        end = lines // self._block if self._block else self._end
        for number, rows in self._of_number.items():
            if (seen := self._seen[number]) >= len(rows):
                continue
            line, what = int(self._held.lines[rows[seen]]), self._id(rows[seen])
            if seen:
                problem = f"has {len(rows)} scores for {what}, but {system} has {counted(seen, 'candidate')} there"
                hint = "Give one for each, or select with --where. Name a column of raters with --field rater=KEY."
                raise self.error(problem, line, hint)
            if number < self._first or (number >= self._first + end and not self._may_lack):
                problem = f"scores {what}, but {system} has {counted(end, 'segment')}"
                raise self.error(problem, line, "Give the scores of this test set, with its ids.")
        if (file := self._numbering) and file.is_first_id_guessed and file.last_id != end:
            problem = f"has neither id 0 nor id {end}, the last segment's, so its ids may count from 0 or from 1"
            raise file.reporter.error(problem, None, "Give --field first_id=0 or --field first_id=1.")

    def _id(self, row: int) -> str:
        return f"id {self._held.ids[row]}" if self._held.ids else f"segment {row + 1}"


def _mean(rows: Floats) -> Floats:
    """Of each column, without the missing values."""
    known = ~np.isnan(rows)
    return np.where(known.any(axis=0), np.nansum(rows, axis=0), np.nan) / np.maximum(1, known.sum(axis=0))


def _spelling(text: str) -> str:
    return _SPACING.sub("", normalize("NFKC", text))


def _letters(text: str) -> str:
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
