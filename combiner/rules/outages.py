"""Telling a system that failed from one that translated: its output is blank, or is the source."""

from dataclasses import replace

import numpy as np
import regex

from combiner.rules.markup import without_markup
from nbest.compute.arrays import Bools
from nbest.pool.pool import Corpus
from nbest.pool.texts import Texts

_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\p{L}\p{M}]+")
_NOT_LANGUAGE = regex.compile(r"(?<!\S)(?:[@#]\S+|\S*?\w[@_/\\.]\w\S*)")
"""Handles, addresses, paths and identifiers."""


def without_outages(corpus: Corpus) -> Corpus:
    """The corpus with `pool.voting`, where some output is blank or copies the source and another is a translation."""
    pool = corpus.pool
    if len(pool.systems) == 1:
        return corpus
    blank, copied = blanks(pool.texts), np.zeros(len(pool), bool)
    for index, system in enumerate(pool.systems):
        if (lines := corpus.source_of(system)) is None:
            continue
        rows = np.flatnonzero(pool.system == index)
        blank[rows] &= np.array([bool(line.strip()) for line in lines])[pool.segment[rows]]
        for row, text, segment in zip(rows.tolist(), pool.texts.take(rows), pool.segment[rows].tolist(), strict=True):
            if text.lstrip()[:1].casefold() == lines[segment].lstrip()[:1].casefold():
                others = pool.texts.take(slice(*pool.offsets[segment : segment + 2]))
                copied[row] = _squeezed(text) == _squeezed(lines[segment]) and _needs_translating(
                    lines[segment], others
                )
    failed = copied | (blank & np.logical_or.reduceat(~blank, pool.offsets[:-1])[pool.segment])
    failed &= np.logical_or.reduceat(~failed, pool.offsets[:-1])[pool.segment]
    return replace(corpus, pool=replace(pool, voting=~failed)) if failed.any() else corpus


def blanks(texts: Texts) -> Bools:
    """(texts,) whether each is only whitespace."""
    blank = texts.ends == texts.starts
    filled = np.flatnonzero(~blank)
    first = texts.data[texts.starts[filled]]
    suspects = filled[(first <= ord(" ")) | (first >= 0xC2)]
    blank[suspects] = [text.isspace() for text in texts.take(suspects)]
    return blank


def _squeezed(text: str) -> str:
    return "".join(text.split()).casefold()


def _needs_translating(source: str, texts: Texts) -> bool:
    """It is more than a word or a name, and some candidate has replaced most of its words."""
    words = _words(source)
    if len(words) < 2 or all(word[0].isupper() for word in words):
        return False
    own = {word.casefold() for word in words}
    others = ({word.casefold() for word in _words(text)} for text in set(texts))
    return any(other - own and 2 * len(own & other) <= len(own) for other in others)


def _words(text: str) -> list[str]:
    return _WORD.findall(_NOT_LANGUAGE.sub(" ", without_markup(text)))
