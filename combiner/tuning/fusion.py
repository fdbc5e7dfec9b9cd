"""Tuning fusion's one setting, and what it gains on held-out segments."""

from collections.abc import Sequence

import numpy as np

from combiner.fusion.search import fuse_parts
from combiner.model.model import Fusion
from combiner.tuning.methods import best_cost
from features.groups.base import FeatureInputs
from features.metrics import Metric
from features.models.posterior.model import Posterior
from nbest.compute.arrays import Bools, Floats, Ints
from nbest.pool.texts import Texts

_LENGTH_COSTS = np.linspace(0.0, 1.2, 9)


def validate_fusion(
    inputs: FeatureInputs, held_out: Sequence[Posterior], fold: Ints, winners: Ints, allowed: Bools, metric: Metric
) -> tuple[Fusion, Floats]:
    """The setting for new text, and the (segments, statistics) of each fold when fused as the others suggest."""
    corpus, segments = inputs.corpus, np.arange(len(winners))
    by_cost = fuse_parts(inputs, held_out, fold, winners, allowed, _LENGTH_COSTS.tolist())
    texts = Texts.of(
        fused[segment].text if segment in fused else winner
        for segment, winner in enumerate(corpus.pool.texts.take(winners))
        for fused in by_cost
    )
    offsets = np.arange(len(winners) + 1) * len(by_cost)
    statistics = metric.statistics(texts, offsets, corpus.references, inputs.jobs).astype(np.float64)
    statistics = statistics.reshape(len(winners), len(by_cost), -1)

    def best(training: Ints) -> int:
        return best_cost(metric, statistics[training].sum(axis=0), _LENGTH_COSTS)

    chosen = np.array([best(segments[fold != number]) for number in range(len(held_out))])
    return Fusion(length_cost=round(float(_LENGTH_COSTS[best(segments)]), 2)), statistics[segments, chosen[fold]]
