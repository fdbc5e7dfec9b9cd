"""Choosing pieces that fit together."""

from itertools import pairwise

import numpy as np

from combiner.model.reasons import DOES_NOT_FIT
from combiner.rules.tiers import Tier, Tiers, best_in_top_tier
from nbest.compute.arrays import Bools, Floats, Ints
from nbest.pool.pool import GUESSED_CUT, Corpus


def demote_unfitting(corpus: Corpus, tiers: Tiers, scores: Floats) -> Tiers:
    """Demote the pieces that would win their unit, but are not in the best sequence of pieces that fit together.

    The output may pass from one candidate to another only where both have the same context.
    """
    pool, pieces = corpus.pool, corpus.pieces
    assert pieces is not None
    winners = best_in_top_tier(scores, tiers.penalties, pool.offsets)
    chosen, known = winners.copy(), np.where(np.isfinite(scores), scores, 0)
    # The units between two cuts at which all candidates have the same context are decided together.
    lowest, highest = (extreme.reduceat(pieces.contexts, pool.offsets[:-1]) for extreme in (np.minimum, np.maximum))
    for start, stop in pairwise([0, *(np.flatnonzero((lowest == highest) & (lowest != GUESSED_CUT)) + 1).tolist()]):
        if stop - start > 1:
            rows = np.arange(pool.offsets[start], pool.offsets[stop]).reshape(stop - start, -1)
            path = winners[start:stop] - rows[:, 0]
            if not all(map(_fit, pieces.contexts[rows], path, path[1:])):
                chosen[start:stop] = rows[:, 0] + _best_path(known[rows], tiers.penalties[rows], pieces.contexts[rows])
    rival = chosen[pool.segment]
    lead = tiers.penalties[rival] - tiers.penalties
    is_ahead = (lead > 0) | ((lead == 0) & (scores >= scores[rival]))
    is_ahead &= (chosen != winners)[pool.segment] & (rival != np.arange(len(pool)))
    penalties = np.where(is_ahead, lead + Tier.OTHER_SYSTEM.value, 0)
    return Tiers(tiers.penalties + penalties, {**tiers.demotions, DOES_NOT_FIT: penalties}, tiers.breaks_rule)


def surely_cut(corpus: Corpus) -> Bools:
    """(candidates,) False for a piece that starts or ends at a cut that is only a guess."""
    pool, pieces = corpus.pool, corpus.pieces
    if pieces is None:
        return np.ones(len(pool), bool)
    previous = np.arange(len(pool)) - np.diff(pool.offsets)[pool.segment]
    is_first = np.isin(pool.segment, pieces.offsets)
    return (pieces.contexts != GUESSED_CUT) & (is_first | (pieces.contexts[previous.clip(0)] != GUESSED_CUT))


def _fit(contexts: Ints, left: int, right: int) -> bool:
    return bool(left == right or contexts[left] == contexts[right] != GUESSED_CUT)


def _best_path(scores: Floats, penalties: Floats, contexts: Ints) -> list[int]:
    """Viterbi search for the lowest sum of penalties, and then the highest of scores. All are (units, candidates)."""
    totals = [(0.0, 0.0, column) for column in range(scores.shape[1])]
    steps = []
    for unit_scores, unit_penalties, unit_contexts in zip(
        scores.tolist(), penalties.tolist(), contexts.tolist(), strict=True
    ):
        own = [
            (penalty + more, loss - score, column)
            for column, ((penalty, loss, _), more, score) in enumerate(
                zip(totals, unit_penalties, unit_scores, strict=True)
            )
        ]
        best: dict[int, tuple[float, float, int]] = {}
        for context, total in zip(unit_contexts, own, strict=True):
            best[context] = min(best.get(context, total), total)
        totals = [
            total if context == GUESSED_CUT else best[context]
            for context, total in zip(unit_contexts, own, strict=True)
        ]
        steps.append([column for *_, column in totals])
    path = [min(totals)[2]]
    for step in steps[-2::-1]:
        path.append(step[path[-1]])
    return path[::-1]
