"""How CPU time grows with the number of systems and with the length of segments, and how soon Ctrl-C is obeyed.

The systems are synthetic. Each keeps, drops or replaces the words of a hidden sentence at a rate of its own, and they
often agree on a replacement, as real systems do.
"""

import argparse
import random
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from itertools import accumulate, product
from pathlib import Path

from benchmarks.harness import COMBINER, Run, measure, print_table
from nbest.files.writing import write_lines

N_SEGMENTS, FEW, MANY = 500, 10, 100
JOINED = (1, 10, 50)
"""Sentences in a segment, for fusion."""
N_INTERRUPTS = 8
WORDS = ["".join(parts) for parts in product(map("".join, product("bdgklmnrst", "aeu")), repeat=3)]


def synthetic_outputs(n_outputs: int) -> list[list[str]]:
    """The first serves as the reference. Sentences have 20 words on average, drawn by Zipf's law."""
    rng, frequencies = random.Random(0), list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
    sentences = [
        [rng.choices(WORDS, cum_weights=frequencies, k=8) for _ in range(rng.randint(5, 35))] for _ in range(N_SEGMENTS)
    ]

    def output(rate: float) -> list[str]:
        def word(choices: list[str]) -> str:
            return choices[0 if rng.random() > rate else min(1 + int(rng.expovariate(0.7)), len(choices) - 1)]

        return [" ".join([*(word(place) for place in places if rng.random() > rate / 8), "."]) for places in sentences]

    return [output(rng.uniform(0.1, 0.35)) for _ in range(n_outputs)]


def write_task(folder: Path, outputs: Sequence[list[str]], joined: int = 1) -> list[object]:
    """The arguments that name the reference and the systems."""
    paths = [folder / f"{len(outputs)}-{joined}" / f"system{number}.txt" for number in range(len(outputs))]
    paths[0].parent.mkdir(exist_ok=True)
    for path, lines in zip(paths, outputs, strict=True):
        write_lines(path, [" ".join(lines[start : start + joined]) for start in range(0, len(lines), joined)])
    return ["--ref", *paths]


def print_growth(title: str, commands: dict[str, list[object]]) -> Run:
    """Each command's costs beside those of the first. Returns the last run."""
    measure(next(iter(commands.values())))  # fills the compile cache
    runs = [measure(command) for command in commands.values()]
    rows = [
        [
            size,
            f"{r.seconds:.1f}",
            f"{r.cpu_seconds:.1f}",
            f"{r.cpu_seconds / runs[0].cpu_seconds:.1f}",
            f"{r.peak_mb:.0f}",
        ]
        for size, r in zip(commands, runs, strict=True)
    ]
    print_table([title, "Seconds", "CPU seconds", "Times the CPU", "Peak MB"], rows)
    return runs[-1]


def seconds_to_stop(command: Sequence[object], after: float) -> float | None:
    """From Ctrl-C to the end of the process, or None if it had ended before."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        time.sleep(after)
        if process.poll() is not None:
            return None
        start = time.perf_counter()
        process.send_signal(signal.SIGINT)
        process.wait()
        return time.perf_counter() - start


def main() -> None:
    parts = ("tune", "significance", "fuse", "interrupt")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="interrupt implies fuse")
    only, outputs = set(parser.parse_args().only), synthetic_outputs(MANY + 1)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # started with `&`, children would ignore it
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        tune = [*COMBINER, "tune", "-o", folder / "model.json"]
        tasks = {f"{count} systems": write_task(folder, outputs[: count + 1]) for count in (FEW, MANY)}
        if "tune" in only:
            print_growth(f"tune, {N_SEGMENTS} segments", {size: [*tune, *task] for size, task in tasks.items()})
        if "significance" in only:
            report = [*COMBINER, "significance", "--format", "html"]
            print_growth("significance --format html", {size: [*report, *task] for size, task in tasks.items()})
        if only & {"fuse", "interrupt"}:
            commands = {
                f"{N_SEGMENTS // n} segments of {20 * n} words": [
                    *tune,
                    "--fuse",
                    *write_task(folder, outputs[: FEW + 1], n),
                ]
                for n in JOINED
            }
            seconds = print_growth(f"tune --fuse, {FEW} systems", commands).seconds
        if "interrupt" in only:
            size, command = commands.popitem()
            waits = [seconds_to_stop(command, seconds * (n + 1) / (N_INTERRUPTS + 1)) for n in range(N_INTERRUPTS)]
            seen = [wait for wait in waits if wait is not None]
            print_table(
                ["Ctrl-C in tune --fuse", "Interrupts", "Longest wait, seconds"],
                [[size, len(seen), f"{max(seen):.2f}"]],
            )


if __name__ == "__main__":
    main()
