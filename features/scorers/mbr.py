"""`--mbr`: each candidate's expected utility under chrF, BLEU or a scorer, as one more score of the pool."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from features.metrics.agreement import pseudo_references
from features.metrics.base import MetricSettings
from features.metrics.mbr import UTILITIES, expected_utility
from features.metrics.overlap import is_unspaced
from features.scorers.base import Scorer, ScorerInput, sources_of
from features.scorers.named import MBR, Scorers
from nbest.compute.arrays import Bools, Floats
from nbest.errors import InputError, check_choice, log
from nbest.pool.pool import Corpus

FINALISTS = 8
PSEUDO_REFERENCES = 32
_STEP = 1e-6
_SEGMENTS_AT_ONCE = 1024


def check_utility(scorers: Scorers, utility: str | None) -> None:
    if utility is not None:
        check_choice([*UTILITIES, *scorers.by_name], utility, "--mbr utility")


def add_scores_and_mbr(corpus: Corpus, scorers: Scorers, utility: str | None, settings: MetricSettings) -> Corpus:
    """The corpus with the scorers' columns, and with the expected `utility` if one is named."""
    columns, pool = scorers.columns(corpus, [name for name in scorers.by_name if name != utility]), corpus.pool
    splits_at_spaces = utility == "bleu" and settings.tokenize in ("13a", "intl", "none")
    if splits_at_spaces and not corpus.first_segment and is_unspaced([list(pool.texts.take(pool.offsets[:-1]))]):
        log.warning("the text has no spaces between words. Give --tokenize zh, ja-mecab or char, or use --mbr chrf.")
    if utility and utility in scorers.by_name:
        chrf = expected_utility(pool, "chrf", settings, scorers.jobs)
        columns[MBR] = _pruned_utility(scorers.by_name[utility], scorers.sign(utility), corpus, chrf)
    elif utility is not None:
        columns[MBR] = expected_utility(pool, utility, settings, scorers.jobs)
    return scorers.with_scores(corpus, columns)


def _pruned_utility(scorer: Scorer, sign: int, corpus: Corpus, chrf: Floats) -> Floats:
    """(candidates,) coarse-to-fine MBR (Eikema & Aziz 2022): only the best distinct texts by `chrf` go to the scorer.

    The other texts rank just below these finalists, in the order of `chrf`. `sign` makes higher better.
    """
    if not scorer.reads_references:
        hint = "Leave out --mbr to choose by its own estimate, or name a model that reads references."
        raise InputError(f"{scorer.label} reads no reference, so it cannot compare candidates", hint=hint)
    texts, sources, is_reference = list(corpus.pool.texts), sources_of(corpus), pseudo_references(corpus.pool)
    segments, utility = list(pairwise(corpus.pool.offsets.tolist())), np.empty(len(texts))
    for first in range(0, len(segments), _SEGMENTS_AT_ONCE):
        block = segments[first : first + _SEGMENTS_AT_ONCE]
        pruned = [_prune(texts, chrf, is_reference, start, stop) for start, stop in block]
        pairs = [ScorerInput(sources[row], texts[row], ref) for rows, refs in pruned for row in rows for ref in refs]
        scores = iter((sign * scorer.score(pairs)).tolist())
        for (start, stop), (rows, counts) in zip(block, pruned, strict=True):
            means = {texts[row]: _mean([next(scores) for _ in counts], counts.values()) for row in rows}
            means = {text: mean for text, mean in means.items() if not math.isnan(mean)}
            below = min(means.values(), default=0.0) - _STEP * (101 - chrf[start:stop])
            utility[start:stop] = list(map(means.get, texts[start:stop], below))
    return utility


def _mean(scores: list[float], counts: Iterable[int]) -> float:
    """The weighted mean of the scores that are not missing."""
    known = [(score, count) for score, count in zip(scores, counts, strict=True) if not math.isnan(score)]
    return sum(score * count for score, count in known) / sum(count for _, count in known) if known else math.nan


def _prune(texts: list[str], chrf: Floats, is_reference: Bools, start: int, stop: int) -> tuple[list[int], Counter]:
    """A segment's finalists, as rows, and an evenly spaced sample of its pseudo-references, as counts by text."""
    best: dict[str, int] = {}
    for row in (start + np.argsort(-chrf[start:stop], kind="stable")).tolist():
        best.setdefault(texts[row], row)
    rows = start + np.flatnonzero(is_reference[start:stop])
    size = min(PSEUDO_REFERENCES, len(rows))
    return list(best.values())[:FINALISTS], Counter(texts[row] for row in rows[np.arange(size) * len(rows) // size])
