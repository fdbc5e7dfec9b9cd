"""Imperatives, of which the lexicon lists a few dozen. The rest are the second-person jussive without its prefix."""

from nbest.arabic.analysis import Analysis
from nbest.arabic.entries import Stem

# Stems with a long vowel that the jussive shortens, unless a subject suffix follows.
_LONG_STEMS = ("IV_V", "IV_0hAnn", "IV_h")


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
    if (
        not inflection
        and (stem.category == "IV_0" or stem.category.startswith(_LONG_STEMS))
        and "~" not in stem.vowelled
    ):
        return None
    if stem.lemma_id.startswith(">a") and stem.category.endswith("_yu") and not stem.vowelled.startswith("&"):
        alef = ">"  # form IV keeps its own
    else:
        alef = "A" if stem.vowelled[1:2] in ("o", "~") else ""  # no word begins with two consonants
    bound = jussive.bound and alef + jussive.bound[1:]
    return jussive._replace(tag="VB", prefix="", stem=alef + jussive.stem, bound=bound)
