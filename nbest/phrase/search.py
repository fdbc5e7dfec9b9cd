"""Beam search over coverage stacks, with future costs and recombination (Koehn, 2004).

Stack k holds the hypotheses that cover k source words. It is filled by cube pruning (Huang and Chiang, 2007): the
extensions of earlier stacks are tried in the order of their estimates, so the language model scores only a few.
A hypothesis's coverage is its first uncovered word, `gap`, and a bit mask of the covered words from there on.
"""

from typing import Any, NamedTuple

import numpy as np

from nbest.compute.arrays import Floats, Ints
from nbest.compute.kernels import inlined, kernel
from nbest.lm.automaton import Automaton, advance
from nbest.lm.model import END, START
from nbest.phrase.extraction import DISCONTINUOUS, MONOTONE, SWAP
from nbest.phrase.heap import drop_first, heapify, sift_down

POPS_PER_HYPOTHESIS = 5
"""A stack tries this many extensions for each hypothesis that it keeps."""
MIX = 0x2545F4914F6CDD1D
"""The multiplier of the hashes."""

HYPOTHESIS = np.dtype(
    [
        *[("score", "f8"), ("future", "f8"), ("mask", "i8"), ("key", "i8")],
        *[("gap", "i4"), ("start", "i4"), ("end", "i4"), ("option", "i4"), ("state", "i4"), ("last_arc", "i4")],
    ]
)
"""`start` and `end` are of the last source phrase. `key` is equal for hypotheses that no extension can tell apart."""
ARC = np.dtype(
    [
        *[("score", "f8"), ("lm", "f8"), ("before", "i4"), ("option", "i4")],
        *[("jump", "i2"), ("orientation", "i2"), ("sibling", "i4")],
    ]
)
"""One way to reach a hypothesis from the one `before`, with the total score by it. `sibling` is the next way, or -1."""
_EDGE = np.dtype(
    [
        *[("score", "f8"), ("future", "f8"), ("mask", "i8"), ("gap", "i4"), ("before", "i4")],
        *[("start", "i4"), ("end", "i4"), ("option", "i4"), ("orientation", "i4")],
    ]
)
"""A hypothesis and a source span to extend it by. `option` is the best translation that has not been tried."""


class ScoredOptions(NamedTuple):
    """The translations of source phrases. Those of one phrase are consecutive, best estimate first."""

    score: Floats
    """(options,) the weighted sum of the features that do not depend on context."""
    estimate: Floats
    """(options,) the same with the language model's weighted score of the phrase alone."""
    orientations: Floats
    """(options, 6) weighted."""
    next_key: Ints
    """(options,) equal for options whose scores towards the next phrase are. 0 without a reordering model."""
    offsets: Ints
    """(options + 1,) into the words."""
    words: Ints
    lm_words: Ints


class SearchParameters(NamedTuple):
    lm_weight: float
    distortion_weight: float
    distortion_limit: int
    beam: int
    keeps_all_arcs: bool


@inlined
def _future_scores(spans: Ints, estimate: Floats, limit: int) -> tuple[Floats, Floats]:
    """The best estimate of each span of up to `limit` words, by start and length, and of the rest from each word."""
    n, longest = spans.shape[:2]
    inner, rest = np.zeros((n + 1, limit + 1)), np.zeros(n + 1)
    for start in range(n - 1, -1, -1):
        rest[start] = -np.inf
        for length in range(1, limit + 1):
            inner[start, length] = -np.inf
        for first in range(1, min(longest, n - start) + 1):
            if spans[start, first - 1, 0] < spans[start, first - 1, 1]:
                best = estimate[spans[start, first - 1, 0]]
                rest[start] = max(rest[start], best + rest[start + first])
                for length in range(first, min(limit, n - start) + 1):
                    inner[start, length] = max(inner[start, length], best + inner[start + first, length - first])
    return inner, rest


@inlined
def _future_score(gap: np.int64, mask: int, inner: Floats, rest: Floats) -> float:
    total, uncovered = 0.0, 0
    while mask:
        if mask & 1:
            total += inner[gap - uncovered, uncovered]
            uncovered = 0
        else:
            uncovered += 1
        gap, mask = gap + 1, mask >> 1
    return total + rest[gap]


@kernel
def search(spans: Ints, options: ScoredOptions, lm: Automaton, parameters: SearchParameters) -> tuple[Any, Any]:
    """The search graph of one sentence: its hypotheses, of which the first is empty and the last whole, and its arcs.

    `spans` (words, longest phrase, 2) has the range of options for each start and length. Every word must have one.
    """
    n, longest = spans.shape[:2]
    lm_weight, distortion_weight, limit, beam, keeps_all_arcs = parameters
    option_scores, estimates, orientations, next_keys, word_offsets, _, lm_words = options
    inner, rest = _future_scores(spans, estimates, limit)
    most_pops = POPS_PER_HYPOTHESIS * beam
    hypotheses, stacks = np.empty(1 + n * beam, HYPOTHESIS), np.zeros(n + 2, np.int64)
    arcs, n_arcs = np.empty(n * (most_pops if keeps_all_arcs else beam), ARC), 0
    edges = np.empty(beam * longest * (limit + 1), _EDGE)
    room = max(len(edges), most_pops)
    priorities, items = np.empty(room), np.empty(room, np.int32)
    tried, tried_arcs, n_slots = np.empty(most_pops, HYPOTHESIS), np.empty(most_pops, ARC), 2
    while n_slots < 2 * most_pops:
        n_slots *= 2
    slots = np.empty(n_slots, np.int32)
    empty = hypotheses[0]
    empty.score, empty.mask, empty.gap, empty.start, empty.end = 0.0, 0, 0, 0, 0
    empty.option, empty.state, empty.last_arc = -1, lm.following[START], -1
    stacks[1] = 1

    for covered in range(1, n + 1):
        size = 0
        for length in range(1, min(longest, covered) + 1):
            for before in range(stacks[covered - length], stacks[covered - length + 1]):
                old = hypotheses[before]
                # After a phrase that leaves a gap, the jump back to the gap must be within the limit too.
                for start in range(old.gap, min(n - length, old.gap + max(0, limit - length)) + 1):
                    option, bits = spans[start, length - 1, 0], ((1 << length) - 1) << (start - old.gap)
                    if option == spans[start, length - 1, 1] or old.mask & bits or abs(start - old.end) > limit:
                        continue
                    end, gap, mask = start + length, np.int64(old.gap), old.mask | bits
                    while mask & 1:
                        gap, mask = gap + 1, mask >> 1
                    orientation = MONOTONE if start == old.end else SWAP if end == old.start else DISCONTINUOUS
                    edge = edges[size]
                    edge.before, edge.start, edge.end, edge.gap, edge.mask = before, start, end, gap, mask
                    edge.option, edge.orientation = option, orientation
                    edge.score = old.score - distortion_weight * abs(start - old.end)
                    if before:
                        edge.score += orientations[old.option, 3 + orientation]
                    edge.future = _future_score(gap, mask, inner, rest)
                    if covered < n:  # the jump to the gap is yet to be paid for (Moore and Quirk, 2007)
                        edge.future -= distortion_weight * abs(end - gap)
                    priorities[size] = edge.score + edge.future + estimates[option] + orientations[option, orientation]
                    items[size] = size
                    size += 1
        heapify(priorities, items, size)

        slots[:] = -1
        n_tried = pops = 0
        while size and pops < most_pops:
            edge = edges[items[0]]
            old, option = hypotheses[edge.before], edge.option
            logprob, state = 0.0, np.int64(old.state)
            for position in range(word_offsets[option], word_offsets[option + 1]):
                word_logprob, state = advance(lm, state, lm_words[position])
                logprob += word_logprob
            key = np.int64(0)
            if covered == n:
                logprob += advance(lm, state, END)[0]
            else:
                key = (((state + 1) * MIX + edge.mask) * MIX + edge.gap) * MIX + edge.end
                key = (key * MIX + next_keys[option] * (2 * edge.start + 1)) * MIX
            score = edge.score + option_scores[option] + orientations[option, edge.orientation] + lm_weight * logprob
            slot = (key >> 32) & (n_slots - 1)
            while slots[slot] >= 0 and tried[slots[slot]].key != key:
                slot = (slot + 1) & (n_slots - 1)
            if slots[slot] < 0:
                slots[slot], new = n_tried, tried[n_tried]
                new.key, new.score, new.future, new.last_arc = key, -np.inf, edge.future, -1
                new.gap, new.mask, new.end, new.state = edge.gap, edge.mask, edge.end, state
                n_tried += 1
            new = tried[slots[slot]]
            if keeps_all_arcs or score > new.score:
                arc = tried_arcs[pops]
                arc.score, arc.lm, arc.before, arc.option = score, logprob, edge.before, option
                arc.jump, arc.orientation = abs(edge.start - old.end), edge.orientation
                arc.sibling = new.last_arc if keeps_all_arcs else -1
                new.last_arc = pops
            if score > new.score:
                new.score, new.start, new.option = score, edge.start, option
            pops += 1
            edge.option = option = option + 1
            if option < spans[edge.start, edge.end - edge.start - 1, 1]:
                priority = edge.score + edge.future + estimates[option] + orientations[option, edge.orientation]
                sift_down(priorities, items, size, 0, priority, items[0])
            else:
                size = drop_first(priorities, items, size)

        for index in range(n_tried):
            priorities[index], items[index] = tried[index].score + tried[index].future, index
        heapify(priorities, items, n_tried)
        stacks[covered + 1] = stacks[covered] + min(beam, n_tried)
        for index in range(stacks[covered], stacks[covered + 1]):
            hypotheses[index] = tried[items[0]]
            n_tried = drop_first(priorities, items, n_tried)
            tried_arc, last_arc = hypotheses[index].last_arc, -1
            while tried_arc >= 0:
                arcs[n_arcs] = tried_arcs[tried_arc]
                tried_arc, arcs[n_arcs].sibling, last_arc = tried_arcs[tried_arc].sibling, last_arc, n_arcs
                n_arcs += 1
            hypotheses[index].last_arc = last_arc
    return hypotheses[: stacks[n + 1]], arcs[:n_arcs]
