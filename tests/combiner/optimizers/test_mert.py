from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest

from combiner.optimizers import Problem, TunerOptions, mert
from combiner.optimizers.base import model_scores
from combiner.optimizers.line_search import LineSearch
from combiner.optimizers.mert import tune_mert
from combiner.tuning.tune import tune
from features.metrics import METRICS, make_metric
from nbest.errors import InputError


def brute_force(problem, weights, axis, nonnegative):
    """The best objective of staying, or of a step between any two crossings of any two lines."""
    scores, slopes = model_scores(weights, problem.features), problem.features[axis].astype(float)
    crossings = {
        (scores[a] - scores[b]) / (slopes[b] - slopes[a])
        for start, stop in pairwise(problem.offsets)
        for a, b in combinations(range(start, stop), 2)
        if slopes[a] != slopes[b]
    }
    lowest = -weights[axis] if nonnegative else min(crossings, default=0) - 1
    edges = sorted({lowest, *(x for x in crossings if x > lowest)})
    steps = [0, *((a + b) / 2 for a, b in pairwise([*edges, edges[-1] + 1]))]
    return max(problem.objective(weights + step * np.eye(len(weights))[axis]) for step in steps)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("nonnegative", [False, True])
def test_line_search_equals_brute_force(make_problem, metric, ties, nonnegative):
    for seed in range(12):
        problem = make_problem(metric, seed, segments=6, depth=9, n_features=3)
        weights = np.random.default_rng(seed).standard_normal(3)
        if ties:  # parallel and identical lines, shared crossings, and both kinds of zero
            problem, weights = replace(problem, features=problem.features.round()), weights.round()
        weights = np.abs(weights) if nonnegative else weights
        search = LineSearch(problem, nonnegative)
        for axis in range(3):
            point = search.sweep(weights, np.array([axis]))
            assert point.objective == pytest.approx(brute_force(problem, weights, axis, nonnegative))
            assert point.objective == pytest.approx(problem.objective(point.weights))


@pytest.mark.parametrize("seed", range(5))
def test_a_sweep_equals_its_searches_one_by_one(make_problem, seed):
    problem = make_problem(seed=seed, depth=30, n_features=6)
    search = LineSearch(problem)
    whole = search.sweep(np.ones(6), np.arange(6))
    weights = np.ones(6)
    for axis in range(6):
        weights = search.sweep(weights, np.array([axis])).weights
    assert whole.objective == problem.objective(whole.weights) == problem.objective(weights)


def test_a_segment_too_long_for_short_indices():
    values = np.linspace(-1, 1, 70_000)
    statistics = np.column_stack([values, np.ones(len(values))])
    problem = Problem(values[None].astype(np.float32), statistics, np.array([0, len(values)]), make_metric("scores"))
    assert LineSearch(problem).sweep(np.array([-1.0]), np.array([0])).objective == 1


def test_never_worse_than_the_start(make_problem):
    problem = make_problem(n_features=8)
    good = tune_mert(problem, TunerOptions(restarts=10))
    again = tune_mert(problem, TunerOptions(restarts=0, start=good, seed=1))
    assert problem.objective(again) >= problem.objective(good)


@pytest.mark.parametrize("nonnegative", [False, True])
def test_a_large_list_gets_the_short_search_unless_restarts_are_given(make_problem, monkeypatch, nonnegative):
    problem, options = make_problem(segments=300), TunerOptions(nonnegative=nonnegative, jobs=1)
    long = tune_mert(problem, replace(options, restarts=20))
    monkeypatch.setattr(mert, "_COSTLY_CELLS", 0)
    assert tune_mert(problem, replace(options, restarts=20)).tolist() == long.tolist()
    short = tune_mert(problem, options)
    assert short.tolist() == tune_mert(problem, replace(options, jobs=3)).tolist() != long.tolist()
    assert problem.objective(short) > problem.objective(long) - 0.2
    assert short.min() >= 0 or not nonnegative


def test_nonnegative_weights(make_problem):
    problem = make_problem()
    reversed_ = replace(problem, features=-problem.features)
    assert tune_mert(reversed_, TunerOptions(restarts=4))[0] < 0
    assert tune_mert(reversed_, TunerOptions(restarts=4, nonnegative=True, start=-np.ones(4))).min() >= 0


def test_negative_restarts_are_refused(make_problem):
    with pytest.raises(InputError, match="restarts is -1"):
        tune_mert(make_problem(), TunerOptions(restarts=-1))


@pytest.mark.parametrize(
    ("name", "moses"), [("joshua-en-zh", 18.35), ("moses-europarl", 9.85), ("portage-fr-en", 19.9)]
)
def test_reaches_moses_dev_bleu_on_real_lists(data, name, moses):
    folder = data / "nbest" / name
    tuning = tune([folder / "nbest.gz"], [folder / "ref.txt"], features="given", optimizer="mert", tokenize="none")
    assert tuning.dev_score >= moses
