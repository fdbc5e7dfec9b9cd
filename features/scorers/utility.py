"""Minimum Bayes risk with a scorer as the utility. A network cannot afford all pairs, so chrF prunes first."""

from collections import Counter
from itertools import pairwise

import numpy as np

from features.metrics.agreement import pseudo_references
from features.scorers.base import Scorer, ScorerInput, sources_of
from nbest.compute.arrays import Bools, Floats
from nbest.errors import InputError
from nbest.pool.pool import Corpus

FINALISTS = 8
VOTERS = 32
_STEP = 1e-6
_SEGMENTS_AT_ONCE = 1024


def pruned_utility(scorer: Scorer, sign: int, corpus: Corpus, chrf: Floats) -> Floats:
    """(candidates,) the mean score of the best distinct texts by `chrf`, against samples spread over the segment.

    The other texts come just below these, in the order of `chrf`. `sign` makes higher better.
    """
    if not scorer.reads_references:
        cure = "Leave out --mbr to choose by its own estimate, or name a model that reads references."
        raise InputError(f"{scorer.label} reads no reference, so it cannot compare candidates", cure=cure)
    texts, sources, voting = list(corpus.pool.texts), sources_of(corpus), pseudo_references(corpus.pool)
    segments, utility = list(pairwise(corpus.pool.offsets.tolist())), np.empty(len(texts))
    for first in range(0, len(segments), _SEGMENTS_AT_ONCE):
        some = segments[first : first + _SEGMENTS_AT_ONCE]
        ballots = [_ballot(texts, chrf, voting, start, stop) for start, stop in some]
        requests = [
            ScorerInput(sources[row], texts[row], voter) for rows, votes in ballots for row in rows for voter in votes
        ]
        scores = iter((sign * scorer.score(requests)).tolist())
        for (start, stop), (rows, votes) in zip(some, ballots, strict=True):
            means = {texts[row]: sum(count * next(scores) for count in votes.values()) / votes.total() for row in rows}
            pruned = min(means.values()) - _STEP * (101 - chrf[start:stop])
            utility[start:stop] = list(map(means.get, texts[start:stop], pruned))
    return utility


def _ballot(texts: list[str], chrf: Floats, voting: Bools, start: int, stop: int) -> tuple[list[int], Counter[str]]:
    """The finalists' rows, and how often each text votes."""
    best: dict[str, int] = {}
    for row in (start + np.argsort(-chrf[start:stop], kind="stable")).tolist():
        best.setdefault(texts[row], row)
    rows = start + np.flatnonzero(voting[start:stop])
    n_voters = min(VOTERS, len(rows))
    votes = Counter(texts[row] for row in rows[np.arange(n_voters) * len(rows) // n_voters])
    return list(best.values())[:FINALISTS], votes
