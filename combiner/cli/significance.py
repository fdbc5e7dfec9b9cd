"""`combiner significance`, `table` and `oracle`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from combiner.cli import groups, options
from nbest.errors import log, look_up

_FORMAT_OF_SUFFIX = {".json": "json", ".md": "markdown", ".tex": "latex", ".html": "html"}

ReportFormat = Annotated[
    str | None,
    Option("--format", metavar="NAME", help="text, json, markdown, latex or html. Default: by the name after -o."),
]


def _report_format(format: str | None, output: str | None) -> str:
    format = format or _FORMAT_OF_SUFFIX.get(Path(output or "").suffix.lower(), "text")
    return look_up({name: name for name in ("text", *_FORMAT_OF_SUFFIX.values())}, format, "format")


def significance(
    *,
    inputs: groups.ComparedInputs,
    metric: Annotated[
        list[str] | None,
        Option(
            metavar="NAME[=PATH]",
            help="bleu (default), chrf, chrf++, ter, or imported scores as in COMET=PATH. Repeat for several.",
        ),
    ] = None,
    metrics: groups.Tokenizing,
    scoring: groups.Scoring,
    model: Annotated[
        str | None, Option(metavar="FILE", help="Take the metric settings, and the dev-best system as baseline.")
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="Compare with this system. Default: the model's, else the first.")
    ] = None,
    compare: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Test only this system against the baseline. The others still lend their ratings."),
    ] = None,
    test: Annotated[
        str, Option(metavar="ar|bootstrap", help="Approximate randomization, or the paired bootstrap.")
    ] = "ar",
    resamples: Annotated[int | None, Option(metavar="N", help="Default: 10,000, or more for very many pairs.")] = None,
    all_pairs: Annotated[bool, Option("--all-pairs", help="Test every pair of systems, and form clusters.")] = False,
    sacrebleu_compatible: Annotated[
        bool, Option("--sacrebleu-compatible", help="Give sacrebleu's p-values and intervals, faults included.")
    ] = False,
    explain: Annotated[
        str | None, Option(metavar="FILE", help="The file that `combine --explain` wrote.", rich_help_panel="Inputs")
    ] = None,
    by: Annotated[
        str | None,
        Option(metavar="FILE", help="Also test each domain or other label: one a line, or WMT's documents file."),
    ] = None,
    format: ReportFormat = None,
    output: options.Output = None,
    reading: groups.ReadingFirsts,
    seed: options.Seed = 12345,
    jobs: options.Jobs = None,
    device: options.Device = "auto",
    quiet: options.Quiet = False,
) -> None:
    """Test whether systems differ, and write a report.

    An n-best list is judged by its first candidates. NAME#1=PATH and NAME#2=PATH are runs of one system.
    """
    from combiner.significance import comparing
    from nbest.files.writing import check_output, open_output

    format = _report_format(format, output)
    if inputs.sources and format != "html" and not scoring.specs:
        log.warning("--source shows only in the HTML report; give --format html")
    metrics = replace(metrics, metric=metric)
    check_output(output, [*metrics.with_imports(inputs).paths(), *scoring.paths(), model, explain, by])
    testing = comparing.TestOptions(
        test=test, resamples=resamples, all_pairs=all_pairs, sacrebleu_compatible=sacrebleu_compatible, seed=seed
    )
    comparison = comparing.compare.parsed(
        inputs,
        metrics,
        reading,
        testing,
        scoring,
        model=model,
        baseline=baseline,
        compare=compare,
        explain=explain,
        by=by,
        jobs=jobs,
        device=device,
    )
    with open_output(output) as file:
        file.write(comparison.render(format))


def table(
    *,
    results: Annotated[
        list[str],
        Argument(metavar="[NAME=]RESULT.json...", help="What `significance --format json` wrote for each test set."),
    ],
    metric: Annotated[
        list[str] | None,
        Option(metavar="NAME[:decimals=N]", help="Show this metric. Repeat for several. Default: all."),
    ] = None,
    compare: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Show this system beside the baseline. Repeat for more rows, in that order."),
    ] = None,
    format: ReportFormat = None,
    output: options.Output = None,
) -> None:
    """Merge the results of several test sets into the main table of a paper."""
    from combiner.significance.table import tabulate
    from nbest.files.writing import check_output, open_output
    from nbest.loading.naming import split_name

    check_output(output, [split_name(argument)[1] for argument in results])
    text = tabulate(results, metric=metric, compare=compare).render(_report_format(format, output))
    with open_output(output) as file:
        file.write(text)


def oracle(
    *,
    inputs: groups.OracleInputs,
    metrics: groups.Metrics,
    scoring: groups.Scoring,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Also write the oracle's translation here.")
    ] = None,
    reading: groups.ReadingAsIs,
    jobs: options.Jobs = None,
    device: options.Device = "auto",
    quiet: options.Quiet = False,
) -> None:
    """Score a perfect choice in every segment, to see how much combining could gain."""
    from combiner.oracle import find_oracle
    from nbest.files.writing import check_output, open_output, write_lines

    check_output(output, [*metrics.with_imports(inputs).paths(), *scoring.paths()])
    result = find_oracle.parsed(inputs, metrics, reading, scoring, jobs=jobs, device=device)
    if output is not None:
        write_lines(output, result.texts)
    with open_output(None) as stdout:
        (sys.stderr if output == "-" else stdout).write(str(result))
