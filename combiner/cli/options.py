"""Arguments and options that several commands share."""

import logging
from typing import Annotated

from typer import Argument, Option

from nbest.errors import log


def _set_quiet(quiet: bool) -> bool:
    if quiet:
        log.setLevel(logging.WARNING)
    return quiet


Systems = Annotated[
    list[str], Argument(metavar="SYSTEM...", help="Outputs or n-best lists, as PATH or NAME=PATH; - is standard input.")
]
Output = Annotated[
    str | None, Option("--output", "-o", metavar="FILE", help="Write here instead of to standard output.")
]
Refs = Annotated[list[str] | None, Option("--ref", metavar="FILE", help="A reference. Repeat for several.")]
Docs = Annotated[str | None, Option("--docs", metavar="FILE", help="The document id of each segment, one a line.")]
Sources = Annotated[
    list[str] | None, Option("--source", metavar="[SYSTEM=]FILE", help="The source text, for all systems or for one.")
]
Scores = Annotated[
    list[str] | None,
    Option("--scores", metavar="FEATURE[:SYSTEM]=FILE", help="Outside scores, a row for each candidate line."),
]
MetricScores = Annotated[
    list[str] | None,
    Option("--metric-scores", metavar="SYSTEM=FILE", help="Imported scores, such as COMET, for --metric scores."),
]
Config = Annotated[
    str | None, Option("--config", metavar="FILE.toml", help="Resources and inputs, for all systems or for each.")
]
Features = Annotated[
    str, Option("--features", metavar="GROUP,...", help="auto, given (the files' own columns), or groups by name.")
]
Share = Annotated[
    list[str] | None, Option("--share", metavar="COLUMN", help="Give this column one weight for all systems.")
]
Lms = Annotated[list[str] | None, Option("--lm", metavar="FILE", help="A target language model, as an ARPA file.")]
Duplicates = Annotated[
    str | None,
    Option("--duplicates", metavar="best|sum|keep", help="Repeats in a list: best, or keep with --features given."),
]
Metric = Annotated[str, Option("--metric", metavar="NAME", help="bleu, chrf, ter or scores.")]
Tokenize = Annotated[
    str | None, Option("--tokenize", metavar="NAME", help="BLEU's tokenizer: 13a (default), intl, zh, char, none, ...")
]
Lowercase = Annotated[bool, Option("--lowercase", help="Score without regard to case.")]
InputFormat = Annotated[
    str | None, Option("--input-format", metavar="NAME", help="The systems' format, where content cannot tell.")
]
NbestSize = Annotated[
    int | None, Option("--nbest-size", metavar="N", min=1, help="Lines for each segment, in lists without ids.")
]
TopK = Annotated[int | None, Option("--top-k", metavar="N", min=1, help="Keep each list's first N candidates.")]
Encoding = Annotated[
    str | None, Option("--encoding", metavar="NAME", help="The encoding of files that are not UTF-8 or UTF-16.")
]
Postprocess = Annotated[
    list[str] | None,
    Option(
        "--postprocess", metavar="[SYSTEM=]STEP,...", help="bpe, sentencepiece, unescape, html, detokenize[:LANGUAGE]."
    ),
]
AllowMissing = Annotated[bool, Option("--allow-missing", help="Take a segment that a list lacks as a blank line.")]
Seed = Annotated[int, Option("--seed", metavar="N", min=0, help="The same seed gives the same result.")]
Jobs = Annotated[int | None, Option("--jobs", metavar="N", min=1, help="Workers. Default: every core.")]
Device = Annotated[str, Option("--device", metavar="auto|cpu|cuda", help="Where neural models run.")]
Quiet = Annotated[bool, Option("--quiet", callback=_set_quiet, help="No notices or progress bars; warnings remain.")]
