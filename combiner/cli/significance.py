"""`combiner significance` and `combiner oracle`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from combiner.cli import options

_FORMAT_OF_SUFFIX = {".json": "json", ".md": "markdown", ".tex": "latex", ".html": "html"}


def significance(
    systems: options.Systems,
    ref: options.Refs = None,
    metric: Annotated[
        list[str] | None,
        Option("--metric", metavar="NAME", help="bleu (default), chrf, ter or scores. Repeat for several."),
    ] = None,
    metric_scores: options.MetricScores = None,
    tokenize: options.Tokenize = None,
    lowercase: options.Lowercase = False,
    model: Annotated[
        str | None,
        Option("--model", metavar="FILE", help="Take the metric settings, and the dev-best system as baseline."),
    ] = None,
    baseline: Annotated[
        str | None,
        Option("--baseline", metavar="NAME", help="Compare with this system. Default: the model's, else the first."),
    ] = None,
    docs: options.Docs = None,
    test: Annotated[
        str, Option("--test", metavar="ar|bootstrap", help="Approximate randomization, or the paired bootstrap.")
    ] = "ar",
    resamples: Annotated[
        int | None, Option("--resamples", metavar="N", help="Default: 10,000, or more for very many pairs.")
    ] = None,
    all_pairs: Annotated[bool, Option("--all-pairs", help="Test every pair of systems, and form clusters.")] = False,
    sacrebleu_compatible: Annotated[
        bool, Option("--sacrebleu-compatible", help="Give sacrebleu's p-values and intervals, faults included.")
    ] = False,
    explain: Annotated[
        str | None,
        Option("--explain", metavar="FILE", help="Read the file of `combine --explain`: choices, and winners' scores."),
    ] = None,
    format: Annotated[
        str | None,
        Option("--format", metavar="NAME", help="text, json, markdown, latex or html. Default: by the name after -o."),
    ] = None,
    output: options.Output = None,
    input_format: options.InputFormat = None,
    nbest_size: options.NbestSize = None,
    encoding: options.Encoding = None,
    postprocess: options.Postprocess = None,
    allow_missing: options.AllowMissing = False,
    seed: options.Seed = 12345,
    jobs: options.Jobs = None,
    quiet: options.Quiet = False,
) -> None:
    """Test whether systems differ, and write a report.

    An n-best list is judged by its first candidates. NAME#1=PATH and NAME#2=PATH are runs of one system.
    """
    from combiner.significance import compare
    from combiner.significance.report import renderer
    from nbest.files.writing import check_output, open_output
    from nbest.loading import input_paths

    render = renderer(format or _FORMAT_OF_SUFFIX.get(Path(output or "").suffix.lower(), "text"))
    inputs = input_paths(systems, references=ref or (), docs=docs, metric_scores=metric_scores or ())
    check_output(output, [*inputs, model, explain])
    comparison = compare(
        systems,
        ref or (),
        metric=metric,
        metric_scores=metric_scores or (),
        tokenize=tokenize,
        lowercase=lowercase,
        model=model,
        baseline=baseline,
        docs=docs,
        test=test,
        resamples=resamples,
        all_pairs=all_pairs,
        sacrebleu_compatible=sacrebleu_compatible,
        explain=explain,
        seed=seed,
        jobs=jobs,
        input_format=input_format,
        nbest_size=nbest_size,
        encoding=encoding,
        postprocess=postprocess or (),
        allow_missing=allow_missing,
    )
    with open_output(output) as file:
        file.write(render(comparison))


def oracle(
    systems: options.Systems,
    ref: options.Refs = None,
    metric: options.Metric = "bleu",
    metric_scores: options.MetricScores = None,
    tokenize: options.Tokenize = None,
    lowercase: options.Lowercase = False,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Also write the oracle's translation here.")
    ] = None,
    input_format: options.InputFormat = None,
    nbest_size: options.NbestSize = None,
    top_k: options.TopK = None,
    encoding: options.Encoding = None,
    postprocess: options.Postprocess = None,
    allow_missing: options.AllowMissing = False,
    jobs: options.Jobs = None,
    quiet: options.Quiet = False,
) -> None:
    """Score a perfect choice in every segment, to see how much combining could gain."""
    from combiner.oracle import find_oracle
    from nbest.files.writing import check_output, open_output, write_lines
    from nbest.loading import input_paths

    check_output(output, input_paths(systems, references=ref or (), metric_scores=metric_scores or ()))
    found = find_oracle(
        systems,
        ref or (),
        metric=metric,
        metric_scores=metric_scores or (),
        tokenize=tokenize,
        lowercase=lowercase,
        jobs=jobs,
        input_format=input_format,
        nbest_size=nbest_size,
        top_k=top_k,
        encoding=encoding,
        postprocess=postprocess or (),
        allow_missing=allow_missing,
    )
    if output is not None:
        write_lines(output, found.texts)
    if output == "-":
        print(found, end="", file=sys.stderr)
    else:
        with open_output(None) as file:
            file.write(str(found))
