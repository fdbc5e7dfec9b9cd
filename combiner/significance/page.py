"""The HTML report of a comparison."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from combiner.model.explanation import Explanation
from combiner.model.reasons import reason_in_words
from combiner.reports.figures import BarChart, LineChart, PlotAxis
from combiner.reports.page import render_page
from combiner.reports.tables import Cell, Table
from combiner.significance import report
from combiner.significance.analysis import MetricTest
from combiner.significance.changes import OUTCOMES, changes_of
from combiner.significance.findings import format_p
from combiner.significance.inference import resamples_needed
from combiner.significance.outputs import Measured, Outputs
from combiner.significance.results import ComparisonRecord, Difference
from combiner.significance.segments import mark_differences, scores_by_length
from combiner.significance.wording import shares_against_runner_up

_LINES = 5
_SYSTEMS_WITH_SEGMENTS = 3
_FEATURES = 10
_LABEL_PLOTS = 6
_MOST_SYSTEMS = 20
"""More cannot be read, and both the pairs and the resamples that they need grow with the square."""


def significance_page(comparison: ComparisonRecord, outputs: Outputs | None) -> str:
    """Without `outputs`, the parts that show segments are left out."""
    measured = {each.metric.name: each for each in outputs.measured} if outputs else {}
    segments = _segments(comparison, outputs) if outputs else None
    return render_page(
        "significance.html",
        __package__,
        comparison=comparison,
        method_note=report.method_note(comparison),
        warnings=report.warning_notes(comparison.warnings),
        has_runs=report.has_runs(comparison),
        metrics=[_metric_part(comparison, name, outputs, measured.get(name)) for name in comparison.metrics],
        outputs=outputs,
        segments=segments,
        script="segments.js" if segments else None,
        choices=_choices(outputs.explanations) if outputs and outputs.explanations else None,
        mark_differences=mark_differences,
    )


def _labels(comparison: ComparisonRecord, metric: str) -> dict[str, Any]:
    """The table, and for the systems of most interest a plot of the differences. The plots share their axis."""
    summary, by_label = comparison.metrics[metric], comparison.metrics[metric].by_label or {}
    plots = {
        name: report.difference_plot({label: part.systems.get(name) for label, part in by_label.items()}, summary)
        for name in _in_order_of_interest(comparison, metric)[:_LABEL_PLOTS]
    }
    rows = [row for plot in plots.values() for row in plot.rows]
    axis = PlotAxis.covering([0, *(end for row in rows for end in (row.value, *row.interval))])
    return {
        "plots": {name: replace(plot, shared_axis=axis) for name, plot in plots.items()},
        "table": report.label_table(comparison, metric),
        "note": report.label_note(comparison, metric),
    }


def _metric_part(
    comparison: ComparisonRecord, metric: str, outputs: Outputs | None, measured: Measured | None
) -> dict[str, Any]:
    summary = comparison.metrics[metric]
    results = {name: comparison.result(name, metric) for name in summary.ranking}
    return {
        "name": metric,
        "summary": summary,
        "table": report.results_table(comparison, metric),
        "notes": report.column_notes(comparison, metric),
        "forest": report.difference_plot(results, summary),
        "shares": BarChart({name: result.best_share for name, result in results.items() if result.best_share > 0}),
        "labels": _labels(comparison, metric) if summary.by_label else None,
        "matrix": _matrix(comparison, metric, outputs, measured),
        "lengths": _lengths(comparison, outputs, measured) if outputs and measured else None,
    }


def _in_order_of_interest(comparison: ComparisonRecord, metric: str) -> list[str]:
    """The systems other than the baseline."""
    others = [name for name in comparison.metrics[metric].ranking if name != comparison.baseline]
    return sorted(others, key=lambda name: name != comparison.focus)


def _lengths(comparison: ComparisonRecord, outputs: Outputs, measured: Measured) -> tuple[LineChart, Table]:
    summary = comparison.metrics[measured.metric.name]
    by_length = scores_by_length(outputs, measured, comparison.baseline)
    ranges = [f"{low}–{high}" if low < high else str(low) for low, high in by_length.ranges]
    drawn = _in_order_of_interest(comparison, measured.metric.name)[: _LINES - 1]
    drawn.insert(1, comparison.baseline)
    rows = [
        [name, *("–" if score is None else f"{score:.{summary.decimals}f}" for score in by_length.scores[name])]
        for name in summary.ranking
    ]
    sizes = [Cell(text, "muted") for text in ("Segments", *(f"{size:,}" for size in by_length.sizes))]
    return (
        LineChart(ranges, {name: by_length.scores[name] for name in drawn}, by_length.unit.capitalize(), summary.label),
        Table(["System", *ranges], [*rows, sizes], marked_row=summary.ranking.index(comparison.baseline)),
    )


def _segments(comparison: ComparisonRecord, outputs: Outputs) -> dict[str, Any] | None:
    """The changes of the systems that are asked for, else of the one in question, else of the best few."""
    others = _in_order_of_interest(comparison, outputs.measured[0].metric.name)
    systems = [name for name in others if name in outputs.asked]
    systems = systems or others[: 1 if comparison.focus else _SYSTEMS_WITH_SEGMENTS]
    changes = [change for name in systems for change in changes_of(outputs, name, comparison.baseline)]
    if not changes:
        return None
    return {
        "changes": changes,
        "systems": systems,
        "outcomes": OUTCOMES,
        "is_imported": outputs.measured[0].metric.imported,
        "leaves_out_systems": not comparison.focus and len(systems) < len(others),
    }


def _choices(explanations: Sequence[Explanation]) -> dict[str, Any]:
    unit = "Pieces" if any(record.pieces for record in explanations) else "Segments"
    explanations = [piece for record in explanations for piece in record.pieces or [record]]
    total = len(explanations)
    chosen = Counter(record.system for record in explanations)
    offered = Counter(system for record in explanations for system in set(record.agreeing))
    # Among systems with the same text the first by name wins, which says nothing about them.
    credit: defaultdict[str, float] = defaultdict(float)
    for record in explanations:
        for system in (sharing := record.agreeing or [record.system]):
            credit[system] += 1 / len(sharing) / total
    deciding = []
    for record in explanations:
        shares = shares_against_runner_up(record)
        if shares and shares[main := max(shares, key=shares.__getitem__)] > 0:
            deciding.append((record.system, reason_in_words(main)))

    def usual_reason(system: str) -> str:
        counts = Counter(feature for winner, feature in deciding if winner == system)
        return counts.most_common(1)[0][0] if counts else ""

    rows = [
        [name, usual_reason(name), f"{chosen[name]:,}", f"{offered[name]:,}"]
        for name in sorted(chosen.keys() | offered.keys(), key=lambda name: (-chosen[name], name))
    ]
    features = Counter(feature for _, feature in deciding).most_common(_FEATURES)
    return {
        "unit": unit,
        "systems": BarChart(dict(sorted(credit.items(), key=lambda item: -item[1]))),
        "features": BarChart({name: count / total for name, count in features}),
        "table": Table(["System", "Usual main reason", "Chosen", "Offered the chosen text"], rows, text_columns=2),
    }


@dataclass(frozen=True)
class Matrix:
    """The pairs of systems that the page shows."""

    systems: list[str]
    cells: dict[tuple[str, str], tuple[Cell, str]]
    """[row, column] the cell and its tooltip. Systems that share no scored segment have none."""
    resamples: int


def _matrix(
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
            cells[row, column] = Cell(text, report.verdict(delta, pair.significant, summary.higher_is_better)), tooltip
    return Matrix(systems, cells, method.resamples)


def _from_table(comparison: ComparisonRecord, metric: str, system: str) -> Difference:
    figures = comparison.result(system, metric).model_dump(include=set(Difference.model_fields))
    return Difference(system=system, against=comparison.baseline, **figures)
