"""MBR with and without a quality estimate, by people's ratings. A rated task's systems stand in for samples."""

import logging

import numpy as np

import combiner
from benchmarks.harness import parser_with_data, print_table
from benchmarks.quality.rated import RatedHalf, read_tasks
from benchmarks.quality.ratings import kiwi
from nbest.compute.arrays import Floats

WAYS = ["A random one", "`--mbr chrf`", "The highest QE", "`--scores` QE", "Both flags"]


def errors(half: RatedHalf) -> Floats:
    """(ways, segments)"""
    pool = half.corpus.pool
    estimate = pool.scores[kiwi(half)[0]]
    samples, scores = {"samples": [list(pool.texts.take(rows)) for rows in pool.firsts]}, {"qe": estimate.tolist()}
    rated = half.errors[pool.firsts]
    highest = rated[np.arange(len(rated)), estimate[pool.firsts].argmax(axis=1)]
    mbr, weighed, both = (
        half.errors_of(combiner.combine(samples, **flags).texts)
        for flags in ({"mbr": "chrf"}, {"scores": scores}, {"mbr": "chrf", "scores": scores})
    )
    return np.array([rated.mean(axis=1), mbr, highest, weighed, both])


def main() -> None:
    tasks = read_tasks(parser_with_data(__doc__).parse_args().data)
    logging.getLogger("combiner").setLevel(logging.ERROR)
    means = {name: np.hstack([*map(errors, halves)]).mean(axis=1) for name, halves in tasks.items() if kiwi(halves[0])}
    print_table(
        ["Task", *WAYS], [[name, *(f"{mean:.2f}" for mean in task_means)] for name, task_means in means.items()]
    )


if __name__ == "__main__":
    main()
