"""Fitting the posterior on any choice of a dev set's folds."""

from collections.abc import Sequence

import numpy as np

from features.models.posterior.lessons import Lesson, fit_orders, order_weights
from features.models.posterior.lexicon import LexiconLearner
from features.models.posterior.logistic import Batch
from features.models.posterior.model import Posterior, relatives
from nbest.compute.arrays import Floats
from nbest.compute.threads import thread_map


class Learner:
    def __init__(self, lessons: Sequence[Lesson], jobs: int | None = None) -> None:
        self._lessons = lessons
        self._fixed = thread_map(_fixed_inputs, lessons, jobs)
        spellings = thread_map(lambda lesson: lesson.evidence.spellings.entries, lessons, jobs)
        self._lexicon = LexiconLearner(spellings, [lesson.evidence.items.occurrence for lesson in lessons])

    def fit(self, chosen: Sequence[int], near: Posterior | None = None) -> Posterior:
        """Learn from the chosen lessons only. `near` is a starting point: it matters only within the tolerance."""
        lessons = [self._lessons[number] for number in chosen]
        evidence, starts = lessons[0].evidence, (near.vote_weights, near.context_weights) if near else (None, None)
        n_votes = evidence.votes.shape[1]
        votes = [[tally.batch for tally in lesson.tallies] for lesson in lessons]
        vote_weights = fit_orders(votes, n_votes, starts[0])
        contexts = [self._context(number, vote_weights) for number in chosen]
        context_weights = fit_orders(contexts, n_votes, starts[1])
        logits = [
            lesson.by_item(list(map(Batch.logits, own, context_weights)))
            for lesson, own in zip(lessons, contexts, strict=True)
        ]
        lexicon = self._lexicon.fit(chosen, logits, [lesson.labels for lesson in lessons])
        words = np.sum([own[0].trials @ own[0].inputs[0][:, n_votes] for own in votes], dtype=float)
        matches = np.sum([[batch.hits @ batch.inputs[0][:, n_votes] for batch in own] for own in votes], 0, float)
        return Posterior(evidence.settings, vote_weights, context_weights, order_weights(words, matches), lexicon)

    def _context(self, number: int, vote_weights: Floats) -> list[Batch]:
        """By order, a lesson's rows of the second regression."""
        lesson = self._lessons[number]
        logits = [tally.batch.logits(own)[tally.row] for tally, own in zip(lesson.tallies, vote_weights, strict=True)]
        related = relatives(lesson.evidence.items, lesson.by_item(logits))
        return [
            Batch((*fixed.inputs, related.take(tally.items, axis=0)), fixed.hits, fixed.trials)
            for tally, fixed in zip(lesson.tallies, self._fixed[number], strict=True)
        ]


def _fixed_inputs(lesson: Lesson) -> list[Batch]:
    """By order, the inputs of the second regression that do not depend on the first."""
    circumstances = lesson.evidence.circumstances
    return [
        Batch(
            (np.hstack([tally.batch.inputs[0].take(tally.row, axis=0), circumstances.take(tally.items, axis=0)]),),
            lesson.labels[tally.items],
            np.ones(len(tally.items), np.float32),
        )
        for tally in lesson.tallies
    ]
