"""BLEU (Papineni et al. 2002). Statistics: length, closest reference length, 4 matches, 4 n-gram totals."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from features.metrics.base import MetricSettings
from features.metrics.formula import Formula
from features.metrics.matches import clipped_matches
from features.metrics.overlap import OverlapMetric, is_unspaced
from nbest.compute.arrays import Bools, Floats, Ints, group_of
from nbest.errors import log
from nbest.pool.pool import Corpus
from nbest.pool.texts import Texts
from nbest.tokens.tokenizer import Tokenizer

ORDER = 4
LENGTH, REFERENCE_LENGTH = 0, 1
MATCHES, TOTALS = slice(2, 2 + ORDER), slice(2 + ORDER, 2 + 2 * ORDER)
_LENGTH_SCALES = (1.0, 0.95, 0.9, 1.05)
_PSEUDO_COUNT = 0.1
_PENALTY_ROUNDING = 0.005
"""The width, in length ratio, over which the smooth score rounds the corner of the brevity penalty."""


def _corpus_bleu(sums: Floats) -> float:
    if sums[2] <= 0 or sums[1 + 2 * ORDER] <= 0:
        return 0.0
    matches = totals = unmatched = 1.0
    for n in range(2, 2 + ORDER):
        if sums[n] <= 0:
            unmatched /= 2
        matches *= sums[n] if sums[n] > 0 else unmatched
        totals *= sums[n + ORDER]
    penalty = math.exp(1 - sums[1] / sums[0]) if sums[0] < sums[1] else 1.0
    return 100 * penalty * math.sqrt(math.sqrt(matches / totals))


def warn_if_unspaced(references: Sequence[Sequence[str]], tokenize: str) -> bool:
    """Whether this tokenizer cannot find the words of the references."""
    if tokenize not in ("13a", "intl", "none") or not is_unspaced(references):
        return False
    log.warning(
        "the references have no spaces between words, so BLEU would count whole clauses. "
        "Give --tokenize zh for Chinese, ja-mecab for Japanese, or char."
    )
    return True


class Bleu(OverlapMetric):
    name = "bleu"
    label = sacrebleu_class = "BLEU"
    defaults: ClassVar = vars(MetricSettings())
    formula = Formula(_corpus_bleu, 2 + 2 * ORDER)
    length_columns = LENGTH, REFERENCE_LENGTH

    def __init__(self, settings: MetricSettings, **options: Any) -> None:
        super().__init__(settings, **options)
        self.tokenizer = Tokenizer(self.settings.tokenize, self.settings.lowercase)

    def corpus_statistics(self, corpus: Corpus, jobs: int | None = None) -> Floats:
        statistics = super().corpus_statistics(corpus, jobs)
        if not warn_if_unspaced(corpus.references, self.settings.tokenize) and not statistics[:, TOTALS][:, -1].any():
            log.warning("there are no 4-grams, so BLEU is 0 for any output; check --tokenize, or use --metric chrf")
        return statistics

    def chunk_statistics(self, texts: Texts, offsets: Ints, references: Texts, usable: Bools) -> Floats:
        tokens, reference_tokens = self.tokenizer.encode(texts), self.tokenizer.encode(references)
        against = np.arange(usable.size).reshape(usable.shape)
        lengths = tokens.lengths[:, None]
        choices = np.where(usable, reference_tokens.lengths[against], np.inf)[group_of(offsets)]
        closest = np.abs(choices - lengths + 0.25).argmin(axis=1, keepdims=True)  # the shorter of two as close
        matches = clipped_matches(tokens, offsets, reference_tokens, against, ORDER)
        totals = np.maximum(lengths - np.arange(ORDER), 0)
        return np.hstack([lengths, np.take_along_axis(choices, closest, axis=1), matches, totals])

    def sentence_scores(self, statistics: Floats) -> Floats:
        """With effective order: n-grams longer than the candidate do not count against it."""
        statistics = np.asarray(statistics, np.float64)
        matches, totals = statistics[..., MATCHES], statistics[..., TOTALS]
        smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
        precision = np.where(totals > 0, smoothed / np.maximum(totals, 1), 1).prod(axis=-1)
        orders = np.maximum((totals > 0).sum(axis=-1), 1)
        penalty = _brevity_penalty(statistics[..., LENGTH], statistics[..., REFERENCE_LENGTH])
        return np.where(matches[..., 0] > 0, 100 * penalty * precision ** (1 / orders), 0.0)

    def pairwise_gains(self, statistics: Floats) -> Floats:
        """BLEU+1 with two of Nakov et al.'s (2012) remedies for its length bias.

        The reference length is raised by 1 as the counts are. That can overshoot, so the variants also scale it.
        """
        statistics = np.asarray(statistics, np.float64)
        precision = ((statistics[..., MATCHES] + 1) / (statistics[..., TOTALS] + 1)).prod(axis=-1)
        penalty = _brevity_penalty(statistics[:, LENGTH], np.outer(_LENGTH_SCALES, statistics[:, REFERENCE_LENGTH]) + 1)
        return 100 * penalty * precision ** (1 / ORDER)

    def smooth(self, sums: Floats) -> tuple[Floats, Floats]:
        padded = sums + _PSEUDO_COUNT
        ratio = padded[..., REFERENCE_LENGTH] / padded[..., LENGTH]
        shortfall = (ratio - 1) / _PENALTY_ROUNDING
        log_penalty = -_PENALTY_ROUNDING * np.logaddexp(0, shortfall)
        value = 100 * np.exp(log_penalty + np.log(padded[..., MATCHES] / padded[..., TOTALS]).mean(axis=-1))
        elasticity = np.empty_like(padded)
        elasticity[..., LENGTH] = ratio * (1 + np.tanh(shortfall / 2)) / 2
        elasticity[..., REFERENCE_LENGTH] = -elasticity[..., LENGTH]
        elasticity[..., MATCHES], elasticity[..., TOTALS] = 1 / ORDER, -1 / ORDER
        return value, value[..., None] * elasticity / padded


def _brevity_penalty(length: Floats, reference_length: Floats) -> Floats:
    return np.where(length > 0, np.exp(np.minimum(0, 1 - reference_length / np.maximum(length, 1))), 0.0)
