"""The main table in every format."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from combiner.reports.tables import (
    LATEX_NEEDS,
    LATEX_WIDTH,
    TERMINAL_WIDTH,
    Cell,
    Table,
    escape_latex,
    escape_markdown,
    latex_table,
    markdown_table,
    text_table,
    wrapped,
)
from combiner.significance.report import difference_plot, verdict, warning_notes
from combiner.significance.table.results import TableEntry, TableMetric, TableRecord
from nbest.errors import counted, look_up, printable

_DASH = "–"


class MainTable(TableRecord):
    """The result of `tabulate`. Printing it gives the text."""

    def render(self, format: str = "text") -> str:
        """The table as `text`, `json`, `markdown`, `latex` or `html`."""
        renderers: dict[str, Callable[[TableRecord], str]] = {
            "text": _text,
            "json": lambda table: table.model_dump_json(indent=1) + "\n",
            "markdown": _markdown,
            "latex": _latex,
            "html": _html,
        }
        return look_up(renderers, format, "format")(self)

    def __str__(self) -> str:
        return self.render()


def _grid(table: TableRecord) -> Table:
    """The first row is the baseline's, or holds each set's baseline where they differ."""
    names = [name for name in table.systems if name != table.baseline]
    rows: list[list[str | Cell]] = [[f"{table.baseline} (baseline)" if table.baseline else "Each set's baseline"]]
    rows += [[name] for name in names]
    header, groups = ["System"], [""]
    for metric in table.metrics.values():
        for name, column in metric.sets.items():
            header.append(name)
            for row, system in zip(rows, [column.baseline, *names], strict=True):
                row.append(_cell(column.systems.get(system), metric))
        if metric.average:
            header += ["Avg.", "95%"]
            first = metric.average[table.baseline] if table.baseline else metric.baseline_average
            for row, entry in zip(rows, [first, *map(metric.average.get, names)], strict=True):
                margin = f"±{(entry.ci[1] - entry.ci[0]) / 2:.{metric.decimals}f}" if entry and entry.ci else ""
                row += [_cell(entry, metric), Cell(margin, "muted")]
        heading = metric.label if metric.higher_is_better else f"{metric.label} (lower is better)"
        groups += [heading] * (len(header) - len(groups))
    return Table(header, rows, marked_row=0, groups=groups)


def _cell(entry: TableEntry | None, metric: TableMetric) -> Cell:
    if entry is None:
        return Cell(_DASH, "muted")
    outcome = verdict(entry.delta or 0, entry.significant, metric.higher_is_better)
    star = "†" if outcome == "worse" else "*"
    return Cell(f"{entry.score:.{metric.decimals}f}", "strong" if entry.best else "", bool(outcome), star)


def _legend(table: TableRecord, best: str = "The best in each column is in bold.") -> str:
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


def _baselines(table: TableRecord) -> str:
    pairs = [f"{name}: {column.baseline}" for metric in table.metrics.values() for name, column in metric.sets.items()]
    return f"the set's own baseline ({'; '.join(dict.fromkeys(pairs))})"


def _signatures(table: TableRecord) -> Iterator[tuple[str, str]]:
    """Pairs of a heading and a signature."""
    for metric in table.metrics.values():
        sets = defaultdict(list)
        for name, column in metric.sets.items():
            sets[column.signature].append(name)
        for signature, names in sets.items():
            yield f"{metric.label} signature" + (f" for {', '.join(names)}" if len(sets) > 1 else ""), signature


def _text(table: TableRecord) -> str:
    grid = _grid(table)
    rows = [
        [replace(cell, text=f"•{cell.text}") if cell.style == "strong" else cell for cell in row] for row in grid.cells
    ]
    panels = replace(grid, rows=rows).panels(TERMINAL_WIDTH)
    notes = [_legend(table, "The best in each column has a dot."), *warning_notes(table.warnings)]
    lines = [*map(wrapped, notes), *(printable(f"{whose}: {signature}") for whose, signature in _signatures(table))]
    return "\n\n".join([*map(text_table, panels), "\n".join(lines)]) + "\n"


def _caption(table: TableRecord) -> str:
    return " ".join([_legend(table), *(f"{whose}: {signature}." for whose, signature in _signatures(table))])


def _markdown(table: TableRecord) -> str:
    notes = map(escape_markdown, [_caption(table), *warning_notes(table.warnings)])
    return "\n\n".join([markdown_table(_grid(table)), *notes]) + "\n"


def _latex(table: TableRecord) -> str:
    """Cautions are for the author, so they are comments."""
    comments = "".join(f"% {escape_latex(caution)}\n" for caution in warning_notes(table.warnings))
    label = "-".join(["main", *table.metrics])
    return f"{LATEX_NEEDS}{comments}{latex_table(_grid(table).panels(LATEX_WIDTH), _caption(table), label)}\n"


def _html(table: TableRecord) -> str:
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
