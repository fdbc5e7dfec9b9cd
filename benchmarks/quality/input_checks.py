"""How often the warning about shifted files is right, on real outputs with and without a dropped line."""

import random
from pathlib import Path

from benchmarks.harness import parser_with_data, print_table
from nbest.files.reading import read_lines
from nbest.loading.checks.shifts import find_shifts, find_source_shift, find_unrelated
from nbest.pool.texts import Texts

NEAR = 5


def drop_line(texts: Texts, line: int) -> Texts:
    lines = list(texts)
    return Texts.of([*lines[:line], *lines[line + 1 :], ""])


def try_half(folder: Path, rng: random.Random) -> list[int]:
    """Files, false alarms, shifts found, those found near their line, and whether a shifted source was found."""
    source, reference = (Texts.of(read_lines(folder / name)) for name in ("source.txt", "ref.A.txt"))
    systems = [Texts.of(read_lines(path)) for path in sorted(folder.glob("systems/*"))]
    alarms = len(find_shifts([reference, *systems])) + bool(find_source_shift(source, [reference, *systems]))
    alarms += len(find_unrelated([reference, *systems]))
    detected = near = 0
    for system in systems:
        alarms += len(find_shifts([reference, system])) + bool(find_source_shift(source, [system]))
        line = rng.randrange(len(system) - 20)
        for shift in find_shifts([reference, drop_line(system, line)]):
            detected += 1
            near += abs(shift.start - line) <= NEAR
    shifted_source = drop_line(source, rng.randrange(len(source) - 100))
    return [len(systems), alarms, detected, near, bool(find_source_shift(shifted_source, [reference, *systems]))]


def main() -> None:
    data = parser_with_data(__doc__).parse_args().data
    rng = random.Random(0)
    rows = {f"{half.parent.name} {half.name}": try_half(half, rng) for half in sorted(data.glob("systems/*/*"))}
    rows["all"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    header = ["Task", "Systems", "False alarms", "Shifts found", f"Within {NEAR} lines", "Shifted source found"]
    print_table(header, ([name, *map(int, row)] for name, row in rows.items()))


if __name__ == "__main__":
    main()
