"""The log-probability of a text under a language or translation model, and the number of tokens that it covers."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from features.models.resources import ForcedScorer
from features.scorers.base import CachedModel, Item
from features.scorers.cache import precision, weights_identity
from nbest.compute.arrays import Floats
from nbest.decoders import open_decoder
from nbest.decoders.base import Decoder, DecoderOptions

if TYPE_CHECKING:
    from features.models.causal import CausalModel


class CausalLikelihood(CachedModel):
    kind = "causal-lm"
    part_size = 512

    @cached_property
    def identity(self) -> str:
        return f"{precision(self.device)} {weights_identity(self.location)}"

    @cached_property
    def _model(self) -> "CausalModel":
        from features.models.causal import CausalModel

        return CausalModel(self.location, self.device)

    def compute(self, items: Sequence[Item]) -> Floats:
        return np.array(self._model.score([str(text) for (text,) in items], self.jobs))


class ForcedLikelihood(CachedModel):
    """Of a text given another, under a translation model."""

    kind = "forced"
    part_size = 4096

    def __init__(self, spec: ForcedScorer, device: str = "auto", jobs: int | None = None) -> None:
        super().__init__(spec.model, device, jobs)
        self._settings = spec.model_dump(exclude={"model", "reverse"}, exclude_defaults=True)

    @cached_property
    def identity(self) -> str:
        return f"float32 {self._settings} {weights_identity(self.location)}"

    def order(self, item: Item) -> tuple:
        """A source's targets stay together, so that it is encoded once."""
        return len(str(item[0])), item[0]

    @cached_property
    def _decoder(self) -> Decoder:
        return open_decoder([self.location], DecoderOptions(device=self.device, jobs=self.jobs, **self._settings))

    def compute(self, items: Sequence[Item]) -> Floats:
        sources, targets = zip(*items, strict=True)
        return np.column_stack(self._decoder.forced_scores(sources, targets))
