"""`combiner tune --features given --optimizer mert` on large lists, beside sacrebleu and Moses, as whole processes.

Each list is a folder with `scaled.nbest` and `ref.txt`. A missing one is made by `large_list`, and kept.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import COMBINER, Run, measure, measure_median, parser_with_data, print_table
from benchmarks.moses_mert import HELP, Moses, find_moses
from benchmarks.speed.large_list import write_list
from nbest.files.reading import iter_lines

DEPTHS = (10, 100)
MERT = ["--features", "given", "--optimizer", "mert", "--tokenize", "none"]


def find_list(depth: int, arguments: argparse.Namespace) -> Path:
    nbest: Path = arguments.lists.resolve() / f"scaled{depth}" / "scaled.nbest"
    if not nbest.exists():
        write_list(arguments.data, depth, nbest.parent)
    return nbest


def tune(nbest: Path, work: Path, arguments: argparse.Namespace) -> tuple[Run, float]:
    settings = [*MERT, "--jobs", arguments.jobs]
    command = [*COMBINER, "tune", nbest, "--ref", nbest.parent / "ref.txt", *settings, "-o", work / "model.json"]
    run = measure_median(command)  # which leaves out a first run that compiles
    return run, float(re.findall(r"Dev BLEU after: +([\d.]+)", run.output)[0])


def score_with_sacrebleu(nbest: Path) -> Run:
    return measure([sys.executable, "-m", "benchmarks.speed.sacrebleu_statistics", nbest, nbest.parent / "ref.txt"])


def run_peers(nbest: Path, moses: Moses | None, jobs: int, small: bool) -> list[tuple[str, list[Run], float | None]]:
    """On the large list only `extractor` is timed: the other two would take very long."""
    peers = [("sacrebleu, scoring only", [score_with_sacrebleu(nbest)], None)] if small else []
    if moses:
        extraction = moses.extract(nbest, nbest.parent / "ref.txt")
        peers.append(("Moses extractor", [extraction], None))
        if small:
            search, bleu = moses.mert(seed=1, threads=jobs)
            peers.append(("Moses extractor + mert", [extraction, search], bleu))
    return peers


def row(name: str, runs: list[Run], bleu: float | None, ours: Run) -> list[str]:
    seconds, cpu_seconds = sum(run.seconds for run in runs), sum(run.cpu_seconds for run in runs)
    peak = max(run.peak_mb for run in runs)
    score = "" if bleu is None else f"{bleu:.2f}"
    return [name, f"{seconds:.1f}", f"{cpu_seconds:.1f}", f"{peak:.0f}", score, f"{seconds / ours.seconds:.1f}"]


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--moses", type=Path, help=HELP)
    parser.add_argument("--lists", type=Path, default=tempfile.gettempdir(), help="where scaledDEPTH/ folders are kept")
    parser.add_argument("--depths", type=int, nargs="+", default=DEPTHS, help="all peers run on the first")
    parser.add_argument("--jobs", type=int, default=2, help="threads, for combiner and Moses's mert alike")
    arguments = parser.parse_args()

    seconds = {}
    with tempfile.TemporaryDirectory() as scratch, find_moses(arguments.moses) as moses:
        work = Path(scratch)
        for depth in arguments.depths:
            nbest = find_list(depth, arguments)
            size = sum(1 for _ in iter_lines(nbest))
            ours, bleu = tune(nbest, work, arguments)
            seconds[size] = ours.seconds
            peers = run_peers(nbest, moses, arguments.jobs, small=depth == arguments.depths[0])
            print(f"{size:,} candidates, {arguments.jobs} threads\n")
            print_table(
                ["Program", "Seconds", "CPU seconds", "Peak MB", "Dev BLEU", "Time over combiner's"],
                [row(*result, ours) for result in [("combiner tune", [ours], bleu), *peers]],
            )
    if len(seconds) > 1:
        small, large = min(seconds), max(seconds)
        print(f"{large / small:.0f} times the candidates take {seconds[large] / seconds[small]:.1f} times as long.")


if __name__ == "__main__":
    main()
