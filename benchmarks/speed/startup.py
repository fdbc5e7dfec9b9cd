"""Jobs so small that start-up is all of their time, beside sacrebleu: `--help`, and `combine` on 20 lines."""

import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import COMBINER, alternate, measure, parser_with_data, print_runs
from nbest.files.reading import read_lines
from nbest.files.writing import write_lines

TASK, N_SYSTEMS, N_LINES, REPEATS = "systems/wmt22-de-en/test", 3, 20, 15
SACREBLEU = [sys.executable, "-m", "sacrebleu"]


def compare(title: str, theirs: list[object], ours: list[object]) -> None:
    measure(ours)  # fills the compile cache
    peer, run = alternate(partial(measure, theirs), partial(measure, ours), REPEATS)
    print_runs(title, ("sacrebleu", peer), ("combiner", run))
    ratios = f"{run.seconds / peer.seconds:.2f} times as long, and {run.cpu_seconds / peer.cpu_seconds:.2f} times"
    print(f"combiner takes {ratios} the CPU time.\n")


def main() -> None:
    task = parser_with_data(__doc__).parse_args().data / TASK
    compare("--help", [*SACREBLEU, "--help"], [*COMBINER, "--help"])
    with tempfile.TemporaryDirectory() as scratch:
        whole = [task / "ref.A.txt", *sorted(task.glob("systems/*.txt"))[:N_SYSTEMS]]
        for path in whole:
            write_lines(Path(scratch, path.name), read_lines(path)[:N_LINES])
        reference, *systems = (Path(scratch, path.name) for path in whole)
        title = f"Scoring one file of {N_LINES} lines, and combining {N_SYSTEMS}"
        compare(title, [*SACREBLEU, reference, "-i", systems[0]], [*COMBINER, "combine", *systems])


if __name__ == "__main__":
    main()
