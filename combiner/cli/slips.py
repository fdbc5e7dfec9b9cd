"""Command lines that the parser accepts, and that most likely do not mean what they do."""

from collections import Counter
from collections.abc import Sequence

import typer

from nbest.errors import log


def warn_of_slips(app: typer.Typer, arguments: Sequence[str]) -> None:
    _check_references(arguments)
    counts = Counter(word.partition("=")[0] for word in arguments if word.startswith("-"))
    if max(counts.values(), default=0) < 2:
        return
    command = typer.main.get_command(app)
    for word in arguments:
        if not hasattr(command, "commands") or word not in command.commands:
            break
        command = command.commands[word]
    for option in command.params:
        if not (option.multiple or getattr(option, "is_flag", True)) and sum(counts[flag] for flag in option.opts) > 1:
            log.warning("%s is given more than once, and only the last counts", option.opts[0])


def _check_references(arguments: Sequence[str]) -> None:
    """`--ref ref.*` expands to one reference and further systems. That is a slip if the systems came first."""
    if len(arguments) < 2 or arguments[1].startswith("-"):
        return
    for flag, following in zip(arguments, arguments[2:], strict=False):
        if flag == "--ref" and not following.startswith("-"):
            log.warning("%s is not read as a reference. Write --ref before each reference.", following)
