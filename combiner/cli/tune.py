"""`combiner tune`."""

from typing import Annotated

from typer import Option

from combiner.cli import groups, options


def tune(
    *,
    inputs: groups.AllInputs,
    output: Annotated[str, Option("--output", "-o", metavar="MODEL.json", help="Where to write the model.")],
    metrics: groups.Metrics,
    features: groups.Features,
    fuse: Annotated[bool, Option("--fuse", help="Also build new candidates from spans of several systems.")] = False,
    optimizer: Annotated[
        str, Option("--optimizer", metavar="NAME", help="auto (by cross-validation), mert, mira, pro or xbleu.")
    ] = "auto",
    restarts: Annotated[int | None, Option("--restarts", metavar="N", min=0, help="MERT's random restarts.")] = None,
    init: Annotated[
        str | None, Option("--init", metavar="FILE", help="Weights to start from, as in a moses.ini.")
    ] = None,
    reading: groups.Reading,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    device: options.Device = "auto",
    quiet: options.Quiet = False,
) -> None:
    """Learn on a dev set how to combine systems or rerank a list."""
    import sys

    from combiner.tuning.fitting import TuneOptions
    from combiner.tuning.tune import tune
    from nbest.files.writing import check_output, open_output

    config = features.config
    check_output(output, [*config.complete(inputs).paths(), config.path, init, *features.resources.files()])
    own = TuneOptions(fuse=fuse, optimizer=optimizer, restarts=restarts, init=init, seed=seed, jobs=jobs, device=device)
    tuning = tune.parsed(inputs, metrics, reading, features, own)
    tuning.model.save(output)
    with open_output(None) as stdout:
        (sys.stderr if output == "-" else stdout).write(str(tuning))
