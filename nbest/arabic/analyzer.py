"""Every reading of a word out of context: prefix, stem and suffix look-up, then guesses where that fails."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain, product
from typing import NamedTuple

from nbest.arabic.analysis import Analysis, spell
from nbest.arabic.entries import ENCLITICS, Prefix, Stem, Suffix
from nbest.arabic.guesses import guesses, imperative_of, jussives_of
from nbest.arabic.lexicon import Lexicon
from nbest.arabic.regeneration import Regenerator
from nbest.arabic.script import fold


class Reading(NamedTuple):
    """An analysis, with the evidence that the ranker weighs."""

    analysis: Analysis
    origin: str
    """listed: the three tables allow it. loose: its parts are listed, their combination is not.
    guessed: the word is unknown. rival: a guess that a known word is a name."""
    typos: tuple[str, ...] = ()
    """For each letter that differs from the standard spelling, the written one and the right one."""
    inflection: str = ""
    role: str = ""
    entry: Stem | None = None


_CLEAR_IMPERATIVE = re.compile("^[A>]...|..wA$")
"""Shorter imperatives match names by chance."""
_PLURAL_TAGS = {"NN": "NNS", "NNP": "NNPS"}
_TAKES_POSSESSIVE = frozenset({"NN", "NNS", "NNP", "NNPS", "JJ", "CD", "DT", "WP", "RB"})
_AFTER_PREPOSITION = frozenset({"IN", "CC", "RB", "WP"})


class Analyzer:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._regenerator = Regenerator(lexicon)
        self._longest_prefix = max(map(len, lexicon.prefixes))
        self._longest_suffix = max(map(len, lexicon.suffixes))
        self._affixes = cache(self._find_affixes)

    def readings(self, word: str) -> list[Reading]:
        """At least one reading of a word in Buckwalter transliteration, always in the same order."""
        readings = [*self._look_up(word), *self._relatives_after_l(word)]
        exact = [reading.analysis for reading in readings if reading.origin == "listed" and not reading.typos]
        if exact:
            readings = [reading for reading in readings if reading.origin == "listed" or _is_function_word(reading)]
            # A foreign name can look like a proclitic and a listed word: bwls is Paul, not b+ wls.
            if all(map(_could_be_a_name, exact)):
                readings.append(Reading(Analysis(word, word, "NNP"), "rival"))
            return readings
        imperatives = list(self._imperatives(word))
        if any(_CLEAR_IMPERATIVE.search(reading.analysis.base) for reading in imperatives):
            return readings + imperatives
        guessed = [Reading(guess, "guessed", inflection=inflection) for guess, inflection in guesses(word)]
        return readings + imperatives + guessed

    def _imperatives(self, word: str) -> Iterator[Reading]:
        for reading in chain.from_iterable(map(self._look_up, jussives_of(word))):
            if reading.entry and reading.origin == "listed" and not reading.typos:
                analysis = imperative_of(reading.analysis, reading.entry, reading.inflection)
                if analysis and fold(spell(analysis)) == fold(word):
                    yield reading._replace(analysis=analysis, typos=_typos(word, spell(analysis)) or ())

    def _look_up(self, word: str) -> Iterator[Reading]:
        lexicon, folded = self._lexicon, fold(word)
        starts = [i for i in range(min(self._longest_prefix + 1, len(word))) if folded[:i] in lexicon.prefixes]
        first_end = max(1, len(word) - self._longest_suffix)
        ends = [i for i in range(len(word), first_end - 1, -1) if folded[i:] in lexicon.suffixes]
        for start in starts:
            for end in ends:
                for stem in lexicon.stems(folded[start:end]):
                    for prefix, suffix, origin in self._affixes(folded[:start], stem.category, folded[end:]):
                        if _can_combine(prefix, stem, suffix, origin):
                            typos = _typos(word, prefix.spelled + stem.spelled + suffix.spelled)
                            if typos is not None and not _has_hamza_on_article(word, prefix):
                                analysis = self._assemble(prefix, stem, suffix)
                                yield Reading(analysis, origin, typos, suffix.inflection, prefix.role, stem)

    def _relatives_after_l(self, word: str) -> Iterator[Reading]:
        """ll*y is l + Al*y: the relative pronoun begins with an article of its own, which l shortens."""
        conjunction = word[0] if word[0] in "wf" else ""
        if word.startswith("ll", len(conjunction)):
            rest = word[len(conjunction) + 2 :]
            for stem in self._lexicon.stems(fold("Al" + rest)) + self._lexicon.stems(fold("All" + rest)):
                analysis = Analysis(stem.core, stem.lemma, stem.tag, conjunction, "l")
                if stem.tag == "WP" and spell(analysis) == word:
                    yield Reading(analysis, "listed", role="PREP", entry=stem)

    def _find_affixes(self, before: str, category: str, after: str) -> list[tuple[Prefix, Suffix, str]]:
        """The prefixes and suffixes with these folded spellings that can stand around a category of stem."""
        pairs = product(self._lexicon.prefixes[before], self._lexicon.suffixes[after])
        return [(*pair, origin) for pair in pairs if (origin := self._origin(category, *pair))]

    def _origin(self, category: str, prefix: Prefix, suffix: Suffix) -> str:
        """How far the tables support a combination; empty if it is out of the question."""
        lexicon = self._lexicon
        prefix_fits = (prefix.category, category) in lexicon.prefix_stem
        suffix_fits = (category, suffix.category) in lexicon.stem_suffix
        affixes_fit = (prefix.category, suffix.category) in lexicon.prefix_suffix
        if prefix_fits and suffix_fits and affixes_fit:
            return "listed"
        if category.startswith("FW"):  # as in b+ Hyv and l+ >n
            return "loose" if suffix_fits and prefix.role == "PREP" and not prefix.article else ""
        if category.startswith("N"):  # a plural or a feminine that is not listed
            same_class = suffix.category.startswith("N") and category != "Nprop" and "|" not in suffix.category
        else:  # an object on a verb that is listed without one
            same_class = suffix.category[:2] == category[:2] and bool(suffix.pronoun) and "Pass" not in category
        return "loose" if prefix_fits and affixes_fit and same_class else ""

    def _assemble(self, prefix: Prefix, stem: Stem, suffix: Suffix) -> Analysis:
        tag = stem.tag
        if "_PL" in suffix.inflection or "_DU" in suffix.inflection:
            tag = _PLURAL_TAGS.get(tag, tag)
        letters, ending, pronoun, enclitic, bound = stem.core, suffix.spelled, "", "", ""
        if person := suffix.pronoun or stem.pronoun:
            possessive = stem.category.startswith("N") or tag in _TAKES_POSSESSIVE
            pronoun = ("P:" if possessive else "O:") + person
            enclitic = "ny" if person == "1S" and tag.startswith("V") else ENCLITICS.get(person, "")
            bound = stem.spelled[len(stem.particle) :] if stem.pronoun else prefix.marker + stem.core + suffix.spelled
            letters, ending = self._regenerator.free_form(stem, suffix.inflection)
        proclitics = prefix.conjunction, prefix.particle or stem.particle, prefix.article or stem.article
        subject = prefix.subject or suffix.subject or stem.subject
        return Analysis(letters, stem.lemma, tag, *proclitics, prefix.marker, ending, subject, pronoun, enclitic, bound)


def _can_combine(prefix: Prefix, stem: Stem, suffix: Suffix, origin: str) -> bool:
    """False if the stem already has the clitic, or cannot follow a preposition. The tables show neither."""
    if (stem.particle and prefix.particle) or (stem.article and prefix.article) or (stem.pronoun and suffix.pronoun):
        return False
    if origin == "loose" and stem.category.startswith("FW"):
        return stem.tag in _AFTER_PREPOSITION and len(stem.core) > 1
    return origin == "listed" or len(stem.core) > 2


def _has_hamza_on_article(word: str, prefix: Prefix) -> bool:
    """With a hamza, Al is not the article: >lbwm is an album, not Al+ bwm."""
    return prefix.spelled.endswith("Al") and word[len(prefix.spelled) - 2] != "A"


def _could_be_a_name(analysis: Analysis) -> bool:
    """Whether it is a proclitic and a bare noun."""
    bare_noun = analysis.tag.startswith(("NN", "JJ")) and not (analysis.article or analysis.pronoun)
    return bare_noun and bool(analysis.conjunction or analysis.particle)


def _is_function_word(reading: Reading) -> bool:
    return reading.entry is not None and reading.entry.category.startswith("FW")


def _typos(written: str, standard: str) -> tuple[str, ...] | None:
    """The misspelled letters, or None if they are implausible: a hamza on w or y may be left out, but not added."""
    if written == standard:
        return ()
    typos = tuple(typed + right for typed, right in zip(written, standard, strict=True) if typed != right)
    return None if any(typo[0] in "&}" for typo in typos) else typos
