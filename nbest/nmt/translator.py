"""What search and forced scoring need from a model, ours or pretrained."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor

Pieces = list[int]
"""One sentence as subword ids, with the end symbol last."""


class NextTokenScorer(Protocol):
    """A batch of segments part-way through a search. Each segment starts with one empty hypothesis."""

    def log_probabilities(self) -> Tensor:
        """(segments, hypotheses, vocabulary) natural logs for the next token. The caller may overwrite them."""

    def extend(self, segments: Tensor | None, parents: Tensor, tokens: Tensor) -> None:
        """Go on with `segments` (None is all). Hypothesis j becomes hypothesis `parents[:, j]` + `tokens[:, j]`."""


class Translator(ABC):
    name: str
    device: torch.device
    end: int
    """The id that ends a sentence."""
    banned: Sequence[int]
    """Ids that search never emits."""
    max_source_length: int
    """Longer sources are cut to this many pieces."""
    source_ending: int = 1
    """How many pieces close a source, and outlast the cut."""
    max_target_length: int | None = None
    target_key: object
    """Equal for models whose target ids mean the same, which can therefore share a beam."""
    scheme: str | None = None
    lowercase: bool = False

    @property
    @abstractmethod
    def checksum(self) -> str:
        """Identifies the model, wherever it is stored."""

    @abstractmethod
    def encode_sources(self, lines: Sequence[str]) -> list[Pieces]:
        """Of lines that have been through `prepare_sources`."""

    @abstractmethod
    def encode_targets(self, lines: Sequence[str]) -> list[Pieces]: ...

    @abstractmethod
    def decode_targets(self, targets: Sequence[Pieces]) -> list[str]: ...

    @abstractmethod
    def begin(self, sources: Sequence[Pieces]) -> NextTokenScorer: ...

    @abstractmethod
    def force(self, sources: Sequence[Pieces], owners: Tensor, targets: Tensor) -> tuple[Tensor, Tensor | None]:
        """Read padded `targets` (rows, steps), where row i translates `sources[owners[i]]`.

        Returns each token's log-probability (rows, steps) and, if the model has any, its attention
        (rows, steps, source positions). Values at padded steps mean nothing.
        """
