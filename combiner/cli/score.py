"""`combiner score`."""

from typing import Annotated

from typer import Option

from combiner.cli import groups, options


def score(
    *,
    inputs: groups.ScoredInputs,
    scoring: groups.Scoring,
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="Write DIR/SCORER/SYSTEM.txt.")],
    scheduler: Annotated[
        str | None, Option("--scheduler", metavar="ADDRESS", help="Spread the work over this Dask cluster.")
    ] = None,
    reading: groups.ReadingFirsts,
    jobs: options.Jobs = None,
    device: options.Device = "auto",
    quiet: options.Quiet = False,
) -> None:
    """Score every candidate, and write the folders that --scores reads.

    With --ref, a scorer that reads references writes a folder for --metric.
    """
    from combiner.rescoring.score_files import write_scores

    write_scores(output, inputs, reading, scoring.open(device, jobs), scheduler)
