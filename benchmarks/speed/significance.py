"""`combiner significance` beside `sacrebleu --paired-ar` as whole processes: 12 systems, 1,875 segments, BLEU.

Also checks that `--sacrebleu-compatible` gives the p-values and intervals that sacrebleu prints.
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import COMBINER, alternate, measure, parser_with_data, print_runs, print_table

TASK, REPEATS = "wmt22-zh-en", 7
SACREBLEU = [sys.executable, "-m", "sacrebleu"]


def join_halves(task: Path, pattern: str, folder: Path) -> list[Path]:
    """The whole WMT test set, from its dev and test halves."""
    joined = []
    for test in sorted((task / "test").glob(pattern)):
        joined.append(folder / test.name)
        joined[-1].write_bytes((task / "dev" / test.relative_to(task / "test")).read_bytes() + test.read_bytes())
    return joined


def agreement(ours: str, theirs: str) -> list[str]:
    """Equal p-values, and the largest gap between the ends of intervals, in two JSON outputs."""
    results = [system["metrics"]["bleu"] for system in json.loads(ours)["systems"]]
    pairs = list(zip(results, (system["BLEU"] for system in json.loads(theirs)), strict=True))
    equal = sum(entry["p_value"] == other["p_value"] for entry, other in pairs[1:])
    gaps = [
        abs(end - (other["mean"] + side * other["ci"]))
        for entry, other in pairs
        for end, side in zip(entry["ci"], (-1, 1), strict=True)
        if other["ci"] is not None
    ]
    return [f"{equal} of {len(pairs) - 1}", f"{max(gaps):.1e}" if gaps else "sacrebleu printed none"]


def main() -> None:
    task = parser_with_data(__doc__).parse_args().data / "systems" / TASK
    with tempfile.TemporaryDirectory() as folder:
        systems, references = (join_halves(task, pattern, Path(folder)) for pattern in ("systems/*.txt", "ref.*.txt"))
        ours = [*COMBINER, "significance", *systems, *(f"--ref={path}" for path in references), "--format=json"]
        theirs = [*SACREBLEU, *references, "-i", *systems, "-m", "bleu", "-f", "json"]
        measure(ours)  # fills the compile cache
        peer, our_run = alternate(partial(measure, [*theirs, "--paired-ar"]), partial(measure, ours), REPEATS)
        checks = [
            [test, *agreement(measure([*ours, "--sacrebleu-compatible", f"--test={test}"]).output, output)]
            for test, output in (("ar", peer.output), ("bootstrap", measure([*theirs, "--paired-bs"]).output))
        ]
    print_runs("10,000 randomizations, 12 systems", ("sacrebleu --paired-ar", peer), ("combiner significance", our_run))
    print_table(["--sacrebleu-compatible --test", "Equal p-values", "Largest gap in an interval"], checks)


if __name__ == "__main__":
    main()
