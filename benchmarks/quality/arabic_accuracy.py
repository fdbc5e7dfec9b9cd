"""Accuracy of Arabic analysis: the shipped ranker on WikiNews, and cross-validation on PUD.

Features and settings are chosen by the second. The first is only measured.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.harness import parser_with_data, print_table
from nbest.arabic.analysis import SIMPLE_TAGS, Analysis
from nbest.arabic.analyzer import Analyzer
from nbest.arabic.lexicon import Lexicon
from nbest.arabic.ranker import Disambiguator, Ranker, read_ranker
from nbest.arabic.script import clean, fold, to_arabic, unvowelled
from nbest.arabic.tokenization import arabic_tokens
from nbest.arabic.training.fit import train_ranker
from nbest.arabic.training.treebank import Sentence, read_treebank
from nbest.files.reading import read_lines

FOLDS = 5
WORD = re.compile("[\u0621-\u063a\u0641-\u064a][\u0621-\u063a\u0640-\u0652]*")
CARELESS = str.maketrans("أإآى", "اااي")
FEWEST_CLITICS = Ranker(
    treebank="none",
    sentences=0,
    weights={
        "origin rival": -5.0,
        "origin loose": -4.0,
        "origin guessed": -5.0,
        "proclitics ++ False": 1.0,
        "pronoun ": 1.0,
    },
)
"""An untrained baseline: the spelling as written, listed in the lexicon, without clitics if possible."""

FOUR_WAY = {
    **dict.fromkeys(["N", "PN", "NUM", "AB", "X", "NOUN", "PROPN", "ABBREV", "FOREIGN"], "noun"),
    **dict.fromkeys(["AJ", "ADJ"], "adjective"),
    **dict.fromkeys(["V", "VERB", "AUX"], "verb"),
}


def four_way(tag: str) -> str:
    return FOUR_WAY.get(tag, "other")


def clitics(analysis: Analysis) -> str:
    proclitics = to_arabic(f"{analysis.conjunction} {analysis.particle} {analysis.article}").split()
    return " ".join([*proclitics, "PRON"] if analysis.pronoun else proclitics)


def wikinews_scores(path: Path, disambiguator: Disambiguator, careless: bool = False) -> np.ndarray:
    """For each Arabic word, whether its D3 clitics, lemma and four-way part of speech are right."""
    rows = csv.DictReader(read_lines(path), delimiter="\t", quoting=csv.QUOTE_NONE)
    scores = []
    for _, sentence in groupby(rows, lambda row: row["sentence"]):
        tokens = [(token, row) for row in sentence for token in arabic_tokens(row["word"])]
        analyses = disambiguator.analyze([token.translate(CARELESS) if careless else token for token, _ in tokens])
        for (_, row), analysis in zip(tokens, analyses, strict=True):
            if analysis and WORD.fullmatch(row["word"]):
                lemma = clean(row["lemma"]).translate(CARELESS)
                content = [tag for tag in re.split("[+/]", row["pos"]) if tag in FOUR_WAY]
                scores.append(
                    (
                        clitics(analysis) == row["clitics"],
                        to_arabic(analysis.lemma).translate(CARELESS) == lemma,
                        four_way(SIMPLE_TAGS[analysis.tag]) == four_way(content[0] if content else ""),
                    )
                )
    return np.array(scores)


def treebank_scores(sentences: Sequence[Sentence], disambiguator: Disambiguator) -> Iterator[tuple[bool, bool, bool]]:
    """The same for a treebank, which does not split off the article."""
    for sentence in sentences:
        analyses = disambiguator.analyze([token for token, _ in sentence])
        for (_, gold), analysis in zip(sentence, analyses, strict=True):
            if gold and analysis:
                yield (
                    (analysis.conjunction + analysis.particle, bool(analysis.pronoun))
                    == (gold.proclitics, gold.has_pronoun),
                    fold(analysis.lemma) in [fold(unvowelled(lemma)) for lemma in gold.lemmas],
                    four_way(SIMPLE_TAGS[analysis.tag]) == four_way(gold.upos),
                )


def cross_validate(sentences: list[Sentence], analyzer: Analyzer) -> np.ndarray:
    """Folds are contiguous, so that a document is seldom on both sides."""
    scores = []
    for fold_number in range(FOLDS):
        start, end = (len(sentences) * edge // FOLDS for edge in (fold_number, fold_number + 1))
        ranker = train_ranker(sentences[:start] + sentences[end:], analyzer, "fold")
        scores += treebank_scores(sentences[start:end], Disambiguator(analyzer, ranker))
    return np.array(scores)


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--cross-validate", action="store_true", help="also train and test on five folds of PUD")
    arguments = parser.parse_args()
    folder, analyzer = arguments.data / "arabic", Analyzer(Lexicon())
    shipped, wikinews = Disambiguator(analyzer, read_ranker()), folder / "wikinews.tsv"
    results = {
        "WikiNews, untrained": wikinews_scores(wikinews, Disambiguator(analyzer, FEWEST_CLITICS)),
        "WikiNews": wikinews_scores(wikinews, shipped),
        "WikiNews without hamzas on alef, Y as y": wikinews_scores(wikinews, shipped, careless=True),
    }
    if arguments.cross_validate:
        results["PUD, cross-validated"] = cross_validate(read_treebank(folder / "pud.conllu"), analyzer)
    print_table(
        ["Text", "Words", "Clitics", "Lemma", "POS"],
        [[name, len(scores), *(f"{100 * share:.2f}" for share in scores.mean(0))] for name, scores in results.items()],
    )


if __name__ == "__main__":
    main()
