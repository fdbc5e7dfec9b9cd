"""A comparison as a table with its notes, in text, Markdown and LaTeX."""

import textwrap

from combiner.reports.tables import Cell, Table, escape_markdown, latex_table, markdown_table, printable, text_table
from combiner.significance.compatible import BOOTSTRAP_RESAMPLES
from combiner.significance.findings import format_p
from combiner.significance.results import ComparisonRecord, MetricResult
from nbest.errors import counted

_TEXT_WIDTH = 100


def has_runs(comparison: ComparisonRecord) -> bool:
    return any(len(comparison.result(system.name).run_scores) > 1 for system in comparison.systems)


def results_table(comparison: ComparisonRecord, metric: str) -> Table:
    """A row for each system, best first."""
    ranking = comparison.metrics[metric].ranking
    rows = [_row(comparison, metric, name) for name in ranking]
    header = max(rows, key=len)
    return Table(
        list(header),
        [[row.get(column, "") for column in header] for row in rows],
        marked_row=ranking.index(comparison.baseline),
    )


def _row(comparison: ComparisonRecord, metric: str, name: str) -> dict[str, str | Cell]:
    summary, result = comparison.metrics[metric], comparison.result(name, metric)
    number, (low, high) = f".{summary.decimals}f", result.ci
    leads = result.score == comparison.result(summary.ranking[0], metric).score
    row: dict[str, str | Cell] = {
        "System": f"{name} (baseline)" if name == comparison.baseline else name,
        summary.label: Cell(f"{result.score:{number}}", "strong" if leads else ""),
    }
    if comparison.method.sacrebleu_compatible:
        row["Mean ± 95%"] = Cell(f"{(low + high) / 2:{number}} ± {(high - low) / 2:{number}}", "muted")
    else:
        row["95% CI"] = Cell(f"[{low:{number}}, {high:{number}}]", "muted")
    if has_runs(comparison):
        row["Runs"] = str(len(result.run_scores))
        row["s_opt"] = "n/a" if result.s_opt is None else f"{result.s_opt:{number}}"
        row["s_sel"] = f"{result.s_sel:{number}}"
    row |= _against_baseline(result, number, summary.higher_is_better, comparison.method.family_size > 1)
    row["Best"] = f"{result.best_share:.1%}"
    if summary.clusters is not None:
        own = [place for place, cluster in enumerate(summary.clusters, 1) if name in cluster]
        row["Cluster"] = f"{own[0]}–{own[-1]}" if len(own) > 1 else str(own[0])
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
    cells["Differ"] = f"{result.segments_differing:,}"
    cells["Detectable"] = "n/a" if result.detectable is None else f"{result.detectable:{number}}"
    return cells


def verdict(delta: float, significant: bool | None, higher_is_better: bool) -> str:
    """`better`, `worse`, or nothing where the test cannot tell."""
    return "" if not significant else "better" if (delta > 0) == higher_is_better else "worse"


def method_note(comparison: ComparisonRecord) -> str:
    """The test, resamples, seed and Holm's family."""
    method = comparison.method
    test = "Paired bootstrap" if method.test == "bootstrap" else "Paired approximate randomization"
    test += " with sacrebleu's formulas" if method.sacrebleu_compatible else ", two-sided"
    units = counted(method.segments, "segment")
    if method.documents is not None:
        units = f"{counted(method.documents, 'document')} ({units})"
    intervals = "Intervals are bootstrap percentiles."
    if method.sacrebleu_compatible:
        draws = method.resamples if method.test == "bootstrap" else BOOTSTRAP_RESAMPLES
        intervals = f"Intervals come from {draws:,} bootstrap resamples."
    family = "between all pairs of systems" if method.all_pairs else "with the baseline"
    holm = f" Holm's correction covers the {method.family_size:,} comparisons {family}"
    holm += ", for each metric separately." if len(comparison.metrics) > 1 else "."
    return (
        f"{test}, over {units}; {method.resamples:,} resamples, seed {method.seed}. {intervals}"
        f"{holm if method.family_size > 1 else ''}"
    )


def column_notes(comparison: ComparisonRecord, metric: str) -> dict[str, str]:
    """What the less obvious columns mean."""
    corrected = " after correction" if comparison.method.family_size > 1 else ""
    lower = "" if comparison.metrics[metric].higher_is_better else " (lower is better)"
    notes = {
        "s_opt": "standard deviation over runs",
        "s_sel": "standard deviation over resampled test sets",
        "Δ": f"difference from the baseline{lower}, with * if significant at the 5% level{corrected}",
        "MultEval p": "the stratified test; p is the larger of it and a test that keeps a segment's runs together",
        "Differ": "segments whose text is not the baseline's",
        "Detectable": "smallest true difference that one uncorrected test would find 80% of the time",
        "Best": "share of resamples in which the system is best",
        "Cluster": "the test cannot tell apart systems that share a number",
    }
    return {column: notes[column] for column in results_table(comparison, metric).header if column in notes}


def warning_notes(comparison: ComparisonRecord) -> list[str]:
    return [f"Caution: {warning}." for warning in comparison.warnings]


def _notes(comparison: ComparisonRecord, metric: str) -> list[str]:
    summary = comparison.metrics[metric]
    return [
        method_note(comparison),
        *warning_notes(comparison),
        " ".join(f"{column}: {note}." for column, note in column_notes(comparison, metric).items()),
        f"{summary.label} signature: {summary.signature}",
    ]


def text_report(comparison: ComparisonRecord) -> str:
    def wrapped(note: str) -> str:
        return textwrap.fill(printable(note), _TEXT_WIDTH, break_long_words=False, break_on_hyphens=False)

    blocks, signatures = [], []
    legend: dict[str, str] = {}
    for metric, summary in comparison.metrics.items():
        blocks += [text_table(results_table(comparison, metric)), printable(summary.finding)]
        signatures.append(f"{summary.label} signature: {summary.signature}")
        legend = column_notes(comparison, metric) | legend
    notes = map(wrapped, [method_note(comparison), *warning_notes(comparison)])
    lines = [*notes, *(f"{column}: {note}" for column, note in legend.items()), *signatures]
    return "\n\n".join([*blocks, "\n".join(lines)]) + "\n"


def markdown_report(comparison: ComparisonRecord) -> str:
    blocks = []
    for metric, summary in comparison.metrics.items():
        *notes, _ = _notes(comparison, metric)
        blocks += [
            markdown_table(results_table(comparison, metric)),
            escape_markdown(summary.finding),
            f"{escape_markdown(' '.join(notes))} {summary.label} signature: `{summary.signature}`",
        ]
    return "\n\n".join(blocks) + "\n"


def latex_report(comparison: ComparisonRecord) -> str:
    tables = (
        latex_table(results_table(comparison, metric), " ".join([summary.finding, *_notes(comparison, metric)]))
        for metric, summary in comparison.metrics.items()
    )
    return (
        "% Needs \\usepackage{booktabs}. With graphicx too, a wide table shrinks to fit.\n" + "\n\n".join(tables) + "\n"
    )
