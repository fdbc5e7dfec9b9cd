"""The file of tuned weights that `tune-joint` writes and `translate --weights` reads."""

from collections.abc import Sequence
from typing import Protocol, Self

from pydantic import Field, model_validator

from nbest.errors import InputError, listed
from nbest.files.reading import FilePath
from nbest.files.schema import Schema, read_json

Weights = dict[str, float]
"""By feature name."""


class TrainedModel(Protocol):
    name: str
    scheme: str | None
    lowercase: bool

    @property
    def checksum(self) -> str:
        """Identifies the model, wherever it is stored."""


class MixedModel(Schema):
    name: str
    scheme: str | None
    checksum: str
    weight: float | None = Field(default=None, ge=0)
    """A neural model's share of the mixture."""


class Mix(Schema):
    format_version: int = Field(default=1, ge=1)
    models: list[MixedModel]
    privileged: str | None
    search: dict[str, int | float] = Field(default_factory=dict)
    """The settings of a neural search in tuning, with the tuned `word_reward`."""
    weights: Weights = Field(default_factory=dict)
    """The feature weights of any other kind of decoder."""
    signature: str
    seed: int
    dev_scores: list[float]
    """Of each decoding of the tuning set. The first is that of the starting weights, and the best that of these."""

    @model_validator(mode="after")
    def _some_weight(self) -> Self:
        if not self.weights and not any(model.weight for model in self.models):
            raise ValueError("no model has a weight above 0")
        return self

    def check_models(self, models: Sequence[TrainedModel]) -> None:
        """Raise unless these are the models that were tuned, in any order."""
        tuned = sorted(model.checksum for model in self.models)
        if sorted(model.checksum for model in models) != tuned:
            problem = f"the mixing weights were tuned for {listed(model.name for model in self.models)}"
            if others := [model.name for model in models if model.checksum not in tuned]:
                problem += f". These models are different, or were trained again: {listed(others)}"
            raise InputError(problem, hint="Give each of those models once, or run tune-joint again.")


def read_mix(path: FilePath, privileged: str | None = None) -> Mix:
    """Read MIX.json. `privileged`, if given, must be the scheme that it was tuned with."""
    mix = read_json(path, Mix, "file of mixing weights")
    if privileged not in (None, mix.privileged):
        form = f"--privileged {mix.privileged}" if mix.privileged else "multi-source decoding"
        raise InputError(f"was tuned for {form}", path=path, hint="Leave out --privileged, or run tune-joint with it.")
    return mix
