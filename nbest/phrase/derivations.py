"""The best derivations with distinct words in a search graph, by A* search from its end."""

from typing import Any, NamedTuple

import numpy as np

from nbest.compute.arrays import Floats, Ints
from nbest.compute.kernels import kernel
from nbest.phrase.heap import drop_first, push
from nbest.phrase.search import MIX, ScoredOptions

_PATH = np.dtype([("words", "i8"), ("arc", "i4"), ("rest", "i4")])
"""An arc and the path that leads from it to the end, with the hash of the words after the arc."""


class Derivations(NamedTuple):
    """Best first."""

    scores: Floats
    lengths: Ints
    """(derivations,) in phrases."""
    arcs: Any
    """(all their phrases,) in the order of the target."""


def best_derivations(hypotheses: Any, arcs: Any, options: ScoredOptions, n_words: int, most: int) -> Derivations:
    scores, lengths, steps = np.empty(most), np.empty(most, np.int64), np.empty(most * n_words, np.int32)
    room = 1 << (8 * most * n_words).bit_length()
    while (count := _enumerate(hypotheses, arcs, options.offsets, options.words, room, scores, lengths, steps)) < 0:
        room *= 4
    return Derivations(scores[:count], lengths[:count], arcs[steps[: lengths[:count].sum()]])


@kernel
def _enumerate(
    hypotheses: Any, arcs: Any, offsets: Ints, words: Ints, room: int, scores: Floats, lengths: Ints, steps: Ints
) -> int:
    """Return how many there are, or -1 if that takes more than `room` paths, which is a power of two.

    A hypothesis's score is that of the best way to it, so paths leave the queue in the order of their best completion.
    Only the first that reaches a hypothesis with given words can lead to a new text.
    """
    paths, priorities, items = np.empty(room, _PATH), np.empty(room), np.empty(room, np.int32)
    seen = np.zeros(2 * room, np.int64)
    n_paths = size = count = n_steps = 0
    node, path, score, hashed = len(hypotheses) - 1, -1, 0.0, 1
    while True:
        arc = hypotheses[node].last_arc
        while arc >= 0:
            if n_paths == room:
                return -1
            new = paths[n_paths]
            new.words, new.arc, new.rest = hashed, arc, path
            size = push(priorities, items, size, score + arcs[arc].score, n_paths)
            n_paths, arc = n_paths + 1, arcs[arc].sibling
        if node == 0:
            scores[count], lengths[count] = score, 0
            while path >= 0:
                steps[n_steps], path = paths[path].arc, paths[path].rest
                n_steps, lengths[count] = n_steps + 1, lengths[count] + 1
            count += 1
        is_new = False
        while not is_new:
            if not size or count == len(scores):
                return count
            path, best = items[0], priorities[0]
            size = drop_first(priorities, items, size)
            step, hashed = arcs[paths[path].arc], paths[path].words
            for position in range(offsets[step.option + 1] - 1, offsets[step.option] - 1, -1):
                hashed = (hashed + words[position] + 1) * MIX
                hashed ^= hashed >> 29
            node, score = step.before, best - hypotheses[step.before].score
            key = (hashed * MIX + node) * MIX * 2 + 1
            slot = (key >> 32) & (len(seen) - 1)
            while seen[slot] and seen[slot] != key:
                slot = (slot + 1) & (len(seen) - 1)
            is_new, seen[slot] = seen[slot] == 0, key
