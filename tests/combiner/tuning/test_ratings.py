"""Tuning towards an imported metric. The ratings are synthetic: a candidate's share of right words, and noise."""

import shlex
import sys

import numpy as np
import pytest

import combiner
from features.groups.base import FeatureInputs
from features.groups.quality import GROUPS
from nbest.loading import Inputs, load_corpus

pytestmark = pytest.mark.slow

RATES = {"A": 0.25, "B": 0.2, "C": 0.25, "D": 0.35}


def accuracy(texts, task):
    pairs = zip(texts, task.references[0], strict=True)
    return np.array([np.mean(np.array(text.split()) == np.array(truth.split())) for text, truth in pairs])


def rate(task, noise=0.05, missing=0.0, seed=0):
    rng, size = np.random.default_rng(seed), len(task.docs)
    return {
        name: np.where(rng.random(size) < missing, np.nan, accuracy(texts, task) + rng.normal(0, noise, size))
        for name, texts in task.systems.items()
    }


@pytest.fixture(scope="module")
def dev(make_task):
    return make_task(RATES)


@pytest.mark.parametrize("missing", [0, 0.4])
def test_the_regression_gains_what_cross_validation_promised(dev, make_task, missing):
    test = make_task(RATES, segments=400, seed=1)
    tuning = combiner.tune(dev.systems, metric={"MQM": rate(dev, missing=missing)}, docs=dev.docs)
    texts, promised = combiner.combine(test.systems, tuning.model).texts, tuning.validation.gain
    gain = accuracy(texts, test).mean() - accuracy(test.systems[tuning.model.best_system], test).mean()
    assert tuning.model.settings.method == "regression"
    assert gain > 0.05
    assert abs(gain - promised.value) < 1.5 * promised.margin
    assert (promised.segments < 120) == (tuning.dev_baseline is not None) == bool(missing)


def test_no_gain_is_promised_from_ratings_that_are_noise(dev):
    gains = [combiner.tune(dev.systems, metric={"MQM": rate(dev, 100, 0.3, seed)}).validation.gain for seed in range(4)]
    assert abs(np.mean([gain.value for gain in gains])) < np.mean([gain.margin for gain in gains]) / 2


def test_a_fold_never_sees_its_own_ratings_nor_those_of_the_fold_in_view(dev):
    corpus, fold = load_corpus(Inputs.of(dev.systems, scores={"qe": rate(dev, 0.2)})), np.arange(120) % 5
    ratings, own = np.column_stack(list(rate(dev).values())).ravel(), fold[corpus.pool.segment] == 2
    fits = [GROUPS[1].fit(FeatureInputs(corpus, ratings=r), fold) for r in (ratings, np.where(own, -ratings, ratings))]
    before, after = (sum(fit.views.values()) for fit in fits)
    assert np.array_equal(before[:, own], after[:, own])
    assert np.array_equal(before[2], after[2])
    assert not np.allclose(before[0], after[0])


def test_directions_are_remembered_and_the_order_of_systems_has_no_effect(dev, tmp_path):
    ratings, scores = rate(dev), rate(dev, 0.2, 0.1, seed=1)
    errors, costs = ({name: -values for name, values in given.items()} for given in (ratings, scores))
    plain = combiner.tune(dev.systems, metric={"M": ratings}, scores={"qe": scores}, jobs=2)
    systems = dict(reversed(dev.systems.items()))
    turned = combiner.tune(systems, metric={"M": errors}, scores={"qe": costs}, lower_is_better=["M", "qe"], jobs=1)
    assert turned.model.posteriors == plain.model.posteriors
    assert (turned.dev_score, turned.validation.gain) == (-plain.dev_score, plain.validation.gain)
    turned.model.save(tmp_path / "model.json")
    expected = combiner.combine(dev.systems, plain.model, scores={"qe": scores})
    assert combiner.combine(dev.systems, tmp_path / "model.json", scores={"qe": costs}).texts == expected.texts
    with pytest.raises(combiner.InputError, match="--scores qe"):
        combiner.combine(dev.systems, plain.model)


@pytest.mark.parametrize("optimizer", ["auto", "mert", "mira", "pro", "xbleu"])
def test_a_few_rated_segments_and_an_unrated_system_are_enough(dev, optimizer, caplog):
    ratings = {name: np.where(np.arange(120) < 30, values, np.nan) for name, values in rate(dev).items() if name != "D"}
    tuning = combiner.tune(dev.systems, metric={"MQM": ratings}, optimizer=optimizer)
    assert "no candidate of D has a score" in caplog.text
    assert np.isnan(tuning.system_scores["D"])
    assert tuning.dev_score > tuning.dev_baseline.score
    assert tuning.dev_baseline.segments <= 30


def test_one_failed_rating_does_not_spoil_the_regression(dev):
    ratings = rate(dev)
    clean = combiner.tune(dev.systems, metric={"M": ratings}).model.posteriors["regression"]
    ratings["A"][5] = -999
    spoilt = combiner.tune(dev.systems, metric={"M": ratings}).model.posteriors["regression"]
    assert spoilt.terms["agreement"] == pytest.approx(clean.terms["agreement"], rel=0.2)


@pytest.mark.parametrize("value", [-999, np.nan])
def test_one_failed_score_does_not_silence_a_feature(dev, value):
    scores, settings = rate(dev), {"features": "system", "optimizer": "xbleu"}
    clean = combiner.tune(dev.systems, dev.references, scores={"qe": scores}, **settings)
    scores["A"][5] = value
    spoilt = combiner.tune(dev.systems, dev.references, scores={"qe": scores}, **settings)
    assert spoilt.model.weights["score[qe]"] == pytest.approx(clean.model.weights["score[qe]"], rel=0.2)
    assert spoilt.dev_score > clean.dev_score - 0.5


def test_one_list_is_reranked(make_task):
    dev, test = (make_task({"A": 0.3}, segments=40, seed=seed, depth=40) for seed in (0, 1))
    ratings = np.column_stack([accuracy(texts, dev) for texts in zip(*dev.systems["A"], strict=True)]).ravel()
    texts = combiner.combine(test.systems, combiner.tune(dev.systems, metric={"M": {"A": ratings}}).model).texts
    assert accuracy(texts, test).mean() > 0.9


def test_a_scorer_serves_as_the_metric_and_the_regression_asks_for_its_estimate_again(
    dev, write, monkeypatch, tmp_path
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    script = write(
        "count.py", "import json, sys\nfor line in sys.stdin: print(json.loads(line)['hypothesis'].count(sys.argv[1]))"
    )
    scorer = [f"{name}=command:{shlex.join([sys.executable, str(script), name])}" for name in ("u", "um")]
    model = combiner.tune(dev.systems, metric="u", scorer=scorer).model
    assert "regression" in model.posteriors
    assert list(model.scorers) == ["um"]
