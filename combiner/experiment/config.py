"""The TOML file of `combiner run`. docs/experiment.md describes each key."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StrictBool, model_validator

from nbest.arabic.schemes import SCHEMES
from nbest.errors import listed
from nbest.files.reading import FilePath
from nbest.files.schema import Schema, read_toml
from nbest.nmt.settings import NmtSettings, SearchSettings

ARABIC_SCHEMES = [name for name, scheme in SCHEMES.items() if scheme.base != "english"]


def _known_and_distinct(names: Sequence[str]) -> Sequence[str]:
    if unknown := [name for name in names if name not in ARABIC_SCHEMES]:
        raise ValueError(f"unknown scheme {unknown[0]!r}; choose from {listed(ARABIC_SCHEMES)}")
    return _distinct(names)


def _distinct(values: Sequence) -> Sequence:
    if len(set(values)) < len(values):
        raise ValueError("a value is given twice")
    return values


Count = Annotated[int, Field(ge=1, le=10**7, strict=True)]
Seed = Annotated[int, Field(ge=0, le=2**31, strict=True)]
File = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
Schemes = Annotated[tuple[str, ...], AfterValidator(_known_and_distinct)]
Percent = Annotated[float, Field(gt=0, le=100, strict=True)]


class Files(Schema):
    source: File
    targets: tuple[File, ...] = Field(min_length=1)


class Synthetic(Schema):
    """Sentence pairs to draw from the built-in grammar."""

    seed: Seed = 0
    train: Count
    dev: Count
    test: Count


class Data(Schema):
    folder: File | None = None
    train: Files = Files(source="train.ar", targets=("train.en",))
    dev: Files = Files(source="dev.ar", targets=("dev.en",))
    test: Files = Files(source="test.ar", targets=("test.en",))
    synthetic: Synthetic | None = None
    rescoring_share: float = Field(default=0.6, gt=0, lt=1, strict=True)
    lowercase: StrictBool = True

    @model_validator(mode="after")
    def _one_corpus(self) -> Self:
        named = [
            key for key in ("folder", "train", "dev", "test") if getattr(self, key) != Data.model_fields[key].default
        ]
        if self.synthetic and named:
            raise ValueError(f"a synthetic corpus has no files, so leave out {listed(named)}")
        if len(self.train.targets) > 1:
            raise ValueError("train.targets takes one file")
        return self


class LearningCurve(Schema):
    schemes: Schemes = ()
    percents: Annotated[tuple[Percent, ...], AfterValidator(_distinct)] = Field(default=(1, 10, 50, 100), min_length=1)


class Joint(Schema):
    rounds: Count = 3
    segments: Count = 300
    nbest: int = Field(default=10, ge=2, le=10_000, strict=True)


class Rescoring(Schema):
    lm_order: int = Field(default=3, ge=1, le=6, strict=True)
    best_schemes: Count = 4
    forced: StrictBool = True


class Control(Schema):
    models: int = Field(default=0, ge=0, strict=True)
    epochs: int = Field(default=0, ge=0, strict=True)
    patience: Count = 10


class Search(SearchSettings):
    beam: int = Field(default=5, ge=1, le=10_000, strict=True)
    nbest: int = Field(default=10, ge=2, le=10_000, strict=True)

    def giving(self, nbest: int) -> SearchSettings:
        return SearchSettings(**{**dict(self), "nbest": nbest})


class Config(Schema):
    format_version: int = Field(default=1, ge=1, strict=True)
    title: str = "Combining preprocessing schemes"
    seed: Seed = 0
    schemes: Schemes = Field(min_length=2)
    data: Data = Data()
    nmt: NmtSettings = NmtSettings()
    search: Search = Search()
    learning_curve: LearningCurve = LearningCurve()
    joint: Joint = Joint()
    rescoring: Rescoring = Rescoring()
    control: Control = Control()

    @model_validator(mode="after")
    def _fits_the_schemes(self) -> Self:
        if others := [name for name in self.learning_curve.schemes if name not in self.schemes]:
            raise ValueError(f"learning_curve.schemes: {listed(others)} must also be in schemes")
        if self.control.models == 1 or self.control.models > len(self.schemes):
            raise ValueError(f"control.models: give 0 for no control, or 2 to {len(self.schemes)}")
        if 0 < self.control.epochs <= self.nmt.training.epochs:
            raise ValueError(f"control.epochs: give 0 for no longer training, or more than {self.nmt.training.epochs}")
        if self.control.patience != Control().patience and not self.control.epochs:
            raise ValueError("control.patience has no effect without control.epochs")
        if self.rescoring.best_schemes == 1:
            raise ValueError("rescoring.best_schemes: give 2 or more")
        return self


def read_config(path: FilePath) -> Config:
    return read_toml(path, Config, "experiment config")
