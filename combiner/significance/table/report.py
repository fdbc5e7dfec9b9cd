"""The main table: its records, which are its JSON, and every other format."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from combiner.reports import tables
from combiner.reports.tables import Cell, Table
from combiner.significance.report import difference_plot, verdict, warning_notes
from combiner.significance.results import Interval
from nbest.errors import counted, look_up, printable
from nbest.files.schema import Schema

_DASH = "–"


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


class MainTable(Schema):
    """The result of `tabulate`. Printing it gives the text."""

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

    def render(self, format: str = "text") -> str:
        """The table as `text`, `json`, `markdown`, `latex` or `html`."""
        renderers = {"text": _text, "json": _json, "markdown": _markdown, "latex": _latex, "html": _html}
        return look_up(renderers, format, "format")(self)

    def __str__(self) -> str:
        return self.render()


def _grid(table: MainTable) -> Table:
    """Where the baselines differ, a first row holds each set's own."""
    names: list[str | None] = [*table.systems] if table.baseline else [None, *table.systems]
    marked = names.index(table.baseline)
    rows: list[list[str | Cell]] = [[name or "Each set's baseline"] for name in names]
    if table.baseline:
        rows[marked] = [f"{table.baseline} (baseline)"]
    header, groups = ["System"], [""]
    for metric in table.metrics.values():
        for name, column in metric.sets.items():
            header.append(name)
            for row, system in zip(rows, names, strict=True):
                row.append(_cell(column.systems.get(system or column.baseline), metric))
        if metric.average:
            header += ["Avg.", "95%"]
            for row, system in zip(rows, names, strict=True):
                entry = metric.average.get(system) if system else metric.baseline_average
                margin = f"±{(entry.ci[1] - entry.ci[0]) / 2:.{metric.decimals}f}" if entry and entry.ci else ""
                row += [_cell(entry, metric), Cell(margin, "muted")]
        heading = metric.label if metric.higher_is_better else f"{metric.label} (lower is better)"
        groups += [heading] * (len(header) - len(groups))
    return Table(header, rows, marked_row=marked, groups=groups)


def _cell(entry: TableEntry | None, metric: TableMetric) -> Cell:
    if entry is None:
        return Cell(_DASH, "muted")
    outcome = verdict(entry.delta or 0, entry.significant, metric.higher_is_better)
    star = "†" if outcome == "worse" else "*"
    return Cell(f"{entry.score:.{metric.decimals}f}", "strong" if entry.best else "", bool(outcome), star)


def _legend(table: MainTable, best: str = "The best in each column is in bold.") -> str:
    sentences = [
        f"{' and '.join(metric.label for metric in table.metrics.values())} on {counted(len(table.sets), 'test set')}.",
        best,
    ]
    if table.family_size:
        sentences.append(
            f"Marks: significantly better (*) or worse (†) than {table.baseline or _baselines(table)} at the 5% level, "
            f"with Holm's correction for the table's {counted(table.family_size, 'comparison')}."
        )
    sentences += table.notes
    if any(metric.average for metric in table.metrics.values()):
        sentences.append(
            "Avg.: the mean over the sets, ± half of its 95% interval. Its marks come from the paired differences, "
            "which are more precise than those intervals."
        )
    if any(cell.text == _DASH for row in _grid(table).cells for cell in row[1:]):
        sentences.append("A dash: a set lacks the system, which then has no average.")
    return " ".join(filter(None, sentences))


def _baselines(table: MainTable) -> str:
    pairs = [f"{name}: {column.baseline}" for metric in table.metrics.values() for name, column in metric.sets.items()]
    return f"the set's own baseline ({'; '.join(dict.fromkeys(pairs))})"


def _signatures(table: MainTable) -> Iterator[tuple[str, str]]:
    """Pairs of a heading and a signature."""
    for metric in table.metrics.values():
        sets = defaultdict(list)
        for name, column in metric.sets.items():
            sets[column.signature].append(name)
        for signature, names in sets.items():
            yield f"{metric.label} signature" + (f" for {', '.join(names)}" if len(sets) > 1 else ""), signature


def _text(table: MainTable) -> str:
    grid = _grid(table)
    rows = [
        [replace(cell, text=f"•{cell.text}") if cell.style == "strong" else cell for cell in row] for row in grid.cells
    ]
    parts = replace(grid, rows=rows).split(tables.TERMINAL_WIDTH)
    notes = [_legend(table, "The best in each column has a dot."), *warning_notes(table.warnings)]
    lines = [
        *map(tables.wrapped, notes),
        *(printable(f"{whose}: {signature}") for whose, signature in _signatures(table)),
    ]
    return "\n\n".join([*map(tables.text_table, parts), "\n".join(lines)]) + "\n"


def _json(table: MainTable) -> str:
    return table.model_dump_json(indent=1) + "\n"


def _caption(table: MainTable) -> str:
    return " ".join([_legend(table), *(f"{whose}: {signature}." for whose, signature in _signatures(table))])


def _markdown(table: MainTable) -> str:
    notes = map(tables.escape_markdown, [_caption(table), *warning_notes(table.warnings)])
    return "\n\n".join([tables.markdown_table(_grid(table)), *notes]) + "\n"


def _latex(table: MainTable) -> str:
    """Cautions are for the author, so they are comments."""
    comments = "".join(f"% {tables.escape_latex(caution)}\n" for caution in warning_notes(table.warnings))
    label = "-".join(["main", *table.metrics])
    body = tables.latex_table(_grid(table).split(tables.LATEX_WIDTH), _legend(table), label, list(_signatures(table)))
    return f"{tables.LATEX_NEEDS}{comments}{body}\n"


def _html(table: MainTable) -> str:
    from combiner.reports.page import render_page

    plots = {
        metric.label: difference_plot({name: metric.average.get(name) for name in table.systems}, metric)
        for metric in table.metrics.values()
    }
    return render_page(
        "table.html",
        __package__,
        table=table,
        grid=_grid(table),
        legend=_legend(table),
        cautions=warning_notes(table.warnings),
        signatures=list(_signatures(table)),
        plots={label: plot for label, plot in plots.items() if plot.rows},
    )
