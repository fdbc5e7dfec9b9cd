"""The mean of imported per-candidate scores, such as COMET's. Statistics: the score, and 1."""

from collections.abc import Sequence

import numpy as np

from features.metrics.base import Metric
from features.metrics.formula import Formula
from nbest.compute.arrays import Floats, Ints, group_of
from nbest.errors import InputError
from nbest.pool.pool import Corpus
from nbest.pool.texts import Texts

_SPREAD_OF_SENTENCE_BLEU = 10.0


def _mean(sums: Floats) -> float:
    return sums[0] / sums[1] if sums[1] > 0 else 0.0


class ImportedScores(Metric):
    """Scores keep the scale of their files, and higher is better."""

    name = "scores"
    label = "Score"
    noun = "mean imported score"
    needs_references = False
    imported = True
    formula = Formula(_mean, 2)

    def decimals(self, *scores: float) -> int:
        return 4 if all(abs(score) < 10 for score in scores) else 2

    def statistics(
        self, texts: Texts, offsets: Ints, references: Sequence[Sequence[str]], jobs: int | None = None
    ) -> Floats:
        raise InputError(
            "imported scores exist only for the systems' own candidates, and cannot be computed for new text",
            cure="Use bleu, chrf or ter here.",
        )

    def corpus_statistics(self, corpus: Corpus, jobs: int | None = None) -> Floats:
        scores = corpus.metric_scores
        if scores is None:
            raise InputError(
                "the metric 'scores' needs a score for every candidate",
                cure="Give --metric-scores SYSTEM=FILE for each system.",
            )
        for row in np.flatnonzero(~np.isfinite(scores))[:1]:
            system, segment = corpus.pool.systems[corpus.pool.system[row]], corpus.pool.segment[row] + 1
            raise InputError(
                f"a metric score of {system} in segment {segment} is {scores[row]}",
                cure="Give a finite number for every candidate.",
            )
        return np.column_stack([scores, np.ones(len(scores))])

    def smooth(self, sums: Floats) -> tuple[Floats, Floats]:
        count = np.where(sums[..., 1] > 0, sums[..., 1], 1)
        value = sums[..., 0] / count
        return value, np.stack([1 / count, -value / count], axis=-1)

    def tuning_scale(self, statistics: Floats, offsets: Ints) -> float:
        """Files score from 0 to 1, to 100, or anyhow, so the scale comes from their spread within a segment."""
        segment = group_of(offsets)
        scores = statistics[:, 0] - statistics[offsets[segment], 0]
        spread = float(np.std(scores - (np.add.reduceat(scores, offsets[:-1]) / np.diff(offsets))[segment]))
        return _SPREAD_OF_SENTENCE_BLEU / spread if spread > 0 else 1.0

    def signature(self, references: Sequence[Sequence[str]]) -> str:
        return "imported|mean"
