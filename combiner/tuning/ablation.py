"""What each system contributes, as a voter and as a source of candidates.

Refitting everything once for each system would take many times as long as tuning. So this measures the core of the
combination: the posterior's first regression, over the systems' first candidates.
"""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from combiner.tuning.folds import N_FOLDS, Folds, Gain
from combiner.tuning.methods import best_cost, statistics_by_cost
from features.groups.base import FeatureInputs
from features.metrics import Metric
from features.models.posterior.cross_fit import labelled_sample
from features.models.posterior.evidence import Settings, ballots
from features.models.posterior.logistic import sigmoid
from features.models.posterior.model import fit_orders, order_weights, weigh
from nbest.compute.arrays import Floats
from nbest.compute.progress import progress
from nbest.compute.threads import thread_map


def system_contributions(inputs: FeatureInputs, firsts: Floats, metric: Metric, folds: Folds) -> dict[str, Gain]:
    """The cross-validated loss without each system. `firsts` is (segments, systems, statistics)."""
    pool = inputs.corpus.pool.first_candidates()
    settings = Settings(characters=False, deep=False, **vars(inputs.settings))
    evidence, labels, sample = labelled_sample(replace(inputs.corpus, pool=pool), settings, inputs.tokenizer)
    items, fold, n_systems = evidence.items, folds.fold[sample], len(pool.systems)
    lengths = items.tokens.lengths.reshape(-1, n_systems).astype(np.float64)
    everything = np.ones(len(items), bool)

    def held_out_statistics(without: int | None) -> Floats:
        kept = [system for system in range(n_systems) if system != without]
        votes = ballots(evidence.votes[:, kept], len(kept))
        offered = votes[:, len(kept)] > 0
        weights = whole if without is None else np.delete(whole, without, axis=1)
        chances = np.zeros(len(items), np.float32)
        for number in range(N_FOLDS):
            inside = fold[items.segment] == number
            weights = fit_orders(items, votes.__getitem__, labels, offered & ~inside, len(kept), weights)
            worth = order_weights(items, votes[:, len(kept)] * ~inside, labels)[items.order]
            np.copyto(chances, sigmoid(weigh(items, (votes,), weights)) * worth, casting="same_kind", where=inside)
        matches = items.total(chances[:, None]).reshape(-1, n_systems)[:, kept]
        statistics = firsts[sample][:, kept].reshape(matches.size, -1)
        offsets = np.arange(len(sample) + 1) * len(kept)
        by_cost = statistics_by_cost(matches.ravel(), lengths[:, kept].ravel(), statistics, offsets)
        costs = np.array([best_cost(metric, by_cost[:, fold != number].sum(axis=1)) for number in range(N_FOLDS)])
        chosen = np.zeros_like(firsts[:, 0])
        chosen[sample] = by_cost[costs[fold], np.arange(len(sample))]
        advance()
        return chosen

    with progress("Leaving out systems", n_systems + 1) as advance, threadpool_limits(1):
        whole = fit_orders(items, evidence.ballots.__getitem__, labels, everything, n_systems, None)
        full, *others = thread_map(held_out_statistics, [None, *range(n_systems)], inputs.jobs)
    return {name: folds.gain(metric, full, other, sample) for name, other in zip(pool.systems, others, strict=True)}
