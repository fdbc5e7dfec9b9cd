"""What a comparison found. These records are the JSON output."""

from typing import Literal

from nbest.errors import look_up
from nbest.files.schema import ExtendedSchema, Schema

Interval = tuple[float, float]


class Difference(ExtendedSchema):
    """`system` minus `against`, on the metric's own scale."""

    _later_keys = ("segments_compared", "documents_compared")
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
    segments_compared: int | None = None
    """Where the metric has gaps: the segments that both systems have, to which every figure here is confined."""
    documents_compared: int | None = None


class MetricResult(ExtendedSchema):
    """One system under one metric. The fields from `delta` on are against the baseline, and None for it."""

    _later_keys = ("segments_scored", "adjusted", "segments_compared", "documents_compared")
    score: float
    """The mean over runs."""
    ci: Interval
    best_share: float
    run_scores: list[float]
    s_opt: float | None
    """The standard deviation over runs; None for one run."""
    s_sel: float
    """The standard deviation over resampled test sets, averaged over runs."""
    segments_scored: int | None = None
    """Where the metric has gaps: the segments of which `score` is the mean."""
    adjusted: float | None = None
    """Where systems lack different segments: the score allowing for that, which ranking and `best_share` follow."""
    delta: float | None = None
    delta_ci: Interval | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    p_stratified: float | None = None
    significant: bool | None = None
    segments_differing: int | None = None
    detectable: float | None = None
    segments_compared: int | None = None
    documents_compared: int | None = None

    @property
    def ranked_score(self) -> float:
        return self.score if self.adjusted is None else self.adjusted


class SystemResult(Schema):
    name: str
    metrics: dict[str, MetricResult]


class LabelResult(Schema):
    """The segments that have one label. Holm's correction covers the comparisons of all labels."""

    segments: int
    documents: int | None
    systems: dict[str, MetricResult]


class MetricSummary(ExtendedSchema):
    _later_keys = ("by_label",)
    label: str
    signature: str
    higher_is_better: bool
    decimals: int
    """How many decimals tables show."""
    finding: str
    ranking: list[str]
    """Best first. It lacks a system that has no scores to compare."""
    pairs: list[Difference] | None
    """With `all_pairs`: every pair, the higher-ranked system first."""
    clusters: list[list[str]] | None
    """With `all_pairs`: stretches of the ranking in which no two systems differ significantly."""
    by_label: dict[str, LabelResult] | None = None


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

    @property
    def units(self) -> tuple[int, str]:
        """How many things were resampled, and what they are."""
        return (self.segments, "segment") if self.documents is None else (self.documents, "document")


class ComparisonRecord(Schema):
    format_version: int = 2
    """1 unless there are gaps or labels."""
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
