"""The posterior itself: a regression on the votes, a second that also sees related n-grams, and a lexicon."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import model_validator

from features.models.posterior.evidence import NgramEvidence, NgramSettings
from features.models.posterior.lexicon import NgramLexicon
from features.models.posterior.logistic import sigmoid
from nbest.compute.arrays import Floats, Ints
from nbest.compute.kernels import kernel
from nbest.errors import InputError
from nbest.files.schema import Schema
from nbest.tokens.ngrams import Items

_LEAST_LOGIT = -8.0
_N_RELATED_FEATURES = 14


class StoredPosterior(Schema):
    settings: NgramSettings
    vote_weights: list[list[float]]
    context_weights: list[list[float]]
    order_weights: list[float]
    lexicon: dict[str, dict[str, float]]

    @model_validator(mode="after")
    def _check_shapes(self) -> "StoredPosterior":
        n_orders, tables = self.settings.n_orders, (self.vote_weights, self.context_weights)
        if any(len(rows) != n_orders for rows in (*tables, self.order_weights)):
            raise ValueError(f"expected weights for {n_orders} orders")
        if any(len(set(map(len, rows))) > 1 for rows in tables):
            raise ValueError("the orders have unequal numbers of weights")
        return self


@dataclass(frozen=True, eq=False)
class Posterior:
    settings: NgramSettings
    vote_weights: Floats
    """(orders, inputs)"""
    context_weights: Floats
    """(orders, inputs)"""
    order_weights: Floats
    """(orders,) the gain from a match of each order, scaled so that a typical candidate's gain is its length."""
    lexicon: NgramLexicon

    def probabilities(self, evidence: NgramEvidence) -> Floats:
        """(items,) the probability that a reference holds each item."""
        items, vote_features = evidence.items, evidence.vote_features
        related = related_features(items, weigh(items, (vote_features,), self.vote_weights))
        logits = weigh(items, (vote_features, evidence.context_features, related), self.context_weights)
        self.lexicon.adjust(evidence.spellings, logits)
        return sigmoid(logits)

    def expected_gains(self, evidence: NgramEvidence) -> Floats:
        """(items,) each item's expected contribution to the metric, in tokens."""
        return self.probabilities(evidence) * self.order_weights[evidence.items.order]

    def store(self, evidence: Sequence[NgramEvidence]) -> StoredPosterior:
        """The form for a model file. `evidence` is what the posterior was fitted on."""
        return StoredPosterior(
            settings=self.settings,
            vote_weights=self.vote_weights.tolist(),
            context_weights=self.context_weights.tolist(),
            order_weights=self.order_weights.tolist(),
            lexicon=self.lexicon.write([part.spellings for part in evidence]),
        )

    @classmethod
    def restore(cls, stored: StoredPosterior) -> "Posterior":
        return cls(
            stored.settings,
            np.array(stored.vote_weights),
            np.array(stored.context_weights),
            np.array(stored.order_weights),
            NgramLexicon.read(stored.lexicon),
        )


def weigh(items: Items, parts: tuple[Floats, ...], weights: Floats) -> Floats:
    """(items,) log-odds from blocks of inputs that lie side by side, each item under the weights of its order."""
    if weights.shape != (items.n_orders, sum(part.shape[1] for part in parts)):
        raise InputError("the model's n-gram weights do not fit its systems", hint="Restore the file, or tune again.")
    logits, start = np.zeros(len(items), np.float32), 0
    for part in parts:
        part_weights = np.ascontiguousarray(weights[:, start : start + part.shape[1]], np.float32)
        _add_products(part, items.order, part_weights, logits)
        start += part.shape[1]
    return logits


def related_features(items: Items, logits: Floats) -> Floats:
    """(items, inputs) the first regression's predictions for the item, its parts and its best extensions."""
    logits = np.maximum(logits, _LEAST_LOGIT)
    inputs = np.zeros((len(items), _N_RELATED_FEATURES), np.float32)
    _fill_related(items.member, items.position, items.order, logits, sigmoid(logits), inputs)
    return inputs


@kernel
def _add_products(inputs: Floats, order: Ints, weights: Floats, logits: Floats) -> None:
    # Not BLAS: an item's result must not depend on its place in the block.
    for item in range(len(inputs)):
        total = np.float32(0)
        for column in range(inputs.shape[1]):
            total += inputs[item, column] * weights[order[item], column]
        logits[item] += total


@kernel
def _fill_related(member: Ints, position: Ints, order: Ints, logits: Floats, probs: Floats, inputs: Floats) -> None:
    for item in range(len(order)):
        end, n = position[item], order[item]
        prefix, suffix = (member[end - 1, n - 1], member[end, n - 1]) if n else (np.int32(item), np.int32(item))
        for column, values in ((0, logits), (4, probs)):
            least, total = values[member[end, 0]], 0.0
            for token in range(end - n, end + 1):
                least = min(least, values[member[token, 0]])
                total += values[member[token, 0]]
            inputs[item, column] = min(values[prefix], values[suffix])
            inputs[item, column + 1] = max(values[prefix], values[suffix])
            inputs[item, column + 2] = least
            inputs[item, column + 3] = total / (n + 1)
        inputs[item, 8], inputs[item, 9] = probs[item], probs[item] * probs[item]
        if n:
            inputs[prefix, 10] = max(inputs[prefix, 10], probs[item])
            inputs[suffix, 11] = max(inputs[suffix, 11], probs[item])
    for item in range(len(order)):
        rightwards, leftwards = inputs[item, 10], inputs[item, 11]
        inputs[item, 10], inputs[item, 11] = min(rightwards, leftwards), max(rightwards, leftwards)
        inputs[item, 12], inputs[item, 13] = rightwards == 0, leftwards == 0
