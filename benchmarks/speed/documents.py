"""The CPU time of `combine --split sentences`, beside that of the same sentences with known boundaries.

The first table times whole commands on the test half of a task. The second times calls in one process, which leaves
out the start, on the same sentences joined into ever longer documents.
"""

import logging
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import combiner
from benchmarks.harness import COMBINER, measure_median, parser_with_data, print_table
from benchmarks.quality.documents import UNSPACED, Half
from nbest.files.writing import write_lines

SEGMENTS_IN_DOCUMENT = (10, 100, 1000)
REPEATS = 3


def command_seconds(folder: Path, inputs: dict[str, Any], *flags: object) -> float:
    files = {folder / f"{name}.txt": lines for name, lines in inputs["systems"].items()}
    for path, lines in {**files, folder / "source": inputs["sources"][""]}.items():
        write_lines(path, lines)
    command = [*COMBINER, "combine", *files, "--source", folder / "source", "--jobs=1", *flags]
    return measure_median(command, REPEATS).cpu_seconds


def call_seconds(**keywords: Any) -> float:
    def once() -> float:
        start = time.process_time()
        combiner.combine(jobs=1, **keywords)
        return time.process_time() - start

    return min(once() for _ in range(REPEATS))


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--task", default="wmt22-de-en")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    dev, test = (Half.read(arguments.data / "systems" / arguments.task / half) for half in ("dev", "test"))
    tokenize = UNSPACED.get(dev.languages[1], "13a")
    tuned = combiner.tune(references=dev.references, tokenize=tokenize, jobs=1, **dev.as_segments()).model
    by_command, by_call = [], []
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        tuned.save(folder / "model.json")
        write_lines(folder / "docs", test.docs)
        for name, model in (("tuned", tuned), ("untuned", None)):
            flags = ["--model", folder / "model.json"] if model else []
            known = command_seconds(folder, test.as_segments(), *flags, "--docs", folder / "docs")
            split = command_seconds(folder, test.as_documents(), *flags, "--split=sentences")
            by_command.append([name, f"{known:.2f}", f"{split:.2f}", f"{split / known:.2f}"])
            seconds = [call_seconds(model=model, **test.as_segments())]
            for size in SEGMENTS_IN_DOCUMENT:
                regrouped = replace(test, docs=[str(line // size) for line in range(len(test.docs))])
                seconds.append(call_seconds(model=model, split="sentences", **regrouped.as_documents()))
            by_call.append([name, *(f"{value:.2f}" for value in seconds)])
    print_table(["CPU seconds of a command", "Known boundaries", "--split", "Ratio"], by_command)
    sizes = [f"Documents of {size:,}" for size in SEGMENTS_IN_DOCUMENT]
    print_table(["CPU seconds of a call", "Known boundaries", *sizes], by_call)


if __name__ == "__main__":
    main()
