"""A scorer as the metric: the mean of its scores. Unlike imported scores, it can judge text that no system wrote."""

from collections.abc import Sequence

import numpy as np

from features.metrics.base import MetricSettings
from features.metrics.scores import ImportedScores
from features.scorers.base import Judge, Request, sources_of
from nbest.compute.arrays import Floats, Ints, group_of
from nbest.pool.pool import Corpus
from nbest.pool.texts import Texts


def against_references(
    judge: Judge, sources: Sequence[str | None], texts: Sequence[str], references: Sequence[Sequence[str]]
) -> Floats:
    """(texts,) the mean over each text's own references, without the blank ones."""
    usable: list[list] = [[text for text in own if text.strip()] or list(own[:1]) or [None] for own in references]
    requests = [Request(*pair, text) for *pair, own in zip(sources, texts, usable, strict=True) for text in own]
    counts = [len(own) for own in usable]
    return np.bincount(np.repeat(np.arange(len(counts)), counts), judge.judge(requests)) / counts


class ScorerMetric(ImportedScores):
    imported = False

    def __init__(self, settings: MetricSettings, name: str, higher_is_better: bool, judge: Judge, spec: str) -> None:
        super().__init__(settings, name, higher_is_better)
        self._judge, self._spec = judge, spec
        self._sources: Sequence[str] | None = None
        """Of the corpus that it last measured, for new texts of the same segments."""

    def corpus_statistics(self, corpus: Corpus, jobs: int | None = None) -> Floats:
        pool = corpus.pool
        self._sources = next(filter(None, map(corpus.source_of, pool.systems)), None)
        return self._statistics(sources_of(corpus), pool.texts, pool.segment.tolist(), corpus.references)

    def statistics(
        self, texts: Texts, offsets: Ints, references: Sequence[Sequence[str]], jobs: int | None = None
    ) -> Floats:
        segments = group_of(offsets).tolist()
        sources = [self._sources[segment] if self._sources else None for segment in segments]
        return self._statistics(sources, texts, segments, references)

    def _statistics(
        self, sources: Sequence[str | None], texts: Texts, segments: list[int], references: Sequence[Sequence[str]]
    ) -> Floats:
        own = [[reference[segment] for reference in references] for segment in segments]
        return np.column_stack([against_references(self._judge, sources, list(texts), own), np.ones(len(texts))])

    def signature(self, references: Sequence[Sequence[str]]) -> str:
        return f"{self._spec}|nrefs:{len(references)}|mean"
