"""One system's candidates on their way from a reader to the pool, a range of segments at a time."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from nbest.compute.arrays import group_of, offsets_of
from nbest.errors import InputError, counted, listed, log
from nbest.files import limits
from nbest.formats.fields import Selection
from nbest.formats.records.candidates import CandidateReader
from nbest.formats.rows import Rows
from nbest.formats.scores.rows import ScoreRows
from nbest.loading.counts import LineCount
from nbest.loading.duplicates import is_log_probability
from nbest.loading.ids import IdOrder
from nbest.loading.ordering import whole_segments
from nbest.loading.postprocess.steps import TextStep
from nbest.pool.columns import Columns
from nbest.pool.pool import TOTAL, SystemList
from nbest.pool.texts import Texts

ENDLESS = sys.maxsize
"""More segments or rows than any file has."""

_ROUNDING = 1e-3
_MISSING_SHOWN = 12


@dataclass(frozen=True)
class Listing:
    """A system's candidate lines, and how they belong to segments."""

    origin: str
    batches: Iterator[Rows]
    first_id: int | None = None
    """None where the lines have no ids, and every `block` of them is a segment."""
    block: int = 1
    segments: int | None = None
    """How many there should be, where the input says so apart from its ids."""
    name_segment: Callable[[int], str] | None = None
    scattered: bool = False
    log_total: bool = False
    unit: str = "line"
    cure: str = ""
    """For a wrong number of lines."""
    reader: CandidateReader | None = None
    """Of a file of records."""
    order: IdOrder = field(default_factory=IdOrder)
    selection: Selection = field(default_factory=Selection)


@dataclass(frozen=True)
class Treatment:
    """What is done to the candidates, in this order."""

    scores: Sequence[ScoreRows] = ()
    top_k: int | None = None
    steps: Sequence[TextStep] = ()
    merge_duplicates: Callable[[Rows], Rows] = field(default=lambda rows: rows)
    allow_missing: bool = False


class CandidateStream:
    def __init__(self, listing: Listing, treatment: Treatment) -> None:
        self.listing, self.treatment = listing, treatment
        self._lines = self._blank_tail = self._filled_in = self._present = 0
        self._first_missing = ENDLESS
        self._warned: set[str] = set()
        self._held = Rows.empty()
        self._start = self._end = 0
        """The segments that were read, and not yet handed over."""
        self._ended = False
        batches = map(self._admit, listing.batches)
        segments = whole_segments(batches, listing.origin, self._name, listing.scattered)
        self._batches = map(self._treat, segments)

    @property
    def has_ids(self) -> bool:
        return self.listing.first_id is not None

    @property
    def has_gaps(self) -> bool:
        return self._present < (self.listing.segments if self._ended and self.listing.segments else self._end)

    @property
    def is_faulty(self) -> bool:
        """Whether what was read so far will be refused, once the number of segments is known for the message."""
        ran_out = any(scores.ran_out for scores in self.treatment.scores)
        return ran_out or (self.has_gaps and not self.treatment.allow_missing)

    def segments_within(self, rows: int) -> int:
        """The segment at which about this many more rows end, or ENDLESS if the list ends first."""
        self._read_while(lambda held: held <= rows)
        return int(self._held.segment[rows]) + 1 if len(self._held) > rows else ENDLESS

    def goes_beyond(self, segment: int) -> bool:
        self._read_while(lambda _: self._end <= segment)
        return self._end > segment

    def count(self) -> LineCount:
        """Reads to the end."""
        self.goes_beyond(ENDLESS)
        listing = self.listing
        if self.has_ids:
            return LineCount(listing.origin, listing.segments or self._end, unit="segment", cure=listing.cure)
        return LineCount(listing.origin, self._lines, self._blank_tail, listing.block, listing.unit, listing.cure)

    def check_complete(self, segments: int) -> None:
        """Refuse a list that lacks some of these segments, unless that is allowed."""
        lacking = segments - self._present
        if not self.has_ids or lacking <= 0:
            return
        if not self.treatment.allow_missing:
            raise self._missing_error(segments, lacking)
        self._check_filling(lacking)
        first = min([self._first_missing, *self._gaps(segments)])
        missing = counted(lacking, "missing segment")
        log.warning("%s: blank lines stand in for %s, from id %s", self.listing.origin, missing, self._name(first))

    def check_scores(self, segments: int) -> None:
        lines = self._lines if self.has_ids else segments * self.listing.block
        for scores in self.treatment.scores:
            scores.check_count(lines, self._lines - lines, self.listing.origin)

    def take(self, start: int, stop: int) -> SystemList:
        """Hand over these segments, which must be the next ones."""
        cut = int(np.searchsorted(self._held.segment, stop))
        rows, self._held, self._start = self._held.take(slice(cut)), self._held.take(slice(cut, None)), stop
        if not len(self._held):
            self._held = Rows.concatenate([self._held])  # an empty slice would keep the whole buffers alive
        sizes = np.bincount(rows.segment - start, minlength=stop - start)
        if not sizes.all():
            rows = self._fill_in(rows, start + np.flatnonzero(sizes == 0))
        columns = rows.columns
        return SystemList(rows.texts, offsets_of(np.maximum(sizes, 1)), columns, frozenset(columns.sparse), rows.scores)

    def _read_while(self, wanted: Callable[[int], bool]) -> None:
        def more(held: int) -> Iterator[Rows]:
            while wanted(held):
                batch = next(self._batches, None)
                if batch is None:
                    self._ended = True
                    return
                self._end = int(batch.segment[-1]) + 1
                self._present += len(batch.run_offsets) - 1
                held += len(batch)
                yield batch

        if not self._ended and wanted(len(self._held)):
            self._held = Rows.concatenate(chain([self._held], more(len(self._held))))

    def _admit(self, batch: Rows) -> Rows:
        """What must see every line in the order of the file: counts, checks and outside scores."""
        check_text_sizes(batch.texts.ends - batch.texts.starts, batch.line, self.listing.origin)
        scores = {name: values for file in self.treatment.scores for name, values in file.take(batch).items()}
        self._lines += len(batch)
        if not self.has_ids:
            last = next((row for row in reversed(range(len(batch))) if not _is_blank_line(batch, row)), None)
            self._blank_tail = self._blank_tail + len(batch) if last is None else len(batch) - 1 - last
            batch = replace(batch, segment=batch.segment // self.listing.block)
        self._check_values(batch)
        return replace(batch, scores={**batch.scores, **scores})

    def _treat(self, rows: Rows) -> Rows:
        treatment = self.treatment
        if self.listing.block > 1:
            rows = _without_padding(rows)
        if treatment.top_k:
            offsets = rows.run_offsets
            rows = rows.take(np.flatnonzero(np.arange(len(rows)) - offsets[group_of(offsets)] < treatment.top_k))
        if treatment.steps:
            texts: Iterator[str] = iter(rows.texts)
            for step in treatment.steps:
                texts = map(step, texts)
            rows = replace(rows, texts=Texts.of(texts))
        return treatment.merge_duplicates(rows)

    def _check_values(self, batch: Rows) -> None:
        usable = batch.columns.finite() if batch.unscored is None else batch.columns.finite() | batch.unscored
        if not usable.all():
            self._warn_not_finite(batch, batch.columns, int(np.argmin(usable)))
        for name, values in batch.columns.dense.items():
            if is_log_probability(name) or (name == TOTAL and self.listing.log_total):
                for row in np.flatnonzero((values > _ROUNDING) & usable)[:1]:
                    message = f"{name} is {values[row]:g}, but a log-probability cannot be positive; is it a cost?"
                    self._warn_once("positive", int(batch.line[row]), message)

    def _warn_not_finite(self, rows: Rows, columns: Columns[str], row: int) -> None:
        own = columns.take(np.array([row]))
        sparse = zip((own.sparse[index] for index in own.entries.column), own.entries.value, strict=True)
        values = chain(((name, values[0]) for name, values in own.dense.items()), sparse)
        name, value = next((name, value) for name, value in values if not np.isfinite(value))
        message = f"{name} is {value}; a candidate with a NaN or infinite value loses to any without"
        self._warn_once("not finite", int(rows.line[row]), message)

    def _warn_once(self, kind: str, line: int, message: str) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            log.warning("%s, line %d: %s", self.listing.origin, line, message)

    def _fill_in(self, rows: Rows, missing: np.ndarray) -> Rows:
        """A blank candidate for each missing segment, with NaN for its scores so that it loses to any other."""
        self._filled_in += len(missing)
        self._check_filling(self._filled_in)
        self._first_missing = min(self._first_missing, int(missing[0]))
        unknown, nowhere = np.full(len(missing), np.nan), np.zeros(len(missing), np.int64)
        columns = Columns(len(missing), dict.fromkeys(rows.columns.dense, unknown))
        texts = Texts(rows.texts.data[:0], nowhere, nowhere)
        joined = Rows.concatenate([rows, Rows(texts, missing, nowhere, columns, dict.fromkeys(rows.scores, unknown))])
        return joined.take(np.argsort(joined.segment, kind="stable"))

    def _check_filling(self, segments: int) -> None:
        if segments > limits.MISSING_SEGMENTS:
            problem = f"lacks more than the limit of {limits.MISSING_SEGMENTS:,} segments"
            raise InputError(problem, path=self.listing.origin, cure="Check its ids.")

    def _missing_error(self, segments: int, lacking: int) -> InputError:
        gaps = self._gaps(segments)
        ids = listed(map(self._name, gaps)) + (f" and {lacking - len(gaps)} more" if lacking > len(gaps) else "")
        cure = "Translate them, or give --allow-missing to take them as blank lines."
        if self.listing.reader and self.listing.order.ids:
            cure += " To use only a part, such as one language pair, give --where KEY=PATTERN."
        if gaps[0] == 0 and self._present and not self.listing.name_segment:
            cure = f"Ids must count from {self.listing.first_id}. If they do: {cure[0].lower()}{cure[1:]}"
        problem = f"lacks {lacking} of {counted(segments, 'segment')}: {'id' if lacking == 1 else 'ids'} {ids}"
        return InputError(problem, path=self.listing.origin, cure=cure)

    def _gaps(self, segments: int) -> list[int]:
        """The first few missing segments that were not handed over. Looks at no more segments than it must."""
        near = np.arange(self._start, min(segments, self._start + len(self._held) + _MISSING_SHOWN))
        return np.setdiff1d(near, self._held.segment)[:_MISSING_SHOWN].tolist()

    def _name(self, segment: int) -> str:
        name = self.listing.name_segment
        return name(segment) if name else str(segment + (self.listing.first_id or 0))


def check_text_sizes(sizes: np.ndarray, lines: np.ndarray, origin: str) -> None:
    for row in np.flatnonzero(sizes > limits.TEXT_BYTES)[:1]:
        problem = f"the text is longer than the limit of {limits.TEXT_BYTES >> 20} MiB"
        raise InputError(problem, path=origin, line=int(lines[row]), cure="Split it into segments.")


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
