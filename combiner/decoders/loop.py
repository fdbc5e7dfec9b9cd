"""Och's loop around any decoder: decode, merge the lists with those of earlier rounds, and optimize."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from combiner.optimizers.base import Problem
from features.metrics.base import Metric
from nbest.compute.arrays import Floats, Ints, group_of, offsets_of
from nbest.decoders.mix import Weights
from nbest.errors import log

_SAME_WEIGHT = 1e-3
"""Weights that differ by less than this share of their size are not worth decoding with."""


class Decoded(NamedTuple):
    """One n-best list of the tuning set. A segment's first candidate is the decoder's choice."""

    texts: Sequence[str]
    offsets: Ints
    features: Mapping[str, Floats]
    """(candidates,) each, by the name of its weight. One that is left out is 0."""
    statistics: Floats


class LoopResult(NamedTuple):
    weights: Weights
    """Those that decoded best. Of equals, the earliest."""
    scores: list[float]
    """Of each decoding."""
    best: int


def run_loop(
    decode: Callable[[Weights, int], Decoded],
    optimize: Callable[[Problem, Floats], Floats],
    start: Weights,
    metric: Metric,
    rounds: int,
    half_steps: bool = False,
) -> LoopResult:
    """Up to `rounds` rounds and one last decoding; fewer once a round brings no new candidate or no new weights.

    `decode` gets the weights and the round's number, from 0. `optimize` gets the merged lists and the last weights,
    both in the order of `start`.

    With `half_steps`, the weights go only half of the way while the lists still grow. Early lists hold nothing much
    longer or shorter than the decoder's choice, so whole steps overshoot, and swing between the two extremes.
    """
    names, scores = list(start), []
    tried: list[Floats] = [np.array(list(start.values()), np.float64)]
    merged = _MergedLists(names)
    for number in range(rounds + 1):
        weights = dict(zip(names, tried[-1].tolist(), strict=True))
        decoded = decode(weights, number)
        scores.append(float(metric.score(decoded.statistics[decoded.offsets[:-1]].sum(axis=0, dtype=np.float64))))
        log.info(f"round {number}: {metric.label} {scores[-1]:.2f}")
        if number == rounds:
            break
        has_grown = merged.add(decoded)
        if not has_grown and not half_steps:
            break
        proposed = optimize(merged.problem(metric), tried[-1])
        if not proposed.any() or any(np.allclose(proposed, old, rtol=_SAME_WEIGHT, atol=0) for old in tried):
            break
        tried.append((tried[-1] + proposed) / 2 if half_steps and has_grown else proposed)
    best = int(np.argmax(metric.sign * np.array(scores)))
    if best == 0:
        log.info("no round beat the starting weights, so they are kept")
    return LoopResult(dict(zip(names, tried[best].tolist(), strict=True)), scores, best)


class _MergedLists:
    """The distinct candidates of all rounds so far. A text that comes with other features is another derivation."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.seen: set[tuple[int, str, bytes]] = set()
        self.parts: list[tuple[Ints, Floats, Floats]] = []

    def add(self, decoded: Decoded) -> bool:
        """Whether any candidate was new."""
        segments, zeros = group_of(decoded.offsets), np.zeros(len(decoded.texts))
        features = np.stack([decoded.features.get(name, zeros) for name in self.names], axis=1).astype(np.float32)
        # A candidate with an infinite value cannot be weighed, but no segment may be empty.
        usable, firsts = np.logical_and.reduce(np.isfinite(features), axis=1), decoded.offsets[:-1]
        if not self.parts:
            usable[firsts] |= ~np.logical_or.reduceat(usable, firsts)
        features = np.nan_to_num(features, posinf=0, neginf=0)
        # A neural model's last digits change with its batch, so the last eight bits do not count.
        rounded = (features.view(np.uint32) + 128) >> 8
        new = []
        for row, key in enumerate(zip(segments.tolist(), decoded.texts, map(bytes, rounded), strict=True)):
            if usable[row] and key not in self.seen:
                self.seen.add(key)
                new.append(row)
        self.parts.append((segments[new], features[new], decoded.statistics[new]))
        return bool(new)

    def problem(self, metric: Metric) -> Problem:
        segments, features, statistics = map(np.concatenate, zip(*self.parts, strict=True))
        order = np.argsort(segments, kind="stable")
        offsets = offsets_of(np.bincount(segments))
        return Problem(np.ascontiguousarray(features[order].T), statistics[order], offsets, metric)
