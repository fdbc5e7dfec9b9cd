"""The trained models that features consult: how a user names them, and how a tuned model remembers them."""

import os
import re
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field, PrivateAttr, StringConstraints

from nbest.decoders import model_files
from nbest.errors import InputError
from nbest.files.reading import FilePath, checksum
from nbest.files.schema import Schema
from nbest.loading.inputs import is_path

T = TypeVar("T")

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_FILE_SUFFIXES = re.compile(r"(?<=.)(\.(arpa|lm|bin|binary|klm))?(\.(gz|bz2|xz|zst))?$")


def _bare(key: str) -> BeforeValidator:
    """Lets a bare path stand for a record with only that key."""
    return BeforeValidator(lambda value: {key: value} if is_path(value) else value)


def add_named(table: dict[str, Any], paths: Iterable[FilePath]) -> dict[str, Any]:
    """Enter each path under its file's name, numbered if that is taken."""
    table = dict(table)
    for path in paths:
        name = stem = re.sub(r"[^\w.-]", "_", _FILE_SUFFIXES.sub("", Path(path).name, count=1)) or "model"
        number = 1
        while name in table:
            number += 1
            name = f"{stem}-{number}"
        table[name] = path
    return table


def _name_paths(value: Any) -> Any:
    paths = [value] if is_path(value) else value
    return add_named({}, paths) if isinstance(paths, list | tuple) and all(map(is_path, paths)) else value


_NAMED = BeforeValidator(_name_paths)
Name = Annotated[str, StringConstraints(pattern=r"^[\w.-]+$")]
Location = Annotated[str, Field(min_length=1), BeforeValidator(lambda path: os.fspath(path) if is_path(path) else path)]


class NgramLm(Schema):
    """An ARPA file or a KenLM binary. `tokenize` and `lowercase` override what the file records."""

    path: Location
    tokenize: str | None = None
    lowercase: bool | None = None


class CausalLm(Schema):
    model: Location
    """A folder, or a name on the Hugging Face hub."""


class ForcedScorer(Schema):
    model: Location
    """A folder from `combiner train`, or a Hugging Face translation model by folder or name."""
    reverse: bool = False
    """The model translates from the target language, and scores the source given the candidate."""
    prefix: str = ""
    """Put before the input of a pretrained model, such as "translate English to German: " for T5."""
    source_language: str | None = None
    target_language: str | None = None
    """The codes of a multilingual model's input and output. With `reverse`, its input is the candidate."""


class SourceSide(Schema):
    """How a system sees the source, and the models that were trained on that view of it."""

    scheme: str | None = None
    """An Arabic preprocessing scheme, applied to the source as given."""
    lm: Annotated[NgramLm, _bare("path")] | None = None
    tables: Location | None = None
    """From `combiner align`."""


class Resources(Schema):
    """Models by name. A list of paths names each after its file: `Resources(lms=["news.arpa"])`."""

    lms: Annotated[dict[Name, Annotated[NgramLm, _bare("path")]], _NAMED] = Field(default_factory=dict)
    causal_lms: Annotated[dict[Name, Annotated[CausalLm, _bare("model")]], _NAMED] = Field(default_factory=dict)
    forced: Annotated[dict[Name, Annotated[ForcedScorer, _bare("model")]], _NAMED] = Field(default_factory=dict)
    source: SourceSide = SourceSide()
    systems: dict[str, SourceSide] = Field(default_factory=dict)
    _loaded: dict[Hashable, Any] = PrivateAttr(default_factory=dict)

    def side_of(self, system: str) -> SourceSide:
        """A system's settings over the default ones. Models of another scheme are never inherited."""
        side, default = self.systems.get(system, self.source), self.source
        if side.scheme is not None and side.scheme != default.scheme:
            return side
        return SourceSide(scheme=default.scheme, lm=side.lm or default.lm, tables=side.tables or default.tables)

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` returned the first time that this key was asked for."""
        if key not in self._loaded:
            self._loaded[key] = make()
        return self._loaded[key]

    def locations(self) -> list[str]:
        """The path or hub name of each model."""
        locations: list[str] = []

        def collect(location: str, _: bool) -> str:
            locations.append(location)
            return location

        self.relocated(collect)
        return locations

    def files(self) -> list[Path]:
        """Every local file that the models are loaded from. A missing one is an error."""
        files: list[Path] = []

        def collect(location: str, may_be_hub: bool) -> str:
            if not on_hub(location, may_be_hub):
                files.extend(_files_of(Path(location), is_folder=may_be_hub))
            return location

        self.relocated(collect)
        return files

    def store(self, model_folder: FilePath) -> "StoredResources":
        """The record for a model file that will be written into `model_folder`."""
        folder = Path(model_folder).resolve()

        def relative(path: FilePath) -> str:
            # The leading dot is what tells a stored path from a hub name.
            text = Path(os.path.relpath(path, folder)).as_posix()
            return text if text.startswith("../") else f"./{text}"

        local = self.relocated(lambda place, hub: place if on_hub(place, hub) else str(Path(place).resolve()))
        return StoredResources(
            models=local.relocated(lambda place, hub: relative(place) if Path(place).is_absolute() else place),
            sha256={relative(path): checksum(path) for path in sorted(local.files())},
        )

    def relocated(self, move: Callable[[str, bool], str]) -> "Resources":
        """A copy with each location passed through `move(location, may_be_hub)`."""

        def lm(spec: NgramLm) -> NgramLm:
            return spec.model_copy(update={"path": move(spec.path, False)})

        def neural(table: dict[str, Any]) -> dict[str, Any]:
            return {name: spec.model_copy(update={"model": move(spec.model, True)}) for name, spec in table.items()}

        def side(spec: SourceSide) -> SourceSide:
            tables = spec.tables and move(spec.tables, False)
            return SourceSide(scheme=spec.scheme, lm=lm(spec.lm) if spec.lm else None, tables=tables)

        return Resources(
            lms={name: lm(spec) for name, spec in self.lms.items()},
            causal_lms=neural(self.causal_lms),
            forced=neural(self.forced),
            source=side(self.source),
            systems={name: side(spec) for name, spec in self.systems.items()},
        )


class StoredResources(Schema):
    """Resources inside a model file: paths relative to its folder, with checksums; hub models by name."""

    models: Resources = Field(default_factory=Resources)
    sha256: dict[str, str] = Field(default_factory=dict)

    def open(self, model_folder: FilePath) -> Resources:
        """The resources, provided that each is where it was and as it was."""
        folder = Path(model_folder).resolve()

        def locate(stored: str, _: bool = False) -> str:
            return os.path.normpath(folder / stored) if stored.startswith(".") else stored

        for stored, expected in self.sha256.items():
            path = Path(locate(stored))
            if not path.is_file():
                raise InputError(
                    "the model was tuned with this resource, and it is missing",
                    path=path,
                    hint=f"Put it back at {stored}, counted from the model's folder, or tune again.",
                )
            if checksum(path) != expected:
                raise InputError(
                    "this resource has changed since the model was tuned",
                    path=path,
                    hint="Restore the file that the model was tuned with, or tune again.",
                )
        return self.models.relocated(locate)


def on_hub(location: str, may_be_hub: bool, base: Path = Path()) -> bool:
    """A name whose first part exists on disk is a path, even if the rest is mistyped."""
    return may_be_hub and bool(_HUB_NAME.fullmatch(location)) and not (base / location.partition("/")[0]).exists()


def _files_of(path: Path, is_folder: bool) -> list[Path]:
    if not path.exists():
        raise InputError("this resource does not exist", path=path, hint="Check the path.")
    if not is_folder:
        if not path.is_file():
            raise InputError("is not a plain file", path=path, hint="Name the file that holds the model.")
        return [path]
    if not (files := model_files(path)):
        problem = "holds no model" if path.is_dir() else "is not a folder"
        raise InputError(problem, path=path, hint="Name the folder that holds the model.")
    return files
