"""The ranker's features: those of a reading alone, and those of two neighbouring readings.

A change in what a name here means makes stored weights wrong: raise `Ranker.format_version` with it.
"""

import re
from typing import NamedTuple

from nbest.arabic.analysis import SIMPLE_TAGS
from nbest.arabic.analyzer import Reading
from nbest.arabic.entries import vowelled_lemma
from nbest.arabic.script import ascii_punctuation, fold

LEXICAL = "="
"""Starts a feature that names a word. Training keeps only those of words that the treebank has."""

_OPEN_CLASSES = frozenset({"N", "PN", "AJ", "V", "NUM", "AB", "AV"})
_ROOT_LETTER = re.compile(r"(?<!^)[mt](?!a)|(?<!^)m|[^aiuo~AYwyp{mt>]|(?<!^)>")
_NOT_ROOT = re.compile("^(?:mst|Ast|m|t)(?=...)|[AwyYp><|&}]")
"""Roughly: without it, words that share a root are alike."""
_ARTICLE = re.compile("[wf]?(?:[bk]?Al|ll)")
_AGREEMENT = re.compile("NSUFF_(FEM|MASC)_(SG|DU|PL)")


class State(NamedTuple):
    """The part of a reading that the features of neighbouring pairs use."""

    tag: str
    lead: str = ""
    """A conjunction, and the particle."""
    closure: str = ""
    """Whether an article, a pronoun or an indefinite ending keeps the word from heading a construct."""
    agreement: str = ""
    word: str = ""
    """The lemma and tag of a function word."""


START = State("start")
END = State("stop")


def state_of_sign(token: str) -> State:
    """The state of a token that is not an Arabic word."""
    if token[0].isalnum():
        return State("digits" if token[0].isdigit() else "foreign")
    sign = ascii_punctuation(token)[0]
    return END if sign in ".!?…" else State("pause" if sign in ",;:" else "sign")


def state_of(reading: Reading) -> State:
    analysis = reading.analysis
    indefinite = "F" if "INDEF" in reading.inflection else ""
    closure = "Al" if analysis.article else "pronoun" if analysis.pronoun else indefinite
    number = _AGREEMENT.match(reading.inflection)
    agreement = analysis.subject or (number[1][0] + number[2] if number else "")
    entry = None if SIMPLE_TAGS[analysis.tag] in _OPEN_CLASSES else reading.entry
    word = f"{vowelled_lemma(entry.lemma_id)}/{analysis.tag}" if entry else ""
    return State(analysis.tag, ("w" if analysis.conjunction else "") + analysis.particle, closure, agreement, word)


def pair_features(left: State, right: State) -> list[str]:
    """Features of two neighbours."""
    left_class, right_class = SIMPLE_TAGS.get(left.tag, left.tag), SIMPLE_TAGS.get(right.tag, right.tag)
    features = [
        f"classes {left_class} {right.lead} {right_class}",
        f"tags {left.tag} {right.lead[-1:]} {right.tag}",
        f"closures {left_class} {left.closure} {right.lead} {right_class} {right.closure}",
        f"leads {left.lead} {left_class} {right.lead}",
    ]
    if right.lead in ("", "w"):
        features.append(f"agreement {left_class} {left.agreement} {right.lead} {right_class} {right.agreement}")
    if left.word:
        features.append(f"{LEXICAL}after {left.word} {left.closure} {right.lead} {right.tag}")
    if right.word:
        features.append(f"{LEXICAL}before {left_class} {right.lead} {right.word}")
    return features


def reading_features(word: str, reading: Reading) -> list[str]:
    """Features of one reading of a word, wherever it stands."""
    analysis, entry, origin = reading.analysis, reading.entry, reading.origin
    tag, word_class = analysis.tag, SIMPLE_TAGS[analysis.tag]
    proclitics = f"{analysis.conjunction}+{analysis.particle}+{analysis.article}"
    clitics = f"{proclitics}+{analysis.pronoun[:1]}"
    # An unvowelled k does not show its gender, so that choice is left to the lexicon's order.
    pronoun = analysis.pronoun[:2] + analysis.enclitic
    features = [
        f"origin {origin}",
        f"tag {tag} {origin}",
        f"proclitics {proclitics} {origin == 'guessed'}",
        f"particle {analysis.particle} {reading.role} {word_class}",
        f"article {analysis.article} {tag}",
        f"pronoun {pronoun}",
        f"takes {analysis.pronoun[:1]} {word_class}",
        f"inflection {reading.inflection}",
        f"inflected {reading.inflection} {word_class} {bool(pronoun)}",
        f"subject {analysis.subject} {tag}",
        f"subject number {analysis.subject[-1:]}",
        f"subject person {analysis.subject[:1]}",
        f"{LEXICAL}split {fold(word)} {clitics}",
    ]
    if entry is None:
        return [
            *features,
            f"guess {clitics} {tag} {origin}",
            f"guess first {word[0]} {len(word) > 4} {origin} {proclitics == '++'}",
            f"guess length {min(len(analysis.stem), 8)} {proclitics == '++'}",
            f"guess start {analysis.stem[:1]} {bool(analysis.article)}",
            f"guess hides an article {_ARTICLE.match(analysis.stem) is not None}",
            f"guess starts {analysis.stem[:2]}",
            f"guess end {analysis.base[-2:]} {tag}",
        ]
    lemma, closed = vowelled_lemma(entry.lemma_id), bool(analysis.article or pronoun)
    return [
        *features,
        f"category {entry.category} {tag} {entry.retagged}",
        f"retagged {tag} {entry.retagged}",
        f"feminine {analysis.lemma.endswith('p')} {analysis.lemma[-2:] == 'yp'} {reading.inflection} {word_class}",
        f"length {min(len(analysis.stem), 6)} {word_class}",
        f"cut {min(len(analysis.base), 5)} {analysis.conjunction} {analysis.particle} {closed}",
        f"glosses {min(entry.senses, 4)} {word_class}",
        f"{LEXICAL}root {_NOT_ROOT.sub('', analysis.lemma)}",
        f"sense {entry.lemma_id[-1]}",
        f"pattern {_ROOT_LETTER.sub('C', entry.vowelled)} {tag}",
        f"lemma pattern {_ROOT_LETTER.sub('C', lemma)} {word_class}",
        f"{LEXICAL}lemma {lemma}",
        f"{LEXICAL}letters {analysis.lemma} {word_class == 'V'}",
        f"{LEXICAL}tagged {lemma} {tag}",
        f"{LEXICAL}base {analysis.base} {analysis.lemma} {word_class}",
        f"{LEXICAL}cliticized {lemma} {analysis.particle} {analysis.article} {bool(pronoun)}",
    ]
