"""`combiner significance`, `table` and `oracle`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from combiner.cli import groups, options
from nbest.errors import check_choice, log

_FORMAT_OF_SUFFIX = {".json": "json", ".md": "markdown", ".tex": "latex", ".html": "html"}

ReportFormat = Annotated[
    str | None,
    Option(
        "--format",
        metavar="NAME",
        help="The report's format: text, json, markdown, latex or html. "
        "By default it follows the suffix of the -o file.",
    ),
]


def _report_format(format: str | None, output: str | None) -> str:
    format = format or _FORMAT_OF_SUFFIX.get(Path(output or "").suffix.lower(), "text")
    return check_choice(("text", *_FORMAT_OF_SUFFIX.values()), format, "format")


def significance(
    *,
    inputs: groups.ComparedInputs,
    metric: Annotated[
        list[str] | None,
        Option(
            metavar="NAME[=PATH]",
            help="The metric: bleu (default), chrf, chrf++, ter, the name of a --scorer, or scores from files, as in "
            "COMET=PATH. Repeat the flag for several.",
        ),
    ] = None,
    metrics: groups.Tokenizing,
    scoring: groups.Scoring,
    model: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Use this model's metric settings, and take the system that was best on its dev set as the baseline.",
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Compare the others with this system. "
            "The default is the model's best system, or else the first one listed.",
        ),
    ] = None,
    compare: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Test only this system against the baseline. Where another system has the same text, its imported "
            "score is still used. Repeat the flag for several.",
        ),
    ] = None,
    test: Annotated[
        str, Option(metavar="ar|bootstrap", help="Test by approximate randomization or by the paired bootstrap.")
    ] = "ar",
    resamples: Annotated[
        int | None,
        Option(metavar="N", help="How many random resamples to draw. Default: 10,000, or more for very many pairs."),
    ] = None,
    all_pairs: Annotated[
        bool, Option("--all-pairs", help="Test every pair of systems, and group those that cannot be told apart.")
    ] = False,
    sacrebleu_compatible: Annotated[
        bool,
        Option(
            "--sacrebleu-compatible",
            help="Reproduce sacrebleu's p-values and intervals. "
            "Its tests count ties as evidence, so use this only to match a figure.",
        ),
    ] = False,
    explain: Annotated[
        str | None, Option(metavar="FILE", help="The file that `combine --explain` wrote.", rich_help_panel="Inputs")
    ] = None,
    by: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Also test each domain or other part of the test set. "
            "Give a file with one label per segment, or WMT's documents file.",
        ),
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

    \b
    combiner significance baseline.txt combined.txt --ref test.ref

    An n-best list is judged by its first candidates. To give several training runs of one system, write
    NAME#1=PATH NAME#2=PATH.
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
        Option(metavar="NAME[:decimals=N]", help="Show this metric. Repeat the flag for several. Default: all."),
    ] = None,
    compare: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Show this system beside the baseline. Repeat for more rows, in that order."),
    ] = None,
    format: ReportFormat = None,
    output: options.Output = None,
) -> None:
    """Merge the results of several test sets into the main table of a paper.

    \b
    combiner table en-de.json zh-en.json -o table.tex
    """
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
    """Score a perfect choice in every segment, to see how much combining could gain.

    \b
    combiner oracle dev/*.txt --ref dev.ref
    """
    from combiner.oracle import find_oracle
    from nbest.files.writing import check_output, open_output, write_lines

    check_output(output, [*metrics.with_imports(inputs).paths(), *scoring.paths()])
    result = find_oracle.parsed(inputs, metrics, reading, scoring, jobs=jobs, device=device)
    if output is not None:
        write_lines(output, result.texts)
    with open_output(None) as stdout:
        (sys.stderr if output == "-" else stdout).write(str(result))
