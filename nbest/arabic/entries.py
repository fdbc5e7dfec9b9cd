"""What the rows of a Buckwalter lexicon mean: their clitics, inflection and part of speech."""

import re
from typing import NamedTuple

from nbest.arabic.script import fold, unvowelled


class Row(NamedTuple):
    written: str
    vowelled: str
    category: str
    gloss: str


class Prefix(NamedTuple):
    spelled: str
    category: str
    conjunction: str
    particle: str
    article: str
    marker: str
    """The person marker of an imperfect verb."""
    subject: str
    role: str
    """The particle's function, since l is a preposition, a mood marker or an emphatic."""


class Suffix(NamedTuple):
    spelled: str
    category: str
    inflection: str
    subject: str
    pronoun: str
    """Person, gender and number."""


class Stem(NamedTuple):
    spelled: str
    """All the letters that the row covers, clitics included."""
    vowelled: str
    category: str
    core: str
    """The letters without clitics."""
    lemma: str
    lemma_id: str
    """The vowelled lemma and its sense number, as in kitAb_1."""
    tag: str
    particle: str = ""
    article: str = ""
    subject: str = ""
    pronoun: str = ""
    senses: int = 1
    """Translations in the gloss."""
    retagged: bool = False
    """The lexicon has a noun where this has an adjective, or the reverse."""


ENCLITICS = {
    "1S": "y",
    "1P": "nA",
    "2MS": "k",
    "2FS": "k",
    "2D": "kmA",
    "2MP": "km",
    "2FP": "kn",
    "3MS": "h",
    "3FS": "hA",
    "3D": "hmA",
    "3MP": "hm",
    "3FP": "hn",
}

_POS_FIELD = re.compile("<pos>(.*?)</pos>")
_PRONOUN = re.compile(r"(?:POSS_PRON_|PRON_|[PIC]VSUFF_DO:)([123][MF]?[SDP])")
_SUBJECT = re.compile(r"(?:IV|[PC]VSUFF_SUBJ:)([123][MF]?[SDP])")
_ENGLISH_PLURAL = re.compile(r"s\b|men\b|people|children|feet|teeth|\bpl\.")
_TAGS = {
    "NOUN": "NN",
    "NOUN_PROP": "NNP",
    "ADJ": "JJ",
    "ADV": "RB",
    "PREP": "IN",
    "FUNC_WORD": "IN",
    "CONJ": "CC",
    "DET": "DT",
    "REL_PRON": "WP",
    "INTERROG_PART": "WP",
    "NEG_PART": "NEG",
    "PART": "RP",
    "FUT_PART": "RP",
    "EMPHATIC_PARTICLE": "RP",
    "INTERJ": "UH",
    "ABBREV": "AB",
    "VERB_PERFECT": "VBD",
    "VERB_IMPERFECT": "VBP",
    "VERB_IMPERATIVE": "VB",
}
_VERB_TAGS = {"PV": "VBD", "IV": "VBP", "CV": "VB"}
# Version 1.0 has no tag for numerals or question adverbs, and no finer one than "function word" for some particles.
_NUMERALS = "wAHid {ivonAni {ivonA {ivonatAni {ivonatA valAv >arobaE xamos sit~ saboE vamAniy tisoE Ea$or Ea$ar mi}ap"
_TAG_OF_LEMMA = {
    **dict.fromkeys([*_NUMERALS.split(), "Ei$oruwn", ">alof", "miloyuwn", "miloyAr"], "CD"),
    **dict.fromkeys([">ayona", "kayofa", "mataY", "limA*A", "lima"], "WRB"),
    **dict.fromkeys(["li*`lika", "ka*`lika"], "DT"),
    **dict.fromkeys(["qad", "hal", "hal~A", ">am~A"], "RP"),
}
_LEADS = {"biAl": ("b", "Al"), "lil": ("l", "Al"), "bi": ("b", ""), "li": ("l", ""), "ka": ("k", ""), "Al": ("", "Al")}
_TAKES_FEMININE = ("Nall", "N-ap", "N/ap", "Nel")


def _pieces(row: Row) -> list[tuple[str, str]]:
    """The (letters, label) of each morpheme in the <pos> field."""
    field = _POS_FIELD.search(row.gloss)
    parts = [part.strip().partition("/") for part in field[1].split("+") if part.strip()] if field else []
    return [(unvowelled(form), label) for form, _, label in parts]


def _spelled(row: Row) -> str:
    """The standard spelling: a row may list a common misspelling, but its vowelled form is right."""
    standard = unvowelled(row.vowelled)
    return standard if fold(standard) == fold(row.written) else row.written


def _person(pattern: re.Pattern[str], pieces: list[tuple[str, str]]) -> str:
    return next((match[1] for _, label in pieces if (match := pattern.fullmatch(label))), "")


def parse_prefix(row: Row) -> Prefix:
    conjunction = particle = article = marker = role = ""
    pieces = _pieces(row)
    for letters, label in pieces:
        if label == "CONJ":
            conjunction = letters
        elif label == "DET":
            article = "Al"
        elif label.startswith("IV"):
            marker = letters
        else:
            particle, role = letters, label
    return Prefix(_spelled(row), row.category, conjunction, particle, article, marker, _person(_SUBJECT, pieces), role)


def parse_suffix(row: Row) -> Suffix:
    pieces = _pieces(row)
    inflection = "+".join(label for _, label in pieces if not _PRONOUN.fullmatch(label))
    pronoun = _person(_PRONOUN, pieces)
    if pronoun:  # the construct state is the pronoun's doing, and goes with it
        inflection = inflection.removesuffix("_POSS")
    return Suffix(_spelled(row), row.category, inflection, _person(_SUBJECT, pieces), pronoun)


def vowelled_lemma(lemma_id: str) -> str:
    """kataba from kataba-u_1."""
    return re.split("[-_]", lemma_id)[0] or lemma_id


def parse_stems(lemma_id: str, rows: list[Row]) -> list[Stem]:
    """The distinct stems of one lemma."""
    stems = [_parse_stem(lemma_id, row, rows[0]) for row in rows if not _is_name_fragment(row)]
    # Many adjectives are listed as nouns only, and most adjectives can stand as nouns.
    other_tag = {"NN": "JJ", "JJ": "NN"}
    listed = {(stem.vowelled, stem.category, stem.tag) for stem in stems}
    stems += [
        stem._replace(tag=other_tag[stem.tag], retagged=True)
        for stem in stems
        if stem.tag in other_tag
        and stem.category.startswith(_TAKES_FEMININE)
        and (stem.vowelled, stem.category, other_tag[stem.tag]) not in listed
    ]
    return list(dict.fromkeys(stems))


def _is_name_fragment(row: Row) -> bool:
    """Listed only as part of one longer name. Alone, >byh is "his father" and not the Abbé of a street."""
    return row.category == "Nprop" and '(in "' in row.gloss


def _parse_stem(lemma_id: str, row: Row, first_row: Row) -> Stem:
    spelled, pieces, headword = _spelled(row), _pieces(row), vowelled_lemma(lemma_id)
    core, lemma = spelled, unvowelled(headword) or spelled
    particle = article = pronoun = ""
    if len(pieces) > 1 and _PRONOUN.fullmatch(pieces[-1][1]) and spelled.endswith(pieces[-1][0]):
        pronoun = _person(_PRONOUN, [pieces.pop()])
    if len(pieces) > 1 and pieces[0] in (("b", "PREP"), ("be", "PREP"), ("k", "PREP"), ("l", "PREP")):
        particle = pieces.pop(0)[0][0]
    if len(pieces) > 1 and pieces[0][1] == "DET":
        article = pieces.pop(0)[0]
    if particle or article or pronoun:
        core = "".join(letters for letters, _ in pieces)
        if fold(lemma) == fold(spelled) or (article and "Al" in lemma[:3]) or (article and lemma.startswith("ll")):
            lemma = core
    elif row.category.startswith("FW"):
        particle, article, core, lemma = _unmarked_proclitics(row, spelled, lemma)
    tag = _tag(row, [label for _, label in pieces])
    if row.category == "Numb":  # the tens are listed under their units
        tag, lemma = "CD", core + "wn"
    elif tag == "NN" and _is_broken_plural(row, headword, first_row):
        tag = "NNS"
    if tag not in _VERB_TAGS.values() and tag != "NNP":
        tag = _TAG_OF_LEMMA.get(headword, tag)
    subject, senses = _person(_SUBJECT, pieces), row.gloss.count(";") + 1
    return Stem(
        spelled, row.vowelled, row.category, core, lemma, lemma_id, tag, particle, article, subject, pronoun, senses
    )


def _unmarked_proclitics(row: Row, spelled: str, lemma: str) -> tuple[str, str, str, str]:
    """Particle, article, core and lemma of a set phrase whose <pos> field shows no clitics: bdwn, Alywm, bAltAly."""
    for lead, (particle, article) in _LEADS.items():
        core = spelled.removeprefix(unvowelled(lead))
        if row.vowelled.startswith(lead) and len(core) > 1:
            if fold(core)[:-1] == fold(lemma)[:-1]:  # the last letter may be a hamza's other seat
                return particle, article, core, lemma
            if particle and (article or core == "*lk"):
                return particle, article, core, core
    return "", "", spelled, lemma


def _tag(row: Row, labels: list[str]) -> str:
    if row.category[:2] in _VERB_TAGS:
        return "VBN" if "Pass" in row.category else _VERB_TAGS[row.category[:2]]
    if not labels:
        return "NNP" if row.gloss[:1].isupper() else "NN" if row.category.startswith("N") else "RP"
    for label in labels:
        if _SUBJECT.fullmatch(label):
            return _VERB_TAGS[label[:2]]
    head = labels[1] if len(labels) > 1 and labels[0] == "EMPHATIC_PARTICLE" else labels[0]
    return "DT" if head.startswith("DEM_PRON") else "PRP" if head.startswith("PRON_") else _TAGS.get(head, "FW")


def _is_broken_plural(row: Row, headword: str, first_row: Row) -> bool:
    """The lexicon does not mark these, but they have another vowel pattern than the lemma, and a plural gloss."""
    gloss = _POS_FIELD.sub("", row.gloss).strip()
    return (
        not fold(headword).startswith(fold(row.vowelled[:-1]))
        and gloss != _POS_FIELD.sub("", first_row.gloss).strip()
        and _ENGLISH_PLURAL.search(gloss) is not None
    )
