"""The analysis of a word, from which every scheme is written, and the tag sets."""

from typing import NamedTuple

SIMPLE_TAGS = {
    "NN": "N",
    "NNS": "N",
    "NNP": "PN",
    "NNPS": "PN",
    "JJ": "AJ",
    "RB": "AV",
    "WRB": "AV",
    "VB": "V",
    "VBD": "V",
    "VBN": "V",
    "VBP": "V",
    "PRP": "PRO",
    "WP": "PRO",
    "DT": "D",
    "IN": "P",
    "RP": "P",
    "CC": "C",
    "CD": "NUM",
    "UH": "IJ",
    "FW": "X",
    "NEG": "NEG",
    "AB": "AB",
}
"""L1's tag for each value of `Analysis.tag`."""

PENN_TAGS = {tag: tag for tag in SIMPLE_TAGS} | {"NEG": "RP", "AB": "NN"}
"""The tag of L2 and EN for each value of `Analysis.tag`."""


class Analysis(NamedTuple):
    """[conjunction [particle [article [prefix stem suffix] pronoun]]], in unvowelled Buckwalter transliteration.

    Prefix, stem and suffix are spelled as they are when no pronoun follows.
    """

    stem: str
    lemma: str
    tag: str
    """A key of SIMPLE_TAGS: a Penn tag, or NEG or AB, which only L1 tells apart."""
    conjunction: str = ""
    particle: str = ""
    article: str = ""
    prefix: str = ""
    """The person marker of an imperfect verb."""
    suffix: str = ""
    subject: str = ""
    """A verb's person, gender and number, such as 3MS."""
    pronoun: str = ""
    """Such as P:3MS, a possessive, or O:3MS, an object."""
    enclitic: str = ""
    """The pronoun's letters."""
    bound: str = ""
    """Prefix, stem, suffix and enclitic as they are written together; empty if there is no pronoun."""

    @property
    def base(self) -> str:
        """The free word that is left when every clitic is gone."""
        return self.prefix + self.stem + self.suffix


_BUILT_IN_ARTICLE = frozenset({"Allh", "Al*y"})


def attach(proclitic: str, rest: str, analysis: Analysis) -> str:
    """Write a proclitic onto what follows it. After l, the article loses its alef, and a third l is not written."""
    if proclitic == "l" and rest.startswith("Al") and (analysis.article or analysis.lemma in _BUILT_IN_ARTICLE):
        return "l" + rest[2 if rest.startswith("All") else 1 :]
    return proclitic + rest


def spell(analysis: Analysis) -> str:
    """The whole word in standard spelling."""
    inner = analysis.article + (analysis.bound or analysis.base)
    return analysis.conjunction + attach(analysis.particle, inner, analysis)
