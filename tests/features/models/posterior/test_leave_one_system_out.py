import numpy as np
import pytest

from features.models.posterior import leave_one_system_out
from features.models.posterior.cross_fit import prepare_folds
from features.models.posterior.evidence import NgramSettings, vote_features
from features.models.posterior.learning import penalties
from features.models.posterior.logistic import Batch, fit_logistic, sigmoid


def plain_matches(folds, kept):
    """The first fold's expected matches, from a fit on every item of the others that the kept systems offer."""
    held_out, *others = folds
    inputs = np.vstack([vote_features(fold.evidence.votes[:, kept], len(kept)) for fold in others])
    labels = np.concatenate([fold.labels for fold in others])
    orders = np.concatenate([fold.evidence.items.order for fold in others])
    share, items = inputs[:, len(kept)], held_out.evidence.items
    new, worth = vote_features(held_out.evidence.votes[:, kept], len(kept)), np.zeros(len(items))
    for order in range(4):
        rows = (orders == order) & (share > 0)
        batch = Batch((inputs[rows],), labels[rows], np.ones(rows.sum(), np.float32))
        chances = sigmoid(new @ fit_logistic([batch], penalties(inputs.shape[1], len(kept))))
        value = (share[orders == 0].sum() + 1) / (4 * (share[rows] @ labels[rows] + 1))
        worth[items.order == order] = value * chances[items.order == order]
    return items.total(worth[:, None])[:, 0]


@pytest.mark.parametrize("rates", [(0.2, 0.3, 0.4, 0.4, 0.5), (0.0, 0.3, 0.4), (0.2, 0.3)])
@pytest.mark.parametrize("shared_steps", [1, 6])
def test_fitting_all_subsets_at_once_equals_fitting_each(make_task, feature_inputs, monkeypatch, rates, shared_steps):
    monkeypatch.setattr(leave_one_system_out, "_MOST_SHARED_STEPS", shared_steps)
    task, n_systems = make_task(dict(zip("ABCDE", rates, strict=False)), segments=150), len(rates)
    inputs = feature_inputs(task.systems, references=task.references)
    settings = NgramSettings(characters=False, tokenize="13a", lowercase=False, deep=False)
    folds = prepare_folds(inputs.corpus, settings, inputs.tokenizer, np.arange(150) % 5, 1)
    present = np.vstack([np.ones(n_systems, bool), ~np.eye(n_systems, dtype=bool)])
    matches = leave_one_system_out.held_out_matches(folds, present, 1)[0].reshape(-1, n_systems, len(present))
    for subset, kept in enumerate(map(np.flatnonzero, present)):
        expected = plain_matches(folds, kept).reshape(-1, n_systems)
        np.testing.assert_allclose(matches[:, kept, subset], expected[:, kept], rtol=0.02, atol=0.05)
