"""Groups of flags, each of which reaches a command as one of the library's records."""

from collections.abc import Callable
from functools import partial, wraps
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from combiner.arguments import Expand
from combiner.cli import options

if TYPE_CHECKING:
    from combiner.model.selection import FeatureOptions
    from features.metrics import MetricOptions
    from features.scorers import ScorerOptions
    from nbest.files.reading import Encodings
    from nbest.loading import Inputs, ReadOptions

_Encoding = Annotated[
    list[str] | None,
    Option(
        "--encoding",
        metavar="[FILE=]NAME",
        help="The text encoding, such as cp1256, of one file or of all files that are not UTF-8.",
    ),
]


def _inputs(
    *,
    systems: Annotated[
        list[str],
        Argument(
            metavar="SYSTEM...",
            help="Each system's output or n-best list, as PATH or NAME=PATH. Write - for standard input.",
        ),
    ],
    ref: options.Refs = None,
    source: Annotated[
        list[str] | None, Option(metavar="[SYSTEM=]FILE", help="The source text, for all systems or for one.")
    ] = None,
    docs: Annotated[
        str | None, Option(metavar="FILE", help="A file with each segment's document id, one per line.")
    ] = None,
    scores: Annotated[
        list[str] | None,
        Option(
            metavar="FEATURE[:SYSTEM]=PATH",
            help="Read scores that another tool made, such as quality estimates, as in qe=scores/. "
            "PATH is a file, or a folder with a file for each system.",
        ),
    ] = None,
    metric_scores: Annotated[list[str] | None, Option(hidden=True)] = None,
    lower_is_better: Annotated[
        list[str] | None, Option(metavar="NAME", help="Treat lower values of this score or imported metric as better.")
    ] = None,
) -> "Inputs":
    from nbest.loading import Inputs

    return Inputs.of(
        systems,
        ref,
        sources=source,
        docs=docs,
        scores=scores,
        metric_scores=metric_scores,
        lower_is_better=lower_is_better,
    )


def _reading(
    *,
    input_format: Annotated[
        str | None, Option(metavar="NAME", help="The format of the systems' files. It is usually detected.")
    ] = None,
    nbest_size: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Read N lines for each segment from lists that have no segment ids."),
    ] = None,
    top_k: Annotated[
        int | None, Option(metavar="N", min=1, help="Use only each system's first N candidates for a segment.")
    ] = None,
    field: Annotated[
        list[str] | None,
        Option(
            metavar="ROLE=KEY",
            help="Say which JSON key or table column to read, as in text=output. "
            "The roles include text, id, ref, source, doc and score.",
        ),
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="KEY=PATTERN", help="Keep the records whose KEY matches a shell pattern.")
    ] = None,
    encoding: _Encoding = None,
    postprocess: Annotated[
        list[str] | None,
        Option(
            metavar="[SYSTEM=]STEP,...",
            help="Turn a decoder's output into plain text. The steps include bpe, sentencepiece, joiners, control, "
            "unescape, html, nfc and detokenize[:LANGUAGE].",
        ),
    ] = None,
    allow_missing: Annotated[
        bool | None,
        Option("--allow-missing", help="Treat a missing segment, or a missing system of the model, as blank."),
    ] = None,
    duplicates: Annotated[
        str | None,
        Option(
            metavar="best|sum|keep",
            help="If a list repeats a translation, keep its best copy, sum the copies' probabilities, or keep them "
            "all.",
        ),
    ] = None,
) -> "ReadOptions":
    flags: dict[str, Any] = dict(locals())
    from nbest.loading import ReadOptions

    return ReadOptions.of(**flags)


def _metric(
    *, metric: options.Metric = "bleu", tokenize: options.Tokenize = None, lowercase: options.Lowercase = None
) -> "MetricOptions":
    from features.metrics import MetricOptions

    return MetricOptions(metric=metric, tokenize=tokenize, lowercase=lowercase)


def _features(
    *,
    config: options.Config = None,
    features: Annotated[
        str,
        Option(
            metavar="GROUP,...",
            help="The feature groups to use. "
            "`auto` chooses them for you, and `given` means only the features in your files.",
        ),
    ] = "auto",
    share: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Give this feature of the n-best lists the same weight in all systems."),
    ] = None,
    lm: Annotated[list[str] | None, Option(metavar="FILE", help="A target language model, as an ARPA file.")] = None,
) -> "FeatureOptions":
    from combiner.model.selection import FeatureOptions

    return FeatureOptions.of(config=config, features=features, share=share or (), lms=lm or ())


def _scoring(*, scorer: options.Scorers = None) -> "ScorerOptions":
    from features.scorers import ScorerOptions

    return ScorerOptions.of(scorer=scorer)


def _encodings(*, encoding: _Encoding = None) -> "Encodings":
    from nbest.files.reading import Encodings

    return Encodings.of(encoding)


@wraps(_inputs)
def _later_inputs(**flags: Any) -> "Callable[..., Inputs]":
    return partial(_inputs, **flags)


LaterInputs = Annotated[Callable[..., "Inputs"], Expand(_later_inputs, systems=None)]
"""For a command that may have no SYSTEM. Call it for the inputs."""
NewInputs = Annotated["Inputs", Expand(_inputs, without=("ref", "metric_scores"))]
ComparedInputs = Annotated["Inputs", Expand(_inputs, without=("scores",))]
OracleInputs = Annotated["Inputs", Expand(_inputs, without=("docs", "scores"))]
ScoredInputs = Annotated["Inputs", Expand(_inputs, without=("docs", "scores", "metric_scores"))]
Reading = Annotated["ReadOptions", Expand(_reading)]
ReadingAsIs = Annotated["ReadOptions", Expand(_reading, without=("duplicates",))]
ReadingFirsts = Annotated["ReadOptions", Expand(_reading, without=("top_k", "duplicates"))]
Metrics = Annotated["MetricOptions", Expand(_metric)]
Tokenizing = Annotated["MetricOptions", Expand(_metric, without=("metric",))]
Features = Annotated["FeatureOptions", Expand(_features)]
Scoring = Annotated["ScorerOptions", Expand(_scoring)]
Encoding = Annotated["Encodings", Expand(_encodings)]
"""For a command that reads plain text alone."""
