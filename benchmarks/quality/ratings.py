"""Errors removed, as people rated them: one minus the geometric mean, over tasks, of our errors over a baseline's.

Errors are the distance from a perfect rating. Each half of a task is combined with what was learned on the other.
"""

import logging
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any
from unittest.mock import patch

import numpy as np
from sacrebleu.metrics import BLEU
from scipy.stats import sem, t

import combiner
from benchmarks.harness import parser_with_data, print_table
from benchmarks.quality.built_in import Refit
from benchmarks.quality.rated import RatedHalf, family, read_tasks
from features.models.quality.built_in import WEIGHTS
from features.models.quality.estimates import in_order
from nbest.compute.arrays import Floats
from nbest.compute.segments import centred
from nbest.files.reading import read_lines

Errors = Callable[[RatedHalf, RatedHalf], Floats]
"""From the dev and the test half to the (segments,) errors of an output on the test half."""


def every(half: RatedHalf) -> list[str]:
    return half.estimates


def kiwi(half: RatedHalf) -> list[str]:
    return [name for name in half.estimates if name.lower().startswith("cometkiwi")][:1]


def none(half: RatedHalf) -> list[str]:
    return []


def tokenizer(half: RatedHalf) -> str:
    return {"zh": "zh", "ja": "char"}.get(half.task[-2:], "13a")


def preferred_system(dev: RatedHalf, test: RatedHalf) -> Floats:
    return test.errors[test.corpus.pool.firsts[:, dev.errors[dev.corpus.pool.firsts].mean(axis=0).argmin()]]


def best_by_estimates(dev: RatedHalf, test: RatedHalf, pick: Callable[[RatedHalf], list[str]] = every) -> Floats:
    pool = test.corpus.pool
    return test.errors[pool.firsts[:, np.argmax(in_order(test.fitted_estimates(pick(test)).means, pool.systems))]]


@cache
def best_by_bleu(dev: RatedHalf, test: RatedHalf) -> Floats:
    references, pool = [read_lines(path) for path in dev.folder.glob("ref.*.txt")], dev.corpus.pool
    bleu = BLEU(tokenize=tokenizer(dev), references=references, force=True)
    scores = [bleu.corpus_score(list(pool.texts.take(rows)), None).score for rows in pool.firsts.T]
    return test.errors[test.corpus.pool.firsts[:, np.argmax(scores)]]


def reranked(dev: RatedHalf, test: RatedHalf) -> Floats:
    pool = test.corpus.pool
    weights = {f"score[{name}]": 1 / centred(pool.scores[name], pool.offsets).std() for name in test.estimates}
    return test.errors_of(combiner.combine(**test.inputs(test.estimates), weights=weights).texts)


def untuned(pick: Callable[[RatedHalf], list[str]], dev: RatedHalf, test: RatedHalf, **choice: Any) -> Floats:
    return test.errors_of(combiner.combine(**test.inputs(pick(test)), **choice).texts)


def tuned(goal: str, pick: Callable[[RatedHalf], list[str]], dev: RatedHalf, test: RatedHalf, **choice: Any) -> Floats:
    model = tuned_model(goal, dev, *pick(dev))
    return test.errors_of(combiner.combine(**test.inputs(pick(test)), model=model, **choice).texts)


@cache
def tuned_model(goal: str, dev: RatedHalf, *estimates: str) -> combiner.Model:
    """`goal` is bleu, or the pattern of a folder of scores. Of several folders, the last by name serves."""
    settings: dict[str, Any] = {"tokenize": tokenizer(dev)}
    if goal == "bleu":
        settings["references"] = sorted(dev.folder.glob("ref.*.txt"))
    else:
        settings["metric"] = {"goal": max(dev.folder.glob(goal))}
    return combiner.tune(**dev.inputs(list(estimates)), **settings).model


BASELINES: dict[str, Errors] = {
    "best system by QE": best_by_estimates,
    "best system by CometKiwi": partial(best_by_estimates, pick=kiwi),
    "plain QE reranking": reranked,
    "best system by BLEU": best_by_bleu,
    "preferred system": preferred_system,
}
BY_QE, BY_KIWI, RERANKED, BY_BLEU, PREFERRED = BASELINES


@dataclass(frozen=True)
class Method:
    errors: Errors
    baselines: tuple[str, ...]
    needs: str = "ratings"
    """The pattern of a folder that a task must have."""


METHODS = {
    "combine --scores": Method(partial(untuned, every), (BY_QE, RERANKED, BY_BLEU, PREFERRED), "qe"),
    "combine --scores, CometKiwi alone": Method(partial(untuned, kiwi), (BY_KIWI, PREFERRED), "qe/C[oO][mM]*Kiwi*"),
    "combine --scores --per-document": Method(partial(untuned, every, per_document=True), (BY_QE,), "qe"),
    "tune on ratings, with QE": Method(partial(tuned, "ratings", every), (PREFERRED,), "qe"),
    "tune on ratings": Method(partial(tuned, "ratings", none), (PREFERRED,)),
    "tune on ratings, --per-document": Method(partial(tuned, "ratings", none, per_document=True), (PREFERRED,)),
    "tune on a neural metric": Method(partial(tuned, "judged/*", none), (BY_BLEU, PREFERRED), "judged"),
    "tune on BLEU": Method(partial(tuned, "bleu", none), (BY_BLEU, PREFERRED)),
    "combine alone": Method(partial(untuned, none), (PREFERRED,)),
}


def total(errors: Errors, halves: tuple[RatedHalf, RatedHalf]) -> float:
    return float(errors(*halves).sum() + errors(*halves[::-1]).sum())


def removed(ratios: list[float]) -> str:
    """In percent, with half of a 95% interval over the tasks."""
    logarithms = np.log(ratios)
    mean, margin = np.exp(logarithms.mean()), t.ppf(0.975, len(ratios) - 1) * sem(logarithms)
    return f"{100 * (1 - mean):+.1f} ± {100 * mean * margin:.1f}"


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="Run the methods whose names match.")
    parser.add_argument(
        "--held-out", action="store_true", help="Refit the built-in weights without each task's family."
    )
    arguments = parser.parse_args()
    logging.getLogger("combiner").setLevel(logging.ERROR)
    tasks, means, by_task = read_tasks(arguments.data), [], {}
    refit = Refit(tasks) if arguments.held_out else None
    weights = {name: refit.without(name) if refit else {} for name in set(map(family, tasks))}
    for name, method in METHODS.items():
        if not re.search(arguments.only, name):
            continue
        ours = {}
        for task, halves in tasks.items():
            if any(halves[0].folder.glob(method.needs)):
                with patch.dict(WEIGHTS, weights[family(task)]):
                    ours[task] = total(method.errors, halves)
        for baseline in method.baselines:
            ratios = {task: errors / total(BASELINES[baseline], tasks[task]) for task, errors in ours.items()}
            cells = by_task[f"{name} / {baseline}"] = {task: f"{100 * (1 - r):+.1f}" for task, r in ratios.items()}
            worst = max(ratios, key=ratios.__getitem__)
            means.append([name, baseline, len(ratios), removed(list(ratios.values())), f"{cells[worst]} ({worst})"])
            print(*means[-1], sep=" | ", file=sys.stderr)
    print_table(["Method", "Baseline", "Tasks", "Errors removed, %", "Worst task"], means)
    print_table(["Task", *by_task], [[task, *(cells.get(task, "") for cells in by_task.values())] for task in tasks])


if __name__ == "__main__":
    main()
