"""The order in which `--max-systems` adds systems, by greedy forward selection.

Tuning once for each possible addition would take too long. So an addition is judged by a small linear model, which
chooses among the first candidates of the subset.
"""

from dataclasses import dataclass, replace

import numpy as np

from combiner.tuning.preparation import PreparedSet
from features.metrics import Metric
from features.models.quality.estimates import ScoreSample
from features.models.quality.scales import target
from features.models.quality.terms import SIMILARITY_SCALE, QualityFeatures
from nbest.compute.arrays import Bools, Floats, Ints

_PENALTY = 10
"""The ridge penalty, for a target of unit variance."""


@dataclass(frozen=True, eq=False)
class ForwardSelection:
    metric: Metric
    statistics: Floats
    """(segments, systems, statistics)"""
    similarity: Floats
    """(segments, systems, systems)"""
    own_features: Floats
    """(segments, systems, features) the length and the quality estimates, which need no other system."""
    allowed: Bools
    """(segments, systems) False for failed output."""

    @classmethod
    def of(cls, dev: PreparedSet) -> "ForwardSelection":
        corpus, rows = dev.inputs.corpus, dev.tuning_set.first_rows
        pool, firsts = corpus.pool, corpus.pool.first_candidates()
        similarity = QualityFeatures.of(replace(corpus, pool=firsts), None, dev.inputs.jobs).similarity
        columns = [10 * np.log1p(pool.texts.ends - pool.texts.starts)]
        if pool.scores:
            columns += ScoreSample(pool).estimates().apply(pool).each.values()
        allowed = np.ones(rows.shape, bool) if pool.succeeded is None else pool.succeeded[rows]
        metric, statistics = dev.tuning_set.problem.metric, dev.tuning_set.firsts
        return cls(metric, statistics, similarity[firsts.firsts], np.column_stack(columns)[rows], allowed)

    def order(self, segments: Ints, size: int) -> list[int]:
        """The best system on these segments, and then each that adds most, up to `size` of them."""
        sums = self.statistics[segments].sum(axis=0)
        ranking = np.argsort(-self.metric.sign * self.metric.score(sums), kind="stable").tolist()
        gains = self.statistics[segments] @ self.metric.smooth(sums[ranking[0]])[1]
        chosen = ranking[:1]
        while len(chosen) < size:
            others = [system for system in ranking if system not in chosen]
            chosen.append(max(others, key=lambda system: self._score(segments, np.array([*chosen, system]), gains)))
        return chosen

    def _score(self, segments: Ints, systems: Ints, gains: Floats) -> float:
        """The score of the model's choices. `gains` is (segments, all systems), each candidate's part of the score."""
        cells, size = np.ix_(segments, systems), len(systems)
        flags = np.broadcast_to(np.eye(size), (len(segments), size, size))
        similarity = self.similarity[np.ix_(segments, systems, systems)] * (1 - flags)
        similarity += flags * similarity.sum(axis=2, keepdims=True) / (size - 1)
        features = np.dstack([flags, SIMILARITY_SCALE * similarity, self.own_features[cells]])
        features -= features.mean(axis=1, keepdims=True)
        wanted = target(gains[:, systems].ravel(), np.arange(len(segments) + 1) * size)
        design = features.reshape(len(wanted), -1)
        weights = np.linalg.solve(design.T @ design + _PENALTY * np.eye(design.shape[1]), design.T @ wanted)
        choices = np.where(self.allowed[cells], features @ weights, -np.inf).argmax(axis=1)
        sums = self.statistics[segments, systems[choices]].sum(axis=0)
        return self.metric.sign * float(self.metric.score(sums))
