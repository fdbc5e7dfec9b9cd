"""What a scorer adds on rated tasks: the share of the preferred system's errors removed, without it and with it."""

import logging

import numpy as np

import combiner
from benchmarks.harness import parser_with_data, print_table
from benchmarks.quality.rated import RatedHalf, read_tasks
from benchmarks.quality.ratings import preferred_system
from nbest.compute.arrays import Floats

_RESAMPLES = 2000


def errors(dev: RatedHalf, test: RatedHalf, tuned: bool, scorer: dict[str, str], jobs: int | None) -> Floats:
    """(2, segments) ours and the baseline's."""
    shared, model = {"scorer": scorer, "jobs": jobs}, None
    if tuned:
        model = combiner.tune(**dev.inputs([]), metric={"people": dev.folder / "ratings"}, **shared).model
    texts = combiner.combine(**test.inputs([]), model=model, **shared).texts
    return np.array([test.errors_of(texts), preferred_system(dev, test)])


def removed(errors: Floats) -> Floats:
    """In percent, from (2, ..., segments): ours and the baseline's."""
    return 100 * (1 - errors[0].sum(axis=-1) / errors[1].sum(axis=-1))


def summary(by_task: list[Floats]) -> str:
    """The mean over tasks, and half its 95% interval by a bootstrap over each task's segments."""
    random = np.random.default_rng(0)
    draws = [removed(task[:, random.integers(task.shape[1], size=(_RESAMPLES, task.shape[1]))]) for task in by_task]
    return f"{np.mean([removed(task) for task in by_task]):+.1f} ± {1.96 * np.mean(draws, axis=0).std():.1f}"


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--scorer", default="embedding:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    parser.add_argument("--tasks", nargs="+", default=["mqm21-en-de", "ted21-zh-en"])
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    logging.getLogger("combiner").setLevel(logging.ERROR)
    tasks, rows = read_tasks(arguments.data), []
    for tuned in (False, True):
        for scorer in ({}, {"scorer": arguments.scorer}):
            name = ("tuned on ratings" if tuned else "untuned") + (", with the scorer" if scorer else "")
            by_task = [
                np.hstack([errors(*pair, tuned, scorer, arguments.jobs) for pair in (tasks[task], tasks[task][::-1])])
                for task in arguments.tasks
            ]
            rows.append([name, *(summary([task_errors]) for task_errors in by_task), summary(by_task)])
    print_table(["Errors removed, %", *arguments.tasks, "Mean"], rows)


if __name__ == "__main__":
    main()
