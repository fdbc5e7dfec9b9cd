"""Matching a sheet's rows to a system's candidates by their segment ids, and averaging several raters."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from nbest.compute.arrays import Floats, Ints
from nbest.errors import counted
from nbest.formats.layouts import APPRAISE
from nbest.formats.rows import Rows
from nbest.formats.scores.base import ScoreBatch, ScoreFile, Sheet
from nbest.formats.scores.rows import ScoreRows, ScoreUse, letters_of

_CANARY = re.compile(r"CANARY|\b[0-9a-f]{8}-[0-9a-f]{4}-")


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
                scored = (letters_of(texts[row] or "") for row in self._of_number.get(segment + first, ()))
                fits[first] += any(text and text == letters_of(candidates.texts[place]) for text in scored)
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
                text = letters_of(held.texts[row] or "") if held.texts and self._exact_texts else ""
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
                if line == self._held.lines[rows[0]]:  # one record has a list of scores
                    hint = "Give one for each. If they score paragraphs or sentences, give --split to combine or tune, "
                    hint += "and their mean to other commands."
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
