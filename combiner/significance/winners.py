"""Finding a combined output among the listed ones, and giving it its winners' scores."""

from collections.abc import Sequence

import numpy as np

from combiner.model.explanation import Explanation
from nbest.compute.arrays import Floats
from nbest.errors import InputError
from nbest.files.reading import FilePath
from nbest.pool.pool import Corpus, Pool


def find_combined(corpus: Corpus, explanations: Sequence[Explanation], path: FilePath) -> str:
    """The listed system whose text is the winners'."""
    pool, winners = corpus.pool, [record.text.split() for record in explanations]
    firsts = dict(zip(pool.systems, pool.firsts.T, strict=True))
    matching = [
        name
        for name in corpus.given_order
        if all(text.split() == winner for text, winner in zip(pool.texts.take(firsts[name]), winners, strict=True))
    ]
    if not matching:
        raise InputError(
            "none of the listed systems has the texts that this file explains",
            path=path,
            cure="List the output that the same `combiner combine` command wrote.",
        )
    # Where one member won every segment, it matches too.
    members = {record.system for record in explanations}
    return next((name for name in reversed(matching) if name not in members), matching[-1])


def with_winners_scores(
    pool: Pool, scores: Floats, combined: str, explanations: Sequence[Explanation], path: FilePath
) -> Floats:
    """(candidates,) imported scores, where those that the combined output lacks are its winners'."""
    scores = scores.copy()
    for record, target in zip(explanations, pool.firsts[:, pool.systems.index(combined)], strict=True):
        if not np.isnan(scores[target]):
            continue
        rows = range(pool.offsets[record.id], pool.offsets[record.id + 1])
        same = [row for row in rows if not np.isnan(scores[row]) and pool.texts[row].split() == record.text.split()]
        if not same:
            raise _unscored(record, combined, path)
        # Human raters can score one text differently in two systems, so the winner's own score comes first.
        scores[target] = scores[next((row for row in same if pool.systems[pool.system[row]] == record.system), same[0])]
    return scores


def _unscored(record: Explanation, combined: str, path: FilePath) -> InputError:
    own_scores = f"score the combined output itself and give --metric-scores {combined}=FILE"
    if record.rank is None:
        problem = f"segment {record.id + 1} is fused from several candidates, so no system's score applies to it"
        return InputError(problem, path=path, cure=f"Combine without fusion, or {own_scores}.")
    problem = f"the winner of segment {record.id + 1}, from {record.system}, is not among the candidates with scores"
    return InputError(problem, path=path, cure=f"List {record.system} with its --metric-scores, or {own_scores}.")
