"""`combiner run`."""

from typing import Annotated

from typer import Argument, Option

from combiner.cli.options import Device, Jobs, Quiet


def run(
    config: Annotated[str, Argument(metavar="CONFIG.toml", help="The experiment, such as configs/demo.toml.")],
    output: Annotated[
        str, Option("--output", "-o", metavar="DIR", help="The folder for the models, the results and the report.")
    ],
    data: Annotated[str | None, Option(metavar="DIR", help="The corpus folder, in place of the config's.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list the steps, and show which are already done.")] = False,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run the steps on this Dask cluster.")] = None,
    jobs: Jobs = None,
    device: Device = "auto",
    quiet: Quiet = False,
) -> None:
    """Run a whole experiment on a corpus: train, decode, combine and test.

    \b
    combiner run configs/quick.toml --data corpus -o experiment

    If it is interrupted, run the same command again to resume it. `combiner translate` can use the finished folder.
    """
    from combiner.experiment.config import read_config
    from combiner.experiment.report import summary_text
    from combiner.experiment.runner import Experiment
    from nbest.errors import log

    experiment = Experiment(read_config(config), config, output, data)
    if not dry_run:
        print(summary_text(experiment.run(jobs, device, scheduler)))
        return
    for step in experiment.steps():
        print(f"{'cached' if experiment.is_cached(step) else 'to do':6}  {step.name}")
    if not experiment.is_ranked:
        log.info("the best schemes on dev are not known yet, so the first in the config stand in for them")
