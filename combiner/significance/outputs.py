"""The outputs under test, and their statistics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from combiner.model.explanation import Explanation, read_explanations
from combiner.significance.roles import system_of
from combiner.significance.winners import find_combined, with_winners_scores
from features.metrics.base import Metric
from nbest.compute.arrays import Floats, Ints
from nbest.errors import InputError, listed, log
from nbest.files.reading import FilePath
from nbest.pool.pool import Corpus, Pool


@dataclass(frozen=True, eq=False)
class Measured:
    metric: Metric
    signature: str
    statistics: Mapping[str, Floats]
    """[system] (runs, segments, statistics)"""

    def median_run(self, system: str) -> int:
        """The run that stands for a system where single segments are shown."""
        scores = self.metric.score(self.statistics[system].sum(axis=1))
        return int(np.argsort(scores, kind="stable")[(len(scores) - 1) // 2])


@dataclass(frozen=True, eq=False)
class Outputs:
    texts: Mapping[str, Sequence[Sequence[str]]]
    """[system][run][segment], with the systems in the order given."""
    measured: Sequence[Measured]
    references: Sequence[Sequence[str]]
    documents: Ints | None
    jobs: int | None
    explanations: Sequence[Explanation] = ()
    combined: str | None = None
    """The system that the explanations describe."""

    @property
    def n_segments(self) -> int:
        return len(next(iter(self.texts.values()))[0])

    def segments_differing(self, first: str, second: str) -> int:
        """Segments where the two systems' runs do not offer the same texts."""
        return int((self._offers[first] != self._offers[second]).sum())

    @cached_property
    def _offers(self) -> dict[str, Ints]:
        numbers: dict[frozenset[str], int] = {}
        return {
            system: np.array([numbers.setdefault(frozenset(texts), len(numbers)) for texts in zip(*runs, strict=True)])
            for system, runs in self.texts.items()
        }


def gather(
    corpus: Corpus,
    runs: Mapping[str, Sequence[str]],
    metrics: Sequence[Metric],
    explain: FilePath | None,
    jobs: int | None,
) -> Outputs:
    """Measure each list's first candidates. `runs` gives each system's names in the pool."""
    pool, scores = corpus.pool, corpus.metric_scores
    explanations, combined = [], None
    if explain is not None:
        explanations = read_explanations(explain, pool.n_segments)
        combined = find_combined(corpus, explanations, explain)
    if not any(metric.imported for metric in metrics):
        if scores is not None:
            log.warning("--metric-scores is not used without --metric scores")
    elif scores is not None:
        if explain is not None and combined is not None:
            scores = with_winners_scores(pool, scores, combined, explanations, explain)
        _require_scores(pool, scores)
    judged = _first_candidates(replace(corpus, metric_scores=scores))
    columns = {system: [pool.systems.index(run) for run in own] for system, own in runs.items()}

    def measure(metric: Metric) -> Measured:
        statistics = metric.corpus_statistics(judged, jobs).reshape(pool.n_segments, len(pool.systems), -1)
        by_run = statistics.swapaxes(0, 1).astype(np.float64)
        return Measured(
            metric, metric.signature(corpus.references), {name: by_run[own] for name, own in columns.items()}
        )

    return Outputs(
        texts={name: [list(pool.texts.take(pool.firsts[:, run])) for run in own] for name, own in columns.items()},
        measured=[measure(metric) for metric in metrics],
        references=corpus.references,
        documents=corpus.documents,
        jobs=jobs,
        explanations=explanations,
        combined=combined and system_of(combined),
    )


def _require_scores(pool: Pool, scores: Floats) -> None:
    if lacking := [pool.systems[index] for index in np.flatnonzero(np.isnan(scores[pool.firsts]).all(axis=0))]:
        raise InputError(
            f"there are no imported scores for {listed(lacking)}",
            cure=f"Give --metric-scores {lacking[0]}=FILE. A combined output can take its winners' through --explain.",
        )


def _first_candidates(corpus: Corpus) -> Corpus:
    scores = None if corpus.metric_scores is None else corpus.metric_scores[corpus.pool.firsts.ravel()]
    return replace(corpus, pool=corpus.pool.first_candidates(), metric_scores=scores)
