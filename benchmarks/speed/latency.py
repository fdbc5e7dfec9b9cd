"""CPU time of one segment through a `Combiner` with three systems, as the median over a test set."""

import statistics
import time
from collections.abc import Callable

import combiner
from benchmarks.harness import parser_with_data, print_table
from nbest.files.reading import read_lines

TASK, N_SYSTEMS, BATCH = "systems/wmt22-de-en", 3, 100


def milliseconds(call: Callable[[slice], object], size: int, n_segments: int) -> list[float]:
    """For each segment, in calls of `size` segments."""
    call(slice(0, size))
    times = []
    for start in range(0, n_segments - size + 1, size):
        before = time.process_time()
        call(slice(start, start + size))
        times.append(1000 * (time.process_time() - before) / size)
    return times


def main() -> None:
    task = parser_with_data(__doc__).parse_args().data / TASK
    dev = sorted((task / "dev/systems").iterdir())[:N_SYSTEMS]
    model = combiner.tune(dev, sorted(task.glob("dev/ref.*")), sources=task / "dev/source.txt").model
    systems = {path.stem: read_lines(task / "test/systems" / path.name) for path in dev}
    source, rows = read_lines(task / "test/source.txt"), []
    for label, shared, size in (
        (f"default model ({model.settings.method})", combiner.Combiner(model), 1),
        ("with `keep` of markup and numbers", combiner.Combiner(model, keep=["markup", "numbers"]), 1),
        ("no model", combiner.Combiner(), 1),
        (f"default model, {BATCH} segments a call", combiner.Combiner(model), BATCH),
    ):

        def call(part: slice, shared: combiner.Combiner = shared) -> object:
            return shared.combine({name: lines[part] for name, lines in systems.items()}, sources={"": source[part]})

        times = milliseconds(call, size, len(source))
        rows.append([label, f"{statistics.median(times):.2f}", f"{statistics.quantiles(times, n=20)[-1]:.2f}"])
    print_table(["CPU milliseconds a segment", "Median", "95th percentile"], rows)


if __name__ == "__main__":
    main()
