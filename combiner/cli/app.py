"""The table of commands."""

from typing import Annotated

import typer

from combiner.cli import align, arabic, combine, demo, experiment, export, lm, nmt, significance, tune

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


app.command("tune")(tune.tune)
app.command("combine")(combine.combine)
app.command("significance")(significance.significance)
app.command("oracle")(significance.oracle)
app.command("features")(export.features)
app.command("weights")(export.weights)
app.command("demo")(demo.demo)
app.command("preprocess")(arabic.preprocess)
app.command("train-ranker")(arabic.train_ranker)
app.add_typer(lm.lm, name="lm")
app.command("align")(align.align)
app.command("train")(nmt.train)
app.command("translate")(nmt.translate)
app.command("tune-joint")(nmt.tune_joint)
app.command("run")(experiment.run)
