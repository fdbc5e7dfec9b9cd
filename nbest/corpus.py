"""A pool together with the line-aligned files that belong to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from nbest.arrays import Floats, Ints
from nbest.pool import Pool

ALL_SYSTEMS = ""
"""The key of a setting or source that holds for every system without one of its own."""


@dataclass(frozen=True, eq=False)
class Corpus:
    """A dev or test set, or a block of whole documents from one."""

    pool: Pool
    given_order: tuple[str, ...] = ()
    """The systems in the order that the user listed them."""
    references: Sequence[Sequence[str]] = ()
    """[reference][segment]. A blank means that this reference lacks the segment."""
    sources: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """[system or ALL_SYSTEMS][segment]"""
    documents: Ints | None = None
    """(segments,) documents numbered from 0 in order of first appearance."""
    metric_scores: Floats | None = None
    """(candidates,) imported scores to use as the metric. They come from references, so are never a feature."""
    first_segment: int = 0
    """Where this block starts in the whole set."""

    def source_of(self, system: str) -> Sequence[str] | None:
        return self.sources.get(system, self.sources.get(ALL_SYSTEMS))
