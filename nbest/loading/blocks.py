"""Cutting the open inputs into blocks of whole documents, each a Corpus."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from nbest.compute.arrays import Floats, Ints, offsets_of
from nbest.errors import InputError
from nbest.loading.candidates import ENDLESS, CandidateLines, prepare_segments
from nbest.loading.checks.corpus import Checks
from nbest.loading.lines import LineCount, agree_on_segments
from nbest.loading.listings import OpenInputs
from nbest.loading.options import ReadOptions
from nbest.loading.segments import CandidateStream, MissingSegments, whole_segments
from nbest.pool.origins import Origins
from nbest.pool.pool import Corpus, Pool, SystemList

_NO_REFERENCE = "NO TRANSLATION AVAILABLE"
"""What WMT's unwrapping script writes where a translator left a segment out."""


class _System:
    """The stages that one system's candidates pass through, from its lines to whole segments."""

    def __init__(self, opened: OpenInputs, name: str, options: ReadOptions, numbered: bool) -> None:
        self.listing = listing = opened.systems[name]
        self.lines = CandidateLines(listing, opened.scores[name], numbered)
        batches = whole_segments(map(self.lines.admit, listing.batches), listing)
        self.stream = CandidateStream(prepare_segments(rows, listing, options) for rows in batches)
        self.missing = MissingSegments(listing, bool(options.allow_missing))

    @property
    def has_gaps(self) -> bool:
        stream, stated = self.stream, self.listing.segments
        return stream.n_present < (stated if stream.is_exhausted and stated else stream.end)

    def count(self) -> LineCount:
        """Reads to the end."""
        self.stream.goes_beyond(ENDLESS)
        listing, lines = self.listing, self.lines
        if listing.has_ids:
            return LineCount(listing.origin, listing.segments or self.stream.end, unit="segment", hint=listing.hint)
        return LineCount(listing.origin, lines.n_lines, lines.blank_tail, listing.block, listing.unit, listing.hint)

    def take(self, start: int, stop: int) -> SystemList:
        rows = self.stream.take(stop)
        sizes = np.bincount(rows.segment - start, minlength=stop - start)
        if not sizes.all():
            rows = self.missing.fill(rows, start + np.flatnonzero(sizes == 0))
        offsets, sparse = offsets_of(np.maximum(sizes, 1)), frozenset(rows.columns.sparse)
        return SystemList(rows.texts, offsets, rows.columns, sparse, rows.scores, rows.metrics, rows.position)


class BlockReader:
    def __init__(self, opened: OpenInputs, options: ReadOptions, numbered: bool = False) -> None:
        """With `numbered`, each corpus has `positions`."""
        self._opened, self._options, self._numbered = opened, options, numbered
        needs_places = numbered or options.keep_records or options.paragraph_scores
        self._systems = {name: _System(opened, name, options, needs_places) for name in opened.systems}
        self._last_segment: dict[str, int] = {}
        self._aligned = [*opened.references, *opened.sources.values(), *filter(None, [opened.documents, opened.labels])]

    @property
    def n_lines(self) -> dict[str, int]:
        """How many candidate lines of each system have been read."""
        return {name: system.lines.n_lines for name, system in self._systems.items()}

    def blocks(self, candidates: int) -> Iterator[Corpus]:
        """Blocks of about this many candidates."""
        opened, share = self._opened, max(1, candidates // len(self._systems))
        checks = Checks(
            {name: listing.origin for name, listing in opened.systems.items()},
            [stream.origin for stream in opened.references],
            {name: stream.origin for name, stream in opened.sources.items()},
        )
        start, is_last = 0, False
        while not is_last:
            stop = min(system.stream.segments_within(share) for system in self._systems.values())
            if opened.documents and stop != ENDLESS:
                stop = opened.documents.end_of_run(stop)
            is_last = not self._go_beyond(stop)
            if is_last:
                stop = self._count_segments(start, checks)
            corpus = self._take(start, stop)
            checks.look_at(replace(corpus, given_order=tuple(self._systems)) if self._options.absent else corpus)
            if is_last:
                checks.report()
            yield corpus
            start = stop

    def _go_beyond(self, segment: int) -> bool:
        """Whether another block follows. It is False after a fault too, since the error needs the final counts."""
        going, may_lack = [s.stream.goes_beyond(segment) for s in self._systems.values()], self._options.allow_missing
        for system, goes in zip(self._systems.values(), going, strict=True):
            is_faulty = any(file.ran_out for file in system.lines.score_files) or (system.has_gaps and not may_lack)
            if is_faulty or not (goes or (system.listing.has_ids and may_lack)):
                return False
        return any(going) and all(stream.goes_beyond(segment) for stream in self._aligned)

    def _count_segments(self, start: int, checks: Checks) -> int:
        """Files without ids say how many segments there are. Lists with ids may lack some, but may not have more."""
        systems = list(self._systems.values())
        counts = [stream.count() for stream in self._aligned]
        counts += [system.count() for system in systems if not system.listing.has_ids or system.listing.segments]
        lists = [system.count() for system in systems if system.listing.has_ids and not system.listing.segments]
        if lists:
            longest = max(lists, key=lambda count: count.lines)
            fewest = max((-((count.blank_tail - count.lines) // count.per_segment) for count in counts), default=0)
            if longest.lines >= fewest:
                counts.append(longest)
        try:
            segments = agree_on_segments(counts)
        except InputError:
            # The segments that all files have can still show where a line was lost or added.
            common = min(count.segments for count in counts + lists)
            if start < common and not any(system.has_gaps for system in systems):
                checks.look_for_shifts(replace(self._take(start, common), given_order=tuple(self._systems)))
            raise
        if not segments:
            raise InputError("is empty", path=systems[0].listing.origin, hint="Check that it was written whole.")
        for system in systems:
            system.missing.check(system.stream, segments)
            system.lines.check_score_counts(segments)
        return segments

    def _take(self, start: int, stop: int) -> Corpus:
        opened = self._opened
        lists = {name: system.take(start, stop) for name, system in self._systems.items()}
        lists |= {name: SystemList.of([""] * (stop - start)) for name in self._options.absent}
        pool = Pool.merge(lists)
        documents = None
        if opened.documents:
            numbers: dict[str, int] = {}
            names = [name.strip() for name in opened.documents.take(start, stop)]
            if self._options.whole_documents:
                self._check_together(names, start, opened.documents.origin)
            documents = np.array([numbers.setdefault(name, len(numbers)) for name in names])
        negated = [file.use for files in opened.scores.values() for file in files if file.use.negated]
        positions = {name: part.positions for name, part in lists.items() if part.positions is not None}
        return Corpus(
            pool,
            tuple(lists),
            [["" if line == _NO_REFERENCE else line for line in s.take(start, stop)] for s in opened.references],
            {name: stream.take(start, stop) for name, stream in opened.sources.items()},
            documents,
            metric_scores=pool.interleave_columns({name: part.metrics for name, part in lists.items()}) or None,
            first_segment=start,
            negated_scores=frozenset(use.name for use in negated if not use.is_metric),
            negated_metrics=frozenset(use.name for use in negated if use.is_metric),
            labels=[label.strip() for label in opened.labels.take(start, stop)] if opened.labels else None,
            origins=self._origins(lists, start, stop),
            positions=pool.interleave(positions, fill=-1) if self._numbered else None,
            paragraph_scores=self._paragraph_scores(pool, positions) if self._options.paragraph_scores else {},
        )

    def _paragraph_scores(
        self, pool: Pool, positions: Mapping[str, Ints]
    ) -> dict[tuple[str, bool], list[Floats | None]]:
        scores: dict[tuple[str, bool], list[Floats | None]] = {}
        for system, places in positions.items():
            rows = np.flatnonzero(pool.system == pool.systems.index(system)).tolist()
            for file in self._opened.scores[system]:
                if file.paragraphs:
                    listed = scores.setdefault((file.use.name, file.use.is_metric), [None] * len(pool))
                    for row, place in zip(rows, places.tolist(), strict=True):
                        listed[row] = file.paragraphs.pop(place, None)
        return scores

    def _check_together(self, documents: list[str], start: int, origin: str) -> None:
        for segment, name in enumerate(documents, start):
            if self._last_segment.get(name, segment - 1) != segment - 1:
                problem = f"the document {name!r} ended with segment {self._last_segment[name] + 1}"
                hint = "For --per-document, keep a document's segments together, or give each part its own id."
                raise InputError(f"{problem}, and starts again at segment {segment + 1}", path=origin, hint=hint)
            self._last_segment[name] = segment

    def _origins(self, lists: Mapping[str, SystemList], start: int, stop: int) -> Origins | None:
        """Unless records are kept, the result holds only the ids."""
        order = next(iter(self._opened.systems.values())).order
        if order.ids is None and not self._options.keep_records:
            return None
        shapes, candidates = {}, {}
        for name, listing in self._opened.systems.items():
            if (reader := listing.reader) and reader.origins is not None:
                positions = lists[name].positions
                positions = np.full(stop - start, -1) if positions is None else positions
                origins = [None if position < 0 else reader.origins[position] for position in positions.tolist()]
                shapes[name], candidates[name] = reader.shape, [origins[a:b] for a, b in pairwise(lists[name].offsets)]
        id_key = order.leader.id_keys[0] if order.leader and len(order.leader.id_keys) == 1 else "id"
        return Origins([order.name(segment) for segment in range(start, stop)], id_key, shapes, candidates)
