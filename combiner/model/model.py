"""A tuned model: everything that `combine` needs, as one JSON file."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PrivateAttr, SerializeAsAny, field_validator, model_validator

from features.groups import GROUPS
from features.metrics import Metric, MetricOptions, make_metric
from features.metrics.scores import ImportedScores
from features.models.resources import Resources, StoredResources
from nbest.errors import listed, log
from nbest.files.reading import FilePath
from nbest.files.schema import ExtendedSchema, Schema, read_json, write_json
from nbest.files.writing import check_output
from nbest.loading.options import ReadOptions
from nbest.pool.pool import Corpus

GUARD_WEIGHT = -1e6
"""More than any tuned weights add up to."""
LARGEST_WEIGHT = 1e100
"""Weighted sums stay finite below this."""
_FINGERPRINT_SEGMENTS = 10


class StoredMetric(ExtendedSchema):
    _later_keys = ("lower_is_better", "options")
    name: str = "bleu"
    tokenize: str = "13a"
    lowercase: bool = False
    signature: str = ""
    lower_is_better: bool = False
    """True for an imported metric that counts errors."""
    options: dict[str, bool | int | float | str] = Field(default_factory=dict)
    """The metric's options other than `tokenize` and `lowercase`."""

    @classmethod
    def of(cls, metric: Metric, references: Sequence[Sequence[str]]) -> "StoredMetric":
        return cls(
            name=metric.name,
            signature=metric.signature(references),
            lower_is_better=isinstance(metric, ImportedScores) and not metric.higher_is_better,
            options=metric.options,
            **vars(metric.settings),
        )

    def make(self) -> Metric:
        return make_metric(
            self.name, self.tokenize, self.lowercase, lower_is_better=self.lower_is_better, options=self.options
        )

    def defaults(self) -> MetricOptions:
        stored = {self.name: self.options}
        return MetricOptions(metric=self.name, tokenize=self.tokenize, lowercase=self.lowercase, _stored_options=stored)


class ReadSettings(ExtendedSchema):
    """How the dev lists were read. `combine` reads its lists the same way unless told otherwise."""

    _later_keys = ("field",)
    input_format: str | None = None
    nbest_size: int | None = None
    top_k: int | None = None
    postprocess: tuple[str, ...] = ()
    duplicates: str = "best"
    field: tuple[str, ...] = ()

    @classmethod
    def of(cls, options: ReadOptions) -> "ReadSettings":
        def entries(by_system: Mapping[str, str]) -> tuple[str, ...]:
            return tuple(f"{system}={value}" if system else value for system, value in by_system.items())

        return cls(
            input_format=",".join(entries(options.formats)) or None,
            nbest_size=options.nbest_size,
            top_k=options.top_k,
            postprocess=entries({name: ",".join(step.name for step in steps) for name, steps in options.steps.items()}),
            duplicates=options.duplicates or "best",
            field=tuple(f"{role}={key}" for role, key in options.fields),
        )

    @lru_cache(16)  # noqa: B019 - a Combiner asks for these with every request
    def options(self) -> ReadOptions:
        return ReadOptions.of(**dict(self))


class TuningSettings(ExtendedSchema):
    _later_keys = ("lower_is_better",)
    features: tuple[str, ...] = ()
    optimizer: str = ""
    restarts: int | None = None
    share: tuple[str, ...] = ()
    init: dict[str, float] = Field(default_factory=dict)
    method: str = ""
    """The method that gave the weights: the optimizer named, or the one that cross-validation chose."""
    lower_is_better: tuple[str, ...] = ()
    """The outside scores that were negated on reading. `combine` negates them too."""


class DevSet(Schema):
    """What is needed to warn a user who tests on the dev set, or who forgets --docs."""

    has_documents: bool = False
    fingerprint: str = ""
    """SHA-256 of the systems' first candidates in the first few segments."""

    @classmethod
    def of(cls, corpus: Corpus) -> "DevSet":
        return cls(has_documents=corpus.whole.documents is not None, fingerprint=_fingerprint(corpus))

    def is_start_of(self, corpus: Corpus) -> bool:
        return self.fingerprint == _fingerprint(corpus)


def _fingerprint(corpus: Corpus) -> str:
    pool = corpus.whole.pool
    text = "\n".join(pool.texts.take(pool.firsts[:_FINGERPRINT_SEGMENTS].ravel()))
    return hashlib.sha256(text.encode()).hexdigest()


class Feature(ExtendedSchema):
    _later_keys = ("limit",)
    name: str
    group: str
    version: int
    """The version of the feature's definition."""
    scale: float
    """Its standard deviation within a dev segment. Weight times scale is comparable between features."""
    weight: float
    """The weight of the unscaled value. The candidate with the highest weighted sum wins."""
    limit: float | None = Field(default=None, gt=0)
    """Values are soft-clipped at this distance from the median of their segment."""

    @field_validator("weight")
    @classmethod
    def _check_weight(cls, weight: float) -> float:
        if abs(weight) > LARGEST_WEIGHT:
            raise ValueError(f"{weight:g} is beyond the limit of {LARGEST_WEIGHT:g}")
        return weight


class FileColumn(Schema):
    system: str
    name: str
    sparse: bool = False
    required: bool = True
    """Later lists must have it: it is dense, or it fired in most of the system's dev candidates."""
    used: bool = True


class Fusion(Schema):
    length_cost: float
    """The cost of each token, in expected n-gram matches."""


class Model(ExtendedSchema):
    """What `tune` learned. `save` writes it, and `Model.load` reads it back."""

    _later_keys = ("scorers", "single_list_failures", "split")
    format_version: int = 1
    systems: tuple[str, ...] = Field(min_length=1)
    """The names of the systems that `combine` must be given."""
    best_system: str
    """The system that scored best on dev."""
    metric: StoredMetric = Field(default_factory=StoredMetric)
    seed: int = 0
    settings: TuningSettings = Field(default_factory=TuningSettings)
    reading: ReadSettings = ReadSettings()
    dev_set: DevSet = DevSet()
    columns: tuple[FileColumn, ...] = ()
    """The dev lists' dense columns, and the sparse ones in use."""
    features: tuple[Feature, ...]
    fusion: Fusion | None = None
    split: Literal["paragraphs", "sentences"] | None = None
    """How the dev set's texts were cut into units. `combine` cuts its texts the same way unless told otherwise."""
    single_list_failures: bool = False
    """Whether this model of a single list was tuned without failed output. Several systems always go without it."""
    scorers: dict[str, str] = Field(default_factory=dict)
    """By name, what each scorer was. The user gives them again, so nothing here is ever run."""
    resources: StoredResources = Field(default_factory=StoredResources)
    posteriors: dict[str, SerializeAsAny[Schema]] = Field(default_factory=dict)
    """The fitted state of each feature group that learns from the dev set."""

    _folder: Path = PrivateAttr(default_factory=Path.cwd)
    """What the paths in `resources` are relative to."""

    @field_validator("posteriors", mode="before")
    @classmethod
    def _read_fitted_state(cls, stored: Any) -> Any:
        schemas = {name: group.stores for name, group in GROUPS.items() if group.stores}
        if not isinstance(stored, dict):
            return stored
        if unknown := stored.keys() - schemas.keys():
            raise ValueError(f"unknown feature group {listed(sorted(unknown))}; a newer nbest-combiner may know it")
        return {name: schemas[name].model_validate(state) for name, state in stored.items()}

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
        """Read the file that `save` or `combiner tune` wrote."""
        model = read_json(path, cls, "model from `combiner tune`")
        model._folder = Path(path).resolve().parent
        return model

    def save(self, path: FilePath) -> None:
        """Write the model as JSON. Its resources are named by paths relative to that file."""
        resources = self.open_resources()
        check_output(path, resources.files())
        folder = Path.cwd() if path == "-" else Path(path).resolve().parent
        write_json(path, self.model_copy(update={"resources": resources.store(folder)}))

    def read_options(self, given: ReadOptions) -> ReadOptions:
        """These options, with each unset one as it was for the dev lists."""
        if given.nbest_size and not self.reading.nbest_size:
            log.warning("the model was tuned without --nbest-size, which is for input. To write a list, give --nbest.")
        return given.over(self.reading.options().remembered())

    def files(self) -> list[Path]:
        """The resource files that this model names."""
        return [self._folder / path for path in self.resources.sha256]

    def open_resources(self) -> Resources:
        """The language models and other files that the features consult, checked to be unchanged."""
        return self.resources.open(self._folder)
