"""The table of commands."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from combiner.arguments import flattened
from combiner.cli import align, arabic, combine, decoders, demo, experiment, export, lm, rewrite, significance, tune
from combiner.cli.command import GroupedCommand

_TOOLKIT = "The toolkit of Sadat and Habash (2006)"


class _TwoLists(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading in ("Commands", _TOOLKIT):
            commands = {
                name: each for name, each in self.commands.items() if (name in _toolkit) == (heading == _TOOLKIT)
            }
            with formatter.section(heading):
                formatter.write_dl([(name, each.get_short_help_str(200)) for name, each in commands.items()])


# Plain help text: importing rich would double the time that `--help` takes.
app = typer.Typer(
    cls=_TwoLists,
    help="Combine machine translation systems, tune the weights, and test whether it helped.\n\n"
    "To see it at work, run `combiner demo`. For a command's options, run `combiner COMMAND --help`.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"nbest-combiner {version('nbest-combiner')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def _add(parent: typer.Typer, *commands: Callable[..., None]) -> list[str]:
    names = [command.__name__.replace("_", "-") for command in commands]
    for name, command in zip(names, commands, strict=True):
        parent.command(name, cls=GroupedCommand)(flattened(command))
    return names


_add(app, combine.combine, tune.tune, significance.significance, significance.table, export.score, significance.oracle)
_add(app, rewrite.rewrite)
_add(app, export.features, export.weights, tune.tune_decoder, demo.demo)
_toolkit = _add(app, experiment.run, arabic.preprocess, arabic.train_ranker)
_toolkit += [*_add(app, decoders.train, decoders.translate, decoders.tune_joint, align.align), "lm"]
_lm = typer.Typer(
    help="Train an n-gram language model, or score with one.", no_args_is_help=True, rich_markup_mode=None
)
_add(_lm, lm.train, lm.score)
app.add_typer(_lm, name="lm")


def app_for(arguments: Sequence[str]) -> typer.Typer:
    """`app` without the commands that these arguments do not name, which typer would take time to set up."""
    named = [command for command in app.registered_commands if command.name in arguments[:1]]
    if not named or named[0].name == "demo":  # it runs other commands
        return app
    narrowed = copy(app)
    narrowed.registered_commands, narrowed.registered_groups = named, []
    return narrowed
