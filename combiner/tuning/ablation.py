"""What each system contributes, as a pseudo-reference and as a source of candidates.

Refitting everything once for each system would take many times as long as tuning. So this measures the core of the
combination: the posterior's first regression, over the systems' first candidates.
"""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from combiner.tuning.folds import Folds, Gain
from combiner.tuning.methods import held_out_by_cost, statistics_by_cost
from features.groups.base import FeatureInputs
from features.metrics import Metric
from features.models.posterior.cross_fit import prepare_folds
from features.models.posterior.evidence import NgramSettings
from features.models.posterior.leave_one_system_out import held_out_matches
from nbest.compute.arrays import Floats
from nbest.compute.progress import progress


def system_contributions(inputs: FeatureInputs, firsts: Floats, metric: Metric, folds: Folds) -> dict[str, Gain]:
    """The cross-validated loss without each system. `firsts` is (segments, systems, statistics)."""
    pool = inputs.corpus.pool.first_candidates()
    settings = NgramSettings(characters=False, deep=False, **vars(inputs.settings))
    n_systems = len(pool.systems)
    present = np.vstack([np.ones(n_systems, bool), ~np.eye(n_systems, dtype=bool)])
    with progress("Leaving out systems"), threadpool_limits(1):
        training = prepare_folds(replace(inputs.corpus, pool=pool), settings, inputs.tokenizer, folds.fold, inputs.jobs)
        matches = np.concatenate(held_out_matches(training, present, inputs.jobs)).reshape(-1, n_systems, len(present))
    sample = np.concatenate([part.segments for part in training])
    lengths = np.concatenate([part.evidence.items.tokens.lengths for part in training]).astype(np.float64)
    fold, statistics = folds.fold[sample], firsts[sample].reshape(len(lengths), -1)

    def held_out_statistics(case: int) -> Floats:
        remaining = np.where(present[case], matches[:, :, case], -np.inf).ravel()
        by_cost = statistics_by_cost(remaining, lengths, statistics, np.arange(len(sample) + 1) * n_systems)
        chosen = np.zeros_like(firsts[:, 0])
        chosen[sample] = held_out_by_cost(metric, by_cost, fold)
        return chosen

    full, *others = map(held_out_statistics, range(len(present)))
    return {name: folds.gain(metric, full, other, sample) for name, other in zip(pool.systems, others, strict=True)}
