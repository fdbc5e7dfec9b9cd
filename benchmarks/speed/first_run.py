"""The first `combiner demo` after an install, with an empty compile cache, beside that of another checkout."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import COMBINER, Run, alternate, measure, print_runs

REPEATS = 3


def first_demo(checkout: Path) -> Run:
    with tempfile.TemporaryDirectory() as cache:
        return measure(["env", f"NUMBA_CACHE_DIR={cache}", f"PYTHONPATH={checkout}", *COMBINER, "demo"], cwd=checkout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="such as a `git worktree` of a release")
    against, this_checkout = parser.parse_args().against, Path(__file__).resolve().parents[2]
    if against is None:
        print("Skipped: give --against CHECKOUT.\n")
        return
    if not (against / "combiner").is_dir():
        parser.error(f"{against} is no checkout of this project")
    theirs, ours = alternate(partial(first_demo, against.resolve()), partial(first_demo, this_checkout), REPEATS)
    print_runs("The first demo", (str(against), theirs), ("this checkout", ours))


if __name__ == "__main__":
    main()
