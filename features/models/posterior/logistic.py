"""Logistic regression by Newton's method. Cross-fitting runs hundreds of these, each from a nearby solution."""

import numpy as np

from nbest.compute.arrays import Floats

_MOST_STEPS = 30
_TOLERANCE = 1.0
"""In nats over the whole training set, before the last step. Convergence is quadratic, so little is left after it."""
_BLOCK_ROWS = 4096


def sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def fit_logistic(inputs: Floats, labels: Floats, penalty: Floats, start: Floats | None = None) -> Floats:
    """(inputs,) the weights that minimise log-loss + sum(penalty * weights²) / 2, for float32 `inputs` by row."""
    weights = np.zeros(inputs.shape[1]) if start is None else start
    loss, gradient, hessian = _derivatives(inputs, labels, penalty, weights)
    for _ in range(_MOST_STEPS):
        step = np.linalg.solve(hessian, gradient)
        while gradient @ step > _TOLERANCE:
            trial = _derivatives(inputs, labels, penalty, weights - step)
            if trial[0] <= loss:
                break
            step /= 2
        else:
            return weights - step
        weights = weights - step
        loss, gradient, hessian = trial
    return weights


def _derivatives(inputs: Floats, labels: Floats, penalty: Floats, weights: Floats) -> tuple[float, Floats, Floats]:
    loss, gradient, hessian = float(penalty @ weights**2) / 2, penalty * weights, np.diag(penalty)
    single = weights.astype(np.float32)
    for start in range(0, len(inputs), _BLOCK_ROWS):  # blocks stay in the cache, and keep float32 sums short
        block, wanted = inputs[start : start + _BLOCK_ROWS], labels[start : start + _BLOCK_ROWS]
        logits = block @ single
        probability = sigmoid(logits)
        loss += float((np.log1p(np.exp(-np.abs(logits))) + np.maximum(logits, 0) - wanted * logits).sum())
        gradient += (probability - wanted) @ block
        scaled = block * np.sqrt(probability * (1 - probability))[:, None]
        hessian += scaled.T @ scaled
    return loss, gradient, hessian
