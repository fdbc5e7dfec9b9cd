from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from combiner.optimizers import TUNERS, TunerOptions
from combiner.optimizers.pro import select_pairs
from combiner.optimizers.xbleu import Expectation, Stepwise
from features.metrics import METRICS
from nbest.compute.arrays import group_of


def plain_expectation(problem, weights):
    odds = np.exp(weights @ problem.features.astype(float))
    shares = odds / np.add.reduceat(odds, problem.offsets[:-1])[group_of(problem.offsets)]
    return problem.scale * problem.metric.smooth(shares @ problem.statistics)[0]


def with_flags(problem, n_flags, depth):
    """Centred flags of that many systems, among the other features."""
    flags = (np.arange(problem.features.shape[1]) % depth * n_flags // depth == np.arange(n_flags)[:, None]) - 0.02
    features = np.vstack([problem.features[:3], flags, problem.features[3:]], dtype=np.float32)
    return replace(problem, features=features)


@pytest.mark.parametrize(("metric", "n_flags"), [*((metric, 0) for metric in METRICS), ("bleu", 50)])
def test_expectation_and_gradient_equal_a_plain_version(make_problem, metric, n_flags, monkeypatch):
    monkeypatch.setattr("combiner.optimizers.xbleu._TASK_ROWS", 2500)
    problem = with_flags(make_problem(metric, segments=60, depth=100, n_features=7), n_flags, depth=100)
    assert (Stepwise.find(problem.features) is not None) == bool(n_flags)
    weights = np.random.default_rng(0).standard_normal(7 + n_flags)
    value, gradient = Expectation(problem)(weights)
    slopes = [
        (plain_expectation(problem, weights + step) - plain_expectation(problem, weights - step)) / 2e-5
        for step in 1e-5 * np.eye(len(weights))
    ]
    assert value == pytest.approx(plain_expectation(problem, weights), rel=1e-6)
    assert gradient == pytest.approx(slopes, abs=1e-4)


@pytest.mark.parametrize("name", ["xbleu", "pro"])
def test_regularisation_shrinks_towards_the_start(make_problem, name):
    problem, start = make_problem(), np.array([0.0, 1, -1, 0])
    distances = [
        np.linalg.norm(TUNERS[name](problem, TunerOptions(start=start, l2=l2)) - start) for l2 in (0.1, 10, 1e5)
    ]
    assert distances[0] > distances[1] > 0.01 > distances[2]


def test_pro_keeps_the_widest_pairs_within_segments(make_problem):
    problem = make_problem(segments=12, depth=150)
    gains, segment = problem.metric.pairwise_gains(problem.statistics)[0], group_of(problem.offsets)
    better, worse = select_pairs(gains, problem.offsets, seed=0)
    assert (segment[better] == segment[worse]).all()
    for index, (start, stop) in enumerate(pairwise(problem.offsets)):
        kept = np.sort((gains[better] - gains[worse])[segment[better] == index])
        gaps = np.sort(np.subtract.outer(gains[start:stop], gains[start:stop]), axis=None)
        if stop - start <= 100:
            assert kept.tolist() == gaps[gaps >= 5][-50:].tolist()
        else:
            assert len(kept) == 50
            assert kept.min() > np.quantile(gaps, 0.95)


def test_pro_says_when_no_pair_differs_clearly(make_problem, caplog):
    problem = make_problem("ter")
    weights = TUNERS["pro"](replace(problem, statistics=problem.statistics * [1, 100]), TunerOptions())
    assert "differ by 5 points" in caplog.text
    assert weights.argmax() == 0


def test_pro_keeps_the_variant_of_the_gains_that_scores_best(make_problem, monkeypatch):
    problem = make_problem()
    gains = problem.metric.pairwise_gains(problem.statistics)[0]
    monkeypatch.setattr(problem.metric, "pairwise_gains", lambda _: np.stack([-gains, gains, -gains]))
    assert TUNERS["pro"](problem, TunerOptions())[0] > 0
