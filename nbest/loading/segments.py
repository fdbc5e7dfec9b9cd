"""One system's candidates as whole segments in order, handed over a range at a time, and the segments that it lacks."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from nbest.compute.arrays import Ints
from nbest.errors import InputError, counted, listed, log
from nbest.files import limits
from nbest.formats.rows import Rows
from nbest.loading.candidates import ENDLESS, Listing
from nbest.pool.columns import Columns
from nbest.pool.texts import Texts

_MISSING_SHOWN = 12


def whole_segments(batches: Iterator[Rows], listing: Listing) -> Iterator[Rows]:
    """Stream while the ids count up. From the first that does not, read all the rest and sort it.

    Lines of one segment that are apart usually mean that two files were joined. They are an error, unless the
    format allows `scattered` lines and they show before any segment was handed on.
    """
    held: list[Rows] = []
    handed_on, last = 0, -1
    for batch in batches:
        steps = np.diff(batch.segment, prepend=last)
        if ((steps < 0) | (steps > 1)).any():
            rest = Rows.concatenate(chain(held, [batch], batches))
            yield _sorted(rest, handed_on, listing)
            return
        last = int(batch.segment[-1])
        if last > handed_on:
            first, cut = np.searchsorted(batch.segment, [handed_on + 1, last]).tolist()
            yield Rows.concatenate([*held, batch.take(slice(first))])
            if first < cut:
                yield batch.take(slice(first, cut))
            held, handed_on, batch = [], last, batch.take(slice(cut, None))
        held.append(batch)
    if held:
        yield Rows.concatenate(held)


def _sorted(rows: Rows, handed_on: int, listing: Listing) -> Rows:
    starts = rows.run_offsets[:-1]
    again = np.ones(len(starts), bool)
    again[np.unique(rows.segment[starts], return_index=True)[1]] = False
    repeats = starts[again | (rows.segment[starts] < handed_on)]
    if len(repeats):
        line = int(rows.line[repeats[0]])
        problem = f"id {listing.id_of(int(rows.segment[repeats[0]]))} comes again after other ids"
        if handed_on or not listing.scattered:
            hint = (
                "If parts of a test set were joined, renumber them so that the ids run on. "
                "If these are more candidates for the same segments, sort the lines by id (sort -s -n -k1,1)."
            )
            raise InputError(problem, path=listing.origin, line=line, hint=hint)
        log.warning("%s, line %d: %s; all lines with one id are taken as one segment", listing.origin, line, problem)
    return rows.take(np.argsort(rows.segment, kind="stable"))


class CandidateStream:
    """A buffer of the segments that have been read and not yet handed over."""

    def __init__(self, batches: Iterator[Rows]) -> None:
        """Each batch holds whole segments, in order."""
        self._batches, self._held = batches, Rows.concatenate([])
        self._start = self.end = self.n_present = 0
        """The buffer covers the segments from `_start` to `end`. `n_present` segments so far had a candidate."""
        self.is_exhausted = False

    def segments_within(self, rows: int) -> int:
        """The segment at which about this many more rows end, or ENDLESS if the list ends first."""
        self._read_while(lambda held: held <= rows)
        return int(self._held.segment[rows]) + 1 if len(self._held) > rows else ENDLESS

    def goes_beyond(self, segment: int) -> bool:
        self._read_while(lambda _: self.end <= segment)
        return self.end > segment

    def gaps(self, segments: int) -> list[int]:
        """The first few segments, of those not yet handed over, that have no candidate."""
        near = np.arange(self._start, min(segments, self._start + len(self._held) + _MISSING_SHOWN))
        return np.setdiff1d(near, self._held.segment)[:_MISSING_SHOWN].tolist()

    def take(self, stop: int) -> Rows:
        """Hand over the segments before `stop`."""
        cut = int(np.searchsorted(self._held.segment, stop))
        rows, self._held, self._start = self._held.take(slice(cut)), self._held.take(slice(cut, None)), stop
        if not len(self._held):
            self._held = Rows.concatenate([self._held])  # an empty slice would keep the whole buffers alive
        return rows

    def _read_while(self, wanted: Callable[[int], bool]) -> None:
        def more(held: int) -> Iterator[Rows]:
            while wanted(held):
                batch = next(self._batches, None)
                if batch is None:
                    self.is_exhausted = True
                    return
                self.end = int(batch.segment[-1]) + 1
                self.n_present += len(batch.run_offsets) - 1
                held += len(batch)
                yield batch

        if not self.is_exhausted and wanted(len(self._held)):
            self._held = Rows.concatenate(chain([self._held], more(len(self._held))))


class MissingSegments:
    """Refuses a list that lacks segments, or with `--allow-missing` fills them with blanks."""

    def __init__(self, listing: Listing, allowed: bool) -> None:
        self._listing, self._allowed = listing, allowed
        self._n_filled, self._first = 0, ENDLESS

    def fill(self, rows: Rows, missing: Ints) -> Rows:
        """Add a blank candidate for each missing segment. Its scores are NaN, so that it loses to any other."""
        self._n_filled += len(missing)
        self._check_limit(self._n_filled)
        self._first = min(self._first, int(missing[0]))
        unknown, zeros = np.full(len(missing), np.nan), np.zeros(len(missing), np.int64)
        dense, scores, metrics = (dict.fromkeys(c, unknown) for c in (rows.columns.dense, rows.scores, rows.metrics))
        texts, position = Texts(rows.texts.data[:0], zeros, zeros), None if rows.position is None else zeros - 1
        blanks = Rows(texts, missing, zeros, Columns(len(missing), dense), scores, metrics, position)
        joined = Rows.concatenate([rows, blanks])
        return joined.take(np.argsort(joined.segment, kind="stable"))

    def check(self, stream: CandidateStream, segments: int) -> None:
        """Call this once the stream has been read to its end and the number of segments is known."""
        listing, lacking = self._listing, segments - stream.n_present
        if not listing.has_ids or lacking <= 0:
            return
        gaps = stream.gaps(segments)
        if self._allowed:
            self._check_limit(lacking)
            missing, first = counted(lacking, "missing segment"), listing.id_of(min([self._first, *gaps]))
            if not listing.states_gaps:
                log.warning("%s: blank lines stand in for %s, from id %s", listing.origin, missing, first)
            return
        ids = listed(map(listing.id_of, gaps)) + (f" and {lacking - len(gaps)} more" if lacking > len(gaps) else "")
        hint = "Translate them, or give --allow-missing to take them as blank lines."
        if listing.reader and listing.order.ids:
            hint += " To use only a part, such as one language pair, give --where KEY=PATTERN."
        if gaps[0] == 0 and stream.n_present and not listing.name_segment:
            hint = f"Ids must count from {listing.first_id}. If they do: {hint[0].lower()}{hint[1:]}"
        problem = f"lacks {lacking} of {counted(segments, 'segment')}: {'id' if lacking == 1 else 'ids'} {ids}"
        raise InputError(problem, path=listing.origin, hint=hint)

    def _check_limit(self, segments: int) -> None:
        if segments > limits.MISSING_SEGMENTS:
            problem = f"lacks more than the limit of {limits.MISSING_SEGMENTS:,} segments"
            raise InputError(problem, path=self._listing.origin, hint="Check its ids.")
