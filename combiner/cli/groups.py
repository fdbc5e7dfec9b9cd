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
    Option("--encoding", metavar="[FILE=]NAME", help="The encoding of one file, or of all that are not UTF-8."),
]


def _inputs(
    *,
    systems: Annotated[
        list[str],
        Argument(metavar="SYSTEM...", help="Outputs or n-best lists, as PATH or NAME=PATH; - is standard input."),
    ],
    ref: options.Refs = None,
    source: Annotated[
        list[str] | None, Option(metavar="[SYSTEM=]FILE", help="The source text, for all systems or for one.")
    ] = None,
    docs: Annotated[str | None, Option(metavar="FILE", help="The document id of each segment, one a line.")] = None,
    scores: Annotated[
        list[str] | None,
        Option(
            metavar="FEATURE[:SYSTEM]=PATH",
            help="Outside scores, such as quality estimates: a file, or a folder with one for each system.",
        ),
    ] = None,
    metric_scores: Annotated[list[str] | None, Option(hidden=True)] = None,
    lower_is_better: Annotated[
        list[str] | None, Option(metavar="NAME", help="This score or imported metric counts errors or costs.")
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
        str | None, Option(metavar="NAME", help="The systems' format, where content cannot tell.")
    ] = None,
    nbest_size: Annotated[
        int | None, Option(metavar="N", min=1, help="Lines for each segment, in lists without ids.")
    ] = None,
    top_k: Annotated[int | None, Option(metavar="N", min=1, help="Keep each list's first N candidates.")] = None,
    field: Annotated[
        list[str] | None,
        Option(
            metavar="ROLE=KEY", help="The key or column of records that is the text, id, ref, source, doc, score..."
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
            help="Such as bpe, sentencepiece, joiners, control, unescape, html, nfc, detokenize[:LANGUAGE].",
        ),
    ] = None,
    allow_missing: Annotated[
        bool | None, Option("--allow-missing", help="Take a segment, or a model's system, that is missing as blank.")
    ] = None,
    duplicates: Annotated[
        str | None, Option(metavar="best|sum|keep", help="Keep the best of a list's repeats, sum them, or keep all.")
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
        str, Option(metavar="GROUP,...", help="auto, given (the files' own columns), or groups by name.")
    ] = "auto",
    share: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Give this column one weight for all systems.")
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
