"""Time and memory of default tuning on 5 systems x 100 candidates x 2,000 segments, and of combining more and more.

The lists are synthetic: random edits of real outputs, with scores that fall with the number of edits.
"""

import random
import tempfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks.harness import COMBINER, measure, parser_with_data, print_table
from nbest.files.reading import read_lines
from nbest.files.writing import write_lines

N_SYSTEMS, DEPTH, N_SEGMENTS = 5, 100, 2000
TASK = "systems/wmt22-zh-en"


def read_halves(task: Path, name: str) -> list[str]:
    lines = read_lines(task / "dev" / name) + read_lines(task / "test" / name)
    return list(islice(cycle(lines), N_SEGMENTS))


def candidate_lines(outputs: list[list[str]], system: int, rng: random.Random) -> list[str]:
    lines = []
    for segment, texts in enumerate(zip(*outputs, strict=True)):
        words = " ".join(texts).split()
        for rank in range(DEPTH):
            tokens, edits = texts[system].split() or ["."], rank and 1 + rank // 33
            for _ in range(edits):
                place = rng.randrange(len(tokens))
                tokens[place : place + rng.randrange(2)] = [rng.choice(words)]
            logprob = -0.3 * len(tokens) - edits - rank / DEPTH
            columns = f"logprob= {logprob:.3f} coverage= {rng.gauss(-edits, 1):.3f} length= {len(tokens)}"
            lines.append(f"{segment} ||| {' '.join(tokens)} ||| {columns} ||| {logprob / len(tokens):.4f}")
    return lines


def main() -> None:
    task = parser_with_data(__doc__).parse_args().data / TASK
    names = sorted(path.name for path in (task / "dev/systems").iterdir())[:N_SYSTEMS]
    outputs, rng = [read_halves(task, f"systems/{name}") for name in names], random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_lines(folder / "ref.txt", read_halves(task, "ref.A.txt"))
        for part in ("all", "quarter"):
            (folder / part).mkdir()
        for system, name in enumerate(names):
            lines = candidate_lines(outputs, system, rng)
            write_lines(folder / "all" / name, lines)
            write_lines(folder / "quarter" / name, lines[: len(lines) // 4])
        everything, quarter = ([f"{part}/{name}" for name in names] for part in ("all", "quarter"))
        commands = {
            f"tune, {N_SEGMENTS:,} segments": ["tune", *everything, "--ref", "ref.txt", "-o", "model.json"],
            f"combine, {N_SEGMENTS // 4:,} segments": ["combine", *quarter, "--model", "model.json"],
            f"combine, {N_SEGMENTS:,} segments": ["combine", *everything, "--model", "model.json"],
        }
        runs = {work: measure([*COMBINER, *command], cwd=folder) for work, command in commands.items()}
    rows = [[work, f"{run.seconds:.1f}", f"{run.cpu_seconds:.1f}", f"{run.peak_mb:.0f}"] for work, run in runs.items()]
    print_table([f"{N_SYSTEMS} systems x {DEPTH} candidates", "Seconds", "CPU seconds", "Peak MB"], rows)


if __name__ == "__main__":
    main()
