"""Cutting open streams into blocks of whole documents, each a Corpus."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from nbest.errors import InputError
from nbest.formats.records.candidates import ORIGIN
from nbest.loading.candidates import ENDLESS, CandidateStream
from nbest.loading.checks.corpus import Checks
from nbest.loading.counts import agree_on_segments
from nbest.loading.lines import LineStream
from nbest.loading.options import ReadOptions
from nbest.loading.scores.sources import negated, pool_and_metric
from nbest.pool.origins import Origins
from nbest.pool.pool import Corpus, SystemList

_NO_REFERENCE = "NO TRANSLATION AVAILABLE"
"""What WMT's unwrapping script writes where a translator left a segment out."""


@dataclass(frozen=True)
class Streams:
    systems: dict[str, CandidateStream]
    references: list[LineStream]
    sources: dict[str, LineStream]
    documents: LineStream | None
    labels: LineStream | None = None
    options: ReadOptions = field(default_factory=ReadOptions)

    @property
    def aligned(self) -> list[LineStream]:
        return [*self.references, *self.sources.values(), *filter(None, [self.documents, self.labels])]

    def blocks(self, candidates: int) -> Iterator[Corpus]:
        checks = Checks(
            {name: stream.listing.origin for name, stream in self.systems.items()},
            [stream.origin for stream in self.references],
            {name: stream.origin for name, stream in self.sources.items()},
        )
        start, is_last = 0, False
        while not is_last:
            stop = min(
                stream.segments_within(max(1, candidates // len(self.systems))) for stream in self.systems.values()
            )
            if self.documents and stop != ENDLESS:
                stop = self.documents.end_of_run(stop)
            is_last = not self._go_beyond(stop)
            if is_last:
                stop = self._count_segments(start, checks)
            corpus = self._take(start, stop)
            checks.look_at(replace(corpus, given_order=tuple(self.systems)) if self.options.absent else corpus)
            if is_last:
                checks.report()
            yield corpus
            start = stop

    def _go_beyond(self, segment: int) -> bool:
        """Whether a sound block ends here and another follows. If not, the rest is read and the counts are checked."""
        going = [stream.goes_beyond(segment) for stream in self.systems.values()]
        for stream, goes in zip(self.systems.values(), going, strict=True):
            if stream.is_faulty or not (goes or (stream.has_ids and stream.treatment.allow_missing)):
                return False
        return any(going) and all(stream.goes_beyond(segment) for stream in self.aligned)

    def _count_segments(self, start: int, checks: Checks) -> int:
        """Files without ids say how many segments there are. Lists with ids may lack some, but may not have more."""
        systems = list(self.systems.values())
        counts = [stream.count() for stream in self.aligned]
        counts += [stream.count() for stream in systems if not stream.has_ids or stream.listing.segments]
        lists = [stream.count() for stream in systems if stream.has_ids and not stream.listing.segments]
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
            if start < common and not any(stream.has_gaps for stream in systems):
                checks.look_for_shifts(replace(self._take(start, common), given_order=tuple(self.systems)))
            raise
        if not segments:
            raise InputError("is empty", path=systems[0].listing.origin, cure="Check that it was written whole.")
        for stream in systems:
            stream.check_complete(segments)
            stream.check_scores(segments)
        return segments

    def _take(self, start: int, stop: int) -> Corpus:
        lists = {name: stream.take(start, stop) for name, stream in self.systems.items()}
        origins = self._take_origins(lists, start, stop)
        unknown = {key: np.full(stop - start, np.nan) for part in lists.values() for key in part.scores}
        for name in self.options.absent:
            lists[name] = replace(SystemList.of([""] * (stop - start)), scores=unknown)
        pool, metric_scores = pool_and_metric(lists)
        documents = None
        if self.documents:
            numbers: dict[str, int] = {}
            documents = np.array(
                [numbers.setdefault(d.strip(), len(numbers)) for d in self.documents.take(start, stop)]
            )
        references = [["" if line == _NO_REFERENCE else line for line in s.take(start, stop)] for s in self.references]
        sources = {name: stream.take(start, stop) for name, stream in self.sources.items()}
        files = [file for stream in self.systems.values() for file in stream.treatment.scores]
        lower = negated(files, metrics=False), negated(files, metrics=True)
        corpus = Corpus(pool, tuple(lists), references, sources, documents, metric_scores, start, *lower)
        labels = [label.strip() for label in self.labels.take(start, stop)] if self.labels else None
        return replace(corpus, labels=labels, origins=origins)

    def _take_origins(self, lists: dict[str, SystemList], start: int, stop: int) -> Origins | None:
        """Takes the score ORIGIN out of these lists. Where no records are kept, this has only the ids."""
        order = next(iter(self.systems.values())).listing.order
        if order.ids is None and not self.options.keep_records:
            return None
        shapes, candidates = {}, {}
        for name, stream in self.systems.items():
            if (reader := stream.listing.reader) and reader.origins is not None:
                scores = dict(lists[name].scores)
                places = scores.pop(ORIGIN, np.full(stop - start, np.nan)).tolist()
                own = [None if np.isnan(place) else reader.origins[int(place)] for place in places]
                shapes[name], candidates[name] = reader.shape, [own[a:b] for a, b in pairwise(lists[name].offsets)]
                lists[name] = replace(lists[name], scores=scores)
        id_key = order.leader.id_keys[0] if order.leader and len(order.leader.id_keys) == 1 else "id"
        return Origins([order.name(segment) for segment in range(start, stop)], id_key, shapes, candidates)
