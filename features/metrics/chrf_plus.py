"""chrF++ (Popović 2017): chrF's statistics, and the same for words and pairs of words."""

import re
import string
from collections.abc import Callable
from typing import Any

from features.metrics.chrf import ORDER, Chrf, f_score
from nbest.pool.texts import Texts
from nbest.tokens.tokenizer import Tokenizer, Tokens

_WORD_ORDER = 2
_MARK = f"[{re.escape(string.punctuation)}]"
_EDGE_MARK = re.compile(rf"(?<!\S)(?:(\S+)({_MARK})|({_MARK})(\S+))(?!\S)")
"""One mark is split off a word: its last character, or else its first."""


class ChrfPlus(Chrf):
    name = "chrf++"
    label = "chrF++"
    formula = f_score(ORDER + _WORD_ORDER)

    def units(self) -> list[tuple[Callable[[Texts], Tokens], int]]:
        tokenizer = Tokenizer("none", self.settings.lowercase)

        def words(texts: Texts) -> Tokens:
            return tokenizer.encode(Texts.of(_EDGE_MARK.sub(r"\1\3 \2\4", text) for text in texts))

        return [*super().units(), (words, _WORD_ORDER)]

    def sacrebleu_metric(self) -> Any:
        from sacrebleu.metrics import CHRF

        return CHRF(word_order=_WORD_ORDER, lowercase=self.settings.lowercase)
