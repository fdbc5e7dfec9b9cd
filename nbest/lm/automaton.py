"""An n-gram model as a state machine, in which a decoder scores one word at a time."""

import math
from typing import NamedTuple

import numpy as np

from nbest.compute.arrays import Floats, Ints, offsets_of
from nbest.compute.kernels import inlined, kernel
from nbest.errors import InputError
from nbest.lm.model import NgramModel

NO_CONTEXT = -1
"""The state in which only unigrams apply. Any other state is the number of the n-gram that is its context."""


class Transitions(NamedTuple):
    """One entry for each n-gram, by order. Entry i of the first is word i. Scores are natural logs."""

    context: Ints
    word: Ints
    logprob: Floats
    following: Ints
    """The state after the word: the longest end of the n-gram that can still matter."""
    backoff: Floats
    shorter: Ints
    """The state to back off to. Like `backoff`, it is left out for the highest order."""


class Automaton(NamedTuple):
    slots: Ints
    """(a power of two, 4) a hash table of context, word, following state and log-probability, in one cache line."""
    slot_values: Floats
    """The same memory as float32, for the last column."""
    logprob: Floats
    following: Ints
    backoff: Floats
    shorter: Ints


def transitions_of(model: NgramModel) -> Transitions:
    firsts = offsets_of([len(ngrams) for ngrams in model.ngrams])
    context, shorter = (np.full(firsts[-1], NO_CONTEXT, np.int32) for _ in range(2))
    for order, ngrams in enumerate(model.ngrams[1:], 2):
        rows, words, starts = (
            slice(*firsts[order - 1 : order + 1]),
            ngrams.words.ravel(),
            np.arange(len(ngrams)) * order,
        )
        prefixes = model.ngrams[order - 2].rows(words, starts)
        if (prefixes < 0).any():
            ngram = " ".join(model.vocabulary.words.take(ngrams.words[prefixes.argmin()]))
            problem = f"the language model has the {order}-gram {ngram!r}, but not its first {order - 1} words"
            raise InputError(problem, hint="Write it again, with a toolkit that keeps the context of every n-gram.")
        context[rows] = firsts[order - 2] + prefixes
        missing = np.arange(len(ngrams))
        for length in range(order - 1, 0, -1):  # a pruned model may lack the longest suffix
            suffixes = model.ngrams[length - 1].rows(words, starts[missing] + order - length)
            shorter[rows][missing] = firsts[length - 1] + suffixes
            missing = missing[suffixes < 0]
    logprob = np.concatenate([ngrams.log10 for ngrams in model.ngrams]) * np.float32(math.log(10))
    backoff = np.concatenate([ngrams.backoff for ngrams in model.ngrams]) * np.float32(math.log(10))
    matters = backoff != 0
    matters[firsts[-2] :] = False
    matters[context[firsts[1] :]] = True
    following = np.where(matters, np.arange(firsts[-1]), NO_CONTEXT).astype(np.int32)
    for order in range(2, len(firsts)):
        rows = slice(*firsts[order - 1 : order + 1])
        following[rows] = np.where(matters[rows], following[rows], following[shorter[rows]])
    word = np.concatenate([ngrams.words[:, -1] for ngrams in model.ngrams])
    return Transitions(context, word, logprob, following, backoff[: firsts[-2]], shorter[: firsts[-2]])


def automaton_of(transitions: Transitions) -> Automaton:
    slots = np.full((1 << int(1.5 * len(transitions.word)).bit_length(), 4), NO_CONTEXT, np.int32)
    _fill(transitions.context, transitions.word, transitions.following, transitions.logprob.view(np.int32), slots)
    return Automaton(slots, slots.view(np.float32), *transitions[2:])


@inlined
def _first_slot(slots: Ints, state: np.integer, word: int) -> np.integer:
    return (((np.int64(state) << 32 | word) * 0x2545F4914F6CDD1D) >> 33) & (len(slots) - 1)


@inlined
def advance(lm: Automaton, state: np.integer, word: int) -> tuple[float, np.int64]:
    """The log-probability of the word in this state, and the state that follows."""
    slots, total = lm.slots, 0.0
    while state != NO_CONTEXT:
        slot = _first_slot(slots, state, word)
        while slots[slot, 0] != NO_CONTEXT:
            if slots[slot, 0] == state and slots[slot, 1] == word:
                return total + lm.slot_values[slot, 3], np.int64(slots[slot, 2])
            slot = (slot + 1) & (len(slots) - 1)
        total += lm.backoff[state]
        state = lm.shorter[state]
    return total + lm.logprob[word], np.int64(lm.following[word])


@kernel
def _fill(context: Ints, word: Ints, following: Ints, logprob_bits: Ints, slots: Ints) -> None:
    for row in range(len(word)):
        if context[row] != NO_CONTEXT:
            slot = _first_slot(slots, context[row], word[row])
            while slots[slot, 0] != NO_CONTEXT:
                slot = (slot + 1) & (len(slots) - 1)
            slots[slot, 0], slots[slot, 1] = context[row], word[row]
            slots[slot, 2], slots[slot, 3] = following[row], logprob_bits[row]


@kernel
def score_phrases(lm: Automaton, words: Ints, offsets: Ints, scores: Floats) -> None:
    """Fill `scores` with the log-probability of each phrase, with nothing known of what comes before it."""
    for phrase in range(len(scores)):
        total, state = 0.0, np.int64(NO_CONTEXT)
        for position in range(offsets[phrase], offsets[phrase + 1]):
            logprob, state = advance(lm, state, words[position])
            total += logprob
        scores[phrase] = total
