"""What was found, and what to be wary of, in plain words. "Not significant" is never called equal."""

from collections.abc import Mapping

from combiner.significance.inference import LEVEL, resamples_needed
from combiner.significance.results import MetricResult, TestSettings
from features.metrics.base import Metric
from nbest.errors import counted, listed

FEWEST_BOOTSTRAP_UNITS = 50


def format_p(p_value: float) -> str:
    return f"{p_value:.4f}" if p_value >= 0.00005 else "<0.0001"


def finding(
    results: Mapping[str, MetricResult], metric: Metric, decimals: int, baseline: str, focus: str | None
) -> str:
    """`results` is by system, best first."""
    if len(results) == 1:
        score, (low, high) = results[baseline].score, results[baseline].ci
        return (
            f"{baseline} has a {metric.noun} of {score:.{decimals}f} (95% interval {low:.{decimals}f} to "
            f"{high:.{decimals}f}), and there is no other system to compare it with."
        )
    if focus is not None:
        return _about_one(focus, results[focus], metric, decimals, baseline, corrected=len(results) > 2)
    return _about_all({name: result for name, result in results.items() if name != baseline}, metric, baseline)


def _about_one(name: str, result: MetricResult, metric: Metric, decimals: int, baseline: str, corrected: bool) -> str:
    assert result.delta is not None and result.delta_ci is not None and result.p_adjusted is not None
    if result.segments_differing == 0 and result.delta == 0:
        return f"{name} has the same text as the baseline {baseline} in every segment, so there is nothing to test."
    low, high = result.delta_ci
    p_value = format_p(result.p_adjusted)
    p_value = p_value.replace("<", "< ") if "<" in p_value else f"= {p_value}"
    figures = (
        f"{metric.noun} {result.delta:+.{decimals}f}, 95% interval {low:+.{decimals}f} to {high:+.{decimals}f}, "
        f"{'corrected ' if corrected else ''}p {p_value}"
    )
    if result.significant:
        direction = "better" if metric.sign * result.delta > 0 else "worse"
        return f"{name} is significantly {direction} than the baseline {baseline} ({figures})."
    return f"This test set cannot tell whether {name} is better or worse than the baseline {baseline} ({figures})."


def _about_all(results: Mapping[str, MetricResult], metric: Metric, baseline: str) -> str:
    def subject(names: list[str]) -> str:
        return " and ".join(names) if len(names) <= 2 else f"{len(names)} systems"

    gains = {name: metric.sign * (result.delta or 0) for name, result in results.items() if result.significant}
    better, worse = [name for name in gains if gains[name] > 0], [name for name in gains if gains[name] < 0]
    clauses = [
        f"{subject(names)} {'is' if len(names) == 1 else 'are'} significantly {direction}"
        for names, direction in ((better, "better"), (worse, "worse"))
        if names
    ]
    if undecided := [name for name in results if name not in gains]:
        clauses.append(f"for {subject(undecided)} this test set cannot tell")
    joined = f"{listed(clauses[:-1])}, and {clauses[-1]}" if len(clauses) > 1 else clauses[0]
    return f"Against the baseline {baseline} on {metric.noun}, {joined}."


def cautions(method: TestSettings) -> list[str]:
    """The reasons not to take a report's figures at face value."""
    found = []
    units, unit = (method.segments, "segment") if method.documents is None else (method.documents, "document")
    if units < FEWEST_BOOTSTRAP_UNITS:
        few = f"with only {counted(units, unit)} (under {FEWEST_BOOTSTRAP_UNITS})"
        if method.test == "bootstrap":
            found.append(f"{few} the bootstrap rejects too often; use randomization (--test ar)")
        else:
            found.append(f"{few} the intervals are too narrow; the randomization p-values remain valid")
    if method.family_size / (method.resamples + 1) > LEVEL:
        found.append(
            f"{method.resamples:,} resamples are too few for any difference to be significant after correction; "
            f"give --resamples {resamples_needed(method.family_size)} or more"
        )
    if method.sacrebleu_compatible:
        fault = " and its bootstrap rejects about twice as often as it should" if method.test == "bootstrap" else ""
        found.append(
            f"sacrebleu's formulas count ties as outputs of a difference{fault}; use them only to match a figure"
        )
    return found
