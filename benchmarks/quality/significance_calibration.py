"""How often each test calls two equally good systems different, at the 5% level.

Each comparison draws a test set from a WMT task, and builds two systems that take a real system's output at random
for each segment, or for each whole document. Neither is better, so every rejection is a false positive.
The main table is measured in the same way, on several such test sets of four systems.
"""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import parser_with_data, print_table
from combiner.significance import compatible, inference
from combiner.significance.comparing import run_tests
from combiner.significance.outputs import Measured, Outputs
from combiner.significance.resampling import Resampler, sum_by_document
from combiner.significance.results import ComparisonRecord, TestSettings
from combiner.significance.table import tabulate
from features.metrics import Metric, make_metric
from nbest.compute.arrays import Floats, Ints
from nbest.errors import log
from nbest.loading import Inputs, load_corpus

BLEU = make_metric("bleu")
PAIR = [(0, 1)]
SEGMENTS, RUNS = 300, 3
CHANGED_BY_SEED = 0.2
COLUMNS = ["Randomization", "Bootstrap", "sacrebleu AR", "sacrebleu bootstrap", "MultEval alone"]
TABLE_SYSTEMS, TABLE_SETS = "ABCD", (2, 6)

Trial = tuple[Floats, Ints | None]
"""Statistics (systems, runs, segments, statistics), and each segment's document if the test is told."""


class RealStatistics:
    def __init__(self, statistics: Floats, documents: Ints) -> None:
        """`statistics` is (segments, real systems, statistics)."""
        self.statistics, self.documents, self.n_systems = statistics, documents, statistics.shape[1]

    def by_segment(self, random: np.random.Generator, runs: int = 1, changed: float = 1, systems: int = 2) -> Trial:
        """Each run draws again for a share `changed` of its system's segments."""
        segments = random.choice(len(self.statistics), SEGMENTS, replace=False)
        usual, redrawn = (random.integers(self.n_systems, size=(systems, rows, SEGMENTS)) for rows in (1, runs))
        return self.statistics[segments, np.where(random.random(redrawn.shape) < changed, redrawn, usual)], None

    def by_document(self, random: np.random.Generator, documents: int, told: bool = True, systems: int = 2) -> Trial:
        chosen = random.choice(self.documents.max() + 1, documents, replace=False)
        segments = np.flatnonzero(np.isin(self.documents, chosen))
        _, numbers = np.unique(self.documents[segments], return_inverse=True)
        picks = random.integers(self.n_systems, size=(systems, 1, documents))
        return self.statistics[segments, picks[..., numbers]], numbers if told else None

    def with_gaps(self, random: np.random.Generator, systems: int) -> Trial:
        """Each system lacks half of the harder or of the easier segments' ratings, and a tenth of the others'."""
        segments = random.choice(len(self.statistics), SEGMENTS, replace=False)
        statistics = self.statistics[segments, random.integers(self.n_systems, size=(systems, 1, SEGMENTS))]
        ease = self.statistics[segments, :, 0].mean(axis=1)
        thinned = (ease > np.median(ease)) == random.integers(2, size=(systems, 1, 1))
        return statistics * (random.random(thinned.shape) > np.where(thinned, 0.5, 0.1))[..., None], None


def p_values(trial: Trial, resamples: int, seed: int) -> list[float]:
    """In the order of COLUMNS. sacrebleu's formulas are the compatibility mode, and know nothing of documents."""
    systems, documents = trial
    ours = Resampler(BLEU, [sum_by_document(runs, documents) for runs in systems], resamples, seed, jobs=1)
    randomization, bootstrap = inference.randomization_test(ours, PAIR), inference.bootstrap_test(ours, PAIR)
    paired = [randomization.p_values[0], bootstrap.p_values[0]]
    if randomization.p_stratified is not None:
        return [*paired, np.nan, np.nan, randomization.p_stratified[0]]
    theirs = Resampler(BLEU, list(systems), resamples, seed, jobs=1)
    outcomes = compatible.randomization_test(theirs, PAIR, 0), compatible.bootstrap_test(theirs, PAIR)
    return [*paired, *(outcome.p_values[0] for outcome in outcomes), np.nan]


def false_positives(draw: Callable[[np.random.Generator], Trial], comparisons: int, resamples: int) -> list[str]:
    random = np.random.default_rng(0)
    results = np.array([p_values(draw(random), resamples, seed) for seed in range(1, comparisons + 1)])
    return ["" if np.isnan(column[0]) else f"{np.mean(column <= inference.LEVEL):.1%}" for column in results.T]


def one_set(trial: Trial, metric: Metric, resamples: int, seed: int) -> ComparisonRecord:
    statistics, documents = trial
    segments = statistics.shape[2]
    method = TestSettings(
        test="ar",
        resamples=resamples,
        seed=seed,
        sacrebleu_compatible=False,
        all_pairs=False,
        segments=segments,
        documents=None if documents is None else int(documents.max()) + 1,
        family_size=len(TABLE_SYSTEMS) - 1,
    )
    measured = Measured(metric, "", dict(zip(TABLE_SYSTEMS, statistics, strict=True)))
    outputs = Outputs({name: [[name] * segments] for name in TABLE_SYSTEMS}, [measured], (), documents, jobs=1)
    return run_tests(outputs, method, TABLE_SYSTEMS[0], None)


def false_marks(draw: Callable[..., Trial], metric: Metric, comparisons: int, resamples: int) -> list[str]:
    """For each size of table: averages with p <= 5%, their intervals that miss 0, and tables with any mark.

    The tables are as many as the test sets, and draw theirs from that one stock.
    """
    random, shares = np.random.default_rng(0), []
    stock = [one_set(draw(random, systems=len(TABLE_SYSTEMS)), metric, resamples, seed) for seed in range(comparisons)]
    for size in TABLE_SETS:
        averages, marked = [], []
        for _ in stock:
            chosen = random.choice(len(stock), size, replace=False)
            table = tabulate({str(index): stock[index] for index in chosen}).metrics[metric.name]
            averages += [(entry.p_value, *entry.delta_ci) for entry in table.average.values() if entry.delta_ci]
            columns = [table.average, *(column.systems for column in table.sets.values())]
            marked.append(any(entry.significant for column in columns for entry in column.values()))
        p_value, low, high = np.array(averages).T
        shares += [np.mean(p_value <= inference.LEVEL), np.mean((low > 0) | (high < 0)), np.mean(marked)]
    return [f"{share:.1%}" for share in shares]


def bleu_task(folder: Path) -> RealStatistics:
    systems, references = sorted(folder.glob("systems/*.txt")), sorted(folder.glob("ref.*.txt"))
    corpus = load_corpus(Inputs.of(systems, references=references, docs=folder / "docs.txt"))
    return RealStatistics(BLEU.corpus_statistics(corpus)[corpus.pool.firsts].astype(np.float64), corpus.documents)


def rated_task(folder: Path) -> RealStatistics:
    ratings = np.column_stack([np.loadtxt(path) for path in sorted(folder.glob("ratings/*.txt"))])
    return RealStatistics(np.stack([ratings, np.ones_like(ratings)], axis=-1), np.arange(len(ratings)))


def print_tests(task: RealStatistics, comparisons: int, resamples: int) -> None:
    settings = {
        f"{SEGMENTS} independent segments": task.by_segment,
        **{f"{count} documents, `--docs`": partial(task.by_document, documents=count) for count in (80, 50, 15)},
        "50 documents, without `--docs`": partial(task.by_document, documents=50, told=False),
        f"{RUNS} independent runs": partial(task.by_segment, runs=RUNS),
        f"{RUNS} runs that mostly agree": partial(task.by_segment, runs=RUNS, changed=CHANGED_BY_SEED),
    }
    rows = [[name, *false_positives(draw, comparisons, resamples)] for name, draw in settings.items()]
    print_table(["Test set", *COLUMNS], rows)


def print_main_table(task: RealStatistics, rated: RealStatistics, comparisons: int, resamples: int) -> None:
    log.setLevel(logging.ERROR)
    settings = {
        f"BLEU, {SEGMENTS} segments": (task.by_segment, BLEU),
        **{f"BLEU, {count} documents": (partial(task.by_document, documents=count), BLEU) for count in (50, 15, 5)},
        f"MQM, {SEGMENTS} segments with gaps": (rated.with_gaps, make_metric("MQM")),
    }
    rows = [[name, *false_marks(*setting, comparisons, resamples)] for name, setting in settings.items()]
    header = [f"{size} sets: {column}" for size in TABLE_SETS for column in ("average", "interval", "any mark")]
    print_table(["Each test set", *header], rows)


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--task", default="wmt22-en-de", help="a task with 80 or more test documents")
    parser.add_argument("--rated-task", default="mqm22-zh-en")
    parser.add_argument("--only", choices=["tests", "table"])
    parser.add_argument("--comparisons", type=int, default=2000)
    parser.add_argument("--resamples", type=int, default=1000)
    arguments = parser.parse_args()
    task = bleu_task(arguments.data / "systems" / arguments.task / "test")
    if arguments.only != "table":
        print_tests(task, arguments.comparisons, arguments.resamples)
    if arguments.only != "tests":
        rated = rated_task(arguments.data / "rated" / arguments.rated_task / "test")
        print_main_table(task, rated, arguments.comparisons, arguments.resamples)


if __name__ == "__main__":
    main()
