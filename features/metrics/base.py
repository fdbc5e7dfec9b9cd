"""A metric is additive statistics for each candidate, and a score of their sum."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from features.metrics.formula import Formula
from nbest.compute.arrays import Floats, Ints
from nbest.errors import InputError, listed
from nbest.pool.pool import Corpus
from nbest.pool.texts import Texts

OptionValues = Mapping[str, Any]
"""A metric's options by name. Each is a bool, an int, a float or a string."""


@dataclass(frozen=True)
class MetricSettings:
    """The two options that have flags of their own, because features use them too."""

    tokenize: str = "13a"
    lowercase: bool = False

    @classmethod
    def of(cls, tokenize: str | None, lowercase: bool | None) -> "MetricSettings":
        return cls(tokenize or cls.tokenize, bool(lowercase))


class Metric(ABC):
    name: str
    """As written after `--metric`."""
    label: str
    """As printed in tables."""
    defaults: ClassVar[OptionValues] = {}
    """The metric's options. A value is read as its default's type. Name `tokenize` and `lowercase` if it uses them."""
    higher_is_better: bool = True
    needs_references: ClassVar[bool] = True
    imported: ClassVar[bool] = False
    """It is the mean of scores from files or from a scorer, some of which may be missing."""
    scores_new_text: ClassVar[bool] = True
    """It can judge a text that no system wrote."""
    counts_characters: ClassVar[bool] = False
    length_columns: ClassVar[tuple[int, int] | None] = None
    """Which statistics are the length and the reference's length, if it has them."""
    formula: Formula
    """The corpus score of one row of summed statistics, which kernels can call as well."""

    def __init__(self, settings: MetricSettings, **options: Any) -> None:
        options = {name: self._read_option(name, value) for name, value in options.items()}
        self.settings = replace(settings, **{name: options[name] for name in vars(settings) if name in options})
        self.options: dict[str, Any] = {
            name: options.get(name, default) for name, default in self.defaults.items() if name not in vars(settings)
        }
        """The values of all its options but those in `settings`."""

    def _read_option(self, name: str, value: Any) -> Any:
        from pydantic import ConfigDict, TypeAdapter, ValidationError

        if name not in self.defaults:
            hint = f"It has: {listed(self.defaults)}." if self.defaults else "It has none."
            raise InputError(f"the metric {self.name} has no option {name!r}", hint=hint)
        try:
            return TypeAdapter(type(self.defaults[name]), config=ConfigDict(allow_inf_nan=False)).validate_python(value)
        except ValidationError:
            hint = f"Give a value like the default: --metric {self.name}:{name}={self.defaults[name]}."
            raise InputError(f"the option {name} of {self.name} is {value!r}", hint=hint) from None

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

    def signature(self, references: Sequence[Sequence[str]]) -> str:
        """What a reader needs to reproduce the score, in the form of sacrebleu's signatures."""
        values = {**vars(self.settings), **self.options}
        return "|".join([f"nrefs:{len(references)}", *(f"{name}:{values[name]}" for name in self.defaults)])
