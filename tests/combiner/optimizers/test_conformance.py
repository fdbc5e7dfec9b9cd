"""What every tuner promises, for every metric."""

from dataclasses import replace

import numpy as np
import pytest

from combiner.optimizers import TUNERS, TunerOptions
from features.metrics import METRICS
from nbest.compute.arrays import group_of

QUICK = TunerOptions(restarts=2, jobs=1)


@pytest.fixture(params=TUNERS)
def tune(request):
    return TUNERS[request.param]


@pytest.fixture(params=METRICS)
def problem(request, make_problem):
    return make_problem(request.param)


def test_learns_the_feature_that_tells_quality(tune, problem, make_problem):
    weights = tune(problem, QUICK)
    assert weights.dtype == np.float64
    assert weights.argmax() == 0
    unseen = make_problem(problem.metric.name, seed=1, segments=100)
    chance, ideal = unseen.objective(np.zeros(4)), unseen.objective(np.eye(4)[0])
    assert unseen.objective(weights) - chance > 0.6 * (ideal - chance) > 0


def test_same_bytes_whatever_the_jobs(tune, problem, monkeypatch):
    monkeypatch.setattr("combiner.optimizers.xbleu._TASK_ROWS", 20)
    first, second = (tune(problem, replace(QUICK, seed=7, jobs=jobs)) for jobs in (1, 3))
    assert first.tobytes() == second.tobytes()


def test_features_constant_within_segments_get_no_weight(tune, problem):
    constant = np.stack([np.full(problem.offsets[-1], 3), group_of(problem.offsets) % 5]).astype(np.float32)
    weights = tune(replace(problem, features=np.vstack([problem.features, constant])), QUICK)
    assert weights[0] > 0
    assert weights[4:].tolist() == [0, 0]


def test_segments_of_one_candidate_keep_the_start(tune, problem):
    start = np.array([1.0, -2, 0, 3])
    single = replace(problem, offsets=np.arange(problem.offsets[-1] + 1))
    assert tune(single, replace(QUICK, start=start)).tolist() == start.tolist()


@pytest.mark.parametrize("factor", [1, 0])
def test_a_flat_objective_keeps_the_start(tune, problem, factor):
    start = np.array([1.0, -2, 0, 3])
    flat = replace(problem, statistics=factor * problem.statistics[problem.offsets[group_of(problem.offsets)]])
    assert tune(flat, replace(QUICK, start=start)).tolist() == start.tolist()


def test_no_features(tune, problem):
    assert tune(replace(problem, features=problem.features[:0]), QUICK).shape == (0,)


def test_inputs_are_left_alone(tune, problem):
    start = np.ones(4)
    arrays = (start, problem.features, problem.statistics)
    before = [array.tobytes() for array in arrays]
    tune(problem, replace(QUICK, start=start))
    assert [array.tobytes() for array in arrays] == before


def test_the_scale_of_imported_scores_does_not_matter(tune, make_problem):
    problem = make_problem("scores")
    percent = replace(problem, statistics=problem.statistics * [100, 1])
    assert tune(percent, QUICK) == pytest.approx(tune(problem, QUICK), abs=0.02)
