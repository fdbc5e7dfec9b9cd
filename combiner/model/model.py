"""A tuned model: everything that `combine` needs, as one JSON file."""

import hashlib
from dataclasses import replace
from pathlib import Path

from pydantic import Field, PrivateAttr, model_validator

from features.models.posterior.model import StoredPosterior
from features.models.resources import Resources, StoredResources
from nbest.errors import log
from nbest.files.reading import FilePath
from nbest.files.schema import Schema, read_json, write_json
from nbest.files.writing import check_output
from nbest.loading.options import ReadOptions
from nbest.pool.pool import Corpus

_FINGERPRINT_SEGMENTS = 10


class MetricSettings(Schema):
    name: str = "bleu"
    tokenize: str = "13a"
    lowercase: bool = False
    signature: str = ""


class Reading(Schema):
    """How the dev lists were read. `combine` reads its lists the same way unless told otherwise."""

    input_format: str | None = None
    nbest_size: int | None = None
    top_k: int | None = None
    postprocess: tuple[str, ...] = ()
    duplicates: str = "best"


class TuningSettings(Schema):
    features: tuple[str, ...] = ()
    optimizer: str = ""
    restarts: int | None = None
    share: tuple[str, ...] = ()
    init: dict[str, float] = Field(default_factory=dict)
    method: str = ""
    """The method that gave the weights: the optimizer named, or the one that cross-validation chose."""


class DevSet(Schema):
    """Enough about the dev set to warn of two mistakes."""

    has_documents: bool = False
    fingerprint: str = ""
    """SHA-256 of the systems' first candidates in the first few segments."""

    @classmethod
    def of(cls, corpus: Corpus) -> "DevSet":
        text = "\n".join(corpus.pool.texts.take(corpus.pool.firsts[:_FINGERPRINT_SEGMENTS].ravel()))
        return cls(has_documents=corpus.documents is not None, fingerprint=hashlib.sha256(text.encode()).hexdigest())

    def is_start_of(self, corpus: Corpus) -> bool:
        return self.fingerprint == DevSet.of(corpus).fingerprint


class Feature(Schema):
    name: str
    group: str
    version: int
    """Of the feature's definition."""
    scale: float
    """Its spread within a dev segment. Weight times scale is comparable between features."""
    weight: float
    """Of the unscaled value. The candidate with the highest weighted sum wins."""


class FileColumn(Schema):
    system: str
    name: str
    sparse: bool = False
    required: bool = True
    """Later lists must have it: it is dense, or it fired in most of the system's dev candidates."""
    used: bool = True


class Fusion(Schema):
    length_cost: float
    """In expected matches a token."""


class Model(Schema):
    """What `tune` learned. `save` writes it, and `Model.load` reads it back."""

    format_version: int = 1
    systems: tuple[str, ...] = Field(min_length=1)
    best_system: str
    """The system that scored best on dev."""
    metric: MetricSettings = MetricSettings()
    seed: int = 0
    settings: TuningSettings = TuningSettings()
    reading: Reading = Reading()
    dev_set: DevSet = DevSet()
    columns: tuple[FileColumn, ...] = ()
    """The dev lists' dense columns, and the sparse ones in use."""
    features: tuple[Feature, ...]
    fusion: Fusion | None = None
    resources: StoredResources = StoredResources()
    posteriors: dict[str, StoredPosterior] = Field(default_factory=dict)

    _folder: Path = PrivateAttr(default_factory=Path.cwd)
    """What the paths in `resources` are relative to."""

    @model_validator(mode="after")
    def _check_names(self) -> "Model":
        if self.best_system not in self.systems:
            raise ValueError(f"best_system {self.best_system!r} is not among the systems")
        return self

    @property
    def weights(self) -> dict[str, float]:
        """The weight of each feature's unscaled value."""
        return {feature.name: feature.weight for feature in self.features}

    @classmethod
    def load(cls, path: FilePath) -> "Model":
        model = read_json(path, cls, "model from `combiner tune`")
        model._folder = Path(path).resolve().parent
        return model

    def save(self, path: FilePath) -> None:
        resources = self.open_resources()
        check_output(path, resources.files())
        folder = Path.cwd() if path == "-" else Path(path).resolve().parent
        write_json(path, self.model_copy(update={"resources": resources.store(folder)}))

    def read_options(self, given: ReadOptions) -> ReadOptions:
        """These options, with the dev lists' own wherever none is given."""
        if given.nbest_size and not self.reading.nbest_size:
            log.warning("the model was tuned without --nbest-size, which is for input. To write a list, give --nbest.")
        tuned = self.reading
        return replace(
            given,
            input_format=given.input_format or tuned.input_format,
            nbest_size=given.nbest_size or tuned.nbest_size,
            top_k=given.top_k or tuned.top_k,
            postprocess=given.postprocess_over(tuned.postprocess),
            duplicates=tuned.duplicates,
        )

    def files(self) -> list[Path]:
        """The resource files that this model names."""
        return [self._folder / path for path in self.resources.sha256]

    def open_resources(self) -> Resources:
        """The language models and other files that the features consult, checked to be unchanged."""
        return self.resources.open(self._folder)
