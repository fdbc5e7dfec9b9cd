"""`combiner score`, and the flag that names scorers."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from combiner.arguments import Expand
from combiner.cli import groups, options

if TYPE_CHECKING:
    from features.scorers import ScorerOptions
    from nbest.loading import Inputs


def _scoring(*, scorer: options.Scorers = None) -> "ScorerOptions":
    from features.scorers import ScorerOptions

    return ScorerOptions.of(scorer=scorer)


Scoring = Annotated["ScorerOptions", Expand(_scoring)]
_Inputs = Annotated["Inputs", Expand(groups._inputs, without=("docs", "scores", "metric_scores"))]


def score(
    *,
    inputs: _Inputs,
    scoring: Scoring,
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
