"""The HTML report of a Comparison."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from combiner.reports.figures import BarChart, Estimate, ForestPlot, LineChart
from combiner.reports.page import render_page
from combiner.reports.tables import Cell, Table
from combiner.significance.analysis import Analysis
from combiner.significance.differences import mark_differences
from combiner.significance.evidence import Evidence, Measured
from combiner.significance.explanations import Explanation
from combiner.significance.findings import format_p
from combiner.significance.inference import resamples_needed
from combiner.significance.report import column_notes, has_runs, method_note, results_table, verdict, warning_notes
from combiner.significance.results import Comparison, Difference
from combiner.significance.segments import largest_changes, scores_by_length

_LINES = 5
_EXAMPLES, _EXAMPLES_OF_OTHERS = 5, 3
_FEATURES = 10


def significance_page(comparison: Comparison) -> str:
    """A Comparison read back from JSON has no segments, and its page leaves out the parts that need them."""
    evidence = comparison._evidence
    measured = {own.metric.name: own for own in evidence.measured} if evidence else {}
    return render_page(
        "significance.html",
        comparison=comparison,
        method_note=method_note(comparison),
        warnings=warning_notes(comparison),
        has_runs=has_runs(comparison),
        metrics=[_metric_part(comparison, name, measured.get(name)) for name in comparison.metrics],
        evidence=evidence,
        changes=_changes(comparison, evidence) if evidence else [],
        choices=_choices(evidence.explanations) if evidence and evidence.explanations else None,
        mark_differences=mark_differences,
        main_reasons=_main_reasons,
    )


def forest_plot(comparison: Comparison, metric: str) -> ForestPlot:
    """Each system's difference from the baseline, best first."""
    summary, rows = comparison.metrics[metric], []
    for name in summary.ranking:
        result = comparison.result(name, metric)
        if result.delta is not None and result.delta_ci is not None:
            style = verdict(result.delta, result.significant, summary.higher_is_better)
            rows.append(Estimate(name, result.delta, result.delta_ci, f"{result.delta:+.{summary.decimals}f}", style))
    return ForestPlot(rows, f"{summary.label} minus the baseline's")


def _metric_part(comparison: Comparison, metric: str, measured: Measured | None) -> dict[str, Any]:
    summary, evidence = comparison.metrics[metric], comparison._evidence
    shares = {name: comparison.result(name, metric).best_share for name in summary.ranking}
    pairs, method = summary.pairs, comparison.method
    if pairs is None and evidence and measured:
        resamples = max(method.resamples, resamples_needed(math.comb(len(shares), 2)))
        method = method.model_copy(update={"all_pairs": True, "resamples": resamples})
        pairs, _ = Analysis(evidence, measured, method, comparison.baseline).all_pairs()
    return {
        "name": metric,
        "summary": summary,
        "table": results_table(comparison, metric),
        "notes": column_notes(comparison, metric),
        "forest": forest_plot(comparison, metric),
        "shares": BarChart({name: share for name, share in shares.items() if share > 0}),
        "matrix": _matrix(comparison, metric, pairs) if pairs else None,
        "matrix_resamples": method.resamples,
        "lengths": _lengths(comparison, evidence, measured) if evidence and measured else None,
    }


def _matrix(
    comparison: Comparison, metric: str, pairs: Sequence[Difference]
) -> dict[tuple[str, str], tuple[Cell, str]]:
    """[row, column] the cell and its tooltip."""
    summary, cells = comparison.metrics[metric], {}
    decimals = summary.decimals - (len(summary.ranking) > 12)
    for pair in pairs:
        for row, column, sign in ((pair.system, pair.against, 1), (pair.against, pair.system, -1)):
            delta, (low, high) = sign * pair.delta + 0.0, sorted(sign * end + 0.0 for end in pair.delta_ci)
            tooltip = (
                f"{row} minus {column}: {delta:+.{summary.decimals}f} "
                f"[{low:+.{summary.decimals}f}, {high:+.{summary.decimals}f}], Holm p {format_p(pair.p_adjusted)}, "
                f"{pair.segments_differing:,} segments differ"
            )
            style = verdict(delta, pair.significant, summary.higher_is_better)
            cells[row, column] = Cell(f"{delta:+.{decimals}f}", style), tooltip
    return cells


def _in_order_of_interest(comparison: Comparison, metric: str) -> list[str]:
    """The systems other than the baseline."""
    others = [name for name in comparison.metrics[metric].ranking if name != comparison.baseline]
    return sorted(others, key=lambda name: name != comparison.focus)


def _lengths(comparison: Comparison, evidence: Evidence, measured: Measured) -> tuple[LineChart, Table]:
    summary, found = comparison.metrics[measured.metric.name], scores_by_length(evidence, measured, comparison.baseline)
    ranges = [f"{low}–{high}" if low < high else str(low) for low, high in found.ranges]
    drawn = _in_order_of_interest(comparison, measured.metric.name)[: _LINES - 1]
    drawn.insert(1, comparison.baseline)
    rows = [[name, *(f"{score:.{summary.decimals}f}" for score in found.scores[name])] for name in summary.ranking]
    sizes = [Cell(text, "muted") for text in ("Segments", *(f"{size:,}" for size in found.sizes))]
    return (
        LineChart(ranges, {name: found.scores[name] for name in drawn}, found.unit.capitalize(), summary.label),
        Table(["System", *ranges], [*rows, sizes], marked_row=summary.ranking.index(comparison.baseline)),
    )


def _changes(comparison: Comparison, evidence: Evidence) -> list[tuple[str, Any]]:
    measured = evidence.measured[0]
    return [
        (
            name,
            largest_changes(evidence, measured, name, comparison.baseline, _EXAMPLES_OF_OTHERS if place else _EXAMPLES),
        )
        for place, name in enumerate(_in_order_of_interest(comparison, measured.metric.name))
    ]


def _main_reasons(record: Explanation, most: int = 3) -> list[tuple[str, float]]:
    """The features that did most for the winner."""
    favouring = [(feature, value) for feature, value in record.reasons.items() if value is not None and value > 0]
    return sorted(favouring, key=lambda reason: -reason[1])[:most]


def _choices(explanations: Sequence[Explanation]) -> dict[str, Any]:
    total = len(explanations)
    chosen = Counter(record.system for record in explanations)
    offered = Counter(system for record in explanations for system in set(record.agreeing))
    # Among systems with the same text the first by name wins, which says nothing about them.
    credit: defaultdict[str, float] = defaultdict(float)
    for record in explanations:
        for system in (sharing := record.agreeing or [record.system]):
            credit[system] += 1 / len(sharing) / total
    deciding = [(record.system, feature) for record in explanations for feature, _ in _main_reasons(record, 1)]

    def usual_reason(system: str) -> str:
        counts = Counter(feature for winner, feature in deciding if winner == system)
        return counts.most_common(1)[0][0] if counts else ""

    rows = [
        [name, usual_reason(name), f"{chosen[name]:,}", f"{offered[name]:,}"]
        for name in sorted(chosen.keys() | offered.keys(), key=lambda name: (-chosen[name], name))
    ]
    features = Counter(feature for _, feature in deciding).most_common(_FEATURES)
    return {
        "systems": BarChart(dict(sorted(credit.items(), key=lambda item: -item[1]))),
        "features": BarChart({name: count / total for name, count in features}),
        "table": Table(["System", "Usual main reason", "Chosen", "Offered the chosen text"], rows, text_columns=2),
    }
