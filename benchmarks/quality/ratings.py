"""Errors removed, as people rated them: the share of the best system's distance from a perfect rating.

Each half of a task is combined with what was learned on the other, and with built-in weights that are refitted
without that task. The baseline is the system that people preferred on the other half.
"""

import logging
import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any
from unittest.mock import patch

import numpy as np

import combiner
from benchmarks.harness import parser_with_data, print_table
from benchmarks.quality.built_in import Refit
from benchmarks.quality.rated import RatedHalf, read_tasks
from features.models.quality.built_in import WEIGHTS
from nbest.compute.arrays import Floats
from nbest.compute.segments import centred

Pick = Callable[[RatedHalf], list[str]]
"""Which quality estimates to use."""
_RESAMPLES = 2000


def every(half: RatedHalf) -> list[str]:
    return half.estimates


def kiwi(half: RatedHalf) -> list[str]:
    return [name for name in half.estimates if name.lower().startswith("cometkiwi")][:1]


def none(half: RatedHalf) -> list[str]:
    return []


def reranked(dev: RatedHalf, test: RatedHalf, estimates: list[str]) -> list[str]:
    pool = test.corpus.pool
    weights = {f"score[{name}]": 1 / centred(pool.scores[name], pool.offsets).std() for name in estimates}
    return combiner.combine(**test.inputs(estimates), weights=weights).texts


def untuned(dev: RatedHalf, test: RatedHalf, estimates: list[str], **choice: Any) -> list[str]:
    return combiner.combine(**test.inputs(estimates), **choice).texts


def tuned(goal: str, dev: RatedHalf, test: RatedHalf, estimates: list[str], **choice: Any) -> list[str]:
    return combiner.combine(**test.inputs(estimates), model=tuned_model(goal, dev, *estimates), **choice).texts


@cache
def tuned_model(goal: str, dev: RatedHalf, *estimates: str) -> combiner.Model:
    """`goal` is bleu, or the pattern of a folder of scores."""
    settings: dict[str, Any] = {"tokenize": {"zh": "zh", "ja": "char"}.get(dev.task[-2:], "13a")}
    if goal == "bleu":
        settings["references"] = sorted(dev.folder.glob("ref.*.txt"))
    else:
        settings["metric"] = {"goal": min(dev.folder.glob(goal))}
    return combiner.tune(**dev.inputs(list(estimates)), **settings).model


METHODS: dict[str, tuple[Callable[[RatedHalf, RatedHalf, list[str]], list[str]], Pick]] = {
    "plain reranking, CometKiwi": (reranked, kiwi),
    "plain reranking, all QE": (reranked, every),
    "untuned, CometKiwi": (untuned, kiwi),
    "untuned, all QE": (untuned, every),
    "untuned, all QE, --per-document": (partial(untuned, per_document=True), every),
    "untuned, no QE": (untuned, none),
    "tuned on ratings, no QE": (partial(tuned, "ratings"), none),
    "tuned on ratings, no QE, --per-document": (partial(tuned, "ratings", per_document=True), none),
    "tuned on ratings, all QE": (partial(tuned, "ratings"), every),
    "tuned on BLEU, no QE": (partial(tuned, "bleu"), none),
    "tuned on MetricX, all QE": (partial(tuned, "judged/[Mm]etric[Xx]*"), every),
}


def baseline(dev: RatedHalf, test: RatedHalf) -> Floats:
    """(segments,) the test errors of the system that is best on dev."""
    return test.errors[test.corpus.pool.firsts[:, dev.errors[dev.corpus.pool.firsts].mean(axis=0).argmin()]]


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
    parser.add_argument("--only", default="", metavar="TEXT", help="Run the methods whose names hold this.")
    arguments = parser.parse_args()
    logging.getLogger("combiner").setLevel(logging.ERROR)
    tasks = read_tasks(arguments.data)
    refit, rows = Refit(tasks), []
    estimated = [task for task, halves in tasks.items() if halves[0].estimates]
    for name, (method, pick) in METHODS.items():
        if arguments.only not in name:
            continue
        errors = {}
        for task in tasks if pick is none else estimated:
            with patch.dict(WEIGHTS, refit.without([task])):
                pairs = tasks[task], tasks[task][::-1]
                errors[task] = np.hstack(
                    [[test.errors_of(method(dev, test, pick(test))), baseline(dev, test)] for dev, test in pairs]
                )
        means = [summary([errors[task] for task in estimated]), summary(list(errors.values())) if pick is none else ""]
        rows.append([name, *means, *(f"{removed(errors[task]):+.1f}" if task in errors else "" for task in tasks)])
        print(*rows[-1], sep=" | ", file=sys.stderr)
    print_table(["Errors removed, %", "Tasks with QE", "All tasks", *tasks], rows)


if __name__ == "__main__":
    main()
