"""The per-sentence oracle of Sadat and Habash (2006): how good a perfect choice in every segment would be."""

from dataclasses import dataclass, field, replace
from typing import Annotated

import numpy as np

from combiner.arguments import Expand, flattened
from combiner.reports.tables import Table, text_table
from features.metrics import MetricOptions
from features.metrics.scores import ImportedScores
from features.scorers import ScorerOptions
from nbest.compute.arrays import best_rows
from nbest.errors import InputError, counted, listed, log, printable
from nbest.loading import Inputs, ReadOptions, load_corpus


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
    _decimals: int = field(default=2, repr=False)
    _gain: float | None = field(default=None, repr=False)
    """Over the best system, on the segments that it has scores for."""
    _notes: str = field(default="", repr=False)

    def __str__(self) -> str:
        (best, best_score), *_ = self.system_scores.items()
        number = f".{self._decimals}f"
        metric, gain = printable(self.metric), self.score - best_score if self._gain is None else self._gain
        rows = [
            [name, f"{score:{number}}", f"{self.shares[name]:.1%}", f"{self.sole_shares[name]:.1%}"]
            for name, score in self.system_scores.items()
        ]
        return (
            f"{text_table(Table(['System', self.metric, 'Share', 'Alone'], rows))}\n\n"
            f"Oracle {metric}: {self.score:{number}} "
            f"({gain:+{number}} against the best system, {printable(best)})\n\n"
            "Share: segments in which the system has the best candidate, with ties divided evenly\n"
            "Alone: segments in which no other system has one as good\n"
            f"{self._notes}{metric} signature: {self.signature}\n"
        )


@flattened
def find_oracle(
    inputs: Annotated[Inputs, Expand(Inputs.of, without=("docs", "scores"))],
    metrics: Annotated[MetricOptions, Expand(MetricOptions)],
    reading: Annotated[ReadOptions, Expand(ReadOptions.of, without=("duplicates",))],
    scoring: Annotated[ScorerOptions, Expand(ScorerOptions.of)],
    *,
    device: str = "auto",
    jobs: int | None = None,
) -> Oracle:
    """Take each segment's candidate with the best sentence score. The keywords are the flags of `combiner oracle`.

    `systems` is a list of `[NAME=]PATH`, or maps each name to a path or to a list of strings or of n-best lists.
    """
    _, inputs, metrics = scoring.as_metrics(inputs, metrics, device, jobs)
    if inputs.sources and not scoring.specs:
        log.warning("--source is not used without --scorer")
    metrics.make_one(bool(inputs.references))
    corpus = load_corpus(metrics.complete(inputs), replace(reading, duplicates="keep"), jobs)
    metric = metrics.make_one(corpus)
    metrics.warn_if_unused([metric])
    pool, statistics = corpus.pool, metric.corpus_statistics(corpus, jobs)
    gains = metric.sign * metric.sentence_scores(statistics)
    rated = ~np.isnan(gains)
    gains[~rated] = -np.inf
    if lacking := [pool.systems[index] for index in np.flatnonzero(~rated[pool.firsts].any(axis=0))]:
        hint = "Give scores for every system, or leave out those that have none."
        raise InputError(f"there are no {metric.label} scores for {listed(lacking)}", hint=hint)
    winners = best_rows(gains, pool.offsets)
    offers_best = np.maximum.reduceat(gains, pool.list_offsets[:-1]).reshape(pool.firsts.shape) == gains[winners, None]
    offers_best = offers_best[rated[winners]]
    ties = offers_best.sum(axis=1, keepdims=True)
    system_scores = metric.score(statistics[pool.firsts].sum(axis=0, dtype=np.float64))
    ranking = np.argsort(-metric.sign * system_scores, kind="stable")

    def by_system(values: np.ndarray) -> dict[str, float]:
        return {pool.systems[index]: float(values[index]) for index in ranking}

    score = float(metric.score(statistics[winners].sum(axis=0, dtype=np.float64)))
    shared = winners[rated[pool.firsts[:, ranking[0]]]]
    notes = "Lower is better\n" if isinstance(metric, ImportedScores) and not metric.higher_is_better else ""
    if not rated.all():
        notes += (
            f"Some scores are missing, and {len(offers_best)} of {pool.n_segments} segments have at least one score. "
            "Each mean is over the scores that exist, "
            f"and the gain over the best system's {counted(len(shared), 'segment')}\n"
        )
    return Oracle(
        metric=metric.label,
        signature=metric.signature(corpus.references),
        score=score,
        system_scores=by_system(system_scores),
        shares=by_system((offers_best / ties).mean(axis=0)),
        sole_shares=by_system((offers_best & (ties == 1)).mean(axis=0)),
        texts=list(pool.texts.take(winners)),
        _decimals=metric.decimals(score),
        _gain=float(metric.score(statistics[shared].sum(axis=0, dtype=np.float64)) - system_scores[ranking[0]]),
        _notes=notes,
    )
