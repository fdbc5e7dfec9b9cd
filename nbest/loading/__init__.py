"""From files or lists of strings to a Corpus, whole or in blocks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from nbest.errors import InputError, listed
from nbest.files.reading import FilePath
from nbest.formats.scores import METRIC, ScoreRows
from nbest.loading.candidates import ENDLESS, CandidateStream, Listing, Treatment
from nbest.loading.checks import Checks
from nbest.loading.counts import agree_on_segments
from nbest.loading.duplicates import DUPLICATE_RULES
from nbest.loading.inputs import Inputs, Lines, ReadOptions, Scores, Sources, Systems
from nbest.loading.lines import LineStream
from nbest.loading.naming import require_distinct
from nbest.loading.opening import Opener
from nbest.loading.postprocess import Step
from nbest.pool.pool import ALL_SYSTEMS, Corpus, Pool, SystemList

__all__ = ["ReadOptions", "input_paths", "iter_corpus", "load_corpus", "open_listings"]

T = TypeVar("T")
Rename = Callable[[list[str]], Sequence[str]]

BLOCK_CANDIDATES = 50_000
_DEFAULTS = ReadOptions()
_NO_REFERENCE = "NO TRANSLATION AVAILABLE"
"""What WMT's unwrapping script writes where a translator left a segment out."""


def load_corpus(
    systems: Systems,
    *,
    references: Sequence[Lines] | None = (),
    sources: Sources = None,
    docs: Lines | None = None,
    scores: Scores = (),
    metric_scores: Scores = (),
    options: ReadOptions = _DEFAULTS,
    rename: Rename | None = None,
    jobs: int | None = None,
) -> Corpus:
    """Read and check a dev or test set. A string in place of a list, or in a list of files, is always a path.

    systems: `[NAME=]PATH` each, or by name a path, a string or list of strings for each segment, or a SystemList.
    references: each a path, or a string for each segment; a blank or None where it lacks one.
    sources: a path, `[SYSTEM=]FILE` each, or by system a path or sentences. `{"": sentences}` is for all systems.
    docs: a path, or a document id for each segment.
    scores: `FEATURE[:SYSTEM]=FILE` each, or by `FEATURE[:SYSTEM]` a path or a row for each candidate line.
    metric_scores: `SYSTEM=FILE` each, or by system a path or numbers. A system without them has NaN.
    rename: from the systems' names to those that the corpus shall have. Other arguments may use either.
    """
    inputs = Inputs.of(systems, references, sources, docs, scores, metric_scores)
    return next(_open(inputs, options, rename, jobs).blocks(ENDLESS))


def iter_corpus(
    systems: Systems,
    *,
    references: Sequence[Lines] | None = (),
    sources: Sources = None,
    docs: Lines | None = None,
    scores: Scores = (),
    metric_scores: Scores = (),
    options: ReadOptions = _DEFAULTS,
    rename: Rename | None = None,
    jobs: int | None = None,
) -> Iterator[Corpus]:
    """As `load_corpus`, in blocks of whole documents. A fault late in a file is raised after earlier blocks."""
    inputs = Inputs.of(systems, references, sources, docs, scores, metric_scores)
    return _open(inputs, options, rename, jobs).blocks(BLOCK_CANDIDATES)


def input_paths(
    systems: Systems,
    *,
    references: Sequence[Lines] | None = (),
    sources: Sources = None,
    docs: Lines | None = None,
    scores: Scores = (),
    metric_scores: Scores = (),
) -> list[FilePath]:
    """The files among `load_corpus`'s arguments, for `check_output`."""
    return Inputs.of(systems, references, sources, docs, scores, metric_scores).paths()


@dataclass(frozen=True)
class _Streams:
    systems: dict[str, CandidateStream]
    references: list[LineStream]
    sources: dict[str, LineStream]
    documents: LineStream | None

    @property
    def aligned(self) -> list[LineStream]:
        return [*self.references, *self.sources.values(), *filter(None, [self.documents])]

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
            checks.look_at(corpus)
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
                checks.look_for_shifts(self._take(start, common))
            raise
        if not segments:
            raise InputError("is empty", path=systems[0].listing.origin, cure="Check that it was written whole.")
        for stream in systems:
            stream.check_complete(segments)
            stream.check_scores(segments)
        return segments

    def _take(self, start: int, stop: int) -> Corpus:
        pool, metric_scores = _pool_and_metric({name: s.take(start, stop) for name, s in self.systems.items()})
        documents = None
        if self.documents:
            numbers: dict[str, int] = {}
            documents = np.array(
                [numbers.setdefault(d.strip(), len(numbers)) for d in self.documents.take(start, stop)]
            )
        references = [["" if line == _NO_REFERENCE else line for line in s.take(start, stop)] for s in self.references]
        sources = {name: stream.take(start, stop) for name, stream in self.sources.items()}
        return Corpus(pool, tuple(self.systems), references, sources, documents, metric_scores, start)


def _pool_and_metric(lists: dict[str, SystemList]) -> tuple[Pool, np.ndarray | None]:
    if any(METRIC in part.scores for part in lists.values()):
        for name, part in lists.items():
            lists[name] = replace(part, scores={METRIC: np.full(len(part.texts), np.nan), **part.scores})
    pool = Pool.merge(lists)
    scores = dict(pool.scores)
    metric_scores = scores.pop(METRIC, None)
    return replace(pool, scores=scores), metric_scores


class _Names:
    """Finds a system by its given or its final name."""

    def __init__(self, given: list[str], rename: Rename | None) -> None:
        self.final = list(rename(list(given))) if rename else given
        require_distinct(self.final, given)
        self._by_name = dict(zip(given, self.final, strict=True)) | {name: name for name in self.final}

    def resolve(self, name: str, flag: str) -> str:
        if name != ALL_SYSTEMS and name not in self._by_name:
            raise InputError(
                f"{flag} names the system {name!r}, which is not given", cure=f"Use one of: {listed(self.final)}."
            )
        return self._by_name.get(name, ALL_SYSTEMS)

    def resolve_keys(self, by_system: Mapping[str, T], flag: str) -> dict[str, T]:
        return {self.resolve(name, flag): value for name, value in by_system.items()}


@dataclass(frozen=True)
class OpenInputs:
    """The inputs as they are in their files, by the systems' final names: nothing is sorted, filtered or checked."""

    systems: dict[str, Listing]
    references: list[LineStream]
    sources: dict[str, LineStream]
    documents: LineStream | None
    steps: dict[str, list[Step]]
    scores: dict[str, list[ScoreRows]]

    def steps_of(self, system: str) -> list[Step]:
        return self.steps.get(system, self.steps.get(ALL_SYSTEMS, []))


def open_listings(inputs: Inputs, options: ReadOptions, jobs: int | None, rename: Rename | None = None) -> OpenInputs:
    # The first marked-up file fixes the order of segments, and the source is the likeliest to have them all.
    opener = Opener(options, jobs)
    sources = {system: opener.source(given, system) for system, given in inputs.sources.items()}
    documents = None if inputs.docs is None else opener.documents(inputs.docs)
    references = [stream for index, given in enumerate(inputs.references) for stream in opener.references(given, index)]
    listings = _open_systems(opener, inputs, options, rename)
    names = _Names(list(listings), rename)
    return OpenInputs(
        dict(zip(names.final, listings.values(), strict=True)),
        references,
        names.resolve_keys(sources, "--source"),
        documents,
        names.resolve_keys(options.steps(), "--postprocess"),
        _open_scores(inputs, names, options.encoding),
    )


def _open(inputs: Inputs, options: ReadOptions, rename: Rename | None, jobs: int | None) -> _Streams:
    opened = open_listings(inputs, options, jobs, rename)
    rule = DUPLICATE_RULES[options.duplicates]
    systems = {}
    for name, listing in opened.systems.items():
        treatment = Treatment(opened.scores[name], options.top_k, opened.steps_of(name), rule, options.allow_missing)
        systems[name] = CandidateStream(listing, treatment)
    return _Streams(systems, opened.references, opened.sources, opened.documents)


def _open_systems(opener: Opener, inputs: Inputs, options: ReadOptions, rename: Rename | None) -> dict[str, Listing]:
    # A marked-up file's systems have no names until it is read, so renaming comes this early only where it must.
    uses_final_names = options.formats().keys() - {ALL_SYSTEMS, *inputs.systems}
    names = _Names(list(inputs.systems), rename if uses_final_names else None)
    formats = names.resolve_keys(options.formats(), "--input-format")
    listings: list[tuple[str, Listing]] = []
    for (name, given), final in zip(inputs.systems.items(), names.final, strict=True):
        format_name = formats.get(final, formats.get(ALL_SYSTEMS))
        listings += opener.systems(name, given, name in inputs.named, format_name).items()
    require_distinct([name for name, _ in listings], [listing.origin for _, listing in listings])
    return dict(listings)


def _open_scores(inputs: Inputs, names: _Names, encoding: str | None) -> dict[str, list[ScoreRows]]:
    by_feature: dict[str, dict[str, ScoreRows]] = {}
    for scores in inputs.scores:
        flag, prefix = ("--metric-scores", "") if scores.feature == METRIC else ("--scores", f"{scores.feature}:")
        if not scores.system and len(names.final) > 1:
            problem = f"{flag} {scores.feature}".strip() + " does not say which system it scores"
            raise InputError(problem, cure=f"Give {flag} {prefix}SYSTEM=FILE for each of: {listed(names.final)}.")
        system = names.resolve(scores.system, flag) if scores.system else names.final[0]
        files = by_feature.setdefault(scores.feature, {})
        if system in files:
            raise InputError(f"{flag} {prefix}{system} is given twice", cure="Give it once.")
        files[system] = ScoreRows(scores.feature, scores.given, f"the scores {prefix}{system}", encoding)
    for feature, files in by_feature.items():
        if feature != METRIC:
            _check_shared(feature, files, names.final)
    return {name: [files[name] for files in by_feature.values() if name in files] for name in names.final}


def _check_shared(feature: str, files: Mapping[str, ScoreRows], systems: Sequence[str]) -> None:
    """An outside score has one weight for all systems, so all need the same columns."""
    if lacking := [system for system in systems if system not in files]:
        cure = f"Give --scores {feature}:{lacking[0]}=FILE too."
        raise InputError(f"the score {feature} is given for {listed(files)}, but not for {listed(lacking)}", cure=cure)
    first, *others = files.values()
    for other in others:
        if other.columns != first.columns:
            problem = f"has rows of {len(other.columns)}, but {first.origin} has rows of {len(first.columns)}"
            raise InputError(problem, path=other.origin, cure=f"Give {feature} the same columns for every system.")
