"""A translation model's log-probability of a text given another, and the number of pieces that it covers."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from features.models.resources import ForcedScorer
from features.scorers.base import CachedModel, Item
from features.scorers.weights import weights_identity
from nbest.compute.arrays import Floats
from nbest.errors import require_extra

if TYPE_CHECKING:
    from nbest.nmt.translator import Translator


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
    def _model(self) -> "Translator":
        require_extra("nmt")
        from nbest.nmt.loading import load_model

        return load_model(self.location, self.device, **self._settings)

    def compute(self, items: Sequence[Item]) -> Floats:
        model = self._model
        from nbest.nmt.scoring import score_pairs

        sources, targets = zip(*items, strict=True)
        return np.column_stack(score_pairs(model, sources, targets, self.jobs))
