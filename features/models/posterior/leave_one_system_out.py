"""Leave-one-system-out fits of the regression on votes, for all systems at once.

Each fit uses a subset of the systems, and differs little from the fit on all of them. So they share its curvature, and
a Newton step of all of them is a few matrix products. Each still runs until its gradient is within the tolerance.
"""

from collections.abc import Sequence

import numpy as np

from features.models.posterior.learning import TrainingFold, order_weights, penalties
from features.models.posterior.logistic import TOLERANCE, Batch, fit_logistic, sigmoid
from nbest.compute.arrays import Bools, Floats
from nbest.compute.threads import thread_map

_BLOCK_VALUES = 1 << 17
_MOST_SHARED_STEPS = 6
"""A fit that needs more has lost a system that mattered greatly, and is made alone."""


def held_out_matches(folds: Sequence[TrainingFold], present: Bools, jobs: int | None) -> list[Floats]:
    """For each fold, (candidates, subsets) expected matches as the other folds predict them.

    `present` is (subsets, systems): the systems of each subset. The lists have one candidate each.
    """
    batches = [[group.batch for group in fold.patterns] for fold in folds]
    fits = thread_map(lambda of_order: _fit_order(of_order, present), zip(*batches, strict=True), jobs)
    weights, words, matches = (np.stack(part, axis=1) for part in zip(*fits, strict=True))

    def predict(number: int) -> Floats:
        fold = folds[number]
        gains = order_weights(words[number, 0], matches[number]).astype(np.float32)
        by_order = [
            (sigmoid(_Subsets(group.batch, present).logits(fitted)) * gain).take(group.row, axis=0)
            for group, fitted, gain in zip(fold.patterns, weights[number], gains, strict=True)
        ]
        return fold.evidence.items.total(fold.by_item(by_order))

    return thread_map(predict, range(len(folds)), jobs)


class _Subsets:
    """A batch of vote features, for each subset of systems. Weights are (subsets, inputs), and 0 for absent systems."""

    def __init__(self, batch: Batch, present: Bools) -> None:
        self._batch, self._present, self._n_systems = batch, present, present.shape[1]
        self._votes = batch.inputs[0][:, : self._n_systems]
        n_present = present.sum(axis=1, dtype=np.float32)
        self._shares = self._votes @ (present / n_present[:, None]).T
        """(rows, subsets)"""
        self._offered = (self._shares > 0).astype(np.float32)
        self._totals = [
            self._shares,
            self._shares**2,
            np.log(self._shares + 0.5 / n_present) * self._offered,
            self._offered,
        ]
        """The other inputs of `vote_features`, and 0 for the items that nobody present offers."""

    def logits(self, weights: Floats) -> Floats:
        """(rows, subsets)"""
        single = weights.T.astype(np.float32, order="C")
        logits = self._votes @ single[: self._n_systems]
        for total, weight in zip(self._totals, single[self._n_systems :], strict=True):
            logits += total * weight
        return logits

    def gradients(self, weights: Floats) -> Floats:
        """(subsets, inputs) of the log-loss."""
        excess = sigmoid(self.logits(weights))
        excess *= self._batch.trials[:, None]
        excess -= self._batch.hits[:, None]
        return self._sums(excess)

    def hessians(self, whole: Floats) -> Floats:
        """(subsets, inputs, inputs) from each row's curvature under the weights of the `whole` regression."""
        probability, n_systems = sigmoid(self._batch.logits(whole)), self._n_systems
        curvature = (self._batch.trials * probability * (1 - probability))[:, None]
        hessians = np.empty((len(self._present), len(whole), len(whole)))
        both_present = self._present[:, :, None] & self._present[:, None, :]
        hessians[:, :n_systems, :n_systems] = (self._votes * curvature).T @ self._votes * both_present
        for index, total in enumerate(self._totals, n_systems):
            hessians[:, index] = hessians[:, :, index] = self._sums(total * curvature)
        return hessians

    def sizes(self) -> Floats:
        """(2, subsets) the n-grams of the mean system, and its matches."""
        return np.stack([self._batch.trials, self._batch.hits]) @ self._shares

    def alone(self, subset: int) -> Batch:
        totals, offered = np.column_stack([total[:, subset] for total in self._totals]), self._offered[:, subset]
        return Batch(
            (self._votes * self._present[subset], totals), self._batch.hits * offered, self._batch.trials * offered
        )

    def _sums(self, values: Floats) -> Floats:
        """(subsets, inputs) the sum over rows of each input times `values` (rows, subsets)."""
        by_total = [np.einsum("rc,rc->c", values, total) for total in self._totals]
        return np.column_stack([values.T @ self._votes * self._present, *by_total]).astype(np.float64)


def _fit_order(batches: Sequence[Batch], present: Bools) -> tuple[Floats, Floats, Floats]:
    """Fit one n-gram order with each batch held out in turn.

    Returns the weights (batches, subsets, inputs), and the mean system's n-grams and matches (batches, subsets).
    """
    penalty = penalties(batches[0].inputs[0].shape[1], present.shape[1])
    whole = fit_logistic(batches, penalty)
    start = np.tile(whole, (len(present), 1))
    start[:, : present.shape[1]] *= present
    blocks, hessians, sizes = [], [], []
    for batch in batches:
        blocks.append([_Subsets(block, present) for block in batch.blocks(_BLOCK_VALUES // len(present) + 1)])
        hessians.append(sum(subsets.hessians(whole) for subsets in blocks[-1]))
        sizes.append(sum((subsets.sizes() for subsets in blocks[-1]), np.zeros((2, len(present)))))
    fitted: list[Floats] = []
    for left_out in range(len(batches)):
        others = [number for number in range(len(batches)) if number != left_out]
        curvature = sum(hessians[number] for number in others) + np.diag(penalty) * np.ones((len(present), 1, 1))
        training = [subsets for number in others for subsets in blocks[number]]
        fitted.append(_fit_subsets(training, penalty, curvature, fitted[-1] if fitted else start))
    elsewhere = np.sum(sizes, axis=0) - np.array(sizes)
    return np.array(fitted), elsewhere[:, 0], elsewhere[:, 1]


def _fit_subsets(blocks: Sequence[_Subsets], penalty: Floats, hessians: Floats, start: Floats) -> Floats:
    weights = start.copy()
    for _ in range(_MOST_SHARED_STEPS):
        gradients = penalty * weights + sum(subsets.gradients(weights) for subsets in blocks)
        steps = np.linalg.solve(hessians, gradients[:, :, None])[:, :, 0]
        weights -= steps
        unsettled = np.flatnonzero((gradients * steps).sum(axis=1) > TOLERANCE).tolist()
        if not unsettled:
            break
    for subset in unsettled:
        weights[subset] = fit_logistic([subsets.alone(subset) for subsets in blocks], penalty, start[subset])
    return weights
