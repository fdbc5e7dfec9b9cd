"""The mean of imported per-candidate scores, such as COMET's. Statistics: (score, 1), or (0, 0) if missing."""

from collections.abc import Sequence

import numpy as np

from features.metrics.base import Metric, MetricSettings
from features.metrics.formula import Formula
from nbest.compute.arrays import Floats, Ints, group_of
from nbest.errors import InputError
from nbest.loading.inputs import UNNAMED_METRIC
from nbest.pool.pool import Corpus
from nbest.pool.texts import Texts

_DEVIATION_OF_SENTENCE_BLEU = 10.0


def _mean(sums: Floats) -> float:
    return sums[0] / sums[1] if sums[1] > 0 else 0.0


class ImportedScores(Metric):
    """Imported scores keep the scale and the direction of their files."""

    name = UNNAMED_METRIC
    label = "Score"
    needs_references = False
    imported = True
    scores_new_text = False
    formula = Formula(_mean, 2)

    def __init__(self, settings: MetricSettings, name: str = UNNAMED_METRIC, higher_is_better: bool = True) -> None:
        super().__init__(settings)
        self.higher_is_better = higher_is_better
        if name != UNNAMED_METRIC:
            self.name = self.label = name

    @property
    def noun(self) -> str:
        return "mean imported score" if self.name == UNNAMED_METRIC else self.label

    def decimals(self, *scores: float) -> int:
        return 4 if all(abs(score) < 10 for score in scores) else 2

    def statistics(
        self, texts: Texts, offsets: Ints, references: Sequence[Sequence[str]], jobs: int | None = None
    ) -> Floats:
        raise InputError(
            "imported scores exist only for the systems' own candidates, and cannot be computed for new text",
            hint="Use bleu, chrf or ter here.",
        )

    def corpus_statistics(self, corpus: Corpus, jobs: int | None = None) -> Floats:
        scores = (corpus.metric_scores or {}).get(self.name)
        if scores is None:
            raise InputError(f"the metric {self.name!r} has no scores", hint=f"Give --metric {self.name}=PATH.")
        rated = ~np.isnan(scores)
        return np.column_stack([np.where(rated, self.sign * scores, 0) + 0.0, rated])

    def sentence_scores(self, statistics: Floats) -> Floats:
        """NaN where the score is missing."""
        return np.where(statistics[..., 1] > 0, self.score(statistics), np.nan)

    def smooth(self, sums: Floats) -> tuple[Floats, Floats]:
        count = np.where(sums[..., 1] > 0, sums[..., 1], 1)
        value = sums[..., 0] / count
        return self.sign * value, self.sign * np.stack([1 / count, -value / count], axis=-1)

    def tuning_scale(self, statistics: Floats, offsets: Ints) -> float:
        """Scores may be on any scale, so the factor comes from their standard deviation within segments."""
        rated = statistics[:, 1] > 0
        _, first, segment = np.unique(group_of(offsets)[rated], return_index=True, return_inverse=True)
        scores = statistics[rated, 0] - statistics[rated, 0][first[segment]]
        means = np.bincount(segment, scores) / np.bincount(segment)
        deviation = float(np.std(scores - means[segment])) if rated.any() else 0.0
        return _DEVIATION_OF_SENTENCE_BLEU / deviation if deviation > 0 else 1.0

    def signature(self, references: Sequence[Sequence[str]]) -> str:
        return "imported|mean" + ("" if self.higher_is_better else "|lower-is-better")
