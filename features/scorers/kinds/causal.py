"""A causal language model's log-probability of a text, and the number of tokens that it covers."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from features.scorers.base import CachedModel, Item
from features.scorers.weights import precision, weights_identity
from nbest.compute.arrays import Floats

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
