"""What the main table holds. These records are its JSON."""

from combiner.significance.results import Interval
from nbest.files.schema import Schema


class TableEntry(Schema):
    """One system on one test set, or on average. The fields from `delta` on are None for the baseline."""

    score: float
    ci: Interval | None
    """None for an average over a set of one segment or document."""
    best: bool = False
    delta: float | None = None
    delta_ci: Interval | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    """Corrected for every comparison in the table."""
    significant: bool | None = None


class TableColumn(Schema):
    """One metric on one test set."""

    baseline: str
    signature: str
    systems: dict[str, TableEntry]


class TableMetric(Schema):
    label: str
    higher_is_better: bool
    decimals: int
    sets: dict[str, TableColumn]
    average: dict[str, TableEntry]
    """The averages of the systems that every set has. Empty if there is one set, or if a set lacks this metric."""
    baseline_average: TableEntry | None
    """The average of each set's baseline, whichever system that is."""


class TableRecord(Schema):
    format_version: int = 1
    baseline: str | None
    """None if the sets have different ones."""
    systems: list[str]
    """In the order of the rows."""
    sets: list[str]
    metrics: dict[str, TableMetric]
    family_size: int
    """The comparisons that Holm's correction covers: every system, set, average and metric."""
    notes: list[str]
    """Sentences about the method."""
    warnings: list[str]
