"""What a kind of decoder must offer: training, and n-best lists with named features."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from nbest.compute.arrays import Floats, Ints
from nbest.decoders.mix import Mix, TrainedModel, Weights
from nbest.errors import InputError, listed, log
from nbest.files.reading import FilePath
from nbest.files.schema import Schema
from nbest.pool.pool import SystemList

if TYPE_CHECKING:
    from nbest.decoders.training import Training


@dataclass(frozen=True, kw_only=True)
class DecoderOptions:
    """The flags of `translate`. None leaves the choice to the decoder."""

    privileged: str | None = None
    beam: int | None = None
    length_penalty: float | None = None
    word_reward: float | None = None
    max_length_ratio: float | None = None
    max_length_extra: int | None = None
    prefix: str | None = None
    source_language: str | None = None
    target_language: str | None = None
    model_columns: bool = True
    """Whether a list from several models also has each model's own scores."""
    device: str = "auto"
    jobs: int | None = None

    def flags(self) -> list[str]:
        """Those that are set, of the flags that only some kinds take."""
        names = [name for name, value in vars(self).items() if value not in (None, "")]
        return [f"--{name.replace('_', '-')}" for name in names if name not in ("model_columns", "device", "jobs")]


class Decoder(ABC):
    """One or several trained models of one kind, ready to translate."""

    record_files: ClassVar[tuple[str, ...]]
    """A folder that has one of these files is of this kind."""
    data_files: ClassVar[tuple[str, ...]] = ()
    """Shell patterns for the folder's other files."""
    settings: ClassVar[type[Schema]] = Schema
    """What `train --config` may hold."""
    flags: ClassVar[tuple[str, ...]] = ()
    """The flags of `train` and `translate` that it takes, of those that only some kinds take. Others are refused."""
    extra: ClassVar[str | None] = None
    """The extra that must be installed."""
    decodes_jointly: ClassVar[bool] = False
    """Whether several models can translate together."""
    is_tuned_in_training: ClassVar[bool] = False
    uses_gpu: ClassVar[bool] = True
    shared_columns: ClassVar[tuple[str, ...]] = ()
    """The columns whose values can be compared between models, so that rescoring may give each a single weight."""
    tuning_rounds: int = 10
    tuning_nbest: int = 100
    optimizer: str = "mert"
    lines_before: int = 0
    """A caller that translates a file in blocks sets this, so that messages name the file's lines."""

    def __init__(self, models: Sequence[Any], options: DecoderOptions) -> None:
        if len(models) > 1 and not self.decodes_jointly:
            raise InputError("models of this kind cannot decode together", hint="Give one.")
        self.models, self.options = list(models), options

    @classmethod
    @abstractmethod
    def train(cls, training: "Training", folder: Path) -> None:
        """Write a model into the folder. The same call again resumes a run that was killed."""

    @classmethod
    @abstractmethod
    def load(cls, folder: FilePath, options: DecoderOptions) -> TrainedModel: ...

    @abstractmethod
    def default_weights(self) -> Weights:
        """The weights to translate with if none are given."""

    @abstractmethod
    def translate(self, lines: Sequence[str], weights: Weights, nbest: int = 1, features: bool = True) -> SystemList:
        """Up to `nbest` distinct translations of each raw line, best first. A blank line gives one blank.

        The columns are the features, and TOTAL, the score that ranks the list. Without `features` they may be left out.
        """

    def forced_scores(self, sources: Sequence[str], targets: Sequence[str]) -> tuple[Floats, Ints]:
        """The natural log-probability of each target given its source, and its number of tokens. This is optional."""
        raise InputError(f"{self.models[0].name} cannot score a given translation", hint="Give a neural model.")

    @classmethod
    def has_forced_scores(cls) -> bool:
        return cls.forced_scores is not Decoder.forced_scores

    @classmethod
    def warn_if_unused(cls, device: str) -> None:
        if not cls.uses_gpu and device not in ("auto", "cpu"):
            log.warning(f"--device {device} has no effect, since this kind of decoder runs on the CPU")

    def starting_weights(self) -> Weights:
        """Where tuning starts."""
        return self.default_weights()

    def mixture_weights(self) -> list[str]:
        """The weights that tuning must keep at or above 0, with a sum of 1. They come first."""
        return []

    def tuning_features(self, lists: SystemList) -> Mapping[str, Floats]:
        """For each weight, the values (candidates,) that it multiplies in the score of the search."""
        return lists.columns

    def with_weights(self, mix: Mix, weights: Weights) -> Mix:
        """The record of a tuning, with its weights filled in."""
        return mix.model_copy(update={"weights": weights})

    def weights_from(self, mix: Mix) -> Weights:
        """The reverse of `with_weights`."""
        if mix.weights.keys() != self.default_weights().keys():
            raise InputError("the weights are not for this decoder's features", hint="Run tune-joint again.")
        return mix.weights


def prepare_sources(lines: Sequence[str], scheme: str | None, lowercase: bool) -> Sequence[str]:
    """Raw text as a model reads it. Lower-casing comes first, so that it spares the scheme's marks."""
    if lowercase:
        lines = [line.lower() for line in lines]
    if scheme is None:
        return lines
    from nbest.arabic import preprocess_lines

    return preprocess_lines(lines, scheme)


def check_privileged(privileged: str | None, schemes: Sequence[str | None]) -> None:
    """Refuse a `--privileged` scheme that none of the models has."""
    if privileged is not None and privileged not in schemes:
        known = sorted({scheme or "none" for scheme in schemes})
        raise InputError(f"no model has the scheme {privileged!r}", hint=f"Their schemes are: {listed(known)}.")
