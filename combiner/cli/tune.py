"""`combiner tune`."""

from typing import Annotated

from typer import Context, Option

from combiner.cli import groups, options
from nbest.errors import InputError, listed, look_up

_FOR_A_DECODER = {
    *("decoder", "rounds", "ref", "init", "output", "metric", "tokenize", "lowercase", "optimizer", "restarts"),
    *("input_format", "nbest_size", "top_k", "field", "where", "encoding", "postprocess", "allow_missing"),
    *("duplicates", "seed", "jobs", "quiet"),
}
"""Any other flag is refused, so that a new one cannot be ignored in silence."""


def tune(
    context: Context,
    *,
    given: groups.LaterInputs,
    output: Annotated[str, Option("--output", "-o", metavar="MODEL.json", help="Where to write the model.")],
    metrics: groups.Metrics,
    features: groups.Features,
    scoring: groups.Scoring,
    fuse: Annotated[bool, Option("--fuse", help="Also build new candidates from spans of several systems.")] = False,
    optimizer: Annotated[
        str, Option("--optimizer", metavar="NAME", help="auto (by cross-validation), mert, mira, pro or xbleu.")
    ] = "auto",
    restarts: Annotated[int | None, Option("--restarts", metavar="N", min=0, help="MERT's random restarts.")] = None,
    init: Annotated[
        str | None, Option("--init", metavar="FILE", help="Weights to start from, as in a moses.ini.")
    ] = None,
    decoder: Annotated[
        str | None,
        Option(
            "--decoder",
            metavar="COMMAND",
            help="In place of SYSTEM: run this in each round. It reads {weights} and prints an n-best list.",
        ),
    ] = None,
    rounds: Annotated[
        int | None, Option("--rounds", metavar="N", min=1, help="The most rounds of --decoder. Default: 25.")
    ] = None,
    verbose: Annotated[bool, Option("--verbose", help="Also print the methods, feature groups and weights.")] = False,
    format: Annotated[str, Option("--format", metavar="text|json", help="Of the report that is printed.")] = "text",
    reading: groups.Reading,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    device: options.Device = "auto",
    quiet: options.Quiet = False,
) -> None:
    """Learn on a dev set how to combine systems or rerank a list, or tune a decoder."""
    import sys

    from combiner.tuning.preparation import TuneOptions
    from combiner.tuning.summary import FORMATS
    from combiner.tuning.tune import tune
    from nbest.files.writing import check_output, open_output

    look_up(FORMATS, format, "--format")
    if decoder is not None and optimizer == "auto":
        optimizer = "mert"
    own = TuneOptions(fuse=fuse, optimizer=optimizer, restarts=restarts, init=init, seed=seed, jobs=jobs, device=device)
    if decoder is None:
        if rounds is not None:
            raise InputError("--rounds is for --decoder, and fixed lists are tuned once", cure="Leave it out.")
        inputs, config = given(), features.config
        check_output(output, [*config.complete(inputs).paths(), config.path, init, *features.resources.files()])
        tuning = tune.parsed(inputs, metrics, reading, features, own, scoring)
        tuning.model.save(output)
        summary = tuning.render(format, verbose)
    else:
        from combiner.decoders.command import DecoderCommand
        from combiner.decoders.outside import ROUNDS, tune_decoder
        from nbest.loading.naming import exists

        references = context.params["ref"]
        _refuse_other_flags(context, _FOR_A_DECODER | ({"features"} if features.groups == ("given",) else set()))
        if not references or init is None:
            raise InputError("--decoder needs --ref and --init", cure="Give references, and the weights to start from.")
        command = DecoderCommand(decoder, references, reading, output, jobs)
        check_output(output, [*references, init, *filter(exists, command.arguments)])
        tuned = tune_decoder(command, init, metrics, own, rounds or ROUNDS)
        tuned.model.save(output)
        command.forget()
        summary = str(tuned)
    with open_output(None) as stdout:
        (sys.stderr if output == "-" else stdout).write(summary)


def _refuse_other_flags(context: Context, allowed: set[str]) -> None:
    if flags := [
        parameter.opts[0] if parameter.opts[0].startswith("-") else "SYSTEM"
        for parameter in context.command.params
        if parameter.name not in allowed and context.params[str(parameter.name)] not in (parameter.default, (), [])
    ]:
        cure = "That is for tuning on finished lists. Leave it out."
        raise InputError(f"--decoder cannot be used with {listed(flags)}", cure=cure)
