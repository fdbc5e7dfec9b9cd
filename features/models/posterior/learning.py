"""Fitting the posterior on any choice of a dev set's folds."""

from collections.abc import Sequence

import numpy as np

from features.models.posterior.lexicon import LexiconLearner
from features.models.posterior.logistic import Batch
from features.models.posterior.model import Posterior, relatives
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
        votes = [[tally.batch for tally in fold.tallies] for fold in folds]
        vote_weights = fit_orders(votes, n_votes, starts[0])
        contexts = [self._context(number, vote_weights) for number in chosen]
        context_weights = fit_orders(contexts, n_votes, starts[1])
        logits = [
            fold.by_item(list(map(Batch.logits, own, context_weights)))
            for fold, own in zip(folds, contexts, strict=True)
        ]
        lexicon = self._lexicon.fit(chosen, logits, [fold.labels for fold in folds])
        words = np.sum([own[0].trials @ own[0].inputs[0][:, n_votes] for own in votes], dtype=float)
        matches = np.sum([[batch.hits @ batch.inputs[0][:, n_votes] for batch in own] for own in votes], 0, float)
        return Posterior(evidence.settings, vote_weights, context_weights, order_weights(words, matches), lexicon)

    def _context(self, number: int, vote_weights: Floats) -> list[Batch]:
        """By order, a fold's rows of the second regression."""
        fold = self._folds[number]
        logits = [tally.batch.logits(own)[tally.row] for tally, own in zip(fold.tallies, vote_weights, strict=True)]
        related = relatives(fold.evidence.items, fold.by_item(logits))
        return [
            Batch((*fixed.inputs, related.take(tally.items, axis=0)), fixed.hits, fixed.trials)
            for tally, fixed in zip(fold.tallies, self._fixed[number], strict=True)
        ]


def _fixed_inputs(fold: TrainingFold) -> list[Batch]:
    """By order, the inputs of the second regression that do not depend on the first."""
    context_features = fold.evidence.context_features
    return [
        Batch(
            (np.hstack([tally.batch.inputs[0].take(tally.row, axis=0), context_features.take(tally.items, axis=0)]),),
            fold.labels[tally.items],
            np.ones(len(tally.items), np.float32),
        )
        for tally in fold.tallies
    ]
