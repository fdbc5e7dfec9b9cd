"""Arabic treebanks in CoNLL-U, as written words with their annotation, and synthetic phrases made from them."""

import random
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nbest.arabic.analysis import SIMPLE_TAGS
from nbest.arabic.analyzer import Reading
from nbest.arabic.entries import ENCLITICS, vowelled_lemma
from nbest.arabic.script import clean, fold, to_buckwalter, unvowelled
from nbest.arabic.tokenization import arabic_tokens, is_arabic
from nbest.errors import InputError
from nbest.files.reading import Encodings, FilePath, iter_lines

_PERSONAL_SHARE = 0.3


class Gold(NamedTuple):
    """A word's annotation, in Buckwalter transliteration."""

    proclitics: str
    """Without the article, which treebanks leave on the base."""
    base: str
    has_pronoun: bool
    lemmas: tuple[str, ...]
    """Vowelled, if the treebank's are: from the LEMMA column, and from LId if it is given."""
    upos: str
    features: dict[str, str]


Sentence = list[tuple[str, Gold | None]]
"""Tokens as `arabic_tokens` cuts them; the annotation is None where it says nothing of a whole Arabic word."""


class _Word(NamedTuple):
    form: str
    lemma: str
    upos: str
    features: dict[str, str]
    misc: dict[str, str]


_ID = re.compile(r"(\d+)(?:([-.])(\d+))?")
_PROCLITICS = re.compile("[wf]?[blks]?(?:Al)?")
_PRONOUNS = frozenset({*ENCLITICS.values(), "ny"})
_CLASSES = {"NOUN": "N", "PROPN": "PN", "ADJ": "AJ", "ADV": "AV", "NUM": "NUM", "VERB": "V", "AUX": "V", "X": "PN"}
_FUNCTION_CLASSES = {
    "ADP": ("P",),
    "PRON": ("PRO", "D"),
    "CCONJ": ("C",),
    "SCONJ": ("C", "P"),
    "PART": ("P", "NEG", "C"),
    "DET": ("D", "N", "PRO"),
    "INTJ": ("IJ",),
}


def read_treebank(path: FilePath, encoding: Encodings | str | None = None) -> list[Sentence]:
    """Clitics are joined to their word by a multiword range, or by SpaceAfter=No."""
    sentences = [_sentence(groups) for groups in _read_groups(path, encoding)]
    if not any(gold for sentence in sentences for _, gold in sentence):
        hint = "Give an Arabic treebank in CoNLL-U."
        raise InputError("has no Arabic word with a lemma or a UPOS tag", path=path, hint=hint)
    return sentences


def _read_groups(path: FilePath, encoding: Encodings | str | None) -> Iterator[list[tuple[str, list[_Word]]]]:
    """Each sentence's written words: the range's form, if there is one, and the nodes."""
    groups: list[tuple[str, list[_Word]]] = []
    range_end, joined = 0, False
    for number, line in enumerate(iter_lines(path, encoding), 1):
        if not line.strip() or line.startswith("#"):
            continue
        fields = [field.strip() for field in line.rstrip().split("\t")]
        node_id = _ID.fullmatch(fields[0])
        if len(fields) != 10 or not node_id:
            hint = "Expected an id and nine more fields, with tabs between."
            raise InputError("is not a CoNLL-U row", path=path, line=number, hint=hint)
        first = int(node_id[1])
        if node_id[2] == ".":
            continue
        if first == 1 and groups and groups[-1][1]:
            yield groups
            groups, range_end, joined = [], 0, False
        if node_id[2] == "-":
            groups.append((fields[1], []))
            range_end, joined = int(node_id[3]), False
            continue
        # A common noun inside a name is a common noun to the lexicon.
        upos = "NOUN" if fields[3:5] == ["PROPN", "NN"] else fields[3]
        node = _Word(fields[1], fields[2], upos, _pairs(fields[5]), _pairs(fields[9]))
        letters = clean(node.form)
        if first > range_end and not (joined and is_arabic(letters[:1])):
            groups.append(("", []))
        groups[-1][1].append(node)
        joined = first > range_end and node.misc.get("SpaceAfter") == "No" and is_arabic(letters[-1:])
    if groups:
        yield groups


def _pairs(field: str) -> dict[str, str]:
    return {key: value for key, _, value in (item.partition("=") for item in field.split("|"))}


def _sentence(groups: list[tuple[str, list[_Word]]]) -> Sentence:
    sentence: Sentence = []
    for written, nodes in groups:
        tokens = arabic_tokens(written or "".join(node.form for node in nodes))
        whole = len(tokens) == 1 and is_arabic(tokens[0]) and nodes
        sentence += [(token, _gold(nodes) if whole else None) for token in tokens]
    return sentence


def _gold(nodes: list[_Word]) -> Gold | None:
    forms = [to_buckwalter(clean(node.form)) for node in nodes]
    has_pronoun = len(nodes) > 1 and forms[-1] in _PRONOUNS and nodes[-1].upos != "PROPN"
    head = len(nodes) - 1 - has_pronoun
    proclitics, node = "".join(forms[:head]), nodes[head]
    if not _PROCLITICS.fullmatch(proclitics) or node.lemma == node.upos == "_":
        return None
    base = "Al" * proclitics.endswith("Al") + forms[head]
    if proclitics.endswith("l") and base.startswith("l"):  # l + l… is how some treebanks write l + Al…
        base = "A" + base
    lemmas = [to_buckwalter(vowelled_lemma(lemma)) for lemma in (node.lemma, node.misc.get("LId", "_")) if lemma != "_"]
    return Gold(proclitics.removesuffix("Al"), base, has_pronoun, tuple(lemmas), node.upos, node.features)


def has_gold_clitics(reading: Reading, gold: Gold) -> bool:
    analysis = reading.analysis
    return (analysis.conjunction + analysis.particle, bool(analysis.pronoun)) == (gold.proclitics, gold.has_pronoun)


def has_gold_lemma(reading: Reading, gold: Gold) -> bool:
    """Without regard to vowels or to the letters that writers confuse."""
    return fold(reading.analysis.lemma) in [fold(unvowelled(lemma)) for lemma in gold.lemmas]


def agreement(reading: Reading, gold: Gold) -> tuple[int, ...]:
    """How well a reading fits the annotation, the weightiest evidence first. Greater is better."""
    analysis, features = reading.analysis, gold.features
    word_class, gold_class = SIMPLE_TAGS[analysis.tag], _CLASSES.get(gold.upos)
    same_class = word_class == gold_class or word_class in _FUNCTION_CLASSES.get(gold.upos, ())
    same_kind = gold_class is None or (word_class == "V") == (gold_class == "V")
    vowelled = _vowels(vowelled_lemma(reading.entry.lemma_id)) if reading.entry else ""
    same_lemma = reading.entry is not None and has_gold_lemma(reading, gold)
    person = features.get("Person", "") + features.get("Gender", "")[:1] + features.get("Number", "")[:1]
    aspect = "VB" if features.get("Mood") == "Imp" else {"Perf": "VBD", "Imp": "VBP"}.get(features.get("Aspect", ""))
    plural = analysis.tag in ("NNS", "NNPS") or "_PL" in reading.inflection or "_DU" in reading.inflection
    return (
        has_gold_clitics(reading, gold),
        same_kind,
        reading.origin == "listed" and not reading.typos and gold_class != "PN",  # a treebank is edited text
        # A treebank's lemma for a name is often that of a chance look-alike, so there the tag counts for more.
        same_class and gold_class == "PN",
        2 * same_lemma + same_class,
        reading.entry is not None and (gold_class != "PN" or same_lemma),
        reading.entry is None and bool(analysis.article) == gold.base.startswith("Al"),
        vowelled in map(_vowels, gold.lemmas),
        -len(reading.typos),
        word_class == "V" and bool(analysis.prefix) == (aspect == "VBP"),
        sum(letter in person for letter in analysis.subject) - len(analysis.subject),
        analysis.tag == ("VBN" if features.get("Voice") == "Pass" else aspect),
        word_class != "V" and plural == (features.get("Number") in ("Plur", "Dual")),
    )


def _vowels(lemma: str) -> str:
    """A vowelled lemma without the marks that editions differ on."""
    folded = fold(lemma.replace("{", "A")).replace("~a", "a~").replace("~i", "i~").replace("~u", "u~")
    return re.sub("a(?=[AY])|a$|[o`]", "", folded)


def personal(sentences: Sequence[Sentence], rng: random.Random) -> Iterator[Sentence]:
    """Phrases with I or you in place of a third-person clitic. News has few, and conversation is full of them."""
    for sentence in sentences:
        for index, (token, gold) in enumerate(sentence):
            host = token.removesuffix("ها") if token.endswith("ها") else token.removesuffix("ه")
            if gold and gold.has_pronoun and host != token and rng.random() < _PERSONAL_SHARE:
                changed = (_with_pronoun(host, gold, rng.choice(["ي", "ك", "كم"])), gold)
                yield [*sentence[:index][-1:], changed, *sentence[index + 1 :][:2]]


def _with_pronoun(host: str, gold: Gold, enclitic: str) -> str:
    if enclitic == "ي" and gold.upos in ("VERB", "AUX"):
        return host + "ني"
    return host if host.endswith("ي") and enclitic == "ي" else host + enclitic
