"""`combiner table`."""

from typing import Annotated

from typer import Argument, Option

from combiner.cli import options
from combiner.cli.significance import ReportFormat, report_format


def table(
    *,
    results: Annotated[
        list[str],
        Argument(metavar="[NAME=]RESULT.json...", help="What `significance --format json` wrote for each test set."),
    ],
    metric: Annotated[
        list[str] | None, Option("--metric", metavar="NAME", help="Show this metric. Repeat for several. Default: all.")
    ] = None,
    format: ReportFormat = None,
    output: options.Output = None,
) -> None:
    """Merge the results of several test sets into the main table of a paper."""
    from combiner.significance.table import tabulate
    from nbest.files.writing import check_output, open_output
    from nbest.loading.naming import split_name

    check_output(output, [split_name(argument)[1] for argument in results])
    text = tabulate(results, metric=metric).render(report_format(format, output))
    with open_output(output) as file:
        file.write(text)
