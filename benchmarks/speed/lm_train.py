"""`combiner lm` beside KenLM: a trigram model of parallel/mixed/train.en, judged on test.en."""

import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.harness import COMBINER, Run, measure, parser_with_data, print_table
from nbest.files.reading import read_lines
from nbest.lm.arpa import read_arpa


def fastest(command: list[object], repeats: int) -> Run:
    """The first run also warms the disk cache and the compiled kernels."""
    return min((measure(command) for _ in range(repeats + 1)), key=lambda run: run.cpu_seconds)


def compare_training(train: Path, test: list[str], kenlm: Path | None, folder: Path, repeats: int) -> None:
    commands = {"combiner": [*COMBINER, "lm", "train", train, "--order", 3, "-o"]}
    if kenlm and (kenlm / "lmplz").is_file():
        # A small sort buffer is lmplz's fastest setting for a text of this size.
        commands["lmplz"] = [kenlm / "lmplz", "-o", 3, "-S", "200M", "-T", folder, "--text", train, "--arpa"]
    else:
        print("lmplz skipped: name the folder that holds it with --kenlm\n")
    runs = {name: fastest([*command, folder / f"{name}.arpa"], repeats) for name, command in commands.items()}
    rows = []
    for name, run in runs.items():
        model = read_arpa(folder / f"{name}.arpa")
        counts = " / ".join(f"{len(ngrams):,}" for ngrams in model.ngrams)
        costs = f"{run.seconds:.2f}", f"{run.cpu_seconds:.2f}", f"{run.peak_mb:.0f}"
        rows.append([name, counts, f"{model.score(test).perplexity:.3f}", *costs])
    print_table(["trainer", "n-grams", "test perplexity", "seconds", "CPU seconds", "peak MB"], rows)
    if "lmplz" in runs:
        ours, peer = runs["combiner"], runs["lmplz"]
        print(
            f"combiner / lmplz: {ours.seconds / peer.seconds:.2f} wall, {ours.cpu_seconds / peer.cpu_seconds:.2f} CPU\n"
        )


def compare_scores(arpa: Path, test: list[str]) -> None:
    if find_spec("kenlm") is None:
        print("kenlm skipped: pip install kenlm")
        return
    import kenlm

    config = kenlm.Config()
    config.show_progress = False
    peer, ours = kenlm.Model(str(arpa), config), read_arpa(arpa).score(test).log10
    theirs = {
        "score()": [peer.score(line) for line in test],
        "sum of full_scores()": [sum(word[0] for word in peer.full_scores(line)) for line in test],
    }
    rows = [[name, f"{np.abs(ours - scores).max():.1e}"] for name, scores in theirs.items()]
    print_table(["kenlm module on our file", f"largest log10 difference in {len(test):,} sentences"], rows)


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--kenlm", type=Path, help="the folder that holds lmplz")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    corpus = arguments.data / "parallel/mixed"
    test = read_lines(corpus / "test.en")
    with tempfile.TemporaryDirectory() as folder:
        compare_training(corpus / "train.en", test, arguments.kenlm, Path(folder), arguments.repeats)
        compare_scores(Path(folder) / "combiner.arpa", test)


if __name__ == "__main__":
    main()
