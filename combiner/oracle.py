"""The per-sentence oracle of Sadat and Habash (2006): how good a perfect choice in every segment would be."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from combiner.reports.tables import Table, printable, text_table
from features.metrics import make_metric
from nbest.compute.arrays import best_rows
from nbest.errors import InputError, log
from nbest.loading import load_corpus
from nbest.loading.inputs import Lines, Scores, Systems
from nbest.loading.options import ReadOptions


@dataclass(frozen=True)
class Oracle:
    """The result of `find_oracle`. Printing it gives the text report."""

    metric: str
    signature: str
    score: float
    """The corpus score of `texts`. Choosing by sentence scores does not always give the highest possible."""
    system_scores: dict[str, float]
    """The corpus score of each system's first candidates, best system first."""
    shares: dict[str, float]
    """The share of segments in which each system has the best candidate. A tie is divided evenly."""
    sole_shares: dict[str, float]
    """The share of segments in which no other system has one as good."""
    texts: list[str] = field(repr=False)
    """The best candidate of each segment."""

    def __str__(self) -> str:
        (best, best_score), *_ = self.system_scores.items()
        number = ".4f" if self.metric == "Score" and abs(self.score) < 10 else ".2f"
        rows = [
            [name, f"{score:{number}}", f"{self.shares[name]:.1%}", f"{self.sole_shares[name]:.1%}"]
            for name, score in self.system_scores.items()
        ]
        return (
            f"{text_table(Table(['System', self.metric, 'Share', 'Alone'], rows))}\n\n"
            f"Oracle {self.metric}: {self.score:{number}} "
            f"({self.score - best_score:+{number}} against the best system, {printable(best)})\n\n"
            "Share: segments in which the system has the best candidate, with ties divided evenly\n"
            "Alone: segments in which no other system has one as good\n"
            f"{self.metric} signature: {self.signature}\n"
        )


def find_oracle(
    systems: Systems,
    references: Sequence[Lines] = (),
    *,
    metric: str = "bleu",
    metric_scores: Scores = (),
    tokenize: str | None = None,
    lowercase: bool = False,
    jobs: int | None = None,
    input_format: str | None = None,
    nbest_size: int | None = None,
    top_k: int | None = None,
    encoding: str | None = None,
    postprocess: Sequence[str] = (),
    allow_missing: bool = False,
) -> Oracle:
    """Take each segment's candidate with the best sentence score. The keywords are the flags of `combiner oracle`.

    `systems` is a list of `[NAME=]PATH`, or maps each name to a path or to a list of strings or of n-best lists.
    """
    scorer = make_metric(metric, tokenize or "13a", lowercase)
    if metric != "scores" and not references:
        raise InputError(f"{scorer.label} needs a reference", cure="Give --ref FILE.")
    if metric != "scores" and metric_scores:
        log.warning("--metric-scores is not used without --metric scores")
    options = ReadOptions(input_format, nbest_size, top_k, encoding, postprocess, allow_missing, duplicates="keep")
    corpus = load_corpus(systems, references=references, metric_scores=metric_scores, options=options, jobs=jobs)
    pool, statistics = corpus.pool, scorer.corpus_statistics(corpus, jobs)
    gains = scorer.sign * scorer.sentence_scores(statistics)
    winners = best_rows(gains, pool.offsets)
    offers_best = np.maximum.reduceat(gains, pool.list_offsets[:-1]).reshape(pool.firsts.shape) == gains[winners, None]
    ties = offers_best.sum(axis=1, keepdims=True)
    own_scores = scorer.score(statistics[pool.firsts].sum(axis=0, dtype=np.float64))
    ranking = np.argsort(-scorer.sign * own_scores, kind="stable")

    def by_system(values: np.ndarray) -> dict[str, float]:
        return {pool.systems[index]: float(values[index]) for index in ranking}

    return Oracle(
        metric=scorer.label,
        signature=scorer.signature(corpus.references),
        score=float(scorer.score(statistics[winners].sum(axis=0, dtype=np.float64))),
        system_scores=by_system(own_scores),
        shares=by_system((offers_best / ties).mean(axis=0)),
        sole_shares=by_system((offers_best & (ties == 1)).mean(axis=0)),
        texts=list(pool.texts.take(winners)),
    )
