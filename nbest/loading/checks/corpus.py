"""Warnings about input that can be read, but would give a plausible and wrong number."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from nbest.errors import counted, log
from nbest.loading.checks.directions import check_directions
from nbest.loading.checks.marks import Samples, check_marks
from nbest.loading.checks.shifts import (
    LEAST_LINES,
    NET_LINES,
    find_shifts,
    find_source_shift,
    find_unrelated,
    is_unrelated_source,
)
from nbest.pool.pool import Corpus
from nbest.pool.texts import Texts

_WINDOW = 5000
_SAMPLE_LINES = 200
_COPIED_SHARE = 0.9
_REFERENCE_NAME = re.compile(r"(?<![A-Za-z])[Rr]ef(erence)?[A-Z]?(?![A-Za-z])")


class Checks:
    """Checks the blocks of one corpus in order, and gives each warning once."""

    def __init__(self, systems: Mapping[str, str], references: Sequence[str], sources: Mapping[str, str]) -> None:
        """Each argument says where the inputs came from, for the messages."""
        self._systems, self._references, self._sources = systems, references, sources
        self._shifted: set[str] = set()
        self._blanks: Counter[int | None] = Counter()
        self._first_blank: dict[int | None, int] = {}

    def look_at(self, corpus: Corpus) -> None:
        self.look_for_shifts(corpus)
        if corpus.first_segment == 0:
            self._check_samples(corpus, _first_candidates(corpus))
            check_directions(corpus)
        self._count_blank_references(corpus)

    def look_for_shifts(self, corpus: Corpus) -> None:
        if corpus.pool.n_segments < NET_LINES:
            return
        outputs = _first_candidates(corpus)
        if len(outputs) + len(corpus.references) + len(corpus.sources) > 1:
            for start in range(0, corpus.pool.n_segments, _WINDOW):
                self._check_shifts(corpus, outputs, slice(start, start + _WINDOW))

    def report(self) -> None:
        """Give the warnings that need the counts of all blocks."""
        for index, count in self._blanks.items():
            where = f"{counted(count, 'segment')}, from line {self._first_blank[index]}"
            if index is None:
                log.warning("every reference is blank for %s; those are scored against a length of 0", where)
            else:
                log.info("%s: blank for %s; only the other references count there", self._references[index], where)

    def _count_blank_references(self, corpus: Corpus) -> None:
        if not corpus.references:
            return
        blank = np.array([[not line.strip() for line in reference] for reference in corpus.references])
        all_blank = blank.all(axis=0)
        for index, marks in [*enumerate(blank & ~all_blank), (None, all_blank)]:
            if marks.any():
                self._blanks[index] += int(marks.sum())
                self._first_blank.setdefault(index, corpus.first_segment + int(np.argmax(marks)) + 1)

    def _check_shifts(self, corpus: Corpus, outputs: Mapping[str, Texts], window: slice) -> None:
        origins = [*self._references, *(self._systems[name] for name in outputs)]
        files = [Texts.of(reference[window]) for reference in corpus.references]
        files += [texts.take(window) for texts in outputs.values()]
        first_line = corpus.first_segment + window.start + 1
        shifts = find_shifts(files) if len(files) > 1 else []
        for shift in shifts:
            self._warn_shifted(origins[shift.file], origins[shift.against], first_line + shift.start, shift.distance)
        sound = [texts for index, texts in enumerate(files) if all(shift.file != index for shift in shifts)]
        for name, source in corpus.sources.items():
            if stretch := find_source_shift(Texts.of(source[window]), sound):
                self._warn_shifted(self._sources[name], "the translations", first_line + stretch[0], stretch[1])

    def _warn_shifted(self, origin: str, against: str, line: int, distance: int) -> None:
        if origin not in self._shifted:
            self._shifted.add(origin)
            problem = f"{origin} seems shifted by {counted(abs(distance), 'line')} against {against}"
            cause = "is missing or was joined" if distance > 0 else "was added or split"
            log.warning("%s, from near line %d. Look there for a line that %s.", problem, line, cause)

    def _check_samples(self, corpus: Corpus, outputs: Mapping[str, Texts]) -> None:
        step = slice(None, None, max(1, corpus.pool.n_segments // _SAMPLE_LINES))
        systems = {name: list(texts.take(step)) for name, texts in outputs.items()}
        references = {origin: lines[step] for origin, lines in zip(self._references, corpus.references, strict=True)}
        for name, lines in systems.items():
            for origin, reference in references.items():
                if _is_copy(lines, reference):
                    problem = f"system {name} is the same text as the reference {origin}"
                    log.warning("%s. Is a reference listed as a system?", problem)
            # A request of one or two segments may well be `OK`.
            if len(lines) > 2 and _is_copy(lines, (corpus.source_of(name) or [])[step]):
                log.warning("system %s is the same text as the source. Is the source listed as a system?", name)
        self._check_relation(corpus, {**references, **{self._systems[name]: systems[name] for name in systems}}, step)
        cure = "write --ref before it" if references else "leave it out"
        for name in filter(_REFERENCE_NAME.search, systems):
            log.warning("system %s is named like a reference. If it is one, %s.", name, cure)
        check_marks(systems, references, {name: lines[step] for name, lines in corpus.sources.items()})

    def _check_relation(self, corpus: Corpus, samples: Samples, step: slice) -> None:
        """A shifted file has been reported already, and would seem unrelated too."""
        origins = [origin for origin in samples if origin not in self._shifted]
        if not origins or corpus.pool.n_segments < LEAST_LINES:
            return
        files = [Texts.of(samples[origin]) for origin in origins]
        pairs = [(origins[file], origins[against]) for file, against in find_unrelated(files)]
        for name, source in corpus.sources.items():
            if self._sources[name] not in self._shifted and is_unrelated_source(Texts.of(source[step]), files):
                pairs.append((self._sources[name], "the translations"))
        for pair in pairs:
            log.warning("%s and %s seem to be of different texts. Are dev and test, or two languages, mixed up?", *pair)


def _first_candidates(corpus: Corpus) -> dict[str, Texts]:
    pool = corpus.pool
    return {name: pool.texts.take(pool.firsts[:, pool.systems.index(name)]) for name in corpus.given_order}


def _is_copy(lines: Sequence[str], other: Sequence[str]) -> bool:
    same = [line.strip() == known.strip() for line, known in zip(lines, other, strict=False) if known.strip()]
    return bool(same) and sum(same) >= _COPIED_SHARE * len(same)
