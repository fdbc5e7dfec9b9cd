"""Refit the built-in weights of features/models/quality/built_in.py to the ratings of rated/, and print them."""

import logging
from collections.abc import Collection, Iterator

import numpy as np

from benchmarks.harness import parser_with_data
from benchmarks.quality.rated import RatedHalf, read_tasks
from features.models.quality.built_in import WEIGHTS
from features.models.quality.estimates import Estimates, in_order
from features.models.quality.regression import RatedSet
from features.models.quality.scales import target
from features.models.quality.terms import QualityFeatures
from nbest.compute.arrays import Floats

NOT_SHIPPED = ("mqm22-en-zh",)
"""Its licence, CC BY-NC-SA 4.0, rules out commercial use."""
_PENALTY = 0.002


class Refit:
    """Least squares of the ratings on the terms, in which each task counts equally."""

    def __init__(self, tasks: dict[str, tuple[RatedHalf, RatedHalf]]) -> None:
        self._moments: dict[str, dict[str, Floats]] = {kind: {} for kind in WEIGHTS}
        for task, halves in tasks.items():
            pairs = [*_moments(*halves), *_moments(*halves[::-1])]
            for kind in dict(pairs):
                self._moments[kind][task] = np.mean([moments for key, moments in pairs if key == kind], axis=0)

    def without(self, tasks: Collection[str]) -> dict[str, dict[str, float]]:
        weights = {}
        for kind, by_task in self._moments.items():
            mean = np.mean([moments for task, moments in by_task.items() if task not in tasks], axis=0)
            solved = np.linalg.solve(mean[:, :-1] + _PENALTY * np.eye(len(mean)), mean[:, -1])
            weights[kind] = dict(zip(WEIGHTS[kind], solved.round(3).tolist(), strict=True))
        return weights


def _moments(half: RatedHalf, other: RatedHalf) -> Iterator[tuple[str, Floats]]:
    """Each kind of weights with [X'X X'y] / n. Without estimates, the systems' quality comes from the other half."""
    corpus, pool = half.corpus, half.corpus.pool
    wanted = target(-half.errors, pool.offsets)

    def moments(kind: str, terms: dict[str, Floats]) -> tuple[str, Floats]:
        columns = np.column_stack(in_order(terms, list(WEIGHTS[kind])))
        return kind, columns.T @ np.column_stack([columns, wanted]) / len(wanted)

    rated, everything = RatedSet(QualityFeatures.of(other.corpus, None, 1), None, -other.errors), other.corpus.pool
    quality = rated.quality(np.ones(everything.n_segments, bool), target(-other.errors, everything.offsets))
    yield moments("none", QualityFeatures.of(corpus, None, 1).terms(quality))
    for names in [[name] for name in half.estimates] + ([half.estimates] if len(half.estimates) > 1 else []):
        estimates = Estimates.of({name: pool.scores[name] for name in names}, pool.list_offsets, pool.systems)
        features = QualityFeatures.of(corpus, estimates.apply(pool), 1)
        terms = features.terms(np.array(in_order(estimates.means, pool.systems)))
        kind = "several" if len(names) > 1 else "one"
        yield moments(kind, terms)
        terms = features.terms(np.zeros(len(pool.systems))) | {"document": np.zeros(len(pool))}
        yield moments(f"{kind}, no means", terms)


def main() -> None:
    arguments = parser_with_data(__doc__).parse_args()
    logging.getLogger("combiner").setLevel(logging.ERROR)
    for kind, weights in Refit(read_tasks(arguments.data)).without(NOT_SHIPPED).items():
        print(f'"{kind}": {tuple(weights.values())},')


if __name__ == "__main__":
    main()
