"""Exact MBR with chrF over 1,024 samples a segment: `combiner combine --mbr chrf` beside its peers, as whole processes.

The samples are synthetic, and all distinct, so that merging repeats gains nothing: each is two real systems' outputs
spliced, with a word changed.
"""

import random
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import COMBINER, measure, measure_median, parser_with_data, print_runs
from nbest.files.reading import read_lines
from nbest.files.writing import write_lines

FASTCHRF = """
import sys
from fastchrf import pairwise_chrf
lines, size = open(sys.argv[1], encoding="utf-8").read().splitlines(), int(sys.argv[2])
for start in range(0, len(lines), size):
    samples = lines[start : start + size]
    sums = [sum(row) for row in pairwise_chrf([samples], [samples])[0]]
    print(samples[sums.index(max(sums))])
"""


def samples_of(outputs: tuple[str, ...], size: int, rng: random.Random) -> list[str]:
    sentences, samples = [output.split() for output in outputs], {}
    words = [word for sentence in sentences for word in sentence]
    while len(samples) < size:
        (head, tail), cut = rng.sample(sentences, 2), rng.random()
        tokens = head[: round(cut * len(head))] + tail[round(cut * len(tail)) :]
        tokens[rng.randrange(len(tokens))] = rng.choice(words)
        samples[" ".join(tokens)] = None
    return list(samples)


def make_samples(data: Path, n_segments: int, size: int) -> list[str]:
    systems = map(read_lines, sorted((data / "systems/wmt22-zh-en/dev/systems").iterdir()))
    segments = [texts for texts in zip(*systems, strict=True) if min(len(text.split()) for text in texts) >= 10]
    rng = random.Random(0)
    return [text for texts in rng.sample(segments, n_segments) for text in samples_of(texts, size, rng)]


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--segments", type=int, default=16)
    parser.add_argument("--samples", type=int, default=1024)
    parser.add_argument("--fastchrf", default=sys.executable, metavar="PYTHON", help="an interpreter that has fastchrf")
    parser.add_argument("--mbrs", metavar="PROGRAM", help="mbrs-decode, in an environment of its own")
    arguments = parser.parse_args()
    lines = make_samples(arguments.data, arguments.segments, arguments.samples)
    title = (
        f"{arguments.segments} x {arguments.samples:,} samples of {sum(map(len, lines)) / len(lines):.0f} characters"
    )
    with tempfile.TemporaryDirectory() as scratch:
        write_lines(path := Path(scratch, "samples.txt"), lines)
        peers = {"fastchrf": [arguments.fastchrf, "-c", FASTCHRF, path, arguments.samples]}
        if arguments.mbrs:
            exact = ["--decoder", "mbr", "--metric", "chrf", "--metric.fastchrf", "true"]
            peers["mbrs, with fastchrf"] = [arguments.mbrs, path, "-n", arguments.samples, *exact, "--quiet", "true"]
        command = [*COMBINER, "combine", path, "--nbest-size", arguments.samples, "--mbr", "chrf"]
        measure(command)  # warms the compile cache
        ours = measure_median(command)
        for name, peer in peers.items():
            theirs = measure(peer)
            print_runs(title, (name, theirs), ("combiner combine --mbr chrf", ours))
            same = sum(a == b for a, b in zip(ours.output.splitlines(), theirs.output.splitlines(), strict=True))
            print(f"The same choice in {same} of {arguments.segments} segments\n")


if __name__ == "__main__":
    main()
