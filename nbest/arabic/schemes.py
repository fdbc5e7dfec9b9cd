"""The schemes of Sadat and Habash (2006), section 4.2, each a declaration of what to show of an analysis."""

from dataclasses import dataclass
from typing import Literal

from nbest.arabic.analysis import PENN_TAGS, SIMPLE_TAGS, Analysis, attach
from nbest.arabic.script import to_arabic

Clitic = Literal["w", "f", "b", "k", "l", "s", "Al", "pronoun"]
Tags = Literal["none", "simple", "penn"]


@dataclass(frozen=True)
class Scheme:
    split: tuple[Clitic, ...] = ()
    """Clitics that become tokens. The others stay on a word, and are dropped from a lemma."""
    base: Literal["written", "english", "word", "morphemes", "lemma"] = "word"
    tags: Tags = "none"
    subject: bool = False
    """Whether a verb's subject inflection is a token."""

    @property
    def needs_analysis(self) -> bool:
        return self.base not in ("written", "english")


_D1: tuple[Clitic, ...] = ("w", "f")
_D2: tuple[Clitic, ...] = (*_D1, "b", "k", "l", "s")
_D3: tuple[Clitic, ...] = (*_D2, "Al", "pronoun")

SCHEMES = {
    "ST": Scheme(base="written"),
    "ON": Scheme(),
    "D1": Scheme(_D1),
    "D2": Scheme(_D2),
    "D3": Scheme(_D3),
    "WA": Scheme(("w",)),
    "TB": Scheme((*_D1, "b", "k", "l", "pronoun")),
    "MR": Scheme(_D3, base="morphemes"),
    "L1": Scheme(base="lemma", tags="simple"),
    "L2": Scheme(base="lemma", tags="penn"),
    "EN": Scheme(_D3, base="lemma", tags="penn", subject=True),
    "english": Scheme(base="english"),
}
"""The eleven Arabic schemes, and the tokenization of the English side."""


def render(analysis: Analysis, scheme: Scheme, buckwalter: bool = False) -> str:
    """One word's tokens, with spaces between them. Tags and features are Latin in either script."""
    letters = str if buckwalter else to_arabic
    *before, base = map(letters, _through_base(analysis, scheme))
    if scheme.tags != "none":
        base += "_" + (SIMPLE_TAGS if scheme.tags == "simple" else PENN_TAGS)[analysis.tag]
    tokens = [*before, base]
    morphemes = scheme.base == "morphemes"
    if morphemes and analysis.suffix:
        tokens.append("+" + letters(analysis.suffix))
    if scheme.subject and analysis.subject:
        tokens.append("+S:" + analysis.subject)
    if analysis.pronoun and "pronoun" in scheme.split:
        tokens.append("+" + (letters(analysis.enclitic) if morphemes else analysis.pronoun))
    return " ".join(tokens)


def _through_base(analysis: Analysis, scheme: Scheme) -> list[str]:
    """The tokens up to and including the base."""
    if scheme.base == "lemma":
        tokens = [analysis.lemma]
    elif scheme.base == "morphemes":
        tokens = [analysis.prefix + "+", analysis.stem] if analysis.prefix else [analysis.stem]
    else:
        tokens = [analysis.base if "pronoun" in scheme.split else analysis.bound or analysis.base]
    for proclitic in (analysis.article, analysis.particle, analysis.conjunction):
        if proclitic in scheme.split:
            tokens.insert(0, proclitic + "+")
        elif scheme.base != "lemma":
            tokens[0] = attach(proclitic, tokens[0], analysis)
    return tokens
