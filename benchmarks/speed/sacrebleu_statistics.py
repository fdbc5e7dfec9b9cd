"""Score every candidate of a tokenised Moses list with sacrebleu at its fastest: each reference is prepared once."""

import argparse
from itertools import groupby
from pathlib import Path

from sacrebleu.metrics import BLEU


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nbest", type=Path)
    parser.add_argument("reference", type=Path)
    arguments = parser.parse_args()
    references = arguments.reference.read_text(encoding="utf-8").split("\n")
    scores = []
    with arguments.nbest.open(encoding="utf-8") as lines:
        for segment, rows in groupby((line.split(" ||| ", 2) for line in lines), key=lambda row: row[0]):
            metric = BLEU(tokenize="none", force=True, effective_order=True, references=[[references[int(segment)]]])
            scores += [metric.corpus_score([text], None).score for _, text, _ in rows]
    print(f"mean sentence BLEU of {len(scores)} candidates: {sum(scores) / len(scores):.2f}")


if __name__ == "__main__":
    main()
