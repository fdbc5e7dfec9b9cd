import numpy as np
import pytest
from scipy.sparse import csr_array

from features.models.quality.regression import _ridge


def test_the_ridge_matches_weighted_least_squares_with_an_intercept_for_each_segment():
    rng, segment = np.random.default_rng(0), np.repeat([0, 2, 3, 7], [3, 5, 2, 6])
    dense, words = rng.normal(size=(16, 2)), (rng.random((16, 3)) < 0.4).astype(float)
    targets, importance, penalties = rng.normal(size=16), rng.random(16) + 0.1, [1, 2, 3, 4, 5]
    weights = importance / [importance[segment == own].mean() for own in segment]
    design = np.column_stack([dense, words, segment[:, None] == np.unique(segment)])
    gram = design.T @ (weights[:, None] * design) + np.diag([*penalties, 0, 0, 0, 0])
    expected = np.linalg.solve(gram, design.T @ (weights * targets))[:5]
    found = _ridge(list(dense.T), targets, segment, penalties, importance, csr_array(words))
    assert found == pytest.approx(expected, abs=1e-5)
