"""BLEU on real n-best lists: MERT's dev score beside Moses's over several seeds, and every tuner on held-out folds."""

from pathlib import Path

import numpy as np

from benchmarks.harness import parser_with_data, print_table
from benchmarks.moses_mert import HELP, Moses, find_moses
from combiner.optimizers import TUNERS, Problem, TunerOptions
from combiner.tuning.tune import tune
from features.metrics import make_metric
from nbest.compute.arrays import group_of
from nbest.loading import Inputs, load_corpus
from nbest.loading.options import ReadOptions
from nbest.pool.pool import TOTAL

FOLDS = 5


def summarize_seeds(scores: list[float]) -> str:
    return f"{np.mean(scores):.2f} ({min(scores):.2f} to {max(scores):.2f})"


def mert_row(folder: Path, seeds: range, moses: Moses | None) -> list[str]:
    nbest, reference = folder / "nbest.gz", folder / "ref.txt"
    settings = {"features": "given", "optimizer": "mert", "tokenize": "none"}
    row = [
        summarize_seeds(
            [tune([nbest], [reference], duplicates=rule, seed=seed, **settings).dev_score for seed in seeds]
        )
        for rule in ("keep", "best")
    ]
    if moses is None:
        return [folder.name, *row, "skipped"]
    moses.extract(moses.relabel(nbest), reference)
    return [folder.name, *row, summarize_seeds([moses.mert(seed + 1, threads=1)[1] for seed in seeds])]


def load_problem(folder: Path) -> Problem:
    corpus = load_corpus(
        Inputs.of([folder / "nbest.gz"], references=[folder / "ref.txt"]), ReadOptions.of(duplicates="keep")
    )
    offsets, metric = corpus.pool.offsets, make_metric("bleu", "none")
    features = np.array([values for (_, name), values in corpus.pool.columns.items() if name != TOTAL], np.float64)
    features -= (np.add.reduceat(features, offsets[:-1], axis=1) / np.diff(offsets))[:, group_of(offsets)]
    features /= np.maximum(features.std(axis=1, keepdims=True), 1e-6)
    return Problem(np.ascontiguousarray(features, np.float32), metric.corpus_statistics(corpus), offsets, metric)


def tuner_cell(problem: Problem, name: str, seeds: range) -> str:
    """Mean BLEU on the segments that were tuned on, and on contiguous folds that were held out."""
    segments = np.arange(len(problem.offsets) - 1)
    fitted, held_out = [], []
    for seed in seeds:
        options = TunerOptions(seed=seed)
        fitted.append(problem.objective(TUNERS[name](problem, options)))
        chosen = []
        for fold in np.array_split(segments, FOLDS):
            weights = TUNERS[name](problem.take_segments(np.setdiff1d(segments, fold)), options)
            chosen.extend(problem.choose(weights)[fold])
        held_out.append(problem.metric.score(problem.statistics[chosen].sum(axis=0, dtype=np.float64)))
    return f"{np.mean(fitted):.2f} / {np.mean(held_out):.2f}"


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--moses", type=Path, help=HELP)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    folders = [path.parent for path in sorted(arguments.data.glob("nbest/*/nbest.gz"))]
    seeds = range(arguments.seeds)

    with find_moses(arguments.moses) as moses:
        print(f"Dev BLEU of MERT: mean (range) over {len(seeds)} seeds\n")
        header = ["List", "`--duplicates keep`", "`--duplicates best`", "Moses"]
        print_table(header, [mert_row(folder, seeds, moses) for folder in folders])

    print(f"BLEU, fitted / held out in {FOLDS} folds: mean over {len(seeds)} seeds\n")
    rows = []
    for folder in folders:
        problem = load_problem(folder)
        first = problem.objective(np.zeros(len(problem.features)))
        rows.append([folder.name, f"{first:.2f}", *(tuner_cell(problem, name, seeds) for name in TUNERS)])
    print_table(["List", "First candidates", *TUNERS], rows)


if __name__ == "__main__":
    main()
