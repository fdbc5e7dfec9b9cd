"""Default `tune` on the 26 systems of WMT24 en-de, beside another checkout of this project."""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import measure, parser_with_data, print_runs

TASK = "systems/wmt24-en-de/dev"
HERE = Path(__file__).resolve().parents[2]
COMBINER_OF_FOLDER = [sys.executable, "-E", "-m", "combiner"]
"""Python looks in the working folder first."""


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--against", type=Path, help="the other checkout, as from `git worktree add`")
    parser.add_argument("--repeats", type=int, default=3, help="alternating runs, of which the median counts")
    arguments = parser.parse_args()
    if arguments.against is None:
        print("skipped: no --against to compare with\n")
        return
    if not (arguments.against / "combiner/__main__.py").exists():
        parser.error(f"{arguments.against} is no checkout of this project")
    task, trees = arguments.data / TASK, (arguments.against, HERE)
    systems = sorted(task.glob("systems/*.txt"))
    with tempfile.TemporaryDirectory() as scratch:
        references = [f"--ref={path}" for path in sorted(task.glob("ref.*.txt"))]
        command = [*COMBINER_OF_FOLDER, "tune", *references, "--docs", task / "docs.txt", "-o", f"{scratch}/model.json"]
        for tree in trees:  # fills the compile caches
            measure([*command, *systems[:8]], cwd=tree)
        pairs = [[measure([*command, *systems], cwd=tree) for tree in trees] for _ in range(arguments.repeats)]
    theirs, ours = (sorted(runs, key=lambda run: run.seconds)[len(runs) // 2] for runs in zip(*pairs, strict=True))
    print_runs(f"Default tune, {len(systems)} systems", ("the other checkout", theirs), ("this one", ours))


if __name__ == "__main__":
    main()
