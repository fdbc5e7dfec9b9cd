"""The features of each n-gram that need no reference: which systems have it, and in what context."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from features.models.posterior.lexicon import Spellings
from nbest.compute.arrays import Floats, Ints, group_of, offsets_of, take_groups
from nbest.compute.kernels import kernel
from nbest.files.schema import Schema
from nbest.pool.pool import TOTAL, Pool
from nbest.pool.texts import Texts
from nbest.tokens.ngrams import Items, list_items
from nbest.tokens.tokenizer import Tokenizer, Tokens, characters

_CLOSENESS_POWERS = (4, 16)
"""Each power gives one feature that discounts the votes of similar outputs. A higher one discounts only near-copies."""
_SCORE_SHARPNESS = 2.0


class NgramSettings(Schema):
    """How n-grams are counted. Fixed at tuning, because the weights belong to these inputs."""

    characters: bool
    tokenize: str
    lowercase: bool
    deep: bool
    """The lists had more than one candidate, so rank and score are evidence too."""

    @property
    def n_orders(self) -> int:
        return 6 if self.characters else 4


@dataclass(frozen=True, eq=False)
class NgramEvidence:
    pool: Pool
    settings: NgramSettings
    tokenizer: Tokenizer

    def encode(self, texts: Texts) -> Tokens:
        return characters(texts, self.settings.lowercase) if self.settings.characters else self.tokenizer.encode(texts)

    @cached_property
    def items(self) -> Items:
        return list_items(self.encode(self.pool.texts), self.pool.offsets, self.settings.n_orders)

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.items, chr if self.settings.characters else self.tokenizer.vocabulary.__getitem__)

    @cached_property
    def votes(self) -> Floats:
        """(items, systems) whether each system's first candidate holds the item. Deep lists add two such blocks:
        the share of the list that holds it, weighted by rank and weighted by the decoder's score.
        """
        pool = self.pool
        weights = [pool.rank == 0, *(_list_shares(pool) if self.settings.deep else ())]
        blocks = [self.items.vote(pool.system, weight, len(pool.systems)) for weight in weights]
        if pool.succeeded is not None:  # a system that failed abstains: it gets the mean vote of the others
            succeeded = pool.succeeded[pool.firsts][self.items.segment]
            for block in blocks:
                mean = (block * succeeded).sum(axis=1, keepdims=True) / np.maximum(
                    succeeded.sum(axis=1, keepdims=True), 1
                )
                np.copyto(block, mean, casting="same_kind", where=~succeeded)
        return np.hstack(blocks) if self.settings.deep else blocks[0]

    @cached_property
    def vote_features(self) -> Floats:
        """(items, inputs) the votes and their totals: all that the first regression sees."""
        return vote_features(self.votes, len(self.pool.systems))

    @cached_property
    def context_features(self) -> Floats:
        """(items, inputs) the kind of n-gram and of segment, and how independent the systems that have it are."""
        items, n_systems = self.items, len(self.pool.systems)
        firsts = np.ascontiguousarray(self.votes[:, :n_systems])
        share = self.votes[:, -n_systems:].mean(axis=1)
        shared = np.zeros((self.pool.n_segments, n_systems, n_systems))
        _count_shared(firsts, items.offsets, shared)
        sizes = np.maximum(shared.diagonal(axis1=1, axis2=2), 1)
        closeness = 2 * shared / (sizes[:, :, None] + sizes[:, None, :])
        centrality = closeness.mean(axis=2)
        agreement = centrality.mean(axis=1)

        def sum_over_votes(values: Floats) -> Floats:
            return np.einsum("is,is->i", firsts, values.astype(np.float32).take(items.segment, axis=0))

        count = firsts.sum(axis=1)
        central = sum_over_votes(centrality - agreement[:, None])
        columns = [count == 1, count == n_systems, np.log1p(items.occurrence), central, central / np.maximum(count, 1)]
        for power in _CLOSENESS_POWERS:
            independence = 1 / np.maximum((closeness**power).sum(axis=2), 1)
            discounted = sum_over_votes(independence / independence.sum(axis=1, keepdims=True))
            columns += [discounted, np.log(discounted + 0.01)]
        length = np.log1p(items.tokens.lengths[self.pool.firsts].mean(axis=1)) - 3
        kinds = [agreement[items.segment], length[items.segment], items.occurrence > 0, *self.spellings.shapes.T]
        inputs = np.empty((len(columns) + 2 * len(kinds), len(items)), np.float32)
        alone, by_share = inputs[len(columns) :: 2], inputs[len(columns) + 1 :: 2]
        inputs[: len(columns)], alone[:] = columns, kinds
        np.multiply(alone, share, out=by_share)
        return np.ascontiguousarray(inputs.T)

    def labels(self, references: list[list[str]]) -> Floats:
        """(items,) 1 where one of `references[reference][segment]` holds the item."""
        pool = self.pool
        both = Tokens.concatenate([self.items.tokens, *(self.encode(Texts.of(lines)) for lines in references)])
        segment = np.concatenate([pool.segment, np.tile(np.arange(pool.n_segments), len(references))])
        texts = np.argsort(segment, kind="stable")
        positions, offsets = take_groups(both.offsets, texts)
        joint = list_items(Tokens(both.ids[positions], offsets), offsets_of(np.bincount(segment)), self.items.n_orders)
        held = joint.vote(np.zeros_like(texts), texts >= len(pool), 1)[:, 0] > 0
        # References come last in their segment, so the candidates' items come first, in the same order as before.
        rows = np.arange(len(self.items)) + (joint.offsets - self.items.offsets)[self.items.segment]
        return held[rows].astype(np.float32)


def vote_features(votes: Floats, n_systems: int) -> Floats:
    """(items, inputs) the votes, then for each block of them three functions of its mean, then a constant."""
    shares = votes.reshape(len(votes), votes.shape[1] // n_systems, n_systems).mean(axis=2)
    floor = np.array([0.5 / n_systems] + [0.001] * (shares.shape[1] - 1), np.float32)
    return np.hstack([votes, shares, shares**2, np.log(shares + floor), np.ones((len(votes), 1), np.float32)])


def _list_shares(pool: Pool) -> list[Floats]:
    """Two distributions over each list: by rank, and by a softmax of the scores, scaled by the list's mean gap."""
    starts, member = pool.list_offsets[:-1], group_of(pool.list_offsets)

    def list_sum(values: Floats) -> Floats:
        return np.add.reduceat(values, starts)[member]

    total = -np.log1p(pool.rank, dtype=np.float64)
    for index, system in enumerate(pool.systems):
        if (system, TOTAL) in pool.columns:
            total = np.where(pool.system == index, pool.columns[system, TOTAL], total)
    usable = np.abs(total) < 1e30
    behind = np.where(usable, total, -1e30)
    behind = np.where(usable, np.maximum.reduceat(behind, starts)[member] - behind, 0)
    mean_gap = list_sum(behind) / np.diff(pool.list_offsets)[member] + 1e-9
    by_score = np.exp(-_SCORE_SHARPNESS * behind / mean_gap) * usable + 1e-9
    by_rank = 1 / (1.0 + pool.rank)
    return [by_rank / list_sum(by_rank), by_score / list_sum(by_score)]


@kernel
def _count_shared(holds: Floats, offsets: Ints, shared: Floats) -> None:
    """`shared[segment, a, b]` counts the items that systems a and b both hold."""
    for segment in range(len(shared)):
        for item in range(offsets[segment], offsets[segment + 1]):
            for a in range(holds.shape[1]):
                if holds[item, a]:
                    for b in range(holds.shape[1]):
                        shared[segment, a, b] += holds[item, b]
