"""Command lines that the parser accepts, and that most likely do not mean what they do."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from typer.core import TyperCommand

from nbest.errors import log


class WatchfulCommand(TyperCommand):
    def make_parser(self, ctx: Any) -> Any:
        parser: Any = super().make_parser(ctx)
        parse = parser.parse_args

        def parse_and_warn(args: list[str]) -> Any:
            _check_references(args)
            *_, occurrences = parsed = parse(args)
            for option, count in Counter(occurrences).items():
                if count > 1 and not (option.multiple or option.is_flag):
                    log.warning("%s is given more than once, and only the last counts", option.opts[0])
            return parsed

        parser.parse_args = parse_and_warn
        return parser


def _check_references(arguments: Sequence[str]) -> None:
    """`--ref ref.*` expands to one reference and further systems. That is a slip if the systems came first."""
    for flag, following in zip(arguments, arguments[2:], strict=False):
        if flag == "--ref" and not following.startswith("-") and not arguments[0].startswith("-"):
            log.warning("%s is not read as a reference. Write --ref before each reference.", following)
