"""`combiner --help` beside `sacrebleu --help`: the median of alternating runs."""

import sys

from benchmarks.harness import COMBINER, measure, print_runs

REPEATS = 15


def main() -> None:
    pairs = [
        (measure([sys.executable, "-m", "sacrebleu", "--help"]), measure([*COMBINER, "--help"])) for _ in range(REPEATS)
    ]
    theirs, ours = (sorted(runs, key=lambda run: run.seconds)[REPEATS // 2] for runs in zip(*pairs, strict=True))
    print_runs("Start-up", ("sacrebleu --help", theirs), ("combiner --help", ours))


if __name__ == "__main__":
    main()
