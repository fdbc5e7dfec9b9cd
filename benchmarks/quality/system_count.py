"""Test gain against the number of systems, which `tune --max-systems` selects on the dev half."""

import logging
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import combiner
from benchmarks.harness import parser_with_data, print_table
from benchmarks.quality.bleu_gain import Half, Task
from benchmarks.quality.rated import RatedHalf, read_tasks
from benchmarks.quality.ratings import preferred_system, removed, tokenizer, total
from nbest.compute.arrays import Floats

SIZES = (2, 3, 5)


def models(tune: Callable[..., Any], systems: list[str]) -> Iterator[combiner.Model]:
    """One for each of SIZES, and one of all the systems. `tune` takes names of systems, and keywords."""
    tuning = tune(systems, max_systems=SIZES[-1])
    for size in SIZES[:-1]:
        yield tune(tuning.subsets[size - 1].systems).model
    yield tuning.model
    yield tune(systems).model


def bleu_gains(task: Task) -> list[float]:
    dev, gains = Half.read(task.folder / "dev"), []

    def tune(names: list[str], **settings: Any) -> Any:
        systems = {name: dev.systems[name] for name in names}
        return combiner.tune(systems, dev.references, docs=dev.docs, tokenize=task.tokenize, **settings)

    for model in models(tune, list(dev.systems)):
        systems = {name: task.test.systems[name] for name in model.systems}
        texts = combiner.combine(systems, model, docs=task.test.docs).texts
        gains.append(task.gain(task.bleu, texts, model.best_system))
    return gains


def rated_inputs(half: RatedHalf, names: list[str]) -> dict[str, Any]:
    return half.inputs([]) | {
        "systems": [half.folder / "systems" / f"{name}.txt" for name in names],
        "scores": {f"{qe}:{name}": half.folder / "qe" / qe / f"{name}.txt" for qe in half.estimates for name in names},
    }


def tune_on_ratings(dev: RatedHalf, names: list[str], **settings: Any) -> Any:
    ratings = {name: np.loadtxt(dev.folder / "ratings" / f"{name}.txt") for name in names}
    return combiner.tune(**rated_inputs(dev, names), metric={"people": ratings}, tokenize=tokenizer(dev), **settings)


def errors(dev: RatedHalf, test: RatedHalf) -> Floats:
    """(models,) the sum over the test half."""
    tuned = models(partial(tune_on_ratings, dev), list(dev.corpus.pool.systems))
    outputs = [combiner.combine(**rated_inputs(test, list(model.systems)), model=model).texts for model in tuned]
    return np.array([test.errors_of(texts).sum() for texts in outputs])


def main() -> None:
    data = parser_with_data(__doc__).parse_args().data
    logging.getLogger("combiner").setLevel(logging.ERROR)
    gains = [bleu_gains(Task(folder)) for folder in sorted(data.glob("systems/wmt*"))]
    ratios = [
        (errors(*halves) + errors(*halves[::-1])) / total(preferred_system, halves)
        for halves in read_tasks(data).values()
        if halves[0].estimates and len(halves[0].corpus.pool.systems) > 2 * SIZES[-1]
    ]
    rows = [
        ["Gain in BLEU", *(f"{statistics.mean(column):+.2f}" for column in zip(*gains, strict=True))],
        ["Errors removed, %", *(removed(list(column)) for column in zip(*ratios, strict=True))],
    ]
    print_table(["Systems", *map(str, SIZES), "All"], rows)


if __name__ == "__main__":
    main()
