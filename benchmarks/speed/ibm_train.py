"""`combiner align` on parallel/mixed, and its speed beside NLTK's IBM model 2 on a sample."""

import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.harness import COMBINER, measure, parser_with_data, print_table
from nbest.ibm.tables import Tables, read_tables
from nbest.ibm.train import train_tables
from nbest.loading.lines import read_aligned


def time_command(corpus: Path, output: Path) -> None:
    for part in ("dev", "train"):  # the small run warms the compiled kernels
        files = "--source", corpus / f"{part}.ar", "--target", corpus / f"{part}.en", "-o", output
        run = measure([*COMBINER, "align", *files, "--tokenize", "intl", "--lowercase"])
    row = [f"{run.seconds:.1f}", f"{run.cpu_seconds:.1f}", f"{run.peak_mb:.0f}", f"{output.stat().st_size / 1e6:.0f}"]
    print_table(["seconds, both models and directions", "CPU seconds", "peak MB", "file MB"], [row])


def report_likelihood(tables: Tables) -> None:
    rows = [
        [name, " ".join(f"{value:.1f}" for value in np.exp(np.negative(history[1:]))), f"{np.diff(history).min():+.3f}"]
        for name, history in tables.header.log_likelihoods.items()
    ]
    print_table(["direction", "training perplexity by iteration", "smallest change in log-likelihood per word"], rows)


def compare_with_nltk(sources: list[str], targets: list[str]) -> None:
    if find_spec("nltk") is None:
        print("nltk skipped: pip install nltk")
        return
    from nltk.translate import AlignedSent, IBMModel2

    train_tables(sources[:10], targets[:10])
    start = time.process_time()
    train_tables(sources, targets, jobs=1)
    middle = time.process_time()
    for emitted, conditioning in ((targets, sources), (sources, targets)):
        # NLTK runs model 1 for twice this many iterations first: 9 in all, against our 10.
        IBMModel2([AlignedSent(e.split(), g.split()) for e, g in zip(emitted, conditioning, strict=True)], 3)
    ours, theirs = middle - start, time.process_time() - middle
    row = [f"{len(sources):,}", f"{ours:.2f}", f"{theirs:.1f}", f"{theirs / ours:.0f}"]
    print_table(["sentence pairs", "combiner CPU seconds", "NLTK CPU seconds", "NLTK / combiner"], [row])


def main() -> None:
    corpus = parser_with_data(__doc__).parse_args().data / "parallel/mixed"
    with tempfile.TemporaryDirectory() as folder:
        time_command(corpus, Path(folder) / "tables.npz")
        report_likelihood(read_tables(Path(folder) / "tables.npz"))
    compare_with_nltk(*read_aligned([corpus / "dev.ar", corpus / "dev.en"]))


if __name__ == "__main__":
    main()
