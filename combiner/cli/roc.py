"""`combiner tune` and `combiner combine`."""

from contextlib import ExitStack
from typing import Annotated

from typer import Option

from combiner.cli import options


def tune(
    systems: options.Systems,
    output: Annotated[str, Option("--output", "-o", metavar="MODEL.json", help="Where to write the model.")],
    ref: options.Refs = None,
    source: options.Sources = None,
    docs: options.Docs = None,
    scores: options.Scores = None,
    config: options.Config = None,
    metric: options.Metric = "bleu",
    metric_scores: options.MetricScores = None,
    tokenize: options.Tokenize = None,
    lowercase: options.Lowercase = False,
    features: options.Features = "auto",
    share: options.Share = None,
    lm: options.Lms = None,
    fuse: Annotated[bool, Option("--fuse", help="Also build new candidates from spans of several systems.")] = False,
    optimizer: Annotated[
        str, Option("--optimizer", metavar="NAME", help="auto (by cross-validation), mert, mira, pro or xbleu.")
    ] = "auto",
    restarts: Annotated[int | None, Option("--restarts", metavar="N", min=0, help="MERT's random restarts.")] = None,
    init: Annotated[
        str | None, Option("--init", metavar="FILE", help="Weights to start from, as in a moses.ini.")
    ] = None,
    duplicates: options.Duplicates = None,
    input_format: options.InputFormat = None,
    nbest_size: options.NbestSize = None,
    top_k: options.TopK = None,
    encoding: options.Encoding = None,
    postprocess: options.Postprocess = None,
    allow_missing: options.AllowMissing = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    device: options.Device = "auto",
    quiet: options.Quiet = False,
) -> None:
    """Learn on a dev set how to combine systems or rerank a list."""
    import sys

    from combiner.roc.inputs import SideInputs
    from combiner.roc.tune import tune
    from nbest.files.writing import check_output, open_output
    from nbest.loading import input_paths

    side = SideInputs.of(systems, source, docs, scores, config)
    inputs = input_paths(systems, references=ref, metric_scores=metric_scores, **side.arguments)
    check_output(output, [*inputs, config, init, *side.config.resources(lm or ()).files()])
    tuning = tune(
        systems,
        ref or (),
        sources=source,
        docs=docs,
        scores=scores,
        config=side.config,
        metric=metric,
        metric_scores=metric_scores,
        tokenize=tokenize or "13a",
        lowercase=lowercase,
        features=features,
        share=share or (),
        lms=lm or (),
        fuse=fuse,
        optimizer=optimizer,
        restarts=restarts,
        init=init,
        duplicates=duplicates,
        input_format=input_format,
        nbest_size=nbest_size,
        top_k=top_k,
        encoding=encoding,
        postprocess=postprocess or (),
        allow_missing=allow_missing,
        seed=seed,
        jobs=jobs,
        device=device,
    )
    tuning.model.save(output)
    with open_output(None) as stdout:
        (sys.stderr if output == "-" else stdout).write(str(tuning))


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
    from combiner.model import Model
    from combiner.roc.combine import rescore_blocks
    from combiner.roc.explanation import write_explanations
    from combiner.roc.export import block_writer
    from combiner.roc.inputs import SideInputs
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
