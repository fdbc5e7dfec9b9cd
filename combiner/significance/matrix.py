"""The pairs that the HTML report shows as a matrix."""

import math
from dataclasses import dataclass, replace

from combiner.reports.tables import Cell
from combiner.significance.analysis import MetricTest
from combiner.significance.findings import format_p
from combiner.significance.inference import resamples_needed
from combiner.significance.outputs import Measured, Outputs
from combiner.significance.report import verdict
from combiner.significance.results import ComparisonRecord, Difference

_MOST_SYSTEMS = 20
"""More cannot be read, and both the pairs and the resamples that they need grow with the square."""


@dataclass(frozen=True)
class Matrix:
    systems: list[str]
    cells: dict[tuple[str, str], tuple[Cell, str]]
    """[row, column] the cell and its tooltip. Systems that share no scored segment have none."""
    resamples: int


def matrix_of(
    comparison: ComparisonRecord, metric: str, outputs: Outputs | None, measured: Measured | None
) -> Matrix | None:
    """The best systems, the baseline and the focus. Pairs that the comparison lacks are tested now, if they can be."""
    summary, method, baseline = comparison.metrics[metric], comparison.method, comparison.baseline
    wanted = sorted(summary.ranking, key=lambda name: name not in (baseline, comparison.focus))[:_MOST_SYSTEMS]
    systems, pairs = [name for name in summary.ranking if name in wanted], summary.pairs
    if pairs is None and outputs and measured:
        resamples = max(method.resamples, resamples_needed(math.comb(len(systems), 2)))
        method = method.model_copy(update={"all_pairs": True, "resamples": resamples})
        shown = replace(measured, statistics={name: measured.statistics[name] for name in systems})
        tested, _ = MetricTest(outputs, shown, method, baseline).all_pairs()
        # The baseline's pairs keep the table's verdict, so that the page gives one answer to each question.
        pairs = [pair for pair in tested if baseline not in (pair.system, pair.against)]
        pairs += [_from_table(comparison, metric, name) for name in systems if name != baseline]
    if not pairs:
        return None
    cells, number = {}, f"+.{summary.decimals}f"
    for pair in pairs:
        shared = "" if pair.segments_compared is None else f" of the {pair.segments_compared:,} that both have"
        for row, column, sign in ((pair.system, pair.against, 1), (pair.against, pair.system, -1)):
            delta, (low, high) = sign * pair.delta + 0.0, sorted(sign * end + 0.0 for end in pair.delta_ci)
            tooltip = (
                f"{row} minus {column}: {delta:{number}} [{low:{number}}, {high:{number}}], "
                f"Holm p {format_p(pair.p_adjusted)}, {pair.segments_differing:,} segments differ{shared}"
            )
            text = f"{delta:+.{summary.decimals - (len(systems) > 12)}f}"
            cells[row, column] = Cell(text, verdict(delta, pair.significant, summary.higher_is_better)), tooltip
    return Matrix(systems, cells, method.resamples)


def _from_table(comparison: ComparisonRecord, metric: str, system: str) -> Difference:
    figures = comparison.result(system, metric).model_dump(include=set(Difference.model_fields))
    return Difference(system=system, against=comparison.baseline, **figures)
