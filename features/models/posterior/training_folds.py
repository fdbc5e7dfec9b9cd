"""The training data of one cross-validation fold, prepared once for all the fits that use it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from features.models.posterior.evidence import NgramEvidence, vote_features
from features.models.posterior.logistic import Batch, fit_logistic
from nbest.compute.arrays import Floats, Ints

_VOTE_PENALTY = 30.0
"""Pulls the systems' weights towards their common one, which matters on a small dev set."""
_OTHER_PENALTY = 2.0


@dataclass(frozen=True, eq=False)
class VotePatterns:
    """The items of one order. Those with equal votes share a row of the first regression."""

    items: Ints
    row: Ints
    """(items,) each item's row in `batch`."""
    batch: Batch
    """Its inputs are the `vote_features`."""


@dataclass(frozen=True, eq=False)
class TrainingFold:
    segments: Ints
    """The fold's segments, as indices into the whole pool."""
    evidence: NgramEvidence
    labels: Floats
    patterns: list[VotePatterns]
    """One for each n-gram order."""

    @classmethod
    def of(cls, segments: Ints, evidence: NgramEvidence, labels: Floats) -> "TrainingFold":
        votes, patterns = evidence.votes, []
        fingerprints = np.einsum("iv,v->i", votes, np.random.default_rng(0).random(votes.shape[1]))
        for order in range(evidence.items.n_orders):
            items = np.flatnonzero(evidence.items.order == order)
            _, example, row = np.unique(fingerprints[items], return_index=True, return_inverse=True)
            hits, trials = (np.bincount(row, counted).astype(np.float32) for counted in (labels[items], None))
            inputs = vote_features(votes[items[example]], len(evidence.pool.systems))
            patterns.append(VotePatterns(items, row, Batch((inputs,), hits, trials)))
        return cls(segments, evidence, labels, patterns)

    def by_item(self, by_order: Sequence[Floats]) -> Floats:
        """(items, ...) from the values of each order's items."""
        values = np.empty((len(self.labels), *by_order[0].shape[1:]), np.float32)
        for group, of_order in zip(self.patterns, by_order, strict=True):
            values[group.items] = of_order
        return values


def penalties(n_inputs: int, n_votes: int) -> Floats:
    """(inputs,) the L2 penalties of a regression whose first inputs are votes."""
    return np.where(np.arange(n_inputs) < n_votes, _VOTE_PENALTY, _OTHER_PENALTY)


def fit_orders(batches: Sequence[Sequence[Batch]], n_votes: int, start: Floats | None) -> Floats:
    """(orders, inputs) one regression for each order, from `batches[fold][order]`."""
    penalty = penalties(sum(columns.shape[1] for columns in batches[0][0].inputs), n_votes)
    return np.array(
        [
            fit_logistic(of_order, penalty, None if start is None else start[order])
            for order, of_order in enumerate(zip(*batches, strict=True))
        ]
    )


def order_weights(words: Floats, matches: Floats) -> Floats:
    """(orders, ...) the gradient of the geometric mean of the n-gram precisions, with respect to `matches`."""
    return (words + 1) / (len(matches) * (matches + 1))
