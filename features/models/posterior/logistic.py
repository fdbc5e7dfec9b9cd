"""Logistic regression by Newton's method. Cross-fitting runs over a hundred of these, each from a nearby solution."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nbest.compute.arrays import Floats

TOLERANCE = 1.0
"""In nats over the whole training set, before the last step, which leaves little of it."""
_MOST_STEPS = 50
_BLOCK_ROWS = 16384
_HESSIAN_ROWS = 150
"""The Hessian is estimated from this many rows for each input."""
_DRAWS = (np.arange(1, _BLOCK_ROWS + 1) * (5**0.5 - 1) / 2 % 1).astype(np.float32)
"""Multiples of the golden ratio, which cover 0 to 1 more evenly than random numbers."""


@dataclass(frozen=True, eq=False)
class Batch:
    """Rows of a regression, in float32. Each stands for `trials` examples, of which `hits` are positive."""

    inputs: tuple[Floats, ...]
    """Blocks of columns, each (rows, inputs)."""
    hits: Floats
    trials: Floats

    def logits(self, weights: Floats) -> Floats:
        logits, start = np.zeros(len(self.hits), np.float32), 0
        for columns in self.inputs:
            logits += columns @ weights[start : start + columns.shape[1]].astype(np.float32)
            start += columns.shape[1]
        return logits

    def blocks(self, size: int = _BLOCK_ROWS) -> Iterator["Batch"]:
        """Cut the batch into blocks that stay in the cache, and keep float32 sums short."""
        for start in range(0, len(self.hits), size):
            rows = slice(start, start + size)
            yield Batch(tuple(columns[rows] for columns in self.inputs), self.hits[rows], self.trials[rows])


def sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def fit_logistic(batches: Sequence[Batch], penalty: Floats, start: Floats | None = None) -> Floats:
    """(inputs,) the weights that minimise log-loss + sum(penalty * weights²) / 2."""
    blocks = [block for batch in batches for block in batch.blocks()]
    weights = np.zeros(len(penalty)) if start is None else start
    loss, gradient, curvatures = _derivatives(blocks, penalty, weights)
    for _ in range(_MOST_STEPS):
        hessian = _hessian(blocks, penalty, curvatures)
        step = np.linalg.solve(hessian, gradient)
        while gradient @ step > TOLERANCE:
            trial = _derivatives(blocks, penalty, weights - step)
            if trial[0] <= loss:
                break
            step /= 2
        else:
            return weights - step
        weights = weights - step
        loss, gradient, curvatures = trial
        if gradient @ (step := np.linalg.solve(hessian, gradient)) <= TOLERANCE:  # not worth a new Hessian
            return weights - step
    return weights


def _derivatives(blocks: Sequence[Batch], penalty: Floats, weights: Floats) -> tuple[float, Floats, list[Floats]]:
    """The loss, its gradient, and for each block the second derivative by each row's log-odds."""
    loss, gradient = float(penalty @ weights**2) / 2, penalty * weights
    curvatures: list[Floats] = []
    for block in blocks:
        logits = block.logits(weights)
        probability = sigmoid(logits)
        of_a_miss = np.maximum(logits, 0) - np.log(np.maximum(probability, 1 - probability))
        loss += float((block.trials * of_a_miss - block.hits * logits).sum())
        expected = block.trials * probability
        excess = expected - block.hits
        gradient += np.concatenate([excess @ columns for columns in block.inputs])
        curvatures.append(expected * (1 - probability))
    return loss, gradient, curvatures


def _hessian(blocks: Sequence[Batch], penalty: Floats, curvatures: Sequence[Floats]) -> Floats:
    """The Hessian, from rows sampled in proportion to their curvature. An error in it only slows the search."""
    hessian, wanted = np.diag(penalty), _HESSIAN_ROWS * len(penalty)
    least = sum(float(values.sum()) for values in curvatures) / wanted if sum(map(len, curvatures)) > wanted else 0.0
    for block, curvature in zip(blocks, curvatures, strict=True):
        rows = np.flatnonzero(curvature > least * _DRAWS[: len(curvature)])
        scaled = np.hstack([columns.take(rows, axis=0) for columns in block.inputs])
        scaled *= np.sqrt(np.maximum(curvature[rows], least))[:, None]
        hessian += scaled.T @ scaled
    return hessian
