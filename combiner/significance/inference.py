"""From resampled scores to p-values, intervals, shares and clusters."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from combiner.significance.resampling import Pairs, Resampler
from nbest.compute.arrays import Floats

LEVEL = 0.05
POWER = 0.8
FEWEST_DIFFERING = 6
"""How many units must differ for `smallest_p` to reach the level."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a test gives for one metric."""

    resampled: Floats
    """(resamples, runs) bootstrap scores."""
    intervals: Floats
    """(systems, 2)"""
    p_values: Floats
    """(pairs,)"""
    p_stratified: Floats | None = None
    """(pairs,) MultEval's test on its own, where systems have several runs."""


def randomization_test(resampler: Resampler, pairs: Pairs) -> Outcome:
    """Two-sided approximate randomization. Ties count against a difference, so identical systems get 1."""
    resampled = resampler.bootstrap()
    p_values, stratified = resampler.randomization(pairs), None
    if len(resampler.systems[0]) > 1:
        # MultEval's test counts each run of a segment as new evidence, which runs that resemble each other are not.
        stratified = resampler.stratified_randomization(pairs)
        p_values = np.maximum(p_values, stratified)
    return Outcome(resampled, percentile_interval(resampler.mean_over_runs(resampled)), p_values, stratified)


def bootstrap_test(resampler: Resampler, pairs: Pairs) -> Outcome:
    """The paired bootstrap, centred and two-sided."""
    resampled = resampler.bootstrap()
    scores, observed = resampler.mean_over_runs(resampled), resampler.mean_over_runs(resampler.observed())

    def p_value(first: int, second: int) -> float:
        deltas = scores[:, second] - scores[:, first]
        extreme = np.abs(deltas - deltas.mean()) >= abs(observed[second] - observed[first]) - resampler.tolerance
        # One unit gives the same resample every time, which is no evidence.
        return (extreme.sum() + 1) / (len(deltas) + 1) if resampler.n_units > 1 else 1.0

    return Outcome(resampled, percentile_interval(scores), np.array([p_value(*pair) for pair in pairs]))


def percentile_interval(samples: Floats) -> Floats:
    """(..., 2) the central 95% of (resamples, ...)."""
    return np.quantile(samples, [LEVEL / 2, 1 - LEVEL / 2], axis=0).T


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment, which holds the chance of any false claim in the family to the level."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def mark_significant(columns: Iterable[dict[str, Any]]) -> int:
    """Correct the p-values of all results in these columns as one family, in place, and return the family's size."""
    tested = [(column, name) for column in columns for name, result in column.items() if result.p_value is not None]
    corrected = holm(np.array([column[name].p_value for column, name in tested]))
    for (column, name), p_value in zip(tested, corrected.tolist(), strict=True):
        # A result that its own test found not significant stays so.
        significant = p_value <= LEVEL and column[name].delta != 0 and column[name].significant is not False
        column[name] = column[name].model_copy(update={"p_adjusted": p_value, "significant": significant})
    return len(tested)


def smallest_p(units: int) -> float:
    """The smallest p-value of the exact randomization test when so many units differ. Swapping none or all ties."""
    return min(1.0, 2.0 ** (1 - units))


def resamples_needed(family_size: int) -> int:
    """The number of resamples at which the smallest possible p-value, after correction, is half the level."""
    return round(2 * family_size / LEVEL)


def best_shares(gains: Floats, tolerance: float = 0) -> Floats:
    """(systems,) the share of rows of (rows, systems) in which each is highest. A tie is divided evenly."""
    best = gains >= gains.max(axis=1, keepdims=True) - tolerance
    return (best / best.sum(axis=1, keepdims=True)).mean(axis=0)


def detectable_difference(deltas: Floats) -> float:
    """The true difference that one uncorrected test would find 80% of the time, given resampled `deltas`."""
    return (NormalDist().inv_cdf(1 - LEVEL / 2) + NormalDist().inv_cdf(POWER)) * float(deltas.std())


def clusters(ranking: Sequence[str], differ: Callable[[str, str], bool]) -> list[list[str]]:
    """The longest stretches of a ranking in which no two systems differ. They may overlap."""
    stretches, end = [], 0
    for start in range(len(ranking)):
        stop = max(end, start + 1)
        while stop < len(ranking) and not any(differ(name, ranking[stop]) for name in ranking[start:stop]):
            stop += 1
        if stop > end:
            stretches.append(list(ranking[start:stop]))
        end = stop
    return stretches
