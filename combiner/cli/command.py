"""What every command does besides parsing: it groups its help under headings, and warns of likely slips."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from typer.core import TyperCommand

from nbest.errors import log

_MOST_IN_ONE_LIST = 9
_HEADINGS = {
    "Inputs": "--ref --source --target --dev-source --dev-target --input --data --docs --by --scores --lower-is-better "
    "--model --config --init --lm",
    "Method": "",
    "Output": "--output --format --nbest --explain --verbose --buckwalter --by-line",
    "Reading": "--input-format --nbest-size --top-k --field --where --encoding --postprocess --allow-missing "
    "--duplicates",
    "Runtime": "--seed --jobs --device --scheduler --quiet --help",
}
"""The flags under each heading. Any other flag is listed under Method, unless its `rich_help_panel` names a heading."""


class GroupedCommand(TyperCommand):
    """Arguments are shown by their metavar alone, where typer would print `{SYSTEM...}...` and `<list[str]>`."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(str(parameter.metavar) for parameter in self.params if _is_argument(parameter))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        shown = [(parameter, row) for parameter in self.get_params(ctx) if (row := parameter.get_help_record(ctx))]
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in (*_HEADINGS, "Options")}
        for parameter, (name, text) in shown:
            if _is_argument(parameter):
                sections["Inputs"].append((str(parameter.metavar), text))
            else:
                sections[_heading(parameter) if len(shown) > _MOST_IN_ONE_LIST else "Options"].append((name, text))
        for heading, rows in sections.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)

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


def _is_argument(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "argument")


def _heading(parameter: Any) -> str:
    usual = next((heading for heading, flags in _HEADINGS.items() if {*parameter.opts} & {*flags.split()}), "Method")
    return parameter.rich_help_panel if getattr(parameter, "rich_help_panel", None) in _HEADINGS else usual


def _check_references(arguments: Sequence[str]) -> None:
    """`--ref ref.*` expands to one reference and further systems. That is a slip if the systems came first."""
    for flag, following in zip(arguments, arguments[2:], strict=False):
        if flag == "--ref" and not following.startswith("-") and not arguments[0].startswith("-"):
            log.warning("%s is not read as a reference. Write --ref before each reference.", following)
