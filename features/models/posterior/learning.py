"""Fitting the posterior on any choice of a dev set's folds. Each fold's data is prepared once, for all its fits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from features.models.posterior.evidence import NgramEvidence, vote_features
from features.models.posterior.lexicon import LexiconLearner
from features.models.posterior.logistic import Batch, fit_logistic
from features.models.posterior.model import Posterior, related_features
from nbest.compute.arrays import Floats, Ints
from nbest.compute.threads import thread_map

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


class Learner:
    def __init__(self, folds: Sequence[TrainingFold], jobs: int | None = None) -> None:
        self._folds = folds
        self._fixed = thread_map(_fixed_inputs, folds, jobs)
        spellings = thread_map(lambda fold: fold.evidence.spellings.entries, folds, jobs)
        self._lexicon = LexiconLearner(spellings, [fold.evidence.items.occurrence for fold in folds])

    def fit(self, chosen: Sequence[int], near: Posterior | None = None) -> Posterior:
        """Learn from the chosen folds only. `near` is a starting point: it matters only within the tolerance."""
        folds = [self._folds[number] for number in chosen]
        evidence = folds[0].evidence
        n_votes = evidence.votes.shape[1]
        votes = [[group.batch for group in fold.patterns] for fold in folds]
        vote_weights = fit_orders(votes, n_votes, near.vote_weights if near else None)
        contexts = [self._context(number, vote_weights) for number in chosen]
        context_weights = fit_orders(contexts, n_votes, near.context_weights if near else None)
        logits = [
            fold.by_item(list(map(Batch.logits, batches, context_weights)))
            for fold, batches in zip(folds, contexts, strict=True)
        ]
        lexicon = self._lexicon.fit(chosen, logits, [fold.labels for fold in folds])
        words = np.sum([batches[0].trials @ batches[0].inputs[0][:, n_votes] for batches in votes], dtype=float)
        matches = np.sum(
            [[batch.hits @ batch.inputs[0][:, n_votes] for batch in batches] for batches in votes], 0, float
        )
        return Posterior(evidence.settings, vote_weights, context_weights, order_weights(words, matches), lexicon)

    def _context(self, number: int, vote_weights: Floats) -> list[Batch]:
        """By order, a fold's rows of the second regression."""
        fold = self._folds[number]
        logits = [
            group.batch.logits(weights)[group.row] for group, weights in zip(fold.patterns, vote_weights, strict=True)
        ]
        related = related_features(fold.evidence.items, fold.by_item(logits))
        return [
            Batch((*fixed.inputs, related.take(group.items, axis=0)), fixed.hits, fixed.trials)
            for group, fixed in zip(fold.patterns, self._fixed[number], strict=True)
        ]


def _fixed_inputs(fold: TrainingFold) -> list[Batch]:
    """By order, the inputs of the second regression that do not depend on the first."""
    context_features = fold.evidence.context_features
    return [
        Batch(
            (np.hstack([group.batch.inputs[0].take(group.row, axis=0), context_features.take(group.items, axis=0)]),),
            fold.labels[group.items],
            np.ones(len(group.items), np.float32),
        )
        for group in fold.patterns
    ]
