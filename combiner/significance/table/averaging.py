"""The mean over test sets, from what a result file says of each. The sets are taken as fixed and independent."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

from scipy.special import stdtrit

from combiner.significance.inference import LEVEL
from combiner.significance.results import Interval, MetricResult, TestSettings
from combiner.significance.table.report import TableEntry

_NORMAL = NormalDist()
_Z = _NORMAL.inv_cdf(1 - LEVEL / 2)


def units_compared(result: MetricResult, method: TestSettings) -> int:
    return result.documents_compared or result.segments_compared or method.units[0]


def average(results: Sequence[tuple[MetricResult, TestSettings]]) -> TableEntry:
    """One system's mean, tested against the mean of the baselines. Where it is the baseline, it differs by 0."""
    score = fmean(result.ranked_score for result, _ in results)
    parts = [(result.ci, min(method.units[0], result.segments_scored or method.segments)) for result, method in results]
    entry = TableEntry(score=score, ci=_interval(score, parts, len(results)))
    tested = [(result, method) for result, method in results if result.delta is not None]
    if not tested:
        return entry
    delta = sum(result.delta or 0 for result, _ in tested) / len(results)
    paired = [(result.delta_ci or (0, 0), units_compared(result, method)) for result, method in tested]
    deviation = math.hypot(*(_null_deviation(*each) for each in tested)) / len(results)
    p_value = 2 * _NORMAL.cdf(-abs(delta) / deviation) if deviation else 1.0
    return entry.model_copy(
        update={"delta": delta, "delta_ci": _interval(delta, paired, len(results)), "p_value": p_value}
    )


def _error(interval: Interval) -> float:
    return (interval[1] - interval[0]) / (2 * _Z)


def _interval(mean: float, parts: Sequence[tuple[Interval, int]], n_sets: int) -> Interval | None:
    """The mean's interval, from each set's interval and number of units. Student's t widens those of small sets."""
    if any(units < 2 for _, units in parts):
        return None
    margins = [_error(ci) * math.sqrt(n / (n - 1)) * float(stdtrit(n - 1, 1 - LEVEL / 2)) for ci, n in parts]
    margin = math.hypot(*margins) / n_sets
    return mean - margin, mean + margin


def _null_deviation(result: MetricResult, method: TestSettings) -> float:
    """The standard deviation of one set's difference when each unit swaps the two systems at random.

    Its square is the sum of the units' squared differences, which is the bootstrap's variance plus delta² / units.
    That falls short where a few documents dominate, so it is raised to what the set's own p-value implies.
    """
    assert result.delta is not None and result.delta_ci is not None and result.p_value is not None
    deviation = math.hypot(_error(result.delta_ci), result.delta / math.sqrt(units_compared(result, method)))
    if result.p_value * (method.resamples + 1) < 1.5:  # No shuffle was as extreme, so the true p may be far smaller.
        return deviation
    return max(deviation, abs(result.delta) / -_NORMAL.inv_cdf(min(result.p_value, 0.5) / 2))
