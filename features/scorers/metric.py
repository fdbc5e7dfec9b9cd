"""A scorer as the metric: the mean of its scores. Unlike imported scores, it can score text that no system wrote."""

from collections.abc import Sequence

import numpy as np

from features.metrics.base import MetricSettings
from features.metrics.scores import ImportedScores
from features.scorers.base import Scorer, ScorerInput, sources_of
from nbest.compute.arrays import Floats, Ints, group_of, offsets_of
from nbest.pool.pool import Corpus
from nbest.pool.texts import Texts


def score_pool(scorer: Scorer, corpus: Corpus) -> Floats:
    """(candidates,) with the corpus's sources and references, as far as it has them."""
    return _score_texts(scorer, sources_of(corpus), corpus.pool.texts, corpus.pool.segment, corpus.references)


def _score_texts(
    scorer: Scorer, sources: Sequence[str | None], texts: Texts, segments: Ints, references: Sequence[Sequence[str]]
) -> Floats:
    """(texts,) the mean over the references of each text's segment, without the blank ones and missing scores."""
    usable: list[list] = [[ref for ref in refs if ref.strip()] or [refs[0]] for refs in zip(*references, strict=True)]
    against = [usable[segment] if usable else [None] for segment in segments]
    requests = [
        ScorerInput(source, text, ref)
        for source, text, refs in zip(sources, texts, against, strict=True)
        for ref in refs
    ]
    starts = offsets_of(list(map(len, against)))[:-1]
    sums, counts = np.add.reduceat(_statistics(scorer.score(requests)), starts).T
    return np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0)


def _statistics(scores: Floats) -> Floats:
    return np.column_stack([np.nan_to_num(scores), ~np.isnan(scores)])


class ScorerMetric(ImportedScores):
    scores_new_text = True

    def __init__(self, settings: MetricSettings, name: str, higher_is_better: bool, scorer: Scorer, spec: str) -> None:
        super().__init__(settings, name, higher_is_better)
        self._scorer, self._spec = scorer, spec
        self._sources: Sequence[str] | None = None
        """The sources of the corpus that it last measured, which new texts of the same segments are scored with."""

    def corpus_statistics(self, corpus: Corpus, jobs: int | None = None) -> Floats:
        self._sources = next(filter(None, map(corpus.source_of, corpus.pool.systems)), None)
        return _statistics(score_pool(self._scorer, corpus))

    def statistics(
        self, texts: Texts, offsets: Ints, references: Sequence[Sequence[str]], jobs: int | None = None
    ) -> Floats:
        segments = group_of(offsets)
        sources = [self._sources[segment] if self._sources else None for segment in segments]
        return _statistics(_score_texts(self._scorer, sources, texts, segments, references))

    def signature(self, references: Sequence[Sequence[str]]) -> str:
        return f"{self._spec}|nrefs:{len(references)}|mean"
