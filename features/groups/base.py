"""What a group of features is given, and what it returns."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from features.models.resources import Resources
from features.tokens.tokenizer import Tokenizer, Tokens
from nbest.compute.arrays import Floats
from nbest.pool.pool import Corpus

T = TypeVar("T")

Columns = dict[str, Floats]
"""Feature values by name, (candidates,) each. The names depend only on the systems and the resources."""


CustomFeature = Callable[[list[str], list[str] | None], Sequence[float]]
"""A user's own feature: from candidates, and the source of each if there is one, to a number for each."""


@dataclass(frozen=True, eq=False)
class FeatureInputs:
    """A whole dev set, or one block of a test set. Only a cross-fitted feature may read the references."""

    corpus: Corpus
    resources: Resources = field(default_factory=Resources)
    """The same object for every block, so it is where loaded models are kept."""
    tokenize: str = "13a"
    lowercase: bool = False
    device: str = "auto"
    jobs: int | None = None
    file_columns: Sequence[tuple[str, str]] = ()
    """The (system, column) pairs of the files to use. One that the pool lacks is a sparse one that never fired."""
    share: Sequence[str] = ()
    """File columns that get one weight for all systems."""
    custom: Mapping[str, CustomFeature] = field(default_factory=dict)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.tokenize, self.lowercase)

    @cached_property
    def tokens(self) -> Tokens:
        """The pool's candidates."""
        return self.tokenizer.encode(self.corpus.pool.texts)

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """Share work between groups, for as long as these inputs live."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    @cached_property
    def _made(self) -> dict[Hashable, Any]:
        return {}


@dataclass(frozen=True)
class FeatureGroup:
    compute: Callable[[FeatureInputs], Mapping[str, Floats]]
    """A segment's values may depend on its own document, and on nothing else in the corpus."""
    version: int = 1
    """Raised when the meaning of a column changes."""
    lacks: Callable[[FeatureInputs], str | None] = lambda inputs: None
    """What the user must still give, such as "--lm FILE", or None if the group can be computed."""
