"""`combiner train`, `translate` and `tune-joint`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from combiner.arguments import Expand
from combiner.cli import groups
from combiner.cli.options import Device, Jobs, Output, Quiet, Seed, Tokenize

if TYPE_CHECKING:
    from nbest.decoders.base import DecoderOptions

Models = Annotated[
    list[str],
    Argument(
        metavar="MODEL...",
        help="A folder that `combiner train` or `combiner run` wrote, or a Hugging Face model (a folder or "
        "owner/name).",
    ),
]


def _decoding(
    *,
    privileged: Annotated[
        str | None,
        Option(
            metavar="SCHEME", help="Give every model the source in this one preprocessing scheme, instead of its own."
        ),
    ] = None,
    beam: Annotated[
        int | None,
        Option(metavar="N", min=1, max=10_000, help="The beam size. Default: 5, or 100 for phrase-based models."),
    ] = None,
    length_penalty: Annotated[
        float | None,
        Option(
            metavar="ALPHA",
            help="A neural model's length penalty, from 0 to 5. Higher values favour longer output. Default: 1.",
        ),
    ] = None,
    word_reward: Annotated[
        float | None,
        Option(
            metavar="X", help="Add X to a neural model's score for each output token. Default: the tuned value, or 0."
        ),
    ] = None,
    prefix: Annotated[
        str | None, Option(metavar="TEXT", help="Put this text before each source sentence, for a Hugging Face model.")
    ] = None,
    source_language: Annotated[
        str | None,
        Option(metavar="CODE", help="A multilingual model's code for the source language, such as arb_Arab for NLLB."),
    ] = None,
    target_language: Annotated[
        str | None,
        Option(metavar="CODE", help="A multilingual model's code for the target language, such as eng_Latn for NLLB."),
    ] = None,
    jobs: Jobs = None,
    device: Device = "auto",
) -> "DecoderOptions":
    flags: dict[str, Any] = dict(locals())
    from nbest.decoders.base import DecoderOptions

    return DecoderOptions(**flags)


def train(
    source: Annotated[str, Option(metavar="FILE", help="The raw source text to train on, one sentence per line.")],
    target: Annotated[str, Option(metavar="FILE", help="The translation of --source, line by line.")],
    dev_source: Annotated[
        str, Option(metavar="FILE", help="Held-out source text, for early stopping or for tuning the weights.")
    ],
    dev_target: Annotated[str, Option(metavar="FILE", help="The translation of --dev-source, line by line.")],
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="The folder to write the model into.")],
    kind: Annotated[
        str, Option(metavar="NAME", help="The kind of model: neural, or phrase for a phrase-based one.")
    ] = "neural",
    scheme: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Preprocess the source in this scheme, such as D2. The model does the same when it translates.",
        ),
    ] = None,
    lowercase: Annotated[bool, Option("--lowercase", help="Lower-case both sides.")] = False,
    target_vocab: Annotated[
        str | None,
        Option(
            metavar="PATH",
            help="Use the target vocabulary of this neural model, so that the two can translate together.",
        ),
    ] = None,
    config: Annotated[
        str | None, Option(metavar="FILE.toml", help="A file with settings for the model and its training.")
    ] = None,
    tokenize: Tokenize = None,
    *,
    encoding: groups.Encoding,
    seed: Seed = 0,
    jobs: Jobs = None,
    device: Device = "auto",
    quiet: Quiet = False,
) -> None:
    """Train a neural or phrase-based translation model.

    \b
    combiner train --source train.ar --target train.en \\
        --dev-source dev.ar --dev-target dev.en -o model

    If training is interrupted, run the same command again to resume it.
    """
    from combiner.decoders.training import train_decoder
    from nbest.decoders import decoder_class
    from nbest.decoders.training import Bitext, with_paths_from
    from nbest.files.schema import read_toml
    from nbest.loading.lines import read_aligned

    schema = decoder_class(kind).settings
    settings = with_paths_from(config, read_toml(config, schema, f"config of a {kind} model")) if config else None
    encoding.check([source, target, dev_source, dev_target])
    decoder_class(kind).warn_if_unused(device)
    train_decoder(
        kind,
        Bitext(*read_aligned([source, target], encoding)),
        Bitext(*read_aligned([dev_source, dev_target], encoding)),
        output,
        tokenize or "13a",
        scheme=scheme,
        lowercase=lowercase,
        target_vocab=target_vocab,
        settings=settings,
        seed=seed,
        jobs=jobs,
        device=device,
    )


def translate(
    models: Models,
    input_file: Annotated[
        str,
        Option(
            "--input", metavar="FILE", help="The raw text to translate. Default: standard input.", show_default=False
        ),
    ] = "-",
    nbest: Annotated[
        int | None, Option(metavar="N", min=1, max=10_000, help="Write a Moses n-best list with decoder features.")
    ] = None,
    weights: Annotated[
        str | None, Option(metavar="MIX.json", help="Use the weights that `combiner tune-joint` wrote.")
    ] = None,
    system: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Use this system from the folder that `combiner run` wrote. Default: the one that was best on dev.",
        ),
    ] = None,
    output: Output = None,
    *,
    options: Annotated["DecoderOptions", Expand(_decoding)],
    encoding: groups.Encoding,
    quiet: Quiet = False,
) -> None:
    """Translate with one model, with several together, or with what `combiner run` built.

    \b
    combiner translate model --input test.ar -o test.en
    """
    from combiner.decoders.joint import open_tuned
    from combiner.experiment.translator import CombinedTranslator, find_translator
    from nbest.decoders import model_files
    from nbest.errors import InputError, listed, log
    from nbest.files.reading import iter_lines, read_lines
    from nbest.files.writing import check_output, open_output, write_lines
    from nbest.formats.moses.lists import write_moses

    encoding.check([input_file])
    if run := next(filter(None, map(find_translator, models)), None):
        unused = options.flags() + [flag for flag, value in (("--nbest", nbest), ("--weights", weights)) if value]
        if unused or len(models) > 1:
            problem = (
                f"is the folder of a run, whose systems are fixed, so it takes no {listed(unused) or 'other model'}"
            )
            raise InputError(problem, path=run, hint=f"Leave that out, or give folders from {run / 'models'}.")
        check_output(output, [input_file, *run.glob("translator.json"), *run.glob("*/**/*")])
        translator = CombinedTranslator(run, system, jobs=options.jobs, device=options.device)
        log.info(f"translating with {translator.system}")
        write_lines(output, translator.stream(iter_lines(input_file, encoding)))
        return
    if system:
        raise InputError("--system is for the folder of a run", hint="Leave it out.")
    check_output(output, [input_file, weights, *model_files(*models)])
    decoder, tuned = open_tuned(models, options, weights)
    decoder.warn_if_unused(options.device)
    lists = decoder.translate(read_lines(input_file, encoding), tuned, nbest or 1, features=bool(nbest))
    if nbest:
        with open_output(output) as file:
            write_moses(file, lists)
    else:
        write_lines(output, lists.texts)


def tune_joint(
    models: Models,
    source: Annotated[str, Option(metavar="FILE", help="Raw source text of the tuning set.")],
    refs: Annotated[
        list[str], Option("--ref", metavar="FILE", help="A reference translation. Repeat the flag for several.")
    ],
    output: Annotated[str, Option("--output", "-o", metavar="MIX.json", help="Where to write the weights.")],
    rounds: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            help="Stop after N rounds of decoding and tuning. Default: 3, or 8 for phrase-based models.",
        ),
    ] = None,
    nbest: Annotated[
        int | None,
        Option(
            metavar="N",
            min=2,
            max=10_000,
            help="The size of each round's n-best lists. Default: 10, or 100 for phrase-based models.",
        ),
    ] = None,
    *,
    options: Annotated["DecoderOptions", Expand(_decoding, without=("word_reward",))],
    metrics: groups.Tokenizing,
    encoding: groups.Encoding,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Tune the weights of one model, or of several that translate together, for BLEU."""
    from combiner.decoders import joint
    from features.metrics.bleu import warn_if_unspaced
    from nbest.decoders import model_files, open_decoder
    from nbest.files.schema import write_json
    from nbest.files.writing import check_output
    from nbest.loading.lines import read_aligned

    check_output(output, [source, *refs, *model_files(*models)])
    encoding.check([source, *refs])
    sources, *references = read_aligned([source, *refs], encoding)
    decoder = open_decoder(models, options)
    decoder.warn_if_unused(options.device)
    metric = replace(metrics, lowercase=metrics.lowercase or decoder.models[0].lowercase).make_one(True)
    warn_if_unspaced(references, metric.settings.tokenize)
    write_json(output, joint.tune_joint(decoder, sources, references, metric, rounds=rounds, nbest=nbest, seed=seed))
