"""`combiner run`."""

from typing import Annotated

from typer import Argument, Option

from combiner.cli.options import Device, Jobs, Quiet


def run(
    config: Annotated[str, Argument(metavar="CONFIG.toml", help="The experiment, such as configs/demo.toml.")],
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="For the steps, results and report.")],
    data: Annotated[str | None, Option(metavar="DIR", help="The corpus folder, in place of the config's.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the steps, and which are cached.")] = False,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run the steps on this Dask cluster.")] = None,
    jobs: Jobs = None,
    device: Device = "auto",
    quiet: Quiet = False,
) -> None:
    """Run the whole experiment: train, decode, combine and test. The same command resumes."""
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
