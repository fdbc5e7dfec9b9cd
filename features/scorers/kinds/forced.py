"""A translation model's log-probability of a text given another, and the number of pieces that it covers."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from features.models.resources import ForcedScorer
from features.scorers.base import CachedModel, Item
from features.scorers.weights import weights_identity
from nbest.compute.arrays import Floats
from nbest.decoders import open_decoder
from nbest.decoders.base import Decoder, DecoderOptions


class ForcedLikelihood(CachedModel):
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
