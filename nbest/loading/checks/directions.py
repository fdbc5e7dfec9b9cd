"""A warning about a score that prefers the candidates which the other scores reject."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from nbest.compute.arrays import Floats, Ints
from nbest.errors import listed, log
from nbest.pool.pool import Corpus

_MOST_CANDIDATES = 20_000
_MOST_SCORES = 30
_WEAKEST = 0.1
_STANDARD_ERRORS = 3


def check_directions(corpus: Corpus) -> None:
    """Numbered columns of one file are skipped, since a decoder's features may well disagree."""
    pool = corpus.pool
    scores = {name: values for name, values in pool.scores.items() if not _is_column(name, pool.scores)}
    scores |= {f"{name} (the metric)": values for name, values in (corpus.metric_scores or {}).items()}
    names, rows = list(scores)[:_MOST_SCORES], slice(_MOST_CANDIDATES)
    against: dict[str, list[str]] = {name: [] for name in names}
    for first, second in combinations(names, 2):
        if _are_anticorrelated(scores[first][rows], scores[second][rows], pool.segment[rows]):
            against[first].append(second)
            against[second].append(first)
    odd = [name for name in names if 2 * len(against[name]) > len(names) - 1]
    for name in odd[:1] if odd == names else odd:
        flag, which = name.removesuffix(" (the metric)"), ", or the like for the other" if odd == names else ""
        hint = f"If lower is better, give --lower-is-better {flag}{which}."
        if flag in (corpus.negated_scores if flag == name else corpus.negated_metrics):
            hint = "It was read as lower is better: check that the file has not negated it already."
        problem = f"{name} runs against {listed(against[name])}: it prefers the candidates that score worse there"
        log.warning("%s. %s", problem, hint)


def _is_column(name: str, scores: Mapping[str, Floats]) -> bool:
    stem, _, index = name.rpartition(".")
    return index.isdigit() and f"{stem}.0" in scores


def _are_anticorrelated(first: Floats, second: Floats, segment: Ints) -> bool:
    """Whether two scores have a significantly negative rank correlation within segments."""
    known = np.isfinite(first) & np.isfinite(second)
    _, segment, sizes = np.unique(segment[known], return_inverse=True, return_counts=True)
    freedom = len(segment) - len(sizes)
    if freedom < _STANDARD_ERRORS:
        return False
    ranks = [np.unique(values[known], return_inverse=True)[1] for values in (first, second)]
    a, b = (rank - (np.bincount(segment, rank) / sizes)[segment] for rank in ranks)
    correlation = float(a @ b / (np.sqrt((a @ a) * (b @ b)) or 1))
    return correlation < -_WEAKEST and correlation**2 * freedom > _STANDARD_ERRORS**2 * (1 - correlation**2)
