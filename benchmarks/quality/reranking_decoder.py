"""A stand-in for a decoder: `reranking_decoder.py WEIGHTS LIST [N]` prints the N best of each segment of a Moses list.

WEIGHTS has the list's weights in the order of its columns. It imports nothing of this project.
"""

import gzip
import sys
from itertools import groupby
from pathlib import Path


def numbers(text: str) -> list[float]:
    return [float(word) for word in text.split() if word[0] in "-0123456789"]


def main(weights_path: str, list_path: str, size: str = "10") -> None:
    weights = numbers(Path(weights_path).read_text())
    with (gzip.open if list_path.endswith(".gz") else open)(list_path, "rt", encoding="utf-8") as file:
        for segment, rows in groupby((line.split("|||") for line in file), key=lambda row: int(row[0])):
            scored = [(sum(w * v for w, v in zip(weights, numbers(row[2]), strict=True)), row) for row in rows]
            for score, row in sorted(scored, key=lambda pair: -pair[0])[: int(size)]:
                print(f"{segment} ||| {row[1].strip()} ||| {row[2].strip()} ||| {score}")


if __name__ == "__main__":
    main(*sys.argv[1:])
