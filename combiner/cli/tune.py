"""`combiner tune` and `combiner tune-decoder`."""

from inspect import signature
from typing import Annotated

from typer import Argument, Context, Option

from combiner.arguments import flattened
from combiner.cli import groups, options
from nbest.errors import InputError, listed, look_up

Output = Annotated[str, Option("--output", "-o", metavar="MODEL.json", help="Where to write the model.")]
Restarts = Annotated[int | None, Option("--restarts", metavar="N", min=0, help="How many random restarts MERT makes.")]


def tune(
    context: Context,
    *,
    read_inputs: groups.LaterInputs,
    output: Output,
    metrics: groups.Metrics,
    features: groups.Features,
    scoring: groups.Scoring,
    split: options.Split = None,
    fuse: Annotated[bool, Option("--fuse", help="Also build new candidates from spans of several systems.")] = False,
    max_systems: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            help="Keep only the N systems that combine best, and show the score for each number of systems.",
        ),
    ] = None,
    optimizer: Annotated[
        str,
        Option(
            metavar="NAME",
            help="How to learn the weights: mert, mira, pro or xbleu. `auto` chooses by cross-validation.",
        ),
    ] = "auto",
    restarts: Restarts = None,
    init: Annotated[str | None, Option(metavar="FILE", help="Weights to start from, as in a moses.ini.")] = None,
    decoder: Annotated[str | None, Option(hidden=True)] = None,
    rounds: Annotated[int | None, Option(min=1, hidden=True)] = None,
    verbose: Annotated[bool, Option("--verbose", help="Also print the methods, feature groups and weights.")] = False,
    format: Annotated[str, Option(metavar="text|json", help="The format of the printed report.")] = "text",
    reading: groups.Reading,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    device: options.Device = "auto",
    quiet: options.Quiet = False,
) -> None:
    """Learn on a dev set how to combine systems or rerank an n-best list.

    \b
    combiner tune dev/*.txt --ref dev.ref -o model.json

    It prints the gain to expect on new text. Give the model to `combiner combine`.
    """
    import sys

    from combiner.tuning.preparation import TuneOptions
    from combiner.tuning.summary import FORMATS
    from combiner.tuning.tune import tune
    from nbest.files.writing import check_output, open_output

    if decoder is not None:
        _forward_to_tune_decoder(context)
        return
    if rounds is not None:
        raise InputError("--rounds is for tune-decoder, and fixed lists are tuned once", hint="Leave it out.")
    look_up(FORMATS, format, "--format")
    method = TuneOptions(
        fuse=fuse,
        max_systems=max_systems,
        optimizer=optimizer,
        restarts=restarts,
        init=init,
        seed=seed,
        jobs=jobs,
        device=device,
        _leaves_out_groups=verbose or format == "json",
    )
    inputs, config = read_inputs(), features.config
    read = [*config.complete(inputs).paths(), *features.resources.files(), *scoring.paths(), config.path, init]
    check_output(output, read)
    tuning = tune.parsed(inputs, metrics, reading, features, method, scoring, split=split)
    tuning.model.save(output)
    with open_output(None) as stdout:
        (sys.stderr if output == "-" else stdout).write(tuning.render(format, verbose))


def tune_decoder(
    decoder: Annotated[
        str,
        Argument(
            metavar="COMMAND",
            help="The decoder's command, with {weights} in place of its weights file. It must print an n-best list.",
        ),
    ],
    ref: Annotated[list[str], Option(metavar="FILE", help="A reference translation. Repeat the flag for several.")],
    init: Annotated[str, Option(metavar="FILE", help="The weights to start from, such as a moses.ini.")],
    output: Output,
    optimizer: Annotated[
        str,
        Option(
            metavar="NAME", help="How to learn the weights: mert (default), mira, pro or xbleu.", show_default=False
        ),
    ] = "mert",
    restarts: Restarts = None,
    rounds: Annotated[
        int | None, Option(metavar="N", min=1, help="Stop after N rounds of decoding and tuning. Default: 25.")
    ] = None,
    *,
    metrics: groups.Metrics,
    reading: groups.Reading,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    quiet: options.Quiet = False,
) -> None:
    """Tune the weights of any decoder, such as Moses, by decoding and optimizing in turn."""
    from combiner.decoders import outside
    from combiner.tuning.preparation import TuneOptions
    from nbest.files.writing import open_output

    method = TuneOptions(optimizer=optimizer, restarts=restarts, seed=seed, jobs=jobs)
    tuning = outside.tune_decoder.parsed(
        decoder, ref, init, metrics, reading, method, output=output, rounds=rounds or outside.ROUNDS
    )
    with open_output(None) as stdout:
        stdout.write(str(tuning))


def _forward_to_tune_decoder(context: Context) -> None:
    """`tune --decoder` is the older spelling. A flag that `tune-decoder` lacks is refused."""
    command = flattened(tune_decoder)
    flags = {
        str(parameter.name): parameter
        for parameter in context.command.params
        if context.params[str(parameter.name)] not in (parameter.default, (), [])
    }
    if context.params["features"] == "given":
        del flags["features"]
    if refused := [parameter.opts[0] for name, parameter in flags.items() if name not in signature(command).parameters]:
        names = [flag if flag.startswith("-") else "SYSTEM" for flag in refused]
        hint = "That is for tuning on finished lists. Leave it out."
        raise InputError(f"--decoder cannot be used with {listed(names)}", hint=hint)
    if not {"ref", "init"} <= flags.keys():
        raise InputError("--decoder needs --ref and --init", hint="Give references, and the weights to start from.")
    command(**{name: context.params[name] for name in flags})
