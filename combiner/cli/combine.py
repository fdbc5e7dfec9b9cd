"""`combiner combine`."""

from contextlib import ExitStack
from typing import Annotated

from typer import Option

from combiner.cli import groups, options


def combine(
    *,
    inputs: groups.NewInputs,
    model: Annotated[str | None, Option("--model", metavar="MODEL.json", help="From `combiner tune`.")] = None,
    config: options.Config = None,
    weights: Annotated[
        str | None, Option("--weights", metavar="FILE", help="Instead of --model: weights of the lists' own columns.")
    ] = None,
    output: options.Output = None,
    explain: Annotated[
        str | None, Option("--explain", metavar="FILE.jsonl", help="Write which candidate won each segment, and why.")
    ] = None,
    nbest: Annotated[int | None, Option("--nbest", metavar="N", min=1, help="Write each segment's N best.")] = None,
    format: Annotated[
        str | None, Option("--format", metavar="NAME", help="text, moses or jsonl. Default: moses with --nbest.")
    ] = None,
    reading: groups.ReadingAsIs,
    jobs: options.Jobs = None,
    device: options.Device = "auto",
    quiet: options.Quiet = False,
) -> None:
    """Choose one translation for each segment.

    Without a model, --scores are weighed as quality estimates, with built-in weights.
    With neither, this takes a single list's own best, or the consensus of several systems.
    """
    from combiner.model.model import Model
    from combiner.rescoring.combine import rescore_blocks
    from combiner.rescoring.explaining import write_explanations
    from combiner.rescoring.export import block_writer
    from features.models.config import read_config
    from nbest.files.writing import check_outputs, open_whole

    write = block_writer(format, nbest)
    inputs = read_config(config).complete(inputs)
    loaded = None if model is None else Model.load(model)
    read = [*inputs.paths(), model, config, weights, *(loaded.files() if loaded else ())]
    check_outputs([output or "-", explain], read)
    with ExitStack() as files:
        file = files.enter_context(open_whole(output))
        explanations = None if explain is None else files.enter_context(open_whole(explain))
        for block in rescore_blocks(inputs, reading, loaded, weights, {}, device, jobs):
            write(file, block)
            if explanations:
                write_explanations(explanations, block)
