"""Options that several commands share."""

import logging
from typing import Annotated

from typer import Option

from nbest.errors import log


def _set_quiet(quiet: bool) -> bool:
    if quiet:
        log.setLevel(logging.WARNING)
    return quiet


Output = Annotated[
    str | None, Option("--output", "-o", metavar="FILE", help="Write here instead of to standard output.")
]
Refs = Annotated[list[str] | None, Option("--ref", metavar="FILE", help="A reference. Repeat for several.")]
Config = Annotated[
    str | None, Option("--config", metavar="FILE.toml", help="Resources and inputs, for all systems or for each.")
]
Scorers = Annotated[
    list[str] | None,
    Option(
        "--scorer",
        metavar="NAME=SPEC",
        help="comet:MODEL, metricx:MODEL, embedding:MODEL, llm:MODEL or command:COMMAND.",
    ),
]
Metric = Annotated[
    str,
    Option(
        "--metric",
        metavar="NAME[=PATH]",
        help="Such as bleu, chrf, chrf++ or ter, with options as NAME:OPTION=VALUE; or NAME=PATH for imported scores.",
    ),
]
Tokenize = Annotated[
    str | None, Option("--tokenize", metavar="NAME", help="BLEU's tokenizer: 13a (default), intl, zh, char, none, ...")
]
Lowercase = Annotated[bool | None, Option("--lowercase", help="Score without regard to case.")]
Split = Annotated[
    str | None,
    Option("--split", metavar="paragraphs|sentences", help="For whole documents: align them, and work on each piece."),
]
Seed = Annotated[int, Option("--seed", metavar="N", min=0, help="The same seed gives the same result.")]
Jobs = Annotated[int | None, Option("--jobs", metavar="N", min=1, help="Workers. Default: every core.")]
Device = Annotated[str, Option("--device", metavar="auto|cpu|cuda", help="Where neural models run.")]
Quiet = Annotated[bool, Option("--quiet", callback=_set_quiet, help="No notices or progress bars; warnings remain.")]
