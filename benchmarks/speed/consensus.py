"""Consensus chrF of 100 segments x 100 candidates: untuned `combiner combine` beside fastchrf, as whole processes."""

import json
import random
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from benchmarks.harness import COMBINER, measure, measure_median, parser_with_data, print_runs
from nbest.files.reading import read_lines
from nbest.files.writing import write_lines

N_SEGMENTS, N_SYSTEMS, DEPTH = 100, 5, 20

PEER = """
import json, sys
from fastchrf import pairwise_chrf
lists = json.load(open(sys.argv[1]))
print(json.dumps([[sum(row) / len(row) for row in matrix] for matrix in pairwise_chrf(lists, lists)]))
"""


def variants(text: str, words: list[str], rng: random.Random) -> list[str]:
    """DEPTH distinct texts: a real output, and copies with a word put in."""
    distinct = {text.strip(): None}
    while len(distinct) < DEPTH:
        tokens = text.split()
        tokens.insert(rng.randint(0, len(tokens)), rng.choice(words))
        distinct[" ".join(tokens)] = None
    return list(distinct)


def write_systems(data: Path, folder: Path) -> tuple[list[Path], list[list[str]]]:
    """The systems' files, and each segment's candidates."""
    originals = sorted((data / "systems/wmt22-zh-en/dev/systems").iterdir())[:N_SYSTEMS]
    outputs, rng = [read_lines(path)[:N_SEGMENTS] for path in originals], random.Random(0)
    words = " ".join(outputs[0]).split()
    systems = [[variants(text, words, rng) for text in output] for output in outputs]
    paths = [folder / f"{number}.txt" for number in range(N_SYSTEMS)]
    for path, lists in zip(paths, systems, strict=True):
        write_lines(path, (text for texts in lists for text in texts))
    return paths, [[text for texts in lists for text in texts] for lists in zip(*systems, strict=True)]


def main() -> None:
    data = parser_with_data(__doc__).parse_args().data
    if find_spec("fastchrf") is None:
        print("Skipped: fastchrf is not installed.\n")
        return
    with tempfile.TemporaryDirectory() as scratch:
        paths, pooled = write_systems(data, Path(scratch))
        write_lines(Path(scratch, "lists.json"), [json.dumps(pooled)])
        command = [*COMBINER, "combine", *paths, "--nbest-size", DEPTH]
        everything = measure([*command, "--nbest", N_SYSTEMS * DEPTH, "--format", "jsonl"])  # warms the compile cache
        ours, theirs = measure_median(command), measure([sys.executable, "-c", PEER, Path(scratch, "lists.json")])
    print_runs("Consensus chrF, 100 x 100", ("fastchrf", theirs), ("combiner combine", ours))
    expected = [dict(zip(*pair, strict=True)) for pair in zip(pooled, json.loads(theirs.output), strict=True)]
    records = map(json.loads, everything.output.removesuffix("\n").split("\n"))
    print(f"Largest difference in value: {max(abs(r['total'] - expected[r['id']][r['text']]) for r in records):.1e}\n")


if __name__ == "__main__":
    main()
