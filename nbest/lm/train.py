"""Interpolated modified Kneser-Ney estimation (Chen and Goodman, 1998)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from nbest.compute.arrays import Floats, Ints, group_of, offsets_of
from nbest.compute.progress import progress
from nbest.errors import InputError, listed, log
from nbest.lm.model import END, IMPOSSIBLE, MARKERS, START, NgramModel, Ngrams, add_markers
from nbest.pool.texts import Texts
from nbest.tokens.words import Tokenization, WordVocabulary

MAX_ORDER = 6
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


@dataclass(frozen=True, eq=False)
class _Counts:
    """The distinct n-grams of one order, (n-grams,) each."""

    prefix: Ints
    """The row, one order down, of all words but the last."""
    suffix: Ints
    """The row, one order down, of all words but the first."""
    words: Ints
    """(n-grams, order)"""
    count: Ints


def train_lm(lines: Iterable[str], order: int = 3, *, tokenize: str = "none", lowercase: bool = False) -> NgramModel:
    """Estimate an unpruned model from one sentence a line."""
    if not 1 <= order <= MAX_ORDER:
        raise InputError(f"the order is {order}", hint=f"Give an order from 1 to {MAX_ORDER}.")
    tokenization = Tokenization(tokenize=tokenize, lowercase=lowercase)
    with progress("Training the language model", order + 2) as advance:
        vocabulary, tokens = _read_tokens(lines, tokenization)
        advance()
        counts = []
        for counted in _count(tokens, len(vocabulary), order):
            counts.append(counted)
            advance()
        return NgramModel(vocabulary, _estimate(counts), tokenization)


def _read_tokens(lines: Iterable[str], tokenization: Tokenization) -> tuple[WordVocabulary, Ints]:
    words, offsets = tokenization.split(lines)
    vocabulary, ids = WordVocabulary.collect(Texts.concatenate([Texts.of(MARKERS), words]))
    ids = ids[len(MARKERS) :]
    kept = (ids != START) & (ids != END)
    if not kept.any():
        raise InputError("the training text has no words", hint="Give a text with one sentence a line.")
    if not kept.all():
        log.warning(f"left out {(~kept).sum()} <s> and </s> in the text, because these markers are added to every line")
        ids, offsets = ids[kept], offsets_of(np.bincount(group_of(offsets)[kept], minlength=len(offsets) - 1))
    return vocabulary, add_markers(ids, offsets)[0]


def _count(tokens: Ints, n_words: int, order: int) -> Iterable[_Counts]:
    nothing = np.zeros(n_words, np.int64)
    words = np.arange(n_words, dtype=np.int32)[:, None]
    yield _Counts(nothing, nothing, words, np.bincount(tokens, minlength=n_words))
    row = tokens.astype(np.int64)  # of the n-gram that ends at each token, or -1
    for _ in range(1, order):
        ends = np.flatnonzero((row[:-1] >= 0) & (tokens[1:] != START)) + 1
        keys, rows, count = np.unique(row[ends - 1] * n_words + tokens[ends], return_inverse=True, return_counts=True)
        prefix, last = np.divmod(keys, n_words)
        suffix = np.empty_like(prefix)
        suffix[rows] = row[ends]
        words = np.column_stack([words[prefix], last.astype(np.int32)])
        yield _Counts(prefix, suffix, words, count)
        row = np.full_like(row, -1)
        row[ends] = rows


def _adjusted(counts: _Counts, higher: _Counts | None) -> Ints:
    """Below the top order an n-gram counts the distinct words seen before it, unless it starts a sentence."""
    starts_sentence = counts.words[:, 0] == START
    adjusted = counts.count
    if higher is not None:
        adjusted = np.where(starts_sentence, adjusted, np.bincount(higher.suffix, minlength=len(adjusted)))
    return np.where(starts_sentence, 0, adjusted) if counts.words.shape[1] == 1 else adjusted


def _discounts(adjusted: Ints) -> Floats | None:
    """For counts of 1, 2, and 3 or more; None if the text has too few rare n-grams to tell."""
    seen = np.bincount(np.minimum(adjusted, 5), minlength=6)[1:5]
    if not seen[:3].all():
        return None
    times = np.arange(1, 4)
    discounts = times - (times + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:3]
    return discounts if (discounts > 0).all() else None


def _estimate(orders: list[_Counts]) -> list[Ngrams]:
    lower = np.array([1 / (len(orders[0].count) - 1)])  # uniform over every word but <s>
    ngrams: list[Ngrams] = []
    fell_back = []
    for order, counts in enumerate(orders, 1):
        adjusted = _adjusted(counts, orders[order] if order < len(orders) else None)
        discounts = _discounts(adjusted)
        if discounts is None:
            discounts = np.array(FALLBACK_DISCOUNTS)
            fell_back.append(order)
        taken = np.append(0, discounts)[np.minimum(adjusted, 3)]
        total = np.bincount(counts.prefix, adjusted, len(lower))
        spare = np.divide(np.bincount(counts.prefix, taken, len(lower)), total, np.ones(len(lower)), where=total > 0)
        if ngrams:
            ngrams[-1].backoff[:] = np.log10(spare)
        lower = (adjusted - taken) / total[counts.prefix] + spare[counts.prefix] * lower[counts.suffix]
        log10 = np.minimum(np.log10(lower), 0).astype(np.float32)
        ngrams.append(Ngrams(counts.words, log10, np.zeros_like(log10)))
    ngrams[0].log10[START] = IMPOSSIBLE
    if fell_back:
        # Under a higher order, the unigrams' discounts hardly matter.
        tell = log.info if fell_back == [1] and len(orders) > 1 else log.warning
        tell(
            f"the text is too small or too repetitive to estimate the discounts of order {listed(fell_back)}; "
            f"using {listed(FALLBACK_DISCOUNTS)}"
        )
    return ngrams
