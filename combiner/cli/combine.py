"""`combiner combine`."""

from contextlib import ExitStack
from typing import Annotated

from typer import Option

from combiner.cli import options


def combine(
    systems: options.Systems,
    model: Annotated[str | None, Option("--model", metavar="MODEL.json", help="From `combiner tune`.")] = None,
    source: options.Sources = None,
    docs: options.Docs = None,
    scores: options.Scores = None,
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
    input_format: options.InputFormat = None,
    nbest_size: options.NbestSize = None,
    top_k: options.TopK = None,
    encoding: options.Encoding = None,
    postprocess: options.Postprocess = None,
    allow_missing: options.AllowMissing = False,
    jobs: options.Jobs = None,
    device: options.Device = "auto",
    quiet: options.Quiet = False,
) -> None:
    """Choose one translation for each segment.

    Without a model, this takes a single list's own best, or the consensus of several systems.
    """
    from combiner.model.inputs import SideInputs
    from combiner.model.model import Model
    from combiner.rescoring.combine import rescore_blocks
    from combiner.rescoring.explaining import write_explanations
    from combiner.rescoring.export import block_writer
    from nbest.files.writing import check_outputs, open_whole
    from nbest.loading import ReadOptions, input_paths

    write = block_writer(format, nbest)
    side = SideInputs.of(systems, source, docs, scores, config)
    reading = ReadOptions(input_format, nbest_size, top_k, encoding, postprocess or (), allow_missing)
    loaded = None if model is None else Model.load(model)
    inputs = [*input_paths(systems, **side.arguments), model, config, weights, *(loaded.files() if loaded else ())]
    check_outputs([output or "-", explain], inputs)
    with ExitStack() as files:
        file = files.enter_context(open_whole(output))
        explanations = None if explain is None else files.enter_context(open_whole(explain))
        for block in rescore_blocks(systems, loaded, side, reading, weights, {}, device, jobs):
            write(file, block)
            if explanations:
                write_explanations(explanations, block)
