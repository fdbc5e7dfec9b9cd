"""What a group of features is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field

from features.resources import Resources
from nbest.arrays import Floats
from nbest.corpus import Corpus

Columns = dict[str, Floats]
"""Feature values by name, (candidates,) each. The names depend only on the systems and the resources."""


@dataclass(frozen=True, eq=False)
class FeatureInputs:
    """A whole dev set, or one block of a test set. The references are never to be read from here."""

    corpus: Corpus
    resources: Resources = field(default_factory=Resources)
    """The same object for every block, so it is where loaded models are kept."""
    tokenize: str = "13a"
    lowercase: bool = False
    device: str = "auto"
    jobs: int | None = None


@dataclass(frozen=True)
class FeatureGroup:
    compute: Callable[[FeatureInputs], Columns]
    """A segment's values may depend on its own document, and on nothing else in the corpus."""
    version: int = 1
    """Raised when the meaning of a column changes."""
    lacks: Callable[[FeatureInputs], str | None] = lambda inputs: None
    """What the user must still give, such as "--lm FILE", or None if the group can be computed."""
