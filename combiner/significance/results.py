"""What a comparison found. These records are the JSON output."""

from typing import Literal

from nbest.errors import look_up
from nbest.files.schema import Schema

Interval = tuple[float, float]


class Difference(Schema):
    """`system` minus `against`, on the metric's own scale."""

    system: str
    against: str
    delta: float
    delta_ci: Interval
    p_value: float
    p_adjusted: float
    p_stratified: float | None
    """MultEval's test on its own, for systems with several runs."""
    significant: bool
    segments_differing: int
    detectable: float | None
    """The smallest true difference that this test set would usually detect; None if too few units differ."""


class MetricResult(Schema):
    """One system under one metric. The fields from `delta` on are against the baseline, and None for it."""

    score: float
    """The mean over runs."""
    ci: Interval
    best_share: float
    run_scores: list[float]
    s_opt: float | None
    """The standard deviation over runs; None for one run."""
    s_sel: float
    """The standard deviation over resampled test sets, averaged over runs."""
    delta: float | None = None
    delta_ci: Interval | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    p_stratified: float | None = None
    significant: bool | None = None
    segments_differing: int | None = None
    detectable: float | None = None


class SystemResult(Schema):
    name: str
    metrics: dict[str, MetricResult]


class MetricSummary(Schema):
    label: str
    signature: str
    higher_is_better: bool
    decimals: int
    """Shown in tables."""
    finding: str
    ranking: list[str]
    """Best first."""
    pairs: list[Difference] | None
    """With `all_pairs`: every pair, the higher-ranked system first."""
    clusters: list[list[str]] | None
    """With `all_pairs`: stretches of the ranking in which no two systems differ significantly."""


class TestSettings(Schema):
    test: Literal["ar", "bootstrap"]
    resamples: int
    seed: int
    sacrebleu_compatible: bool
    all_pairs: bool
    segments: int
    documents: int | None
    """How many documents were resampled; None if segments were."""
    family_size: int
    """The comparisons that Holm's correction covers, for each metric separately."""


class ComparisonRecord(Schema):
    format_version: int = 1
    baseline: str
    focus: str | None
    """The system that the findings are about, if one stands out: the combined output, or the only other one."""
    method: TestSettings
    metrics: dict[str, MetricSummary]
    systems: list[SystemResult]
    """In the order given."""
    warnings: list[str]

    def result(self, system: str, metric: str | None = None) -> MetricResult:
        """One system's figures, under the first metric unless another is named."""
        results = look_up({entry.name: entry.metrics for entry in self.systems}, system, "system")
        return look_up(results, metric or next(iter(self.metrics)), "metric")
