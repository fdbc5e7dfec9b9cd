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
Refs = Annotated[
    list[str] | None, Option("--ref", metavar="FILE", help="A reference translation. Repeat the flag for several.")
]
Config = Annotated[
    str | None,
    Option(
        "--config",
        metavar="FILE.toml",
        help="A file that names language models and other resources, and each system's source.",
    ),
]
Scorers = Annotated[
    list[str] | None,
    Option(
        "--scorer",
        metavar="NAME=SPEC",
        help="Score the candidates with a model or a program, as in qe=comet:Unbabel/wmt22-cometkiwi-da. "
        "SPEC is comet:MODEL, metricx:MODEL, embedding:MODEL, llm:MODEL or command:COMMAND.",
    ),
]
Metric = Annotated[
    str,
    Option(
        "--metric",
        metavar="NAME[=PATH]",
        help="The metric: bleu, chrf, chrf++, ter, or the name of a --scorer. "
        "Write NAME:OPTION=VALUE to set an option, or NAME=PATH to read the scores from files.",
    ),
]
Tokenize = Annotated[
    str | None,
    Option("--tokenize", metavar="NAME", help="BLEU's tokenizer, such as 13a (default), intl, zh, char or none."),
]
Lowercase = Annotated[bool | None, Option("--lowercase", help="Score without regard to case.")]
Split = Annotated[
    str | None,
    Option(
        "--split",
        metavar="paragraphs|sentences",
        help="If each segment is a whole document, cut it into aligned paragraphs or sentences, and work on those.",
    ),
]
Seed = Annotated[
    int, Option("--seed", metavar="N", min=0, help="The random seed. The same seed gives the same result.")
]
Jobs = Annotated[int | None, Option("--jobs", metavar="N", min=1, help="How many CPU cores to use. Default: all.")]
Device = Annotated[str, Option("--device", metavar="auto|cpu|cuda", help="Where neural models run.")]
Quiet = Annotated[
    bool, Option("--quiet", callback=_set_quiet, help="Hide notes and progress bars. Warnings are still shown.")
]
