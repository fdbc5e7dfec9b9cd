"""`combiner demo`."""

from typing import Annotated

from typer import Context, Option

from combiner.cli import options


def demo(
    context: Context,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="DIR", help="Keep the sample, the model and an HTML report here.")
    ] = None,
    quiet: options.Quiet = False,
) -> None:
    """Tune, combine and test on a small synthetic sample."""
    from contextlib import chdir
    from pathlib import Path
    from tempfile import TemporaryDirectory

    from combiner.demo import copy_sample, demo_commands, write_estimates

    *commands, report = demo_commands()
    print("The sample and its scores are synthetic: they show the commands at work, and are no evidence of quality.")
    with TemporaryDirectory() as scratch:
        folder = Path(output or scratch)
        copy_sample(folder)
        write_estimates(folder)
        with chdir(folder):
            for command in [*commands, report] if output else commands:
                print(f"\n$ combiner {command}", flush=True)
                words = [sorted(map(str, Path().glob(word))) if "*" in word else [word] for word in command.split()]
                context.find_root().command.main([word for part in words for word in part], standalone_mode=False)
    print(
        f"\nOpen {folder / 'report.html'} in a browser." if output else "\nAdd -o DIR to keep the files and a report."
    )
