"""An output without imported scores, such as a combination, borrows those of systems that have the same text."""

from collections.abc import Mapping, Sequence
from os.path import isdir

import numpy as np

from combiner.model.explanation import Explanation
from combiner.model.matching import match_name
from nbest.compute.arrays import Floats
from nbest.errors import InputError, listed, log
from nbest.loading import Inputs, load_corpus
from nbest.loading.inputs import is_path
from nbest.pool.pool import Corpus, Pool

UnlistedScores = Mapping[str, Sequence[Mapping[str, float]]]
"""[metric][segment][system] the scores of systems that offered the winning text, and that are not listed."""


def unlisted_scores(
    inputs: Inputs, corpus: Corpus, explanations: Sequence[Explanation], combined: str
) -> UnlistedScores:
    """Read them from each metric that is a folder of files by system, unless `combined` has scores of its own."""
    offering = [{record.system, *record.agreeing} if record.rank is not None else set() for record in explanations]
    pool = corpus.pool
    unlisted = sorted(name for name in set().union(*offering) if match_name(name, pool.systems) is None)
    # Records come in any order, so only a system's own file tells the order of its scores.
    if not unlisted or corpus.origins:
        return {}
    # The loader takes scores only with texts, and these are never looked at.
    systems = {name: [name] * len(explanations) for name in (*pool.systems, *unlisted)}
    own_rows, found = pool.firsts[:, pool.systems.index(combined)], {}
    for folder in inputs.scores:
        is_folder = is_path(folder.content) and isdir(str(folder.content))  # noqa: PTH112 - Path raises on a long name
        if not (is_folder and folder.is_metric and not folder.system):
            continue
        if not np.isnan((corpus.metric_scores or {})[folder.name][own_rows]).all():
            continue
        lower = frozenset({folder.name} & corpus.negated_metrics)
        try:
            loaded = load_corpus(Inputs(dict(systems), frozenset(systems), scores=[folder], lower_is_better=lower))
        except InputError as error:
            log.warning(
                f"the {folder.name} scores of the unlisted systems ({listed(unlisted)}) could not be read: {error}"
            )
            continue
        table = (loaded.metric_scores or {})[folder.name].reshape(len(explanations), -1)
        found[folder.name] = [
            {
                name: score
                for name, score in zip(loaded.pool.systems, scores, strict=True)
                if name in names and name in unlisted and not np.isnan(score)
            }
            for names, scores in zip(offering, table.tolist(), strict=True)
        ]
    return found


def borrowed_scores(
    pool: Pool, scores: Floats, system: int, preferred: Sequence[Sequence[str]], unlisted: Sequence[Mapping[str, float]]
) -> Floats:
    """(segments,) for a system's first candidates, the scores of candidates with the same text; NaN if there is none.

    People rate one text differently in two systems. So the first of the segment's `preferred` systems that has it
    counts, and failing that the mean. `unlisted` is empty, or has further systems' scores of each segment's text.
    """
    borrowed = np.full(pool.n_segments, np.nan)
    for segment, target in enumerate(pool.firsts[:, system]):
        words, rows = pool.texts[target].split(), np.arange(*pool.offsets[segment : segment + 2])
        same = [
            (pool.systems[pool.system[row]], scores[row])
            for row in rows[~np.isnan(scores[rows])]
            if pool.texts[row].split() == words
        ]
        same += unlisted[segment].items() if unlisted else []
        by_system = dict(reversed(same))
        if name := next((name for name in preferred[segment] if name in by_system), None):
            borrowed[segment] = by_system[name]
        elif same:
            borrowed[segment] = np.mean([score for _, score in same])
    return borrowed
