"""`combiner features` and `combiner weights`: what other tools need from a pool or a model."""

from typing import Annotated

from typer import Argument, Option

from combiner.cli import options


def features(
    systems: options.Systems,
    output: Annotated[str, Option("--output", "-o", metavar="PATH", help="A file; a folder with --format parallel.")],
    model: Annotated[
        str | None, Option("--model", metavar="MODEL.json", help="Write this model's features, and its score.")
    ] = None,
    format: Annotated[
        str, Option("--format", metavar="NAME", help="moses, jsonl, or parallel text for an outside scorer.")
    ] = "moses",
    source: options.Sources = None,
    docs: options.Docs = None,
    scores: options.Scores = None,
    config: options.Config = None,
    features: options.Features = "auto",
    share: options.Share = None,
    lm: options.Lms = None,
    tokenize: options.Tokenize = None,
    lowercase: options.Lowercase = False,
    duplicates: options.Duplicates = None,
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
    """Write every candidate with its features, or as parallel text for an outside scorer."""
    from combiner.model.inputs import SideInputs
    from combiner.model.model import Model
    from combiner.model.selection import default_duplicates, parse_groups
    from combiner.rescoring.combine import rescore_blocks
    from combiner.rescoring.export import LIST_WRITERS, computed_list, scored_list
    from combiner.rescoring.parallel_text import write_parallel
    from features.groups.base import FeatureInputs
    from nbest.errors import InputError, look_up
    from nbest.files.writing import check_output, open_whole
    from nbest.loading import ReadOptions, input_paths, load_corpus

    look_up({**LIST_WRITERS, "parallel": None}, format, "--format")
    side = SideInputs.of(systems, source, docs, scores, config)
    rule = duplicates or default_duplicates(parse_groups(features))
    reading = ReadOptions(input_format, nbest_size, top_k, encoding, postprocess or (), allow_missing, rule)
    loaded = None if model is None else Model.load(model)
    if loaded and (features != "auto" or share or lm or tokenize or lowercase or duplicates):
        problem = "--features, --share, --lm, --tokenize, --lowercase and --duplicates come from the model"
        raise InputError(problem, cure="Leave them out, or leave out --model.")
    if format == "parallel":
        write_parallel(output, systems, side.sources, loaded.read_options(reading) if loaded else reading, jobs)
        return
    resources = loaded.open_resources() if loaded else side.config.resources(lm or ())
    check_output(output, [*input_paths(systems, **side.arguments), model, config, *resources.files()])
    with open_whole(output) as file:
        if loaded:
            for block in rescore_blocks(systems, loaded, side, reading, None, {}, device, jobs):
                LIST_WRITERS[format](file, scored_list(block), block.corpus.first_segment)
        else:
            corpus = load_corpus(systems, options=reading, jobs=jobs, **side.arguments)
            inputs = FeatureInputs(corpus, resources, tokenize or "13a", lowercase, device, jobs, share=share or ())
            LIST_WRITERS[format](file, computed_list(inputs, parse_groups(features)), 0)


def weights(
    model: Annotated[str, Argument(metavar="MODEL.json", help="From `combiner tune`.")],
    format: Annotated[
        str, Option("--format", metavar="text|moses", help="A table, or the [weight] section of a moses.ini.")
    ] = "text",
    output: options.Output = None,
) -> None:
    """Show a model's weights."""
    from combiner.model.model import Model
    from combiner.model.weights import write_moses_weights
    from combiner.tuning.summary import weight_table
    from nbest.errors import look_up
    from nbest.files.writing import check_output, open_output

    look_up(dict.fromkeys(("text", "moses")), format, "--format")
    check_output(output, [model])
    loaded = Model.load(model)
    with open_output(output) as file:
        if format == "moses":
            write_moses_weights(file, loaded)
        else:
            file.writelines(f"{line}\n" for line in weight_table(loaded))
