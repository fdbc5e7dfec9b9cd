"""This checkout beside one of an earlier release, on the same inputs, in runs that take turns."""

import argparse
import json
import re
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.harness import Run, alternate, measure, parser_with_data, print_runs, print_table
from benchmarks.speed.consensus import DEPTH, write_systems
from benchmarks.speed.mbr import make_samples
from benchmarks.speed.tuning import MERT, find_list
from nbest.files.reading import iter_lines
from nbest.files.writing import write_lines

HERE = Path(__file__).resolve().parents[2]
PYTHON = [sys.executable, "-E"]
"""It ignores PYTHONPATH, and so takes the package from the working folder."""

REQUESTS = """
import statistics, sys, time
from pathlib import Path
import combiner
task = Path(sys.argv[1])
dev, lines = sorted(task.glob("dev/systems/*"))[:3], lambda path: path.read_text("utf-8").split("\\n")[:-1]
model = combiner.tune(dev, sorted(task.glob("dev/ref.*")), sources=task / "dev/source.txt").model
shared, systems, times = combiner.Combiner(model), {p.stem: lines(task / "test/systems" / p.name) for p in dev}, []
for number, source in enumerate(lines(task / "test/source.txt")):
    before = time.process_time()
    shared.combine({name: [texts[number]] for name, texts in systems.items()}, sources={"": [source]}).texts
    times.append(time.process_time() - before)
print(statistics.median(times))
"""


def compare(title: str, command: Sequence[object], arguments: argparse.Namespace, result: str = "") -> None:
    """`result` finds a figure to show in what each prints. Without it, the outputs are compared whole."""
    runs = [partial(measure, [*PYTHON, "-m", "combiner", *command], cwd=tree) for tree in (arguments.against, HERE)]
    for run in runs:  # fills the compile caches
        run()
    theirs, ours = alternate(runs[0], runs[1], arguments.repeats)
    print_runs(title, ("the earlier release", theirs), ("this checkout", ours))
    if result:
        print(*(re.findall(result, run.output)[0] for run in (theirs, ours)), sep=", and now ", end="\n\n")
    else:
        print("The outputs are the same.\n" if theirs.output == ours.output else "The outputs differ.\n")


def tune_list(arguments: argparse.Namespace, work: Path) -> None:
    compare("Default tune, 206,250 candidates", _tuning(arguments, work), arguments, r"[-+][\d.]+ BLEU(?= \(95%)")


def mert(arguments: argparse.Namespace, work: Path) -> None:
    compare("MERT, 206,250 candidates", [*_tuning(arguments, work), *MERT], arguments, r"Dev BLEU after: +[\d.]+")


def _tuning(arguments: argparse.Namespace, work: Path) -> list[object]:
    nbest = find_list(10, arguments)
    return ["tune", nbest, "--ref", nbest.parent / "ref.txt", "-o", work / "model.json"]


def tune_systems(arguments: argparse.Namespace, work: Path) -> None:
    task = arguments.data / "systems/wmt24-en-de/dev"
    systems, references = sorted(task.glob("systems/*.txt")), [f"--ref={p}" for p in sorted(task.glob("ref.*.txt"))]
    command = ["tune", *systems, *references, "--docs", task / "docs.txt", "-o", work / "model.json"]
    compare(f"Default tune, {len(systems)} systems", command, arguments, r"[-+][\d.]+ BLEU(?= \(95%)")


def mbr(arguments: argparse.Namespace, work: Path) -> None:
    write_lines(path := work / "samples.txt", make_samples(arguments.data, 16, 1024))
    compare("MBR, 16 x 1,024 samples", ["combine", path, "--nbest-size", 1024, "--mbr", "chrf"], arguments)


def consensus(arguments: argparse.Namespace, work: Path) -> None:
    paths, _ = write_systems(arguments.data, work)
    compare("Consensus, 100 x 100", ["combine", *paths, "--nbest-size", DEPTH], arguments)


def jsonl(arguments: argparse.Namespace, work: Path) -> None:
    rows = (line.split(" ||| ") for line in iter_lines(find_list(10, arguments)))
    records = ({"id": int(row[0]), "text": row[1], "total": float(row[2].split()[-1])} for row in rows)
    write_lines(path := work / "list.jsonl", map(json.dumps, records))
    compare("Reading 206,250 lines of JSON", ["combine", path], arguments)


def request(arguments: argparse.Namespace, work: Path) -> None:
    """One segment of three systems through a `Combiner`, with the default model of each checkout."""

    def median_request(tree: Path) -> Run:
        run = measure([*PYTHON, "-c", REQUESTS, arguments.data / "systems/wmt22-de-en"], cwd=tree)
        return replace(run, seconds=float(run.output))

    runs = alternate(partial(median_request, arguments.against), partial(median_request, HERE), arguments.repeats)
    theirs, ours = (1000 * run.seconds for run in runs)
    rows = [["the earlier release", f"{theirs:.2f}"], ["this checkout", f"{ours:.2f}"]]
    print_table(["One request", "CPU milliseconds"], [*rows, ["times faster", f"{theirs / ours:.1f}"]])


JOBS = {job.__name__: job for job in (tune_list, tune_systems, mert, mbr, consensus, jsonl, request)}


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--against", type=Path, help="the other checkout, as from `git worktree add`")
    parser.add_argument("--lists", type=Path, default=tempfile.gettempdir(), help="where the large list is kept")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each checkout, of which the median counts")
    parser.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS))
    arguments = parser.parse_args()
    if arguments.against is None:
        print("skipped: no --against to compare with\n")
        return
    if not (arguments.against / "combiner/__main__.py").exists():
        parser.error(f"{arguments.against} is no checkout of this project")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.only:
            JOBS[name](arguments, Path(scratch))


if __name__ == "__main__":
    main()
