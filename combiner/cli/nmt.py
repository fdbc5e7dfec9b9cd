"""`combiner train`, `translate` and `tune-joint`."""

from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

from combiner.cli import groups
from combiner.cli.options import Device, Jobs, Output, Quiet, Seed, Tokenize
from nbest.errors import log, require_extra

Models = Annotated[
    list[str],
    Argument(metavar="MODEL...", help="Folders from `combiner train`, or Hugging Face folders or owner/name."),
]
Beam = Annotated[int, Option("--beam", metavar="N", min=1, max=10_000, help="Beam width; widened to --nbest.")]
LengthPenalty = Annotated[
    float,
    Option("--length-penalty", metavar="ALPHA", help="From 0 (rank by log-probability) to 5; higher favours length."),
]
Privileged = Annotated[
    str | None, Option("--privileged", metavar="SCHEME", help="Every model reads the source in this one scheme.")
]
Prefix = Annotated[str, Option("--prefix", metavar="TEXT", help="Put before each source of a Hugging Face model.")]
SourceLanguage = Annotated[
    str | None, Option("--source-language", metavar="CODE", help="For a multilingual model, such as NLLB's arb_Arab.")
]
TargetLanguage = Annotated[
    str | None, Option("--target-language", metavar="CODE", help="For a multilingual model, such as NLLB's eng_Latn.")
]


def train(
    source: Annotated[str, Option("--source", metavar="FILE", help="Raw source text, a sentence a line.")],
    target: Annotated[str, Option("--target", metavar="FILE", help="Its translation.")],
    dev_source: Annotated[str, Option("--dev-source", metavar="FILE", help="Held-out text, for early stopping.")],
    dev_target: Annotated[str, Option("--dev-target", metavar="FILE", help="Its translation.")],
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="The model's folder.")],
    scheme: Annotated[
        str | None, Option("--scheme", metavar="NAME", help="A preprocessing scheme, which the model keeps.")
    ] = None,
    lowercase: Annotated[bool, Option("--lowercase", help="Lower-case both sides.")] = False,
    target_vocab: Annotated[
        str | None, Option("--target-vocab", metavar="PATH", help="Share this model's target vocabulary.")
    ] = None,
    config: Annotated[
        str | None, Option("--config", metavar="FILE.toml", help="Network and training settings.")
    ] = None,
    tokenize: Tokenize = None,
    *,
    encoding: groups.Encoding,
    seed: Seed = 0,
    jobs: Jobs = None,
    device: Device = "auto",
    quiet: Quiet = False,
) -> None:
    """Train a neural decoder. The same command resumes a killed run."""
    from nbest.files.schema import read_toml
    from nbest.loading.lines import read_aligned
    from nbest.nmt.settings import NmtSettings

    require_extra("nmt")
    settings = read_toml(config, NmtSettings, "training config") if config else None
    encoding.check([source, target, dev_source, dev_target])
    corpus, dev = read_aligned([source, target], encoding), read_aligned([dev_source, dev_target], encoding)

    from combiner.decoders.training import train_decoder
    from nbest.nmt.training import Bitext
    from nbest.nmt.vocabulary import Vocabulary

    model = train_decoder(
        Bitext(*corpus),
        Bitext(*dev),
        output,
        scheme=scheme,
        lowercase=lowercase,
        tokenize=tokenize or "13a",
        target_vocabulary=Vocabulary.load(target_vocab) if target_vocab else None,
        settings=settings,
        seed=seed,
        threads=jobs,
        device=device,
    )
    log.info(f"{output}: dev BLEU {max(entry.dev_score for entry in model.history):.2f} with greedy search")


def translate(
    models: Models,
    input_file: Annotated[
        str, Option("--input", metavar="FILE", help="Raw text. Default: standard input.", show_default=False)
    ] = "-",
    nbest: Annotated[
        int | None,
        Option("--nbest", metavar="N", min=1, max=10_000, help="Write a Moses n-best list with decoder features."),
    ] = None,
    beam: Beam = 5,
    length_penalty: LengthPenalty = 1.0,
    word_reward: Annotated[
        float | None,
        Option(
            "--word-reward", metavar="X", help="Add this for each piece of output. Default: that of --weights, or 0."
        ),
    ] = None,
    privileged: Privileged = None,
    weights: Annotated[
        str | None, Option("--weights", metavar="MIX.json", help="From tune-joint. Default: equal weights.")
    ] = None,
    prefix: Prefix = "",
    source_language: SourceLanguage = None,
    target_language: TargetLanguage = None,
    output: Output = None,
    *,
    encoding: groups.Encoding,
    jobs: Jobs = None,
    device: Device = "auto",
    quiet: Quiet = False,
) -> None:
    """Translate with one model, or with several in one beam."""
    from nbest.files.reading import read_lines
    from nbest.files.schema import validate
    from nbest.files.writing import check_output, open_output, write_lines
    from nbest.nmt.folders import model_files
    from nbest.nmt.settings import SearchSettings

    require_extra("nmt")
    from nbest.nmt import decoding
    from nbest.nmt.loading import load_model

    check_output(output, [input_file, weights, *model_files(*models)])
    settings = {"beam": beam, "nbest": nbest or 1, "length_penalty": length_penalty, "word_reward": word_reward or 0}
    search = validate(SearchSettings, settings, "search")
    loaded, shares = [load_model(model, device, prefix, source_language, target_language) for model in models], None
    if weights:
        from combiner.decoders.joint import read_mix

        mix = read_mix(weights, privileged)
        shares, privileged = mix.weights_for(loaded), mix.privileged
        if word_reward is None:
            search = search.with_reward(mix.search.word_reward)
        if length_penalty != mix.search.length_penalty:
            log.warning(
                f"{weights} was tuned with --length-penalty {mix.search.length_penalty:g}, not {length_penalty:g}"
            )
    encoding.check([input_file])
    lines = read_lines(input_file, encoding)
    lists = decoding.translate(
        loaded, lines, search, weights=shares, privileged=privileged, features=bool(nbest), threads=jobs
    )
    if nbest:
        from nbest.formats.moses.lists import write_moses

        with open_output(output) as file:
            write_moses(file, lists)
    else:
        write_lines(output, lists.texts)


def tune_joint(
    models: Models,
    source: Annotated[str, Option("--source", metavar="FILE", help="Raw source text of the tuning set.")],
    refs: Annotated[list[str], Option("--ref", metavar="FILE", help="A reference. Repeat for several.")],
    output: Annotated[str, Option("--output", "-o", metavar="MIX.json", help="Where to write the weights.")],
    privileged: Privileged = None,
    rounds: Annotated[int, Option("--rounds", metavar="N", min=1, help="The most rounds of decoding and tuning.")] = 3,
    nbest: Annotated[
        int, Option("--nbest", metavar="N", min=2, max=10_000, help="Candidates a segment in each round.")
    ] = 10,
    beam: Beam = 5,
    length_penalty: LengthPenalty = 1.0,
    prefix: Prefix = "",
    source_language: SourceLanguage = None,
    target_language: TargetLanguage = None,
    *,
    metrics: groups.Tokenizing,
    encoding: groups.Encoding,
    seed: Seed = 0,
    jobs: Jobs = None,
    device: Device = "auto",
    quiet: Quiet = False,
) -> None:
    """Tune the word reward and mixing weights of one or more models for BLEU."""
    from nbest.files.schema import validate, write_json
    from nbest.files.writing import check_output
    from nbest.loading.lines import read_aligned
    from nbest.nmt.folders import model_files
    from nbest.nmt.settings import SearchSettings

    require_extra("nmt")
    from combiner.decoders import joint
    from nbest.nmt.loading import load_model

    check_output(output, [source, *refs, *model_files(*models)])
    search = validate(SearchSettings, {"beam": beam, "nbest": nbest, "length_penalty": length_penalty}, "search")
    encoding.check([source, *refs])
    sources, *references = read_aligned([source, *refs], encoding)
    loaded = [load_model(model, device, prefix, source_language, target_language) for model in models]
    metric = replace(metrics, lowercase=metrics.lowercase or loaded[0].lowercase).make_one(True)
    mix = joint.tune_joint(
        loaded,
        sources,
        references,
        metric,
        privileged=privileged,
        rounds=rounds,
        search=search,
        seed=seed,
        threads=jobs,
    )
    write_json(output, mix)
