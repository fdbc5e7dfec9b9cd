import numpy as np
import pytest

from combiner.optimizers import Problem
from features.metrics import make_metric
from nbest.compute.arrays import group_of, offsets_of
from nbest.pool.texts import Texts


@pytest.fixture(scope="session")
def make_problem():
    """Synthetic lists of damaged references. Feature 0 tells the damage, noisily; the others are noise."""

    def make(metric_name="bleu", seed=0, segments=40, depth=8, n_features=4):
        rng = np.random.default_rng(seed)
        offsets = offsets_of(rng.integers(1, depth + 1, segments))
        references = [rng.integers(50, size=rng.integers(6, 14)) for _ in range(segments)]
        damage = rng.uniform(0, 0.6, offsets[-1])
        texts = [
            " ".join("x" if rng.random() < rate else str(word) for word in references[segment][rng.integers(2) :])
            for segment, rate in zip(group_of(offsets), damage, strict=True)
        ]
        metric = make_metric(metric_name)
        if metric_name == "scores":
            statistics = np.column_stack([1 - damage, np.ones(len(damage))])
        else:
            statistics = metric.statistics(Texts.of(texts), offsets, [[" ".join(map(str, r)) for r in references]])
        features = rng.standard_normal((n_features, len(texts)))
        features[0] = 0.3 * features[0] - 5 * (damage - 0.3)
        return Problem(features.astype(np.float32), statistics, offsets, metric)

    return make
