"""A comparison as a table with its notes, in text, Markdown and LaTeX."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from combiner.reports import tables
from combiner.reports.figures import Estimate, ForestPlot
from combiner.reports.tables import Cell, Table
from combiner.significance.compatible import BOOTSTRAP_RESAMPLES
from combiner.significance.findings import format_p
from combiner.significance.inference import LEVEL, smallest_p
from combiner.significance.results import ComparisonRecord, MetricResult
from nbest.errors import counted, listed, printable

_SCORE = "the score"
"""The key of the score's column. Its heading is the metric's label, which could equal another column's key."""
_EXTRA_COLUMNS = ("Detectable", "Best")
"""A paper's table and the text for two systems leave these out, since the interval of Δ says much the same."""


def system_label(comparison: ComparisonRecord, name: str) -> str:
    return f"{name} (baseline)" if name == comparison.baseline else name


def has_runs(comparison: ComparisonRecord) -> bool:
    return any(len(result.run_scores) > 1 for system in comparison.systems for result in system.metrics.values())


def results_table(comparison: ComparisonRecord, metric: str, without: Collection[str] = ()) -> Table:
    """A row for each system, best first."""
    ranking, runs = comparison.metrics[metric].ranking, has_runs(comparison)
    rows = [_row(comparison, metric, name, runs) for name in ranking]
    header = [column for column in max(rows, key=len) if column not in without]
    return Table(
        [comparison.metrics[metric].label if column == _SCORE else column for column in header],
        [[row.get(column, "") for column in header] for row in rows],
        marked_row=ranking.index(comparison.baseline),
    )


def _row(comparison: ComparisonRecord, metric: str, name: str, runs: bool) -> dict[str, str | Cell]:
    summary, result = comparison.metrics[metric], comparison.result(name, metric)
    number, (low, high) = f".{summary.decimals}f", result.ci
    style = "strong" if result.ranked_score == comparison.result(summary.ranking[0], metric).ranked_score else ""
    row: dict[str, str | Cell] = {
        "System": system_label(comparison, name),
        _SCORE: Cell(f"{result.score:{number}}", style if result.adjusted is None else ""),
    }
    if comparison.method.sacrebleu_compatible:
        row["Mean ± 95%"] = Cell(f"{(low + high) / 2:{number}} ± {(high - low) / 2:{number}}", "muted")
    else:
        row["95% CI"] = Cell(f"[{low:{number}}, {high:{number}}]", "muted")
    if result.segments_scored is not None:
        row["Scored"] = f"{result.segments_scored:,}"
    if result.adjusted is not None:
        row["Adjusted"] = Cell(f"{result.adjusted:{number}}", style)
    if runs:
        row["Runs"] = str(len(result.run_scores))
        row["s_opt"] = "n/a" if result.s_opt is None else f"{result.s_opt:{number}}"
        row["s_sel"] = f"{result.s_sel:{number}}"
    row |= _against_baseline(result, number, summary.higher_is_better, comparison.method.family_size > 1)
    row["Best"] = f"{result.best_share:.1%}"
    if summary.clusters is not None:
        places = [place for place, cluster in enumerate(summary.clusters, 1) if name in cluster]
        row["Cluster"] = f"{places[0]}–{places[-1]}" if len(places) > 1 else str(places[0])
    return row


def _against_baseline(
    result: MetricResult, number: str, higher_is_better: bool, corrected: bool
) -> dict[str, str | Cell]:
    if result.delta is None or result.delta_ci is None or result.p_value is None or result.p_adjusted is None:
        return {}
    style = verdict(result.delta, result.significant, higher_is_better)
    cells: dict[str, str | Cell] = {
        "Δ": Cell(f"{result.delta:+{number}}", style, starred=bool(result.significant)),
        "95% CI of Δ": Cell("[{}, {}]".format(*(f"{end:+{number}}" for end in result.delta_ci)), "muted"),
        "p": format_p(result.p_value),
    }
    if corrected:
        cells["Holm p"] = format_p(result.p_adjusted)
    if result.p_stratified is not None:
        cells["MultEval p"] = format_p(result.p_stratified)
    if result.segments_compared is not None:
        cells["Shared"] = f"{result.segments_compared:,}"
    cells["Differ"] = f"{result.segments_differing:,}"
    cells["Detectable"] = "n/a" if result.detectable is None else f"{result.detectable:{number}}"
    return cells


def verdict(delta: float, significant: bool | None, higher_is_better: bool) -> str:
    """`better`, `worse`, or nothing where the test cannot tell."""
    return "" if not significant else "better" if (delta > 0) == higher_is_better else "worse"


def difference_plot(results: Mapping[str, Any], metric: Any) -> ForestPlot:
    """Each result's difference from the baseline, under a `MetricSummary` or a `TableMetric`. None is left out."""
    rows = []
    for name, result in results.items():
        if result and result.delta is not None and result.delta_ci is not None:
            style = verdict(result.delta, result.significant, metric.higher_is_better)
            rows.append(Estimate(name, result.delta, result.delta_ci, f"{result.delta:+.{metric.decimals}f}", style))
    return ForestPlot(rows, f"{metric.label} minus the baseline's")


def method_note(comparison: ComparisonRecord, brief: bool = False) -> str:
    """The test, resamples, seed and Holm's family."""
    method = comparison.method
    test = "Paired bootstrap" if method.test == "bootstrap" else "Paired approximate randomization"
    test += " with sacrebleu's formulas" if method.sacrebleu_compatible else ", two-sided"
    units = counted(method.segments, "segment")
    if method.documents is not None:
        units = f"{counted(method.documents, 'document')} ({units})"
    intervals = "" if brief else " Intervals are bootstrap percentiles."
    if method.sacrebleu_compatible:
        draws = method.resamples if method.test == "bootstrap" else BOOTSTRAP_RESAMPLES
        intervals = f" Intervals come from {draws:,} bootstrap resamples."
    family = "between all pairs of systems" if method.all_pairs else "with the baseline"
    complete = all(len(summary.ranking) == len(comparison.systems) for summary in comparison.metrics.values())
    holm = f" Holm's correction covers {'the' if complete else 'up to'} {method.family_size:,} comparisons {family}"
    holm += ", for each metric separately." if len(comparison.metrics) > 1 else "."
    return (
        f"{test}, over {units}; {method.resamples:,} resamples, seed {method.seed}.{intervals}"
        f"{holm if method.family_size > 1 else ''}"
    )


def column_notes(comparison: ComparisonRecord, metric: str, without: Collection[str] = ()) -> dict[str, str]:
    """What the less obvious columns mean."""
    corrected = " after correction" if comparison.method.family_size > 1 else ""
    summary = comparison.metrics[metric]
    follow = "the order follows" if "Best" in without else "the order and Best follow"
    notes = {
        "Scored": "segments that have a score",
        "Adjusted": f"the score allowing for how hard the system's scored segments are; {follow} it",
        "Shared": "segments that the system and the baseline both have; Δ and p use these alone",
        "s_opt": "standard deviation over runs",
        "s_sel": "standard deviation over resampled test sets",
        "Δ": f"difference from the baseline, with * if significant at the 5% level{corrected}",
        "MultEval p": "the stratified test; p is the larger of it and a test that keeps a segment's runs together",
        "Differ": "segments whose text is not the baseline's",
        "Detectable": "smallest true difference that one uncorrected test would find 80% of the time",
        "Best": "share of resamples in which the system is best",
        "Cluster": "the test cannot tell apart systems that share a number",
    }
    shown = {
        column: notes[column] for column in results_table(comparison, metric, without).header[2:] if column in notes
    }
    return shown if summary.higher_is_better else {summary.label: "lower is better"} | shown


def label_table(comparison: ComparisonRecord, metric: str) -> Table:
    """Each system's score and difference from the baseline, in each label."""
    summary, by_label = comparison.metrics[metric], comparison.metrics[metric].by_label or {}
    number = f".{summary.decimals}f"

    def cells(name: str) -> Iterator[str | Cell]:
        for part in by_label.values():
            if (result := part.systems.get(name)) is None:
                yield from ("–", "")
                continue
            leads = result.ranked_score == next(iter(part.systems.values())).ranked_score
            yield Cell(f"{result.ranked_score:{number}}", "strong" if leads else "")
            style = verdict(result.delta or 0, result.significant, summary.higher_is_better)
            yield "" if result.delta is None else Cell(f"{result.delta:+{number}}", style, bool(style))

    return Table(
        ["System", *[summary.label, "Δ"] * len(by_label)],
        [[system_label(comparison, name), *cells(name)] for name in summary.ranking],
        marked_row=summary.ranking.index(comparison.baseline),
        groups=["", *(f"{label} ({part.segments:,})" for label, part in by_label.items() for _ in range(2))],
    )


def label_note(comparison: ComparisonRecord, metric: str) -> str:
    summary, by_label = comparison.metrics[metric], comparison.metrics[metric].by_label or {}
    results = [result for part in by_label.values() for result in part.systems.values()]
    family = sum(result.delta is not None for result in results)
    note = f"{summary.label} by label, with the number of segments."
    if family:
        note += f" *: significant at the 5% level, with Holm's correction for the {counted(family, 'comparison')} here."
    if any(result.adjusted is not None for result in results):
        note += " Scores are adjusted for missing ones, and Δ uses the segments that both systems have."
    units = {label: part.documents or part.segments for label, part in by_label.items()}
    if family and (few := [f"{label} ({count})" for label, count in units.items() if smallest_p(count) > LEVEL]):
        note += f" Too few {comparison.method.units[1]}s for any p-value to reach 5%: {listed(few)}."
    return note


def warning_notes(warnings: Iterable[str]) -> list[str]:
    return [f"Caution: {warning}." for warning in warnings]


def _notes(comparison: ComparisonRecord, metric: str, without: Collection[str] = ()) -> list[str]:
    return [
        method_note(comparison),
        *warning_notes(comparison.warnings),
        " ".join(f"{column}: {note}." for column, note in column_notes(comparison, metric, without).items()),
    ]


def text_report(comparison: ComparisonRecord) -> str:
    blocks, signatures, brief = [], [], len(comparison.systems) <= 2
    without = _EXTRA_COLUMNS if brief else ()
    legend: dict[str, str] = {}
    for metric, summary in comparison.metrics.items():
        blocks += [tables.text_table(results_table(comparison, metric, without)), printable(summary.finding)]
        if summary.by_label:
            blocks += map(tables.text_table, label_table(comparison, metric).split(tables.TERMINAL_WIDTH))
            blocks.append(tables.wrapped(label_note(comparison, metric)))
        signatures.append(printable(f"{summary.label} signature: {summary.signature}"))
        legend = column_notes(comparison, metric, without) | legend
    if brief and "Δ" in legend:
        del legend["Δ"]
        legend = {"*": "significant at the 5% level"} | legend
    columns = " ".join(f"{column}: {note}." for column, note in legend.items())
    notes = filter(None, [method_note(comparison, brief), *warning_notes(comparison.warnings), columns])
    return "\n\n".join([*blocks, "\n".join([*map(tables.wrapped, notes), *signatures])]) + "\n"


def markdown_report(comparison: ComparisonRecord) -> str:
    blocks = []
    for metric, summary in comparison.metrics.items():
        legend = tables.escape_markdown(" ".join([*_notes(comparison, metric), summary.label]))
        blocks += [
            tables.markdown_table(results_table(comparison, metric)),
            tables.escape_markdown(summary.finding),
            f"{legend} signature: {tables.markdown_code(summary.signature)}",
        ]
        if summary.by_label:
            blocks += [
                tables.markdown_table(label_table(comparison, metric)),
                tables.escape_markdown(label_note(comparison, metric)),
            ]
    return "\n\n".join(blocks) + "\n"


def latex_report(comparison: ComparisonRecord) -> str:
    floats = []
    for metric, summary in comparison.metrics.items():
        caption = " ".join([summary.finding, *_notes(comparison, metric, _EXTRA_COLUMNS)])
        signature = f"{summary.label} signature", summary.signature
        parts = results_table(comparison, metric, _EXTRA_COLUMNS).split(tables.LATEX_LIMIT)
        floats.append(tables.latex_table(parts, caption, metric, [signature]))
        if summary.by_label:
            parts = label_table(comparison, metric).split(tables.LATEX_WIDTH)
            floats.append(tables.latex_table(parts, label_note(comparison, metric), f"{metric} by label"))
    return tables.LATEX_NEEDS + "\n\n".join(floats) + "\n"
