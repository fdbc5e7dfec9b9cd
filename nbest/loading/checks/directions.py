"""Warnings about scores that would make the worse candidates win: their direction, or one system's scale."""

from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise

import numpy as np

from nbest.compute.arrays import Floats, Ints
from nbest.errors import listed, log
from nbest.pool.pool import Corpus, Pool

_MOST_CANDIDATES = 20_000
_MOST_SCORES = 30
_WEAKEST = 0.1
_WEAKEST_ALONE = 0.2
"""Among strong systems, a sound estimate may disagree somewhat with the consensus."""
_STANDARD_ERRORS = 3
_FEWEST_SCORES = 4
_MOST_COMPARED = 2000
_MOST_RIVALS = 8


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
    for name in names:
        _check_scales(name, scores[name][rows], pool.system[rows], pool.systems)
    if len(names) == 1 and names[0] in pool.scores and _runs_against_consensus(scores[names[0]], pool):
        problem = f"{names[0]} prefers the candidates that have least in common with the others"
        log.warning("%s, which are usually the worst. %s", problem, _direction_hint(names[0], corpus))
    odd = [name for name in names if 2 * len(against[name]) > len(names) - 1]
    for name in odd[:1] if odd == names else odd:
        problem = f"{name} disagrees with {listed(against[name])}: it prefers the candidates that score worse there"
        which = ", or the same flag for the other score" if odd == names else ""
        log.warning("%s. %s", problem, _direction_hint(name, corpus, which))


def _direction_hint(name: str, corpus: Corpus, which: str = "") -> str:
    flag = name.removesuffix(" (the metric)")
    if flag in (corpus.negated_scores if flag == name else corpus.negated_metrics):
        return "It was read as lower is better: check that the file has not negated it already."
    return f"If lower is better, give --lower-is-better {flag}{which}."


def _check_scales(name: str, values: Floats, system: Ints, systems: Sequence[str]) -> None:
    """Even a very bad system gets some scores near a good one's, and a spread of the same order."""
    if len(values) < _FEWEST_SCORES * len(systems):
        return
    known = {label: values[(system == index) & np.isfinite(values)] for index, label in enumerate(systems)}
    ranges = {label: (own.min(), own.max()) for label, own in known.items() if len(np.unique(own)) >= _FEWEST_SCORES}
    if len(ranges) < 2:
        return
    usual = sorted(ranges, key=lambda label: abs(np.median(known[label])))[(len(ranges) - 1) // 2]
    for label, (low, high) in ranges.items():
        usual_low, usual_high = ranges[usual]
        narrow, wide = sorted([high - low, usual_high - usual_low])
        if max(low - usual_high, usual_low - high) > wide or wide > 30 * narrow:
            problem = f"{name} is from {low:.4g} to {high:.4g} for {label}"
            problem += f", but from {usual_low:.4g} to {usual_high:.4g} for {usual}"
            log.warning("%s. Scores are compared across systems, so give all of them on one scale.", problem)
            return


def _runs_against_consensus(values: Floats, pool: Pool) -> bool:
    """The consensus here is the share of character trigrams that a candidate has in common with its rivals."""
    if len(pool) < 3 * _FEWEST_SCORES:
        return False
    rows: list[int] = []
    consensus: list[float] = []
    for start, stop in pairwise(pool.offsets[pool.offsets <= _MOST_COMPARED].tolist()):
        if stop - start > 2:
            rivals = range(start, stop, -((start - stop) // _MOST_RIVALS))
            trigrams = [{*zip(t, t[1:], t[2:], strict=False)} for t in (pool.texts[row][:300] for row in rivals)]
            rows += rivals
            consensus += [sum(len(a & b) / (len(a | b) or 1) for b in trigrams if b is not a) for a in trigrams]
    return _are_anticorrelated(values[rows], np.round(consensus, 6), pool.segment[rows], _WEAKEST_ALONE)


def _is_column(name: str, scores: Mapping[str, Floats]) -> bool:
    stem, _, index = name.rpartition(".")
    return index.isdigit() and f"{stem}.0" in scores


def _are_anticorrelated(first: Floats, second: Floats, segment: Ints, weakest: float = _WEAKEST) -> bool:
    """Whether two scores have a significantly negative rank correlation within segments."""
    known = np.isfinite(first) & np.isfinite(second)
    _, segment, sizes = np.unique(segment[known], return_inverse=True, return_counts=True)
    freedom = len(segment) - len(sizes)
    if freedom < _STANDARD_ERRORS:
        return False
    ranks = [np.unique(values[known], return_inverse=True)[1] for values in (first, second)]
    a, b = (rank - (np.bincount(segment, rank) / sizes)[segment] for rank in ranks)
    correlation = float(a @ b / (np.sqrt((a @ a) * (b @ b)) or 1))
    return correlation < -weakest and correlation**2 * freedom > _STANDARD_ERRORS**2 * (1 - correlation**2)
