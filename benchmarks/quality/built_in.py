"""Refit the built-in weights of features/models/quality/built_in.py to the ratings of rated/, and print them."""

import logging
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from benchmarks.harness import parser_with_data
from benchmarks.quality.rated import RatedHalf, family, read_tasks
from features.models.quality.built_in import WEIGHTS
from features.models.quality.estimates import in_order
from features.models.quality.regression import RatedSet
from features.models.quality.scales import target
from features.models.quality.terms import QualityFeatures
from nbest.compute.arrays import Floats

NOT_FITTED = ("mqm22-en-zh", "esa24chat", "esa23pref", "mqm23indic")
"""The starts of tasks' names. The licences of the first two rule out commercial use, and the others state none."""
_CHOICE_PENALTY, _RATING_PENALTY = 0.001, 0.002


@dataclass(frozen=True, eq=False)
class Choices:
    """Both halves of a task, with one selection of its quality estimates."""

    task: str
    share: float
    """All estimates together count as much as each of them alone, added up."""
    terms: Floats
    """(segments, systems, terms)"""
    errors: Floats
    """(segments, systems)"""


class Refit:
    """The terms are computed once, and can then be fitted without any family of tasks."""

    def __init__(self, tasks: dict[str, tuple[RatedHalf, RatedHalf]]) -> None:
        self._choices: list[Choices] = []
        self._moments: dict[str, list[tuple[str, Floats]]] = {"ratings": [], "ratings and estimates": []}
        for task, halves in tasks.items():
            if task.startswith(NOT_FITTED):
                continue
            names = halves[0].estimates
            self._moments["ratings"] += [(task, _moments(*pair, [])) for pair in (halves, halves[::-1])]
            self._choices += [_choices(halves, [name], 1 / len(names)) for name in names]
            if len(names) > 1:
                self._choices.append(_choices(halves, names, 1))
            if names:
                self._moments["ratings and estimates"] += [
                    (task, _moments(*pair, names)) for pair in (halves, halves[::-1])
                ]

    def without(self, left_out: str | None) -> dict[str, dict[str, float]]:
        """The weights that the tasks of the other families give."""
        fitted = {"untuned": _fewest_errors([case for case in self._choices if family(case.task) != left_out])}
        for kind, by_task in self._moments.items():
            mean = np.mean([moments for task, moments in by_task if family(task) != left_out], axis=0)
            fitted[kind] = np.linalg.solve(mean[:, :-1] + _RATING_PENALTY * np.eye(len(mean)), mean[:, -1])
        return {kind: dict(zip(WEIGHTS[kind], row.round(3).tolist(), strict=True)) for kind, row in fitted.items()}


def _fewest_errors(cases: list[Choices]) -> Floats:
    """The weights that minimise the mean logarithm of the errors, if each choice is drawn from a softmax."""
    relatives = Counter(map(family, {case.task for case in cases}))
    shares = np.array([case.share / np.sqrt(relatives[family(case.task)]) for case in cases])

    def loss(weights: Floats) -> tuple[float, Floats]:
        value, gradient = _CHOICE_PENALTY * weights @ weights, 2 * _CHOICE_PENALTY * weights
        for case, share in zip(cases, shares / shares.sum(), strict=True):
            chances = softmax(case.terms @ weights, axis=1)
            expected = (chances * case.errors).sum(axis=1, keepdims=True)
            value += share * np.log(expected.sum())
            gradient += share * np.tensordot(chances * (case.errors - expected), case.terms) / expected.sum()
        return value, gradient

    return np.asarray(minimize(loss, np.zeros(len(WEIGHTS["untuned"])), jac=True).x)


def _choices(halves: tuple[RatedHalf, RatedHalf], names: list[str], share: float) -> Choices:
    columns, errors = [], []
    for half in halves:
        pool, estimates = half.corpus.pool, half.fitted_estimates(names)
        features = QualityFeatures.of(half.corpus, estimates.apply(pool), 1)
        terms = features.terms(np.array(in_order(estimates.means, pool.systems)))
        columns.append(np.column_stack(in_order(terms, list(WEIGHTS["untuned"])))[pool.firsts])
        errors.append(half.errors[pool.firsts])
    return Choices(halves[0].task, share, np.concatenate(columns), np.concatenate(errors))


def _moments(dev: RatedHalf, test: RatedHalf, names: list[str]) -> Floats:
    """[X'X X'y] / n for least squares on `test`, with the systems' quality from `dev`."""
    estimates = dev.fitted_estimates(names) if names else None
    dev_features, test_features = (
        QualityFeatures.of(half.corpus, estimates.apply(half.corpus.pool) if estimates else None, 1)
        for half in (dev, test)
    )
    dev_ratings, test_ratings = (target(-half.errors, half.corpus.pool.offsets) for half in (dev, test))
    quality = RatedSet(dev_features, estimates, -dev.errors).quality(
        np.ones(dev.corpus.pool.n_segments, bool), dev_ratings
    )
    wanted = list(WEIGHTS["ratings and estimates" if names else "ratings"])
    columns = np.column_stack(in_order(test_features.terms(quality), wanted))
    return columns.T @ np.column_stack([columns, test_ratings]) / len(columns)


def main() -> None:
    arguments = parser_with_data(__doc__).parse_args()
    logging.getLogger("combiner").setLevel(logging.ERROR)
    print(Refit(read_tasks(arguments.data)).without(None))


if __name__ == "__main__":
    main()
