"""A metric is additive statistics for each candidate, and a score of their sum."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from features.metrics.formula import Formula
from nbest.compute.arrays import Floats, Ints
from nbest.pool.pool import Corpus
from nbest.pool.texts import Texts


@dataclass(frozen=True)
class MetricSettings:
    tokenize: str = "13a"
    lowercase: bool = False


class Metric(ABC):
    name: str
    """As written after `--metric`."""
    label: str
    """As printed in tables."""
    higher_is_better: bool = True
    needs_references: ClassVar[bool] = True
    imported: ClassVar[bool] = False
    """It reads the corpus's `metric_scores`, and so cannot judge a text that no system wrote."""
    counts_characters: ClassVar[bool] = False
    length_columns: ClassVar[tuple[int, int] | None] = None
    """Which statistics are the length and the reference's length, if it has them."""
    formula: ClassVar[Formula]
    """The corpus score of one row of summed statistics, which kernels can call as well."""

    def __init__(self, settings: MetricSettings) -> None:
        self.settings = settings

    @property
    def noun(self) -> str:
        """What a sentence calls the score."""
        return self.label

    def decimals(self, *scores: float) -> int:
        """How many to print of these corpus scores."""
        return 2

    @property
    def sign(self) -> int:
        """Multiply a score by this to make higher better."""
        return 1 if self.higher_is_better else -1

    @abstractmethod
    def statistics(
        self, texts: Texts, offsets: Ints, references: Sequence[Sequence[str]], jobs: int | None = None
    ) -> Floats:
        """(candidates, statistics) for texts grouped by segment, against `references[reference][segment]`.

        Counts may be float32 to save memory, so sum them with `dtype=np.float64`.
        """

    def output_sums(self, texts: Texts, references: Sequence[Sequence[str]], jobs: int | None = None) -> Floats:
        """(statistics,) summed over an output that has one text for each segment."""
        return self.statistics(texts, np.arange(len(texts) + 1), references, jobs).sum(axis=0, dtype=np.float64)

    def corpus_statistics(self, corpus: Corpus, jobs: int | None = None) -> Floats:
        """(candidates, statistics) for the whole pool."""
        return self.statistics(corpus.pool.texts, corpus.pool.offsets, corpus.references, jobs)

    def score(self, sums: Floats) -> Floats:
        """Corpus scores (...,) of summed statistics (..., statistics), on sacrebleu's scale of 0 to 100."""
        return self.formula(sums)

    def sentence_scores(self, statistics: Floats) -> Floats:
        """Scores (candidates,) of single candidates, as sacrebleu's `sentence_score` gives them."""
        return self.score(statistics)

    @abstractmethod
    def smooth(self, sums: Floats) -> tuple[Floats, Floats]:
        """A differentiable stand-in for `sign * score`, for fractional sums too: its value and its gradient.

        Shapes are (...,) and (..., statistics). Both are finite for any sums that candidates can add up to.
        """

    def pairwise_gains(self, statistics: Floats) -> Floats:
        """(variants, candidates) sentence scores for ranking a segment's candidates. Higher is better.

        Where sentence scores are a biased guide to the corpus score, a tuner tries each variant.
        """
        return self.sign * self.sentence_scores(statistics)[None]

    def tuning_scale(self, statistics: Floats, offsets: Ints) -> float:
        """The factor that turns scores into points like BLEU's, in which the tuners' constants are stated."""
        return 1.0

    @abstractmethod
    def signature(self, references: Sequence[Sequence[str]]) -> str:
        """sacrebleu's signature for these settings and references."""
