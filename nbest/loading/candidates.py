"""One system's candidate lines: checking them in the order of the file, and then filtering each segment's."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from nbest.compute.arrays import Floats, group_of
from nbest.errors import InputError
from nbest.files import limits
from nbest.formats.base import Reporter
from nbest.formats.fields import Selection
from nbest.formats.records.candidates import CandidateReader
from nbest.formats.rows import Rows
from nbest.formats.scores.rows import ScoreRows
from nbest.loading.duplicates import DUPLICATE_RULES, is_log_probability
from nbest.loading.ids import IdOrder
from nbest.loading.options import ReadOptions
from nbest.loading.postprocess.steps import TextStep, postprocessed
from nbest.pool.columns import Columns
from nbest.pool.pool import TOTAL
from nbest.pool.texts import Texts

ENDLESS = sys.maxsize
"""More segments or rows than any file has."""

_ROUNDING = 1e-3


@dataclass(frozen=True)
class Listing:
    """A system's candidate lines, and how they belong to segments."""

    origin: str
    batches: Iterator[Rows]
    first_id: int | None = None
    """None if the lines have no ids. Every `block` lines are then one segment."""
    block: int = 1
    segments: int | None = None
    """The number of segments, if the input states it apart from its ids."""
    name_segment: Callable[[int], str] | None = None
    scattered: bool = False
    states_gaps: bool = False
    """The caller marked the missing segments, so they need no warning."""
    log_total: bool = False
    unit: str = "line"
    hint: str = ""
    """The hint to give if the number of lines is wrong."""
    reader: CandidateReader | None = None
    """Set only for a file of records."""
    order: IdOrder = field(default_factory=IdOrder)
    selection: Selection = field(default_factory=Selection)
    steps: Sequence[TextStep] = ()

    @property
    def has_ids(self) -> bool:
        return self.first_id is not None

    def id_of(self, segment: int) -> str:
        """The segment's id as the file writes it."""
        return self.name_segment(segment) if self.name_segment else str(segment + (self.first_id or 0))


class CandidateLines:
    """Counts and checks every line of a listing in the order of the file, and attaches its outside scores."""

    def __init__(self, listing: Listing, score_files: Sequence[ScoreRows], numbered: bool) -> None:
        """With `numbered`, the rows also get their `position`."""
        self._listing, self.score_files, self._numbered = listing, score_files, numbered
        self.n_lines = self.blank_tail = 0
        self._warn = Reporter(listing.origin).warn

    def admit(self, batch: Rows) -> Rows:
        check_text_sizes(batch.texts.ends - batch.texts.starts, batch.line, self._listing.origin)
        scores, metrics = dict(batch.scores), dict[str, Floats]()
        for file in self.score_files:
            (metrics if file.use.is_metric else scores).update(file.take(batch))
        position = self.n_lines + np.arange(len(batch)) if self._numbered else None
        self.n_lines += len(batch)
        if not self._listing.has_ids:
            last = next((row for row in reversed(range(len(batch))) if not _is_blank_line(batch, row)), None)
            self.blank_tail = self.blank_tail + len(batch) if last is None else len(batch) - 1 - last
            batch = replace(batch, segment=batch.segment // self._listing.block)
        self._check_values(batch)
        return replace(batch, scores=scores, metrics=metrics, position=position)

    def check_score_counts(self, segments: int) -> None:
        lines = self.n_lines if self._listing.has_ids else segments * self._listing.block
        for file in self.score_files:
            file.check_count(lines, self.n_lines - lines, self._listing.origin)

    def _check_values(self, batch: Rows) -> None:
        usable = batch.columns.finite() if batch.unscored is None else batch.columns.finite() | batch.unscored
        if not usable.all():
            row = int(np.argmin(usable))
            name, value = _first_not_finite(batch.columns.take(np.array([row])))
            message = f"{name} is {value}; a candidate with a NaN or infinite value loses to any without"
            self._warn(message, batch.line[row], "not finite")
        for name, values in batch.columns.dense.items():
            is_log = is_log_probability(name) or (name == TOTAL and self._listing.log_total)
            if is_log and len(rows := np.flatnonzero((values > _ROUNDING) & usable)):
                message = f"{name} is {values[rows[0]]:g}, but a log-probability cannot be positive; is it a cost?"
                self._warn(message, batch.line[rows[0]], "positive")


def _first_not_finite(row: Columns[str]) -> tuple[str, float]:
    dense = ((name, values[0]) for name, values in row.dense.items())
    sparse = zip((row.sparse[index] for index in row.entries.column), row.entries.value, strict=True)
    return next((name, value) for name, value in chain(dense, sparse) if not np.isfinite(value))


def prepare_segments(rows: Rows, listing: Listing, options: ReadOptions) -> Rows:
    """Drop padding, keep the top k, postprocess the texts and merge duplicates. `rows` holds whole segments."""
    if listing.block > 1:
        rows = _without_padding(rows)
    if options.top_k:
        offsets = rows.run_offsets
        rows = rows.take(np.flatnonzero(np.arange(len(rows)) - offsets[group_of(offsets)] < options.top_k))
    if listing.steps:
        rows = replace(rows, texts=Texts.of(postprocessed(rows.texts, listing.steps)))
    return DUPLICATE_RULES[options.duplicates or "best"](rows)


def check_text_sizes(sizes: np.ndarray, lines: np.ndarray, origin: str) -> None:
    if len(too_long := np.flatnonzero(sizes > limits.TEXT_BYTES)):
        problem = f"the text is longer than the limit of {limits.TEXT_BYTES >> 20} MiB"
        raise InputError(problem, path=origin, line=int(lines[too_long[0]]), hint="Split it into segments.")


def _is_blank_line(rows: Rows, row: int) -> bool:
    return not rows.texts[row].strip() and all(np.isnan(values[row]) for values in rows.columns.dense.values())


def _without_padding(rows: Rows) -> Rows:
    """Drop the blank lines at the end of each block. A block of nothing else keeps one."""
    filled = rows.texts.ends > rows.texts.starts
    for row in np.flatnonzero(filled)[rows.texts.data[rows.texts.starts[filled]] <= ord(" ")].tolist():
        filled[row] = bool(rows.texts[row].strip())
    for values in rows.columns.dense.values():
        filled |= ~np.isnan(values)
    offsets = rows.run_offsets
    filled[offsets[:-1]] = True
    last = np.maximum.reduceat(np.where(filled, np.arange(len(rows)), 0), offsets[:-1])
    return rows.take(np.flatnonzero(np.arange(len(rows)) <= last[group_of(offsets)]))
