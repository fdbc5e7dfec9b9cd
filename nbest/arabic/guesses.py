"""Readings that the lexicon lacks: a proper noun, a word whose ending shows what it is, or an imperative.

The lexicon lists a few dozen imperatives. The rest are the second-person jussive without its prefix.
"""

from collections.abc import Iterator
from itertools import product

from nbest.arabic.analysis import Analysis, spell
from nbest.arabic.entries import ENCLITICS, Stem

_SHORTEST_STEM = 3
_PROCLITICS = list(product(("", "w", "f"), ("", "b", "l", "k"), ("", "Al")))
_ADJECTIVE_SUFFIXES = {"p": "NSUFF_FEM_SG", "wn": "NSUFF_MASC_PL_NOM", "yn": "NSUFF_MASC_PL_ACCGEN", "": ""}
# As written before a pronoun: the free suffix, the tag and the inflection.
_POSSESSED_ENDINGS = {"At": ("At", "NNS", "NSUFF_FEM_PL"), "t": ("p", "NN", "NSUFF_FEM_SG"), "": ("", "NN", "")}

# Stems with a long vowel that the jussive shortens, unless a subject suffix follows.
_LONG_STEMS = ("IV_V", "IV_0hAnn", "IV_h")


def guesses(word: str) -> Iterator[tuple[Analysis, str]]:
    """Analyses with their inflections. The first is the whole word as a proper noun."""
    for conjunction, particle, article in _PROCLITICS:
        lead = conjunction + ("ll" if particle + article == "lAl" else particle + article)
        rest = word[len(lead) :]
        if word.startswith(lead) and (not lead or len(rest) >= _SHORTEST_STEM):
            name = Analysis(rest, rest, "NNP", conjunction, particle, article)
            if spell(name) == word:
                yield name, ""
                yield from _adjectives(name)
                yield from _possessed(name)


def _adjectives(name: Analysis) -> Iterator[tuple[Analysis, str]]:
    """The suffix -iyy makes an adjective of any name. Many names end in y, so it needs an article or inflection."""
    for suffix, inflection in _ADJECTIVE_SUFFIXES.items():
        stem = name.stem.removesuffix(suffix)
        if name.stem.endswith("y" + suffix) and len(stem) > _SHORTEST_STEM and (suffix or name.article):
            yield name._replace(stem=stem, lemma=stem, suffix=suffix, tag="JJ"), inflection


def _possessed(name: Analysis) -> Iterator[tuple[Analysis, str]]:
    """Only endings that names seldom have: a pronoun of two letters or more in h, or h after a feminine suffix."""
    if name.article:
        return
    for person in ("3MS", "3FS", "3MP", "3D"):
        enclitic = ENCLITICS[person]
        for ending, (suffix, tag, inflection) in _POSSESSED_ENDINGS.items():
            stem = name.stem.removesuffix(ending + enclitic)
            if len(ending + enclitic) > 1 and _SHORTEST_STEM <= len(stem) < len(name.stem):
                noun = name._replace(stem=stem, lemma=stem + "p" if suffix == "p" else stem, suffix=suffix, tag=tag)
                yield noun._replace(pronoun="P:" + person, enclitic=enclitic, bound=name.stem), inflection
                break


def jussives_of(word: str) -> list[str]:
    """The words that this one would be derived from, if it were an imperative."""
    splits = [("", word), (word[0], word[1:])] if word[0] in "wf" else [("", word)]
    return [
        f"{conjunction}t{stem}"
        for conjunction, rest in splits
        for stem in ([rest, rest[1:]] if rest[:1] in ("A", ">", "<") else [rest])
    ]


def imperative_of(jussive: Analysis, stem: Stem, inflection: str) -> Analysis | None:
    """None if the verb is not an active second-person jussive."""
    if jussive.tag != "VBP" or jussive.subject[:1] != "2" or jussive.particle or inflection.endswith("MOOD:I"):
        return None
    needs_suffix = stem.category == "IV_0" or stem.category.startswith(_LONG_STEMS)
    if needs_suffix and not inflection and "~" not in stem.vowelled:
        return None
    if stem.lemma_id.startswith(">a") and stem.category.endswith("_yu") and not stem.vowelled.startswith("&"):
        alef = ">"  # form IV keeps its own
    else:
        alef = "A" if stem.vowelled[1:2] in ("o", "~") else ""  # no word begins with two consonants
    bound = jussive.bound and alef + jussive.bound[1:]
    return jussive._replace(tag="VB", prefix="", stem=alef + jussive.stem, bound=bound)
