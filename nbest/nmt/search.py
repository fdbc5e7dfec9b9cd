"""Batched beam search. It sees a model only as a `NextTokenScorer`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from nbest.nmt.settings import SearchSettings, search_score
from nbest.nmt.translator import NextTokenScorer, Pieces


class Hypothesis(NamedTuple):
    pieces: Pieces
    score: float
    """See `search_score`."""


class Mixture:
    """A log-linear mixture of scorers. Weights are not negative, so scores still only fall."""

    def __init__(self, scorers: Sequence[NextTokenScorer], weights: Sequence[float]) -> None:
        self.scorers, self.weights = scorers, weights

    def log_probabilities(self) -> Tensor:
        mixed = self.scorers[0].log_probabilities().mul_(self.weights[0])
        for scorer, weight in zip(self.scorers[1:], self.weights[1:], strict=True):
            mixed.add_(scorer.log_probabilities(), alpha=weight)
        return mixed

    def extend(self, segments: Tensor | None, parents: Tensor, tokens: Tensor) -> None:
        for scorer in self.scorers:
            scorer.extend(segments, parents, tokens)


class _Finished:
    """The best `size` finished hypotheses of each segment, best first. Kept on the device until the end."""

    def __init__(self, limits: Tensor, size: int) -> None:
        self.scores = torch.full((len(limits), size), -math.inf, device=limits.device)
        self.tokens = limits.new_zeros((len(limits), size, int(limits.max())))

    def add(self, segments: Tensor, scores: Tensor, tokens: Tensor) -> None:
        size, length = self.scores.shape[1], tokens.shape[2]
        merged, order = torch.cat([self.scores[segments], scores], 1).sort(dim=1, descending=True, stable=True)
        candidates = torch.cat([self.tokens[segments, :, :length], tokens], 1)
        self.scores[segments] = merged[:, :size]
        self.tokens[segments, :, :length] = _take(candidates, order[:, :size])

    def hypotheses(self, end: int) -> list[list[Hypothesis]]:
        return [
            [Hypothesis(ids[: ids.index(end) + 1], score) for ids, score in zip(*row, strict=True) if score > -math.inf]
            for row in zip(self.tokens.tolist(), self.scores.tolist(), strict=True)
        ]


def beam_search(
    scorer: NextTokenScorer, limits: Tensor, end: int, banned: Sequence[int], search: SearchSettings
) -> list[list[Hypothesis]]:
    """Each segment's hypotheses, best first: `nbest`, and as many again to stand in for those that spell alike.

    `limits` (segments,) is the most pieces, at least 2, with the end symbol. A hypothesis that reaches it is ended
    there and pays for the end symbol. None is empty. A segment stops once nothing in its beam could still enter the
    `nbest`, however long it grew, so stopping changes no result. The host waits for the device once a step.
    """
    beam, nbest, alpha, reward = search.beam, search.nbest, search.length_penalty, search.word_reward
    finished = _Finished(limits, 2 * nbest)
    active = torch.arange(len(limits), device=limits.device)
    never = torch.tensor([*banned, end], device=limits.device)
    totals = torch.zeros((len(limits), 1), device=limits.device)
    prefixes = limits.new_zeros((len(limits), 1, 0))
    lengths = torch.arange(1, finished.tokens.shape[2] + 2, device=limits.device)
    while True:
        length = prefixes.shape[2] + 1
        scores = scorer.log_probabilities()
        ended = totals + scores[:, :, end]
        totals, parents, tokens = _best_extensions(totals, scores.index_fill_(2, never, -math.inf), beam)
        totals.masked_fill_((limits <= length)[:, None], -math.inf)
        if length > 1:
            # The end symbol competes for a place in the beam, but does not use one up.
            ended.masked_fill_(ended < totals[:, -1:], -math.inf)
            whole = torch.nn.functional.pad(prefixes, (0, 1), value=end)
            finished.add(active, search_score(ended, length, alpha, reward), whole)
        prefixes = torch.cat([_take(prefixes, parents), tokens[:, :, None]], 2)
        # At best every further piece is free. With a reward, any length that is left may then be the best one.
        reachable = torch.minimum(lengths[length:], limits[:, None])
        best_possible = search_score(totals[:, :1], reachable, alpha, reward).amax(1)
        going = (best_possible > finished.scores[active, nbest - 1]).nonzero()[:, 0]
        if not len(going):
            return finished.hypotheses(end)
        if len(going) == len(active):
            scorer.extend(None, parents, tokens)
        else:
            active, limits, totals, prefixes = active[going], limits[going], totals[going], prefixes[going]
            scorer.extend(going, parents[going], tokens[going])


def _best_extensions(totals: Tensor, scores: Tensor, beam: int) -> tuple[Tensor, Tensor, Tensor]:
    """The best `beam` new totals, with their parents and tokens: (segments, beam) each."""
    _, hypotheses, vocabulary = scores.shape
    best, places = scores.add_(totals[:, :, None]).flatten(1).topk(min(beam, hypotheses * vocabulary))
    return best, places // vocabulary, places % vocabulary


def _take(sequences: Tensor, chosen: Tensor) -> Tensor:
    return sequences.gather(1, chosen[:, :, None].expand(-1, -1, sequences.shape[2]))


def parent_rows(segments: Tensor | None, parents: Tensor, width: int) -> Tensor:
    """For a scorer that keeps `width` consecutive rows a segment: the rows that `extend` goes on with."""
    if segments is None:
        segments = torch.arange(len(parents), device=parents.device)
    return (segments[:, None] * width + parents).flatten()
