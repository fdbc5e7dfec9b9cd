"""How often each test calls two equally good systems different, at the 5% level.

Each comparison draws a test set from a WMT task, and builds two systems that take a real system's output at random
for each segment, or for each whole document. Neither is better, so every rejection is a false positive.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.harness import parser_with_data, print_table
from combiner.significance import compatible, inference
from combiner.significance.resampling import Resampler, sum_by_document
from features.metrics import make_metric
from nbest.compute.arrays import Floats, Ints
from nbest.loading import Inputs, load_corpus

BLEU = make_metric("bleu")
PAIR = [(0, 1)]
SEGMENTS, RUNS = 300, 3
CHANGED_BY_SEED = 0.2
COLUMNS = ["Randomization", "Bootstrap", "sacrebleu AR", "sacrebleu bootstrap", "MultEval alone"]

Trial = tuple[Floats, Ints | None]
"""Statistics (2 systems, runs, segments, statistics), and each segment's document if the test is told."""


class Task:
    def __init__(self, statistics: Floats, documents: Ints) -> None:
        """`statistics` is (segments, real systems, statistics)."""
        self.statistics, self.documents, self.n_systems = statistics, documents, statistics.shape[1]

    def by_segment(self, random: np.random.Generator, runs: int = 1, changed: float = 1) -> Trial:
        """Each run draws again for a share `changed` of its system's segments."""
        segments = random.choice(len(self.statistics), SEGMENTS, replace=False)
        usual, own = (random.integers(self.n_systems, size=(2, rows, SEGMENTS)) for rows in (1, runs))
        return self.statistics[segments, np.where(random.random(own.shape) < changed, own, usual)], None

    def by_document(self, random: np.random.Generator, documents: int, told: bool = True) -> Trial:
        chosen = random.choice(self.documents.max() + 1, documents, replace=False)
        segments = np.flatnonzero(np.isin(self.documents, chosen))
        _, numbers = np.unique(self.documents[segments], return_inverse=True)
        picks = random.integers(self.n_systems, size=(2, 1, documents))
        return self.statistics[segments, picks[..., numbers]], numbers if told else None


def p_values(trial: Trial, resamples: int, seed: int) -> list[float]:
    """In the order of COLUMNS. sacrebleu's formulas are the compatibility mode, and know nothing of documents."""
    systems, documents = trial
    ours = Resampler(BLEU, [sum_by_document(runs, documents) for runs in systems], resamples, seed, jobs=1)
    randomization, bootstrap = inference.randomization_test(ours, PAIR), inference.bootstrap_test(ours, PAIR)
    found = [randomization.p_values[0], bootstrap.p_values[0]]
    if randomization.p_stratified is not None:
        return [*found, np.nan, np.nan, randomization.p_stratified[0]]
    theirs = Resampler(BLEU, list(systems), resamples, seed, jobs=1)
    outcomes = compatible.randomization_test(theirs, PAIR, 0), compatible.bootstrap_test(theirs, PAIR)
    return [*found, *(outcome.p_values[0] for outcome in outcomes), np.nan]


def false_positives(draw: Callable[[np.random.Generator], Trial], comparisons: int, resamples: int) -> list[str]:
    random = np.random.default_rng(0)
    found = np.array([p_values(draw(random), resamples, seed) for seed in range(1, comparisons + 1)])
    return ["" if np.isnan(column[0]) else f"{np.mean(column <= inference.LEVEL):.1%}" for column in found.T]


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--task", default="wmt22-en-de", help="a task with 80 or more test documents")
    parser.add_argument("--comparisons", type=int, default=2000)
    parser.add_argument("--resamples", type=int, default=1000)
    arguments = parser.parse_args()
    folder = arguments.data / "systems" / arguments.task / "test"
    corpus = load_corpus(
        Inputs.of(
            sorted(folder.glob("systems/*.txt")), references=sorted(folder.glob("ref.*.txt")), docs=folder / "docs.txt"
        )
    )
    task = Task(BLEU.corpus_statistics(corpus)[corpus.pool.firsts].astype(np.float64), corpus.documents)
    settings = {
        f"{SEGMENTS} independent segments": task.by_segment,
        **{f"{count} documents, `--docs`": partial(task.by_document, documents=count) for count in (80, 50, 15)},
        "50 documents, without `--docs`": partial(task.by_document, documents=50, told=False),
        f"{RUNS} independent runs": partial(task.by_segment, runs=RUNS),
        f"{RUNS} runs that mostly agree": partial(task.by_segment, runs=RUNS, changed=CHANGED_BY_SEED),
    }
    rows = [
        [name, *false_positives(draw, arguments.comparisons, arguments.resamples)] for name, draw in settings.items()
    ]
    print_table(["Test set", *COLUMNS], rows)


if __name__ == "__main__":
    main()
