"""Telling a system that failed from one that translated: its output is blank, or is the source."""

import numpy as np
import regex

from combiner.rules.markup import without_markup
from nbest.compute.arrays import Bools
from nbest.pool.pool import Corpus

_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\p{L}\p{M}]+")
_NOT_LANGUAGE = regex.compile(r"(?<!\S)(?:[@#]\S+|\S*?\w[@_/\\.]\w\S*)")
"""Handles, addresses, paths and identifiers."""


def find_outages(corpus: Corpus, texts: list[str]) -> tuple[Bools, Bools]:
    """(candidates,) twice: the blanks and the copies of the source, in segments where something is a translation."""
    pool = corpus.pool
    sources = [corpus.source_of(system) for system in pool.systems]
    blank = np.array([not text.strip() for text in texts], bool)
    copied = np.zeros(len(pool), bool)
    places = zip(texts, pool.system.tolist(), pool.segment.tolist(), strict=True) if any(sources) else ()
    for row, (text, system, segment) in enumerate(places):
        if (lines := sources[system]) is None:
            continue
        if not lines[segment].strip():
            blank[row] = False
        elif _squeezed(text) == _squeezed(lines[segment]):
            copied[row] = _needed_translating(lines[segment], texts[pool.offsets[segment] : pool.offsets[segment + 1]])
    translated = np.logical_or.reduceat(~(blank | copied), pool.offsets[:-1])
    has_text = np.logical_or.reduceat(~blank, pool.offsets[:-1])
    return blank & has_text[pool.segment], copied & translated[pool.segment]


def _squeezed(text: str) -> str:
    return "".join(text.split()).casefold()


def _needed_translating(source: str, texts: list[str]) -> bool:
    """It is more than a word or a name, and some candidate has replaced most of its words."""
    words = _words(source)
    if len(words) < 2 or all(word[0].isupper() for word in words):
        return False
    own = {word.casefold() for word in words}
    others = ({word.casefold() for word in _words(text)} for text in set(texts))
    return any(other - own and 2 * len(own & other) <= len(own) for other in others)


def _words(text: str) -> list[str]:
    return _WORD.findall(_NOT_LANGUAGE.sub(" ", without_markup(text)))
