from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from features.groups import GROUPS
from features.metrics import make_metric
from features.models.posterior import cross_fit, logistic
from features.models.posterior.evidence import NgramEvidence, NgramSettings
from features.models.posterior.learning import Learner, TrainingFold
from features.models.posterior.logistic import Batch, fit_logistic
from features.models.posterior.model import Posterior, StoredPosterior

RATES = {"A": 0.2, "B": 0.3, "C": 0.4}


def evidence_of(inputs, **settings):
    settings = {"characters": False, "tokenize": "13a", "lowercase": False, "deep": False} | settings
    return NgramEvidence(inputs.corpus.pool, NgramSettings(**settings), inputs.tokenizer)


def fit(inputs, **settings):
    evidence = evidence_of(inputs, **settings)
    fold = TrainingFold.of(np.arange(evidence.pool.n_segments), evidence, evidence.labels(inputs.corpus.references))
    return Learner([fold]).fit([0]), evidence


def expected_matches(posterior, evidence, inputs):
    learned = {"posterior": posterior.store([evidence])}
    return GROUPS["posterior"].compute(replace(inputs, learned=learned))["posterior.matches"]


@pytest.mark.parametrize("start", [None, np.full(5, 9.0)])
def test_logistic_regression_equals_scikit_learns(start):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(9000, 5)).astype(np.float32)
    labels = (inputs @ [2, -1, 0, 0.5, 1] + rng.logistic(size=9000) > 0).astype(np.float32)
    trials = rng.integers(1, 4, 9000).astype(np.float32)
    peer = LogisticRegression(C=1 / 30, fit_intercept=False, tol=1e-8).fit(inputs.astype(float), labels, trials)
    batches = [
        Batch((inputs[rows, :2], inputs[rows, 2:]), (labels * trials)[rows], trials[rows])
        for rows in (slice(500), slice(500, None))
    ]
    np.testing.assert_allclose(fit_logistic(batches, np.full(5, 30.0), start), peer.coef_[0], atol=2e-3)


def test_labels_add_up_to_bleus_clipped_matches(make_task, feature_inputs):
    task = make_task(RATES | {"second": 0.5}, segments=30, depth=3)
    references = [task.references[0], [texts[0] for texts in task.systems.pop("second")]]
    inputs = feature_inputs(task.systems, references=references)
    evidence = evidence_of(inputs)
    by_order = evidence.labels(references)[:, None] * (evidence.items.order[:, None] == np.arange(4))
    matches = make_metric("bleu").corpus_statistics(inputs.corpus)[:, 2:6]
    np.testing.assert_array_equal(evidence.items.total(by_order), matches)


@pytest.mark.parametrize(("depth", "characters"), [(None, False), (4, False), (None, True)])
def test_probabilities_are_calibrated_and_survive_storing(make_task, feature_inputs, depth, characters):
    dev, test = (make_task(RATES, seed=seed, depth=depth) for seed in (1, 2))
    settings = {"deep": bool(depth), "characters": characters}
    posterior, evidence = fit(feature_inputs(dev.systems, references=dev.references), **settings)
    new = evidence_of(feature_inputs(test.systems), **settings)
    chances, labels = posterior.probabilities(new), new.labels(test.references)
    assert chances.mean() == pytest.approx(labels.mean(), abs=0.03)
    assert np.mean((chances - labels) ** 2) < 0.5 * labels.var()
    stored = StoredPosterior.model_validate_json(posterior.store([evidence]).model_dump_json())
    np.testing.assert_array_equal(Posterior.restore(stored).probabilities(new), chances)


def test_the_lexicon_learns_the_references_apostrophe_for_unseen_words(make_task, feature_inputs):
    truth = make_task({}).references[0]
    curly, straight = ([f"{line} w{n}{mark}s" for n, line in enumerate(truth)] for mark in "’'")
    flip = np.random.default_rng(0).random(len(truth)) < 0.5
    systems = {"A": np.where(flip, curly, straight).tolist(), "B": np.where(flip, straight, curly).tolist()}
    fitted = fit(feature_inputs(systems, references=[curly]))
    new = feature_inputs({"A": ["ba ce cat's", "ba ce dog’s"], "B": ["ba ce cat’s", "ba ce dog's"]})
    matches = expected_matches(*fitted, new)
    assert matches[1] > matches[0] + 0.3
    assert matches[2] > matches[3] + 0.3


def test_training_folds_give_the_same_fit_as_their_segments_together(make_task, feature_inputs, monkeypatch):
    monkeypatch.setattr(logistic, "TOLERANCE", 0.01)
    task = make_task(RATES, segments=100)
    inputs = feature_inputs(task.systems, references=task.references)
    together, evidence = fit(inputs)
    folds, fitted = cross_fit.fit_parts(inputs.corpus, evidence.settings, inputs.tokenizer, np.arange(100) % 5, 1)
    stored = fitted[frozenset()].store([fold.evidence for fold in folds])
    np.testing.assert_allclose(
        Posterior.restore(stored).expected_gains(evidence), together.expected_gains(evidence), atol=0.01
    )


def test_a_view_does_not_depend_on_its_own_folds_references(make_task, feature_inputs):
    task, fold = make_task(RATES, segments=100), np.arange(100) // 20
    inputs = feature_inputs(task.systems, references=task.references)
    swapped = replace(
        inputs, corpus=replace(inputs.corpus, references=[task.systems["C"][:20] + task.references[0][20:]])
    )
    before, after = (GROUPS["posterior"].fit(given, fold).views["posterior.matches"] for given in (inputs, swapped))
    np.testing.assert_array_equal(before[0], after[0])
    np.testing.assert_array_equal(before[:, :60], after[:, :60])
    assert np.abs(before[1] - after[1]).max() > 0.5


def test_values_do_not_depend_on_blocks(make_task, feature_inputs, monkeypatch):
    task = make_task(RATES, depth=3)
    inputs = feature_inputs(task.systems, references=task.references)
    fitted = fit(inputs, deep=True)
    whole = expected_matches(*fitted, inputs)
    monkeypatch.setattr(cross_fit, "_BLOCK_TOKENS", 500)
    np.testing.assert_allclose(expected_matches(*fitted, inputs), whole, rtol=1e-6)
