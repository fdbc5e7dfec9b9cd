"""Finding a combined output among the listed ones, and giving an output the scores of those with its text."""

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
            hint="List the output that the same `combiner combine` command wrote.",
        )
    # Where one member won every segment, it matches too.
    members = {record.system for record in explanations}
    return next((name for name in reversed(matching) if name not in members), matching[-1])


def borrowed_scores(pool: Pool, scores: Floats, system: int, preferred: Sequence[Sequence[str]]) -> Floats:
    """(segments,) for a system's first candidates, the scores of candidates with the same text; NaN if there is none.

    People rate one text differently in two systems. So the first of the segment's `preferred` systems that has it
    counts, and failing that the mean.
    """
    borrowed = np.full(pool.n_segments, np.nan)
    for segment, target in enumerate(pool.firsts[:, system]):
        words, rows = pool.texts[target].split(), np.arange(*pool.offsets[segment : segment + 2])
        same = [row for row in rows[~np.isnan(scores[rows])] if pool.texts[row].split() == words]
        by_system = {pool.systems[pool.system[row]]: row for row in reversed(same)}
        if chosen := [by_system[name] for name in preferred[segment] if name in by_system][:1] or same:
            borrowed[segment] = scores[chosen].mean()
    return borrowed
