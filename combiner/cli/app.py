"""The table of commands."""

from collections.abc import Callable
from typing import Annotated

import typer

from combiner.arguments import flattened
from combiner.cli import align, arabic, combine, demo, experiment, export, lm, nmt, score, significance, table, tune
from combiner.cli.slips import WatchfulCommand

# Plain help text: importing rich would double the time that `--help` takes.
app = typer.Typer(
    help="Combine machine translation systems, tune the weights, and test whether it helped.",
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


def _add(parent: typer.Typer, *commands: Callable[..., None]) -> typer.Typer:
    for command in commands:
        parent.command(command.__name__.replace("_", "-"), cls=WatchfulCommand)(flattened(command))
    return parent


_add(app, tune.tune, combine.combine, significance.significance, table.table, score.score, significance.oracle)
_add(app, export.features, export.weights, demo.demo)
_add(app, experiment.run, arabic.preprocess, arabic.train_ranker, nmt.train, nmt.translate, nmt.tune_joint, align.align)
_LM_HELP = "Train an n-gram language model, or score text with one."
app.add_typer(
    _add(typer.Typer(help=_LM_HELP, no_args_is_help=True, rich_markup_mode=None), lm.train, lm.score), name="lm"
)
