"""`combiner tune`."""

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

    from combiner.model.inputs import SideInputs
    from combiner.tuning.tune import tune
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
