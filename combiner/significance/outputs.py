"""The outputs under test and their statistics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from combiner.model.explanation import Explanation
from combiner.significance.borrowing import UnlistedScores, borrowed_scores
from combiner.significance.roles import system_of
from features.metrics.base import Metric
from nbest.compute.arrays import Bools, Floats, Ints
from nbest.errors import InputError, listed
from nbest.files.reading import FilePath
from nbest.pool.pool import Corpus


@dataclass(frozen=True, eq=False)
class Measured:
    metric: Metric
    signature: str
    statistics: Mapping[str, Floats]
    """[system] (runs, segments, statistics), for the systems that this metric can compare with the baseline."""

    def scored(self, *systems: str) -> Bools:
        """(segments,) whether all of these systems have a score. Only an imported metric has gaps."""
        statistics = np.concatenate([self.statistics[system] for system in systems])
        if not self.metric.imported:
            return np.ones(statistics.shape[1], bool)
        return statistics[..., 1].min(axis=0) > 0

    def comparable(self, baseline: str) -> "Measured":
        """These statistics without the systems that share no scored segment with the baseline."""
        kept = {name: runs for name, runs in self.statistics.items() if self.scored(name, baseline).any()}
        return replace(self, statistics=kept)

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
    sources: Sequence[str] = ()
    labels: Mapping[str, Ints] = field(default_factory=dict)
    """The segments of each label."""
    borrowers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By metric, the unscored systems that take the scores of other systems with the same text."""
    asked: Sequence[str] = ()
    """The systems that `--compare` names."""
    ids: Sequence[str] = ()
    """Each segment's id, where the systems are records that have their own."""

    @property
    def n_segments(self) -> int:
        return len(next(iter(self.texts.values()))[0])

    def differing(self, first: str, second: str) -> Bools:
        """(segments,) where the two systems' runs do not offer the same texts."""
        return self._offers[first] != self._offers[second]

    def take(self, segments: Ints) -> "Outputs":
        """What a test of these segments alone needs."""
        return Outputs(
            texts={name: [[run[i] for i in segments] for run in runs] for name, runs in self.texts.items()},
            measured=[
                replace(measured, statistics={name: runs[:, segments] for name, runs in measured.statistics.items()})
                for measured in self.measured
            ],
            references=(),
            documents=None if self.documents is None else np.unique(self.documents[segments], return_inverse=True)[1],
            jobs=self.jobs,
        )

    @cached_property
    def _offers(self) -> dict[str, Ints]:
        numbers: dict[frozenset[str], int] = {}
        return {
            system: np.array([numbers.setdefault(frozenset(texts), len(numbers)) for texts in zip(*runs, strict=True)])
            for system, runs in self.texts.items()
        }


@dataclass(frozen=True, eq=False)
class Explained:
    """What `--explain` adds."""

    records: Sequence[Explanation]
    combined: str
    """The name in the pool of the output that they describe."""
    unlisted: UnlistedScores


def gather(
    corpus: Corpus,
    runs: Mapping[str, Sequence[str]],
    metrics: Sequence[Metric],
    baseline: str,
    explained: Explained | None,
    jobs: int | None,
) -> Outputs:
    """Measure each list's first candidates. `runs` gives the names in the pool of each system to be tested."""
    pool = corpus.pool
    explanations, combined = (explained.records, explained.combined) if explained else ((), None)
    imported: dict[str, Floats] = {}
    borrowers: dict[str, list[str]] = {}
    for name, scores in (corpus.metric_scores or {}).items():
        firsts, borrowers[name] = scores[pool.firsts], []
        for index in np.setdiff1d(np.arange(len(pool.systems)), pool.system[~np.isnan(scores)]):
            if system_of(pool.systems[index]) not in runs:
                continue
            preferred = [list(runs[baseline])] * pool.n_segments
            unlisted: Sequence[Mapping[str, float]] = ()
            if explained and pool.systems[index] == combined:
                unlisted = explained.unlisted.get(name, ())
                preferred = [[record.system, *runs[baseline]] for record in explanations]
            firsts[:, index] = borrowed_scores(pool, scores, index, preferred, unlisted)
            borrowers[name].append(system_of(pool.systems[index]))
        imported[name] = firsts.ravel()
    first_candidates = replace(corpus, pool=pool.first_candidates(), metric_scores=imported)
    columns = {system: [pool.systems.index(run) for run in names] for system, names in runs.items()}

    def measure(metric: Metric) -> Measured:
        statistics = metric.corpus_statistics(first_candidates, jobs).reshape(pool.n_segments, len(pool.systems), -1)
        by_run = statistics.swapaxes(0, 1).astype(np.float64)
        by_system = {name: by_run[indices] for name, indices in columns.items()}
        if metric.imported:  # A segment counts only if every run has it.
            by_system = {name: rows * rows[..., 1:].min(axis=0) for name, rows in by_system.items()}
        return Measured(metric, metric.signature(corpus.references), by_system).comparable(baseline)

    measured = [measure(metric) for metric in metrics]
    _require_scores(measured, list(runs), baseline)
    sources = corpus.source_of(runs[baseline][0]) or next(iter(corpus.sources.values()), ())
    if not sources and any(record.source for record in explanations):
        sources = [record.source or "" for record in explanations]
    return Outputs(
        texts={name: [list(pool.texts.take(pool.firsts[:, run])) for run in runs] for name, runs in columns.items()},
        measured=measured,
        references=corpus.references,
        documents=corpus.documents,
        jobs=jobs,
        explanations=explanations,
        combined=combined and system_of(combined),
        sources=sources,
        borrowers=borrowers,
        ids=corpus.origins.ids if corpus.origins else (),
    )


def _require_scores(measured: Sequence[Measured], systems: Sequence[str], baseline: str) -> None:
    for result in measured:
        if not result.statistics and result.metric.scores_new_text:
            raise InputError(
                f"the scorer {result.metric.name} gave no score for the baseline {baseline}",
                hint="Check the scorer, or choose another with --baseline.",
            )
        if not result.statistics:
            raise InputError(
                f"there are no imported scores for the baseline {baseline} under the metric {result.metric.name!r}",
                hint=f"Give --metric {result.metric.name}:{baseline}=FILE, or choose another with --baseline.",
            )
    if lacking := [name for name in systems if all(name not in result.statistics for result in measured)]:
        if (metric := measured[0].metric).scores_new_text:
            raise InputError(
                f"the scorer {metric.name} gave no score for {listed(lacking)} in any segment that the baseline has",
                hint="Check the scorer, or add a metric such as --metric chrf.",
            )
        raise InputError(
            f"there are no imported scores for {listed(lacking)} in any segment that the baseline {baseline} has",
            hint=f"Give --metric {measured[0].metric.name}:{lacking[0]}=FILE. If it is a combination, list the systems "
            f"that it was chosen from, and give --compare {lacking[0]}.",
        )


def find_combined(corpus: Corpus, explanations: Sequence[Explanation], path: FilePath) -> str:
    """The listed system whose text is the winners'."""
    pool, winners = corpus.pool, [record.text.split() for record in explanations]
    firsts = dict(zip(pool.systems, pool.firsts.T, strict=True))
    matching = [
        name
        for name in corpus.given_order
        if all(text.split() == winner for text, winner in zip(pool.texts.take(firsts[name]), winners, strict=True))
    ]
    if not matching:
        raise InputError(
            "none of the listed systems has the texts that this file explains",
            path=path,
            hint="List the output that the same `combiner combine` command wrote.",
        )
    # Where one member won every segment, it matches too.
    members = {record.system for record in explanations}
    return next((name for name in reversed(matching) if name not in members), matching[-1])
