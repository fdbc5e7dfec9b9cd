"""The geometry of figures, which the macros of `parts.html` draw as inline SVG.

Positions are percentages, so that a figure follows the page's width while its text keeps its size.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class PlotAxis:
    low: float
    high: float
    ticks: Mapping[float, str]

    @classmethod
    def covering(cls, values: Sequence[float]) -> "PlotAxis":
        """An axis around the values, with a margin and three to six round ticks."""
        margin = 0.06 * ((max(values) - min(values)) or max(abs(values[0]), 1))
        low, high = min(values) - margin, max(values) + margin
        power = math.floor(math.log10((high - low) / 6))
        step = next(size for factor in (1, 2, 5, 10) if (size := factor * 10.0**power) >= (high - low) / 6)
        decimals = max(0, -math.floor(math.log10(step) + 1e-9))
        ticks = [place * step for place in range(math.ceil(low / step), math.floor(high / step) + 1)]
        return cls(low, high, {tick: f"{tick:.{decimals}f}" for tick in ticks})

    def percent(self, value: float) -> float:
        """The position from the low end, clipped to the axis."""
        return round(min(100, max(0, 100 * (value - self.low) / (self.high - self.low))), 2)


@dataclass(frozen=True)
class Estimate:
    label: str
    value: float
    interval: tuple[float, float]
    text: str
    style: str = ""
    """`better`, `worse`, or nothing."""


@dataclass(frozen=True)
class ForestPlot:
    """Estimates with their intervals, around a line at zero."""

    rows: Sequence[Estimate]
    axis_label: str
    shared_axis: PlotAxis | None = None

    @property
    def axis(self) -> PlotAxis:
        """A few far-off rows would squeeze the rest, so they are left to show as arrows. The first always fits."""
        if self.shared_axis:
            return self.shared_axis
        reaches = [max(map(abs, row.interval)) for row in self.rows]
        limit = max(3 * median(reaches), reaches[0])
        near = [row for row, reach in zip(self.rows, reaches, strict=True) if reach <= limit or len(self.rows) < 6]
        return PlotAxis.covering([0, *(value for row in near for value in (row.value, *row.interval))])

    @property
    def has_arrows(self) -> bool:
        axis = self.axis
        return any(not axis.low <= row.value <= axis.high for row in self.rows)


@dataclass(frozen=True)
class BarChart:
    """Horizontal bars from zero, for values that are not negative. Shares are drawn out of 1."""

    values: Mapping[str, float]
    number_format: str = ".1%"

    def percent(self, value: float) -> float:
        return round(100 * value / max(1, *self.values.values()), 2)


@dataclass(frozen=True)
class LineChart:
    """A line for each series, over evenly spaced categories. None leaves a point out."""

    categories: Sequence[str]
    series: Mapping[str, Sequence[float | None]]
    x_label: str
    y_label: str

    @property
    def axis(self) -> PlotAxis:
        return PlotAxis.covering(
            [value for values in self.series.values() for value in values if value is not None] or [0]
        )

    def x(self, category: int) -> float:
        return round(100 * (category + 0.5) / len(self.categories), 2)

    def points(self, name: str) -> list[tuple[float, float, float]]:
        """(x, y, value), with y from the top."""
        axis = self.axis
        return [
            (self.x(category), round(100 - axis.percent(value), 2), value)
            for category, value in enumerate(self.series[name])
            if value is not None
        ]
