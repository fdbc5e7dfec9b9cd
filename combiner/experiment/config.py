"""The TOML file of `combiner run`. docs/experiment.md describes each key."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple, Self

from pydantic import AfterValidator, ConfigDict, Field, StrictBool, model_validator

from nbest.arabic.schemes import SCHEMES
from nbest.decoders import KINDS, NEURAL, decoder_class
from nbest.errors import InputError, listed
from nbest.files.reading import FilePath
from nbest.files.schema import Schema, read_toml, validate
from nbest.nmt.settings import NmtSettings, SearchSettings

ARABIC_SCHEMES = [name for name, scheme in SCHEMES.items() if scheme.base != "english"]
TOKENIZE = "13a"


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
    languages: tuple[File, File] = ("ar", "en")
    train: Files | None = None
    dev: Files | None = None
    test: Files | None = None
    synthetic: Synthetic | None = None
    rescoring_share: float = Field(default=0.6, gt=0, lt=1, strict=True)
    lowercase: StrictBool = True
    tokenize: str = TOKENIZE

    def files(self, part: str) -> Files:
        """Of `train`, `dev` or `test`. Unless they are named, they end in the two languages."""
        source, target = self.languages
        return getattr(self, part) or Files(source=f"{part}.{source}", targets=(f"{part}.{target}",))

    @model_validator(mode="after")
    def _one_corpus(self) -> Self:
        named = [key for key in ("train", "dev", "test") if self.files(key) != Data.model_construct().files(key)]
        if self.folder:
            named.append("folder")
        if self.synthetic and named:
            raise ValueError(f"a synthetic corpus has no files, so leave out {listed(named)}")
        if len(self.files("train").targets) > 1:
            raise ValueError("train.targets takes one file")
        return self


class LearningCurve(Schema):
    schemes: Schemes = ()
    percents: Annotated[tuple[Percent, ...], AfterValidator(_distinct)] = Field(default=(1, 10, 50, 100), min_length=1)


class Joint(Schema):
    rounds: Count = 3
    segments: Count = 300
    nbest: int = Field(default=10, ge=2, le=10_000, strict=True)
    privileged: StrictBool = True
    multi_source: StrictBool = True


class Rescoring(Schema):
    lm_order: int = Field(default=3, ge=1, le=6, strict=True)
    best_schemes: Count = 4
    forced: StrictBool = True
    ablation: StrictBool = True


class Control(Schema):
    models: int = Field(default=0, ge=0, strict=True)
    epochs: int = Field(default=0, ge=0, strict=True)
    patience: Count = 10


class Search(SearchSettings):
    beam: int = Field(default=5, ge=1, le=10_000, strict=True)
    nbest: int = Field(default=10, ge=2, le=10_000, strict=True)


class DecoderTable(Schema):
    """`[decoders.KIND]`. Its other keys are the settings of that kind."""

    model_config = ConfigDict(extra="allow")
    schemes: Schemes | None = None


class Member(NamedTuple):
    """One model of the experiment."""

    kind: str
    scheme: str | None


class Config(Schema):
    format_version: int = Field(default=1, ge=1, strict=True)
    title: str = "Combining preprocessing schemes"
    seed: Seed = 0
    schemes: Schemes = ()
    decoders: dict[str, DecoderTable] = Field(default_factory=dict)
    data: Data = Data()
    nmt: NmtSettings = NmtSettings()
    search: Search = Search()
    learning_curve: LearningCurve = LearningCurve()
    joint: Joint = Joint()
    rescoring: Rescoring = Rescoring()
    control: Control = Control()

    @property
    def kinds(self) -> list[str]:
        return list(self.decoders) or [NEURAL]

    @property
    def members(self) -> dict[str, Member]:
        """By name, which is the scheme's, or the kind's, or both where it takes both to tell them apart."""
        members = {}
        for kind in self.kinds:
            schemes = self.decoders.get(kind, DecoderTable()).schemes
            for scheme in (self.schemes if schemes is None else schemes) or [None]:
                members[self.name_for(kind, scheme) if scheme else kind] = Member(kind, scheme)
        return members

    def name_for(self, kind: str, name: str) -> str:
        return f"{kind}-{name}" if len(self.kinds) > 1 else name

    def names_of(self, kind: str) -> list[str]:
        return sorted(name for name, member in self.members.items() if member.kind == kind)

    def settings(self, kind: str) -> Schema:
        keys = self.decoders.get(kind, DecoderTable()).model_extra
        if kind == NEURAL and not keys:
            return self.nmt
        return validate(decoder_class(kind).settings, keys, f"table [decoders.{kind}]")

    @property
    def neural(self) -> NmtSettings:
        return NmtSettings.model_validate(self.settings(NEURAL))

    @model_validator(mode="after")
    def _check_decoders(self) -> Self:
        for kind, table in self.decoders.items():
            if kind not in KINDS:
                raise ValueError(f"decoders: unknown kind {kind!r}; choose from {listed(KINDS)}")
            try:
                self.settings(kind)
            except InputError as error:
                raise ValueError(error.problem) from None
            if kind == NEURAL and table.model_extra and self.nmt != NmtSettings():
                raise ValueError("[nmt] and [decoders.neural] both hold settings; keep one")
        if len(self.members) < 2:
            raise ValueError("there is nothing to combine: give two or more schemes, or two kinds under [decoders]")
        if self.schemes and self.decoders and all(table.schemes is not None for table in self.decoders.values()):
            raise ValueError("schemes has no effect, since every kind of decoder has its own")
        if NEURAL not in self.kinds:
            usual = Config.model_construct()
            changed = [key for key in ("nmt", "control") if getattr(self, key) != getattr(usual, key)]
            changed += [f"search.{k}" for k, value in self.search if k != "nbest" and value != getattr(usual.search, k)]
            changed += [
                f"joint.{k}" for k in ("rounds", "segments", "nbest") if dict(self.joint)[k] != dict(Joint())[k]
            ]
            if changed:
                raise ValueError(f"{listed(changed)}: only neural decoders use this, and the run has none")
        return self

    @model_validator(mode="after")
    def _check_controls(self) -> Self:
        schemes, epochs = {member.scheme for member in self.members.values()}, self.neural.training.epochs
        if others := [name for name in self.learning_curve.schemes if name not in schemes]:
            raise ValueError(f"learning_curve.schemes: {listed(others)} must also be in schemes")
        if self.control.models == 1 or self.control.models > len(self.names_of(NEURAL)):
            raise ValueError(f"control.models: give 0 for no control, or 2 to {len(self.names_of(NEURAL))}")
        if 0 < self.control.epochs <= epochs:
            raise ValueError(f"control.epochs: give 0 for no longer training, or more than {epochs}")
        if self.control.patience != Control().patience and not self.control.epochs:
            raise ValueError("control.patience has no effect without control.epochs")
        if self.rescoring.best_schemes == 1:
            raise ValueError("rescoring.best_schemes: give 2 or more")
        return self


def read_config(path: FilePath) -> Config:
    return read_toml(path, Config, "experiment config")
