"""What a group of features is given, and what it returns."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, TypeVar

from features.metrics.base import Metric, MetricSettings
from features.models.resources import Resources
from nbest.compute.arrays import Floats, Ints
from nbest.files.schema import Schema
from nbest.pool.pool import ALL_SYSTEMS, Corpus
from nbest.tokens.tokenizer import Tokenizer, Tokens

T = TypeVar("T")

FeatureValues = dict[str, Floats]
"""Feature values by name, (candidates,) each. The names depend only on the systems and the resources."""


CustomFeature = Callable[[list[str], list[str] | None], Sequence[float]]
"""A user's own feature: from candidates, and the source of each if there is one, to a number for each."""


@dataclass(frozen=True, eq=False)
class FeatureInputs:
    """A whole dev set, or one block of a test set. Only a group's `fit` may read the references."""

    corpus: Corpus
    resources: Resources = field(default_factory=Resources)
    """The same object for every block, so it is where loaded models are kept."""
    settings: MetricSettings = field(default_factory=MetricSettings)
    device: str = "auto"
    jobs: int | None = None
    file_columns: Sequence[tuple[str, str]] = ()
    """The (system, column) pairs of the files to use. One that the pool lacks is a sparse one that never fired."""
    share: Sequence[str] = ()
    """File columns that get one weight for all systems."""
    custom: Mapping[str, CustomFeature] = field(default_factory=dict)
    learned: Mapping[str, Any] = field(default_factory=dict)
    """The fitted state of each group that learns, as its `fit` stored it in the model."""
    ratings: Floats | None = None
    """(candidates,) an imported metric's scores, which only `fit` may read. Higher is better, and NaN is missing."""
    _made: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.settings.tokenize, self.settings.lowercase)

    @cached_property
    def tokens(self) -> Tokens:
        """The pool's candidates."""
        return self.tokenizer.encode(self.corpus.pool.texts)

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """Share work between groups, for as long as these inputs live."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]


Compute = Callable[[FeatureInputs], Mapping[str, Floats]]
Lack = Callable[[FeatureInputs], str | None]
"""What the user must still give, such as "--lm FILE", or None."""


class Role(Enum):
    TUNED = auto()
    OWNED = auto()
    """Tuned, and each column belongs to the system that its name starts with."""
    ALWAYS = auto()
    """Tuned, and in use whatever `--features` says: giving its input is asking for it."""
    GUARD = auto()
    """Flags that are not tuned: a flagged candidate drops a tier."""


@dataclass(frozen=True, eq=False)
class CrossFit:
    stored: Schema
    """The state that is fitted on all folds, for use on new text."""
    views: Mapping[str, Floats]
    """(folds, candidates) each learned column as it would be if that fold had no references.

    In view v, a candidate of fold f has the value from a fit that saw neither v nor f.
    """
    fixed: Mapping[str, Floats] = field(default_factory=dict)
    """(candidates,) each of the group's columns that needs no learning."""
    held_out: Sequence[Any] = ()
    """For each fold, what was fitted on the others."""


@dataclass(frozen=True)
class FeatureGroup:
    name: str
    compute: Compute
    """A segment's values may depend on its own document, and on nothing else in the corpus."""
    needs: Sequence[Lack] = ()
    role: Role = Role.TUNED
    fit: Callable[[FeatureInputs, Ints], CrossFit] | None = None
    """Learns from a dev set, given each segment's fold from 0. `compute` finds the result in `inputs.learned`."""
    stores: type[Schema] | None = None
    """The schema of the fitted state."""
    older: Sequence[Compute] = ()
    """Earlier versions from the first on, for stored models. Code goes here when a column's meaning changes."""
    suits: Callable[[Metric], bool] = lambda metric: True
    """Whether `--features auto` takes it."""
    hint: str = "Tune again."
    """What to tell the user if a model needs this group's column `...[name]`, and the input lacks it."""

    @property
    def version(self) -> int:
        return len(self.older) + 1

    def compute_as(self, version: int) -> Compute:
        return (*self.older, self.compute)[version - 1]

    def lacks(self, inputs: FeatureInputs) -> str | None:
        return " and ".join(filter(None, (need(inputs) for need in self.needs))) or None


def shared_source(inputs: FeatureInputs) -> str | None:
    return None if ALL_SYSTEMS in inputs.corpus.sources else "--source FILE"


def config_table(name: str) -> Lack:
    return lambda inputs: None if getattr(inputs.resources, name) else f"--config FILE with a [{name}] table"
