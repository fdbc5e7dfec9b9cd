"""A synthetic Moses list for timing: each of 11 systems' outputs for WMT22 zh-en, followed by random edits of it.

It has 1,875 segments and 25 features, none of which looks at the reference. The text is tokenized.
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from benchmarks.harness import parser_with_data
from nbest.files.reading import read_lines
from nbest.files.writing import write_lines
from nbest.tokens.words import Tokenization

TASK, N_SYSTEMS, ORDER = "systems/wmt22-zh-en", 11, 4
Words = list[str]


def write_list(data: Path, depth: int, folder: Path) -> None:
    """`ref.txt`, and then `scaled.nbest` with `depth` candidates for each system and segment."""
    task, rng = data / TASK, random.Random(0)
    systems = [_read(task, f"systems/{path.name}") for path in sorted((task / "dev/systems").iterdir())[:N_SYSTEMS]]
    folder.mkdir(parents=True, exist_ok=True)
    write_lines(folder / "ref.txt", map(" ".join, _read(task, "ref.A.txt")))
    segments = enumerate(zip(*systems, strict=True))
    lines = (f"{n} ||| {rest}" for n, outputs in segments for rest in _lines(outputs, depth, rng))
    write_lines(folder / "scaled.nbest", lines)


def _read(task: Path, name: str) -> list[Words]:
    lines = [line.replace("|", " ") for half in ("dev", "test") for line in read_lines(task / half / name)]
    words, offsets = Tokenization(tokenize="13a").split(lines)
    return [list(words.take(slice(start, stop))) for start, stop in pairwise(offsets)]


def _lines(outputs: Sequence[Words], depth: int, rng: random.Random) -> Iterator[str]:
    uses = Counter(ngram for words in outputs for order in _ngrams(words) for ngram in set(order))
    usual_length = sum(map(len, outputs)) / len(outputs)
    for system, output in enumerate(outputs):
        indicators = " ".join(str(int(other == system)) for other in range(len(outputs)))
        for rank in range(depth):
            words, edits = output, rank.bit_length() // 2 + (rank == 1)
            for _ in range(edits):
                words = _borrow(words, rng.choice(outputs), rng)
            agreement = [
                sum(map(uses.__getitem__, order)) / (len(order) + 1) / len(outputs) for order in _ngrams(words)
            ]
            surface = [len(words), sum(map(len, words)), len(set(words)), abs(len(words) - usual_length), rank]
            models = [rng.gauss(-edits, noise) for noise in (0.3, 0.6, 1, 2, 4)]
            values = " ".join(f"{value:.4g}" for value in [*agreement, *surface, *models])
            yield f"{' '.join(words)} ||| System= {indicators} Score= {values} ||| 0"


def _ngrams(words: Words) -> list[list[tuple[str, ...]]]:
    """Those of each order."""
    return [[tuple(words[at : at + n]) for at in range(len(words) - n + 1)] for n in range(1, ORDER + 1)]


def _borrow(words: Words, lender: Words, rng: random.Random) -> Words:
    """Replace up to three words by up to three from the same part of another output."""
    place = rng.random()
    at, lent = int(place * len(words)), int(place * len(lender))
    return [*words[:at], *lender[lent : lent + rng.randrange(4)], *words[at + rng.randrange(4) :]] or words


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("depth", type=int, help="candidates for each system and segment")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    write_list(arguments.data, arguments.depth, arguments.folder)


if __name__ == "__main__":
    main()
