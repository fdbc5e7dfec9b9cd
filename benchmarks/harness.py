"""Timing whole processes, and printing the results as Markdown tables."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

COMBINER = [sys.executable, "-m", "combiner"]


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str
    errors: str


# A process inherits the peak memory of the one that starts it, so a bare interpreter does that, not the benchmark.
_LAUNCHER = """
import os, sys, time
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed peer has its bytecode, and so must a checkout
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as costs:
    print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, file=costs)
sys.exit(status != 0)
"""


def measure(command: Sequence[object], *, stdin: Path | None = None, cwd: Path | None = None) -> Run:
    """Run a command to its end. A failure stops the benchmark."""
    with (
        tempfile.TemporaryFile("w+", errors="replace") as out,
        tempfile.TemporaryFile("w+", errors="replace") as err,
        tempfile.NamedTemporaryFile("r") as costs,
        Path(stdin or os.devnull).open("rb") as source,
    ):
        launcher = [sys.executable, "-I", "-S", "-c", _LAUNCHER, costs.name, *map(str, command)]
        failed = subprocess.run(launcher, stdin=source, stdout=out, stderr=err, cwd=cwd, check=False).returncode
        out.seek(0)
        err.seek(0)
        if failed:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{err.read()}")
        seconds, cpu_seconds, peak_mb = map(float, costs.read().split())
        return Run(seconds, cpu_seconds, peak_mb, out.read(), err.read())


def measure_median(command: Sequence[object], repeats: int = 5) -> Run:
    """For the faster side of a pair, of which one run is too short to average out the machine's noise."""
    return sorted((measure(command) for _ in range(repeats)), key=lambda run: run.seconds)[repeats // 2]


def alternate(first: Callable[[], Run], second: Callable[[], Run], repeats: int) -> tuple[Run, Run]:
    """The median run of each. They take turns, so that a change in the machine's load affects both."""
    pairs = [(first(), second()) for _ in range(repeats)]
    one, other = (sorted(runs, key=lambda run: run.seconds)[repeats // 2] for runs in zip(*pairs, strict=True))
    return one, other


def parser_with_data(description: str | None) -> argparse.ArgumentParser:
    """An argument parser with `--data`, which defaults to COMBINER_DATA."""
    parser = argparse.ArgumentParser(description=description)
    default = os.environ.get("COMBINER_DATA")
    parser.add_argument(
        "--data", type=lambda path: Path(path).resolve(), default=default, required=not default, help="the data folder"
    )
    return parser


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def print_runs(title: str, peer: tuple[str, Run], ours: tuple[str, Run]) -> None:
    """A peer's run and ours, each with its name, and how many times faster ours was."""
    rows = [[name, f"{run.seconds:.2f}", f"{run.cpu_seconds:.2f}", f"{run.peak_mb:.0f}"] for name, run in (peer, ours)]
    ratios = peer[1].seconds / ours[1].seconds, peer[1].cpu_seconds / ours[1].cpu_seconds
    print_table(
        [title, "Seconds", "CPU seconds", "Peak MB"], [*rows, ["times faster", *(f"{r:.1f}" for r in ratios), ""]]
    )
