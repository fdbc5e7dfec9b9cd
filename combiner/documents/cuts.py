"""Where to cut all the texts of one document."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high

import numpy as np

from combiner.documents.alignment import NO_MATCH, Profile, guess_cut, sure_matches
from combiner.documents.sentences import Sentences
from nbest.compute.arrays import Bools, Ints

MOST_PREVENTED = 4
"""A translation that lacks more boundaries in a row, which most others share, does not prevent those cuts."""
MANY_TRANSLATIONS = 6
"""Among this many, some translation lacks almost any boundary. A cut then needs only a majority."""
_MOST_PIVOTS = 3
_WORD_END = re.compile(r"(?P<clause>[,;:.!?،؛]\S{0,2}\s+|[，；：、。！？]\s*)|\s+")
_CLAUSE_REWARD, _SENTENCE_REWARD = 1.5, 3.0

CutContext = tuple[int, str] | None
"""The blank lines at a cut, and the marks that are open there. It is None if the cut is only a guess."""
END: CutContext = (0, "")
"""At the start and the end of a text."""


class Document:
    """One text, prepared for alignment."""

    def __init__(self, text: str) -> None:
        self.text, self.sentences = text, Sentences.of(text)
        gaps, marks = self.sentences.gaps(), self.sentences.open_marks()
        self.profile = Profile.of(self.sentences, gaps)
        self.places = [0, *self.sentences.starts[1:], len(text)]
        """(boundaries,) where each lies in the text."""
        inner = [(gap.count("\n") // 2, mark) for gap, mark in zip(gaps, marks, strict=True)]
        self.contexts: list[CutContext] = [END, *inner, END]


Cuts = tuple[list[int], list[CutContext]]
"""For one text, (units + 1,) the places of the cuts and their contexts."""


def find_cuts(
    candidates: Sequence[Document],
    references: Sequence[Document],
    sources: Sequence[Document],
    by_paragraph: bool,
    exact_source: bool,
) -> list[Cuts]:
    """Cut each text into the same number of pieces, in the order of the arguments. No text is blank.

    Every cut is sure in most translations, and with `exact_source` in the sources. Other texts are cut where they fit.
    """
    pivot, matches = _align_with_pivot(candidates)
    translations = [*candidates, *references]
    matches += [sure_matches(pivot.profile, reference.profile) for reference in references]
    lacking = np.array(matches) == NO_MATCH
    allowed = 2 * lacking.sum(axis=0) < len(translations)
    source_matches = [sure_matches(pivot.profile, source.profile, same_language=False) for source in sources]
    if exact_source:
        for found in source_matches:
            allowed &= found != NO_MATCH
    if by_paragraph:
        ending = 2 * _paragraph_ends(translations, matches).sum(axis=0) >= len(translations)
        allowed[1:-1] &= (ending | _paragraph_ends(sources, source_matches).any(axis=0))[1:-1]
    if len(translations) < MANY_TRANSLATIONS and lacking.any():
        lacking = lacking[:, allowed]
        allowed[allowed] = ~(lacking & ~_in_long_runs(lacking)).any(axis=0)
    boundaries = np.flatnonzero(allowed)
    source_cuts = [_cut(text, found, pivot, boundaries) for text, found in zip(sources, source_matches, strict=True)]
    kept = np.flatnonzero(_leaves_some_source(source_cuts, len(boundaries))).tolist()
    cuts = [_cut(text, found, pivot, boundaries[kept]) for text, found in zip(translations, matches, strict=True)]
    return cuts + [([places[cut] for cut in kept], [contexts[cut] for cut in kept]) for places, contexts in source_cuts]


def _leaves_some_source(source_cuts: Sequence[Cuts], size: int) -> Bools:
    """(cuts,) False for a guess that would leave a unit without source. A blank translation could win such a unit."""
    kept = np.ones(size, bool)
    for places, contexts in source_cuts:
        sure = {place for place, context in zip(places, contexts, strict=True) if context is not None}
        for cut in range(1, size - 1):
            if contexts[cut] is None and (places[cut] in sure or places[cut] == places[cut - 1]):
                kept[cut] = False
    return kept


def _align_with_pivot(candidates: Sequence[Document]) -> tuple[Document, list[Ints]]:
    """The candidate that all are aligned with, and each one's matches of its boundaries.

    The pivot has the median number of sentences. If it aligns badly, the candidates nearest to that are tried too.
    """
    middle = median_high(len(candidate.sentences) for candidate in candidates)
    tried = []
    for pivot in sorted(candidates, key=lambda candidate: abs(len(candidate.sentences) - middle)):
        found = {other: sure_matches(pivot.profile, other.profile) for other in set(candidates) - {pivot}}
        found[pivot] = np.arange(len(pivot.places))
        matches = [found[candidate] for candidate in candidates]
        shared = int((2 * (np.array(matches) != NO_MATCH).sum(axis=0) > len(candidates)).sum())
        tried.append((shared, pivot, matches))
        if 2 * (shared - 1) > middle or len(tried) == _MOST_PIVOTS:
            break
    return max(tried, key=lambda attempt: attempt[0])[1:]


def _paragraph_ends(texts: Sequence[Document], matches: Sequence[Ints]) -> Bools:
    """(texts, the pivot's boundaries) whether a paragraph ends there."""
    return np.array([text.profile.breaks[found] == 2 for text, found in zip(texts, matches, strict=True)], bool)


def _in_long_runs(flags: Bools) -> Bools:
    """Which flags are among more than MOST_PREVENTED in a row. The first and last column are False."""
    flat = flags.ravel()
    run = np.cumsum(~flat)
    return (flat & (np.bincount(run, flat)[run] > MOST_PREVENTED)).reshape(flags.shape)


def _cut(text: Document, found: Ints, pivot: Document, boundaries: Ints) -> Cuts:
    """Cut the text at some of the pivot's `boundaries`. `found` has its match of each of the pivot's, or NO_MATCH."""
    matches = found[boundaries].tolist()
    places = [text.places[match] for match in matches]
    if NO_MATCH in matches:
        sure = [cut for cut, match in enumerate(matches) if match != NO_MATCH]
        for first, last in pairwise(sure):
            for cut in range(first + 1, last):
                places[cut] = _guess(text, places[cut - 1], places[last], pivot, boundaries[cut - 1 : last + 1])
    return places, [None if match == NO_MATCH else text.contexts[match] for match in matches]


def _guess(text: Document, start: int, stop: int, pivot: Document, boundaries: Ints) -> int:
    """`text[start:stop]` translates the pivot's units between `boundaries`. Find where it ends the first of them."""
    first, cut, following, last = pivot.profile.positions[boundaries[[0, 1, 2, -1]]]
    # Looking only a little beyond the next unit keeps the time linear.
    reach = min(stop, start + int(2 * (stop - start) * (following - first) / (last - first)) + 200)
    rewards = {start: _SENTENCE_REWARD}
    rewards |= {end.end(): _CLAUSE_REWARD * bool(end["clause"]) for end in _WORD_END.finditer(text.text, start, reach)}
    sentence_ends = text.places[bisect_right(text.places, start) : bisect_right(text.places, reach)]
    rewards = dict(sorted((rewards | dict.fromkeys(sentence_ends, _SENTENCE_REWARD)).items()))
    expected = (stop - start) * (cut - first) / (last - first)
    return guess_cut(text.profile, rewards, start, expected, pivot.profile, boundaries[:3])
