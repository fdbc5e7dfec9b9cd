"""`combiner score`, `features` and `weights`: what other tools need from a pool or a model."""

from typing import Annotated

from typer import Argument, Option

from combiner.cli import groups, options


def score(
    *,
    inputs: groups.ScoredInputs,
    scoring: groups.Scoring,
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="Write DIR/SCORER/SYSTEM.txt.")],
    split: options.Split = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Spread the work over this Dask cluster.")] = None,
    reading: groups.ReadingFirsts,
    jobs: options.Jobs = None,
    device: options.Device = "auto",
    quiet: options.Quiet = False,
) -> None:
    """Score every candidate with a model or a program, and save the scores.

    \b
    combiner score test/*.txt --source test.src --scorer qe=llm:MODEL -o scores

    Other commands then read them with --scores qe=scores/qe. Scores that were made with --ref are read with --metric.
    """
    from combiner.rescoring.score_files import write_scores

    write_scores(output, inputs, reading, scoring.open(device, jobs), scheduler, split)


def features(
    *,
    inputs: groups.NewInputs,
    output: Annotated[
        str, Option("--output", "-o", metavar="PATH", help="The file to write, or the folder with --format parallel.")
    ],
    model: Annotated[
        str | None, Option(metavar="MODEL.json", help="Write this model's features, and its score.")
    ] = None,
    format: Annotated[
        str,
        Option(
            metavar="NAME",
            help="Write an n-best list (moses or jsonl), or source and target files for another tool to score "
            "(parallel).",
        ),
    ] = "moses",
    scorer: options.Scorers = None,
    features: groups.Features,
    metrics: groups.Tokenizing,
    reading: groups.Reading,
    jobs: options.Jobs = None,
    device: options.Device = "auto",
    quiet: options.Quiet = False,
) -> None:
    """Write every candidate with its features, or as parallel text for an outside scorer."""
    from combiner.rescoring.features import FeatureExport

    FeatureExport(output, format, model, scorer, jobs, device).write(inputs, reading, metrics, features)


def weights(
    model: Annotated[str, Argument(metavar="MODEL.json", help="A model that `combiner tune` wrote.")],
    format: Annotated[
        str, Option(metavar="text|moses", help="Print a table, or the [weight] section of a moses.ini.")
    ] = "text",
    output: options.Output = None,
) -> None:
    """Show a model's weights."""
    from combiner.model.model import Model
    from combiner.model.weights import write_moses_weights
    from combiner.tuning.summary import weight_table
    from nbest.errors import check_choice
    from nbest.files.writing import check_output, open_output

    check_choice(("text", "moses"), format, "--format")
    check_output(output, [model])
    loaded = Model.load(model)
    with open_output(output) as file:
        if format == "moses":
            write_moses_weights(file, loaded)
        else:
            file.writelines(f"{line}\n" for line in weight_table(loaded))
