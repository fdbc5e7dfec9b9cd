"""Failed output: a blank or a copy of the source, in a segment that also has a translation."""

from dataclasses import replace

import numpy as np
import regex

from combiner.rules.markup import without_markup
from features.groups.guards import blanks, source_copies
from nbest.compute.segments import any_in_segment
from nbest.pool.pool import Corpus
from nbest.pool.texts import Texts

_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\p{L}\p{M}]+")
_NOT_LANGUAGE = regex.compile(r"(?<!\S)(?:[@#]\S+|\S*?\w[@_/\\.]\w\S*)")
"""Handles, addresses, paths and identifiers."""


def mark_failures(corpus: Corpus) -> Corpus:
    """The corpus with `pool.voting` set to False for failed output. This comes before any score or feature."""
    pool = corpus.pool
    blank, copied = blanks(pool.texts), source_copies(corpus)
    if not (blank.any() or copied.any()):
        return corpus
    blank &= ~copied  # a blank is the right output for a blank source
    for row in np.flatnonzero(copied):
        segment, lines = pool.segment[row], corpus.source_of(pool.systems[pool.system[row]])
        assert lines is not None
        copied[row] = _needs_translating(lines[segment], pool.texts.take(slice(*pool.offsets[segment : segment + 2])))
    failed = copied | blank
    failed &= any_in_segment(~failed, pool.offsets)
    return replace(corpus, pool=replace(pool, voting=~failed)) if failed.any() else corpus


def _needs_translating(source: str, candidates: Texts) -> bool:
    """Whether the source is more than a word or a name, and some candidate has replaced most of its words."""
    words = _words(source)
    if len(words) < 2 or all(word[0].isupper() for word in words):
        return False
    in_source = {word.casefold() for word in words}
    vocabularies = ({word.casefold() for word in _words(text)} for text in set(candidates))
    return any(in_text - in_source and 2 * len(in_source & in_text) <= len(in_source) for in_text in vocabularies)


def _words(text: str) -> list[str]:
    return _WORD.findall(_NOT_LANGUAGE.sub(" ", without_markup(text)))
