"""Fitting the posterior on any choice of a dev set's folds."""

from collections.abc import Sequence

import numpy as np

from features.models.posterior.lexicon import LexiconLearner
from features.models.posterior.logistic import Batch
from features.models.posterior.model import Posterior, related_features
from features.models.posterior.training_folds import TrainingFold, fit_orders, order_weights
from nbest.compute.arrays import Floats
from nbest.compute.threads import thread_map


class Learner:
    def __init__(self, folds: Sequence[TrainingFold], jobs: int | None = None) -> None:
        self._folds = folds
        self._fixed = thread_map(_fixed_inputs, folds, jobs)
        spellings = thread_map(lambda fold: fold.evidence.spellings.entries, folds, jobs)
        self._lexicon = LexiconLearner(spellings, [fold.evidence.items.occurrence for fold in folds])

    def fit(self, chosen: Sequence[int], near: Posterior | None = None) -> Posterior:
        """Learn from the chosen folds only. `near` is a starting point: it matters only within the tolerance."""
        folds = [self._folds[number] for number in chosen]
        evidence, starts = (
            folds[0].evidence,
            (near.vote_weights, near.context_weights) if near else (None, None),
        )
        n_votes = evidence.votes.shape[1]
        votes = [[group.batch for group in fold.patterns] for fold in folds]
        vote_weights = fit_orders(votes, n_votes, starts[0])
        contexts = [self._context(number, vote_weights) for number in chosen]
        context_weights = fit_orders(contexts, n_votes, starts[1])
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
