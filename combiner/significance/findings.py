"""What was found, and what to be wary of, in plain words. "Not significant" is never called equal."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from combiner.significance.inference import FEWEST_DIFFERING, LEVEL, resamples_needed, smallest_p
from combiner.significance.outputs import Outputs
from combiner.significance.results import MetricResult, TestSettings
from features.metrics.base import Metric
from nbest.errors import counted, listed

FEWEST_BOOTSTRAP_UNITS = 50


def format_p(p_value: float) -> str:
    return f"{p_value:.4f}" if p_value >= 0.00005 else "<0.0001"


def out_of_reach(method: TestSettings) -> str:
    """Why no difference can be significant with so few units. Empty if one can."""
    (units, unit), family = method.units, method.family_size
    if method.test != "ar" or method.sacrebleu_compatible or family * smallest_p(units) <= LEVEL:
        return ""
    corrected = f", or {min(1, family * smallest_p(units)):.4g} after correction" if family > 1 else ""
    return (
        f"with only {counted(units, unit)} no difference can be significant at the 5% level: "
        f"the smallest possible p-value is {smallest_p(units):.4g}{corrected}"
    )


@dataclass(frozen=True)
class Finding:
    """The headline for one metric."""

    results: Mapping[str, MetricResult]
    """By system, best first."""
    metric: Metric
    decimals: int
    method: TestSettings
    baseline: str

    def about_one(self, name: str, units_differing: int, texts_differing: int) -> str:
        result, baseline, number = self.results[name], self.baseline, f"+.{self.decimals}f"
        assert result.delta is not None and result.delta_ci is not None and result.p_adjusted is not None
        if result.segments_differing == 0 and result.delta == 0:
            if texts_differing:
                return (
                    f"{name} cannot be tested: it differs from the baseline {baseline} in "
                    f"{counted(texts_differing, 'segment')}, but none of them has a score for both."
                )
            return f"{name} has the same text as the baseline {baseline} in every segment, so there is nothing to test."
        (low, high), p_value = result.delta_ci, format_p(result.p_adjusted)
        p_value = p_value.replace("<", "< ") if "<" in p_value else f"= {p_value}"
        figures = (
            f"{self.metric.noun} {result.delta:{number}}, 95% interval {low:{number}} to {high:{number}}, "
            f"{'corrected ' if self.method.family_size > 1 else ''}p {p_value}"
        )
        if result.segments_compared is not None:
            figures += f", on the {counted(result.segments_compared, 'segment')} that both have"
        if result.significant:
            direction = "better" if self.metric.sign * result.delta > 0 else "worse"
            close = " It is a close call: the interval reaches 0." if low <= 0 <= high else ""
            return f"{name} is significantly {direction} than the baseline {baseline} ({figures}).{close}"
        if reason := out_of_reach(self.method):
            return f"{reason.capitalize()}. So {name} cannot be tested against the baseline {baseline} ({figures})."
        return (
            f"This test set cannot tell whether {name} is better or worse than the baseline {baseline} ({figures})."
            + self._why_not(result, units_differing, not low <= 0 <= high)
        )

    def _why_not(self, result: MetricResult, units_differing: int, excludes_zero: bool) -> str:
        if self.method.test == "ar" and not self.method.sacrebleu_compatible and 0 < units_differing < FEWEST_DIFFERING:
            units = counted(units_differing, self.method.units[1])
            return (
                f" They score differently in only {units}, so no p-value can be below {smallest_p(units_differing):g}."
            )
        if not excludes_zero:
            return ""
        if (result.p_value or 1) <= LEVEL:
            return " The interval leaves out 0, but it is not corrected for the number of comparisons."
        return " The interval leaves out 0, but it is only approximate: go by the p-value."

    def about_all(self) -> str:
        def subject(names: list[str]) -> str:
            return " and ".join(names) if len(names) <= 2 else f"{len(names)} systems"

        baseline, metric, number = self.baseline, self.metric, f".{self.decimals}f"
        results = {name: result for name, result in self.results.items() if name != baseline}
        if not results:
            score, (low, high) = self.results[baseline].score, self.results[baseline].ci
            return (
                f"{baseline} has a {metric.noun} of {score:{number}} (95% interval {low:{number}} to "
                f"{high:{number}}), and there is no other system to compare it with."
            )
        gains = {name: metric.sign * (result.delta or 0) for name, result in results.items() if result.significant}
        if not gains and (reason := out_of_reach(self.method)):
            return (
                f"{reason.capitalize()}. So no system can be tested against the baseline {baseline} on {metric.noun}."
            )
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


def cautions(method: TestSettings) -> Iterator[str]:
    """The reasons not to take a report's figures at face value."""
    units, unit = method.units
    if reason := out_of_reach(method):
        yield f"{reason}; the intervals are too narrow to go by"
    elif units < FEWEST_BOOTSTRAP_UNITS:
        yield f"with only {counted(units, unit)} (under {FEWEST_BOOTSTRAP_UNITS}) {_too_few(method)}"
    yield from resampling_caution(method.resamples, method.family_size)
    if method.sacrebleu_compatible:
        fault = " and its bootstrap rejects about twice as often as it should" if method.test == "bootstrap" else ""
        yield f"sacrebleu's formulas count ties as evidence of a difference{fault}; use them only to match a figure"


def _too_few(method: TestSettings) -> str:
    if method.test == "bootstrap":
        return "the bootstrap rejects too often; use randomization (--test ar)"
    return "the intervals are too narrow; the randomization p-values remain valid"


def resampling_caution(resamples: int, family_size: int, where: str = "") -> Iterator[str]:
    if family_size / (resamples + 1) > LEVEL:
        yield (
            f"{resamples:,} resamples are too few for any difference{where} to be significant after correction; "
            f"give --resamples {resamples_needed(family_size)} or more"
        )


def gap_cautions(
    outputs: Outputs, metric: Metric, results: Mapping[str, MetricResult], method: TestSettings
) -> Iterator[str]:
    """What missing scores do to one metric's figures."""
    if absent := [name for name in outputs.texts if name not in results]:
        yield f"{metric.label} leaves out {listed(absent)}: no segment has a score for the baseline too"
    scored = {name: result.segments_scored or method.segments for name, result in results.items()}
    borrowers = outputs.borrowers.get(metric.name, ())
    fewest = min((count for name, count in scored.items() if name not in borrowers), default=0)
    if partial := [f"{name} ({count:,})" for name, count in scored.items() if count < fewest]:
        yield (
            f"under {metric.label}, {listed(partial)} can be judged only in the segments where a scored system has "
            "the same text, and those are no random sample. If it was chosen from systems that are not listed, list "
            "them too, and name it with --compare"
        )
    units, unit = method.units
    shared = {name: result.documents_compared or result.segments_compared for name, result in results.items()}
    few = [f"{name} ({count})" for name, count in shared.items() if count and count < FEWEST_BOOTSTRAP_UNITS <= units]
    if few:
        yield (
            f"under {metric.label}, the baseline shares fewer than {FEWEST_BOOTSTRAP_UNITS} {unit}s with "
            f"{listed(few)}, so {_too_few(method)}"
        )
