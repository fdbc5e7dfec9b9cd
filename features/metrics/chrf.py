"""chrF (Popović 2015), and chrF++ (Popović 2017), which also counts words and pairs of words.

Statistics: candidate total, reference total and matches for each of 6 character orders, and then for each word order.
"""

import re
import string
from collections.abc import Callable
from functools import partial
from typing import ClassVar

import numpy as np

from features.metrics.formula import Formula
from features.metrics.matches import clipped_matches
from features.metrics.overlap import OverlapMetric
from nbest.compute.arrays import Bools, Floats, Ints, group_of
from nbest.pool.texts import Texts
from nbest.tokens.tokenizer import Tokenizer, Tokens, characters

ORDER = 6
_BETA_SQUARED = 4
_PSEUDO_COUNT = 0.01
_WORD_ORDER = 2
_MARK = f"[{re.escape(string.punctuation)}]"
_EDGE_MARK = re.compile(rf"(?<!\S)(?:(\S+)({_MARK})|({_MARK})(\S+))(?!\S)")
"""One mark is split off a word: its last character, or else its first."""


def f_score(n_orders: int) -> Formula:
    def chrf(sums: Floats) -> float:
        # The arithmetic is in sacrebleu's order, so that ties between references fall the same way.
        precision = recall = 0.0
        orders = 0
        for at in range(0, 3 * n_orders, 3):
            if sums[at] > 0 and sums[at + 1] > 0:
                precision += sums[at + 2] / sums[at]
                recall += sums[at + 2] / sums[at + 1]
                orders += 1
        if precision + recall == 0:
            return 0.0
        precision, recall = precision / orders, recall / orders
        return 100 * ((1 + _BETA_SQUARED) * precision * recall / (_BETA_SQUARED * precision + recall))

    return Formula(chrf, 3 * n_orders)


class Chrf(OverlapMetric):
    name = "chrf"
    label = "chrF"
    sacrebleu_class = "CHRF"
    defaults: ClassVar = {"lowercase": False}
    counts_characters = True
    formula = f_score(ORDER)

    def units(self) -> list[tuple[Callable[[Texts], Tokens], int]]:
        """Each way to cut a text, and its longest n-gram."""
        return [(partial(characters, lowercase=self.settings.lowercase), ORDER)]

    def chunk_statistics(self, texts: Texts, offsets: Ints, references: Texts, usable: Bools) -> Floats:
        """Each candidate takes the statistics of the reference that it matches best."""
        segment, by_unit = group_of(offsets), []
        for cut, order in self.units():
            tokens, reference_tokens, each = cut(texts), cut(references), []
            totals = np.maximum(tokens.lengths[:, None] - np.arange(order), 0)
            for columns in np.arange(usable.size).reshape(usable.shape).T:
                wanted = np.maximum(reference_tokens.lengths[columns, None] - np.arange(order), 0)[segment]
                matches = clipped_matches(tokens, offsets, reference_tokens, columns[:, None], order)
                each.append(np.stack([totals * (wanted > 0), wanted, matches], axis=-1).reshape(-1, 3 * order))
            by_unit.append(np.stack(each, axis=1))
        statistics = np.concatenate(by_unit, axis=2, dtype=np.float64)
        best = np.where(usable[segment], self.score(statistics), -1).argmax(axis=1)
        return statistics[np.arange(len(best)), best]

    def smooth(self, sums: Floats) -> tuple[Floats, Floats]:
        """F is a weighted harmonic mean: 1 / F = (1 / precision + beta² / recall) / (1 + beta²)."""
        padded = sums.reshape(*sums.shape[:-1], sums.shape[-1] // 3, 3) + _PSEUDO_COUNT
        totals, matches = padded[..., :2], padded[..., 2:]
        rates = (matches / totals).mean(axis=-2, keepdims=True)
        shares = np.array([1, _BETA_SQUARED]) / (1 + _BETA_SQUARED)
        value = 1 / (shares / rates).sum(axis=-1, keepdims=True)
        by_match = 100 * shares * (value / rates) ** 2 / (padded.shape[-2] * totals)
        gradient = np.concatenate([-by_match * matches / totals, by_match.sum(axis=-1, keepdims=True)], axis=-1)
        return 100 * value[..., 0, 0], gradient.reshape(sums.shape)


class ChrfPlus(Chrf):
    name = "chrf++"
    label = "chrF++"
    sacrebleu_options: ClassVar = {"word_order": _WORD_ORDER}
    formula = f_score(ORDER + _WORD_ORDER)

    def units(self) -> list[tuple[Callable[[Texts], Tokens], int]]:
        tokenizer = Tokenizer("none", self.settings.lowercase)

        def words(texts: Texts) -> Tokens:
            return tokenizer.encode(Texts.of(_EDGE_MARK.sub(r"\1\3 \2\4", text) for text in texts))

        return [*super().units(), (words, _WORD_ORDER)]
