"""A back-off n-gram model held in arrays, and the scores that it gives."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from nbest.compute.arrays import Floats, Ints, group_of
from nbest.compute.kernels import kernel
from nbest.pool.texts import Texts
from nbest.tokens.words import UNKNOWN, Tokenization, WordVocabulary

MARKERS = ("<unk>", "<s>", "</s>")
UNK, START, END = range(3)
"""Every model numbers the markers alike."""

IMPOSSIBLE = -99.0
"""The log10 that stands for probability 0."""


@dataclass(frozen=True, eq=False)
class LineScores:
    """(lines,) each."""

    log10: Floats
    """Log10 probability of the line's words and its sentence end."""
    words: Ints
    oovs: Ints
    oov_log10: Floats
    """The part of `log10` that the unknown words contribute."""

    @property
    def logprob(self) -> Floats:
        """`log10` as a natural logarithm."""
        return self.log10 * math.log(10)

    @property
    def log_perplexity(self) -> Floats:
        """Natural log of each line's perplexity; lower is more fluent."""
        return -self.logprob / (self.words + 1)

    @property
    def tokens(self) -> int:
        """Words and sentence ends in all lines."""
        return int(self.words.sum()) + len(self.words)

    @property
    def perplexity(self) -> float:
        """Of all lines together, counting unknown words and sentence ends."""
        return _perplexity(self.log10.sum(), self.tokens)

    @property
    def perplexity_without_oovs(self) -> float:
        return _perplexity(self.log10.sum() - self.oov_log10.sum(), self.tokens - int(self.oovs.sum()))


def _perplexity(log10: float, tokens: int) -> float:
    with np.errstate(over="ignore"):
        return float(np.power(10.0, -log10 / max(tokens, 1)))


class LanguageModel(Protocol):
    @property
    def tokenization(self) -> Tokenization: ...

    def score_words(self, words: Texts, offsets: Ints) -> LineScores:
        """Score lines that `tokenization` has split."""


@dataclass(frozen=True, eq=False)
class Ngrams:
    """All n-grams of one order."""

    words: Ints
    """(n-grams, order) int32"""
    log10: Floats
    """(n-grams,) float32"""
    backoff: Floats
    """(n-grams,) float32, log10"""

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def _index(self) -> tuple[Ints, Ints]:
        """A hash table of rows, and for each row the first one with the same words. A dict is 16 times slower."""
        slots = np.full(2 << len(self).bit_length(), -1, np.int32)
        starts = np.arange(len(self)) * self.words.shape[1]
        return slots, self._find(self.words.ravel(), starts, slots, adding=True)

    def repeated_rows(self) -> Ints:
        return np.flatnonzero(self._index[1] != np.arange(len(self)))

    def rows(self, tokens: Ints, starts: Ints) -> Ints:
        """The row of the n-gram that begins at each of these positions in `tokens`, or -1."""
        return self._find(tokens, starts, self._index[0], adding=False)

    def _find(self, tokens: Ints, starts: Ints, slots: Ints, adding: bool) -> Ints:
        rows = np.empty(len(starts), np.int32)
        _find_rows(tokens, starts, self.words, slots, adding, rows)
        return rows


@dataclass(frozen=True, eq=False)
class NgramModel:
    vocabulary: WordVocabulary
    ngrams: list[Ngrams]
    """By order, from 1. Unigram i is word i."""
    tokenization: Tokenization

    def score(self, lines: Texts | Iterable[str]) -> LineScores:
        """Score whole sentences, prepared as the training text was."""
        return self.score_words(*self.tokenization.split(lines))

    def score_words(self, words: Texts, offsets: Ints) -> LineScores:
        ids = self.vocabulary.ids(words)
        # A sentence marker inside a text is no word of the language, and some files give <s> probability 1.
        ids[(ids == UNKNOWN) | (ids == START) | (ids == END)] = UNK
        tokens, bounds = add_markers(ids, offsets)
        line, n_lines = group_of(bounds), len(offsets) - 1
        log10 = self._token_log10(tokens, depth=np.arange(len(tokens)) - bounds[line])
        unknown = tokens == UNK
        return LineScores(
            log10=np.bincount(line, log10, n_lines).astype(float),
            words=np.diff(offsets),
            oovs=np.bincount(line[unknown], minlength=n_lines),
            oov_log10=np.bincount(line[unknown], log10[unknown], n_lines).astype(float),
        )

    def _token_log10(self, tokens: Ints, depth: Ints) -> Floats:
        """Each token's log10 probability after the `depth` tokens before it; 0 for a sentence start."""
        log10 = np.where(depth > 0, self.ngrams[0].log10[tokens], np.float64(0))
        backoff = self.ngrams[0].backoff[tokens]
        for context, ngrams in enumerate(self.ngrams[1:], 1):
            ends = np.flatnonzero(depth >= context)
            log10[ends] += backoff[ends - 1]
            rows = ngrams.rows(tokens, ends - context)
            ends, rows = ends[rows >= 0], rows[rows >= 0]
            log10[ends] = ngrams.log10[rows]
            backoff = np.zeros_like(backoff)
            backoff[ends] = ngrams.backoff[rows]
        return log10


def add_markers(ids: Ints, offsets: Ints) -> tuple[Ints, Ints]:
    """Put START and END around each line. Return the tokens and their offsets."""
    bounds = offsets + 2 * np.arange(len(offsets))
    tokens = np.full(bounds[-1], END, np.int32)
    tokens[bounds[:-1]] = START
    tokens[np.arange(len(ids)) + 2 * group_of(offsets) + 1] = ids
    return tokens, bounds


@kernel
def _find_rows(tokens: Ints, starts: Ints, words: Ints, slots: Ints, adding: bool, rows: Ints) -> None:
    order, mask = words.shape[1], len(slots) - 1
    for item in range(len(starts)):
        start, code = starts[item], 0
        for position in range(start, start + order):
            code = (code + tokens[position] + 1) * 0x2545F4914F6CDD1D
            code ^= code >> 29
        slot = ((code * 0x2545F4914F6CDD1D) >> 32) & mask
        while slots[slot] >= 0:
            same = 0
            while same < order and words[slots[slot], same] == tokens[start + same]:
                same += 1
            if same == order:
                break
            slot = (slot + 1) & mask
        if adding and slots[slot] < 0:
            slots[slot] = item
        rows[item] = slots[slot]
