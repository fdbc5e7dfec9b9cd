"""Spelling a word as it would be without its pronoun: mktbt(hm) as mktbp, mstwA(h) as mstwY, ktbw(h) as ktbwA."""

from collections import defaultdict
from functools import cache
from operator import eq

from nbest.arabic.entries import Stem, Suffix
from nbest.arabic.lexicon import Lexicon


class Regenerator:
    """Finds the stem and suffix of the same lemma and inflection that take no pronoun."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._free_suffixes: dict[str, list[Suffix]] = defaultdict(list)
        for suffixes in lexicon.suffixes.values():
            for suffix in suffixes:
                if not suffix.pronoun:
                    self._free_suffixes[suffix.inflection].append(suffix)
        self.free_form = cache(self._search)

    def _search(self, bound: Stem, inflection: str) -> tuple[str, str]:
        """The letters of the stem and of the suffix."""
        suffixes = self._free_suffixes[inflection]
        # A pronoun changes at most the stem's last letter; a stem that differs by more is another form of the lemma.
        variants = [
            stem
            for stem in self._lexicon.paradigm(bound.lemma_id)
            if _trunk(stem) == _trunk(bound) and not stem.pronoun and _aspect(stem) == _aspect(bound)
        ]
        variants.sort(key=lambda stem: (stem != bound, -sum(map(eq, stem.vowelled, bound.vowelled))))
        for stem in variants:
            for suffix in suffixes:
                if (stem.category, suffix.category) in self._lexicon.stem_suffix:
                    return stem.core, suffix.spelled
        return bound.core, suffixes[0].spelled if suffixes else ""


def _trunk(stem: Stem) -> str:
    """All but the last letter. A final madda may be one letter (bd|, bd>) or two (r|, r>Y)."""
    return stem.core.removesuffix(">Y") if stem.core.endswith(">Y") else stem.core[:-1]


def _aspect(stem: Stem) -> str:
    return stem.tag if stem.tag.startswith("V") else ""
