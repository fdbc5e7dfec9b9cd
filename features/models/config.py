"""The `--config` file of `tune` and `combine`: resources, and the inputs of one data set."""

import os
from collections.abc import Iterable
from pathlib import Path

from pydantic import Field

from features.models.resources import Location, Resources, add_named, on_hub
from nbest.files.reading import FilePath
from nbest.files.schema import Schema, read_toml
from nbest.loading.inputs import Inputs, score_arguments
from nbest.pool.pool import ALL_SYSTEMS


class _Inputs(Schema):
    source: Location | None = None
    sources: dict[str, Location] = Field(default_factory=dict)
    docs: Location | None = None
    scores: dict[str, Location] = Field(default_factory=dict)


class _ConfigFile(Resources):
    format_version: int = Field(default=1, ge=1, strict=True)
    inputs: _Inputs = _Inputs()


class FeatureConfig(Schema):
    """What `--config` gives. `FeatureConfig()` stands for no file."""

    path: Path | None = None
    models: Resources = Field(default_factory=Resources)
    sources: dict[str, Path] = Field(default_factory=dict)
    """By system, or ALL_SYSTEMS."""
    docs: Path | None = None
    scores: dict[str, Path] = Field(default_factory=dict)
    """By FEATURE or FEATURE:SYSTEM."""

    def complete(self, inputs: Inputs) -> Inputs:
        """A flag wins over the file."""
        if not (self.sources or self.docs or self.scores):
            return inputs
        return inputs.over(Inputs(sources=dict(self.sources), docs=self.docs, scores=score_arguments(self.scores)))

    def resources(self, extra_lms: Iterable[FilePath] = ()) -> Resources:
        """The file's models and these target LMs, all checked to exist."""
        known = {Path(lm.path).resolve() for lm in self.models.lms.values()}
        new = [path for path in dict.fromkeys(extra_lms) if Path(path).resolve() not in known]
        resources = Resources(**{**dict(self.models), "lms": add_named(self.models.lms, new)})
        resources.files()
        return resources


def read_config(path: FilePath | FeatureConfig | None) -> FeatureConfig:
    """Read the TOML file of resources and inputs. Its paths are relative to its own folder."""
    if path is None or isinstance(path, FeatureConfig):
        return path or FeatureConfig()
    config = read_toml(path, _ConfigFile, "feature config")
    folder = Path(path).absolute().parent

    def locate(location: str) -> Path:
        return folder / os.path.expanduser(location)  # noqa: PTH111 (Path.expanduser raises on an unknown user)

    inputs = config.inputs
    sources = inputs.sources if inputs.source is None else {ALL_SYSTEMS: inputs.source, **inputs.sources}
    return FeatureConfig(
        path=Path(path),
        models=config.relocated(lambda place, hub: place if on_hub(place, hub, folder) else str(locate(place))),
        sources={system: locate(file) for system, file in sources.items()},
        docs=locate(inputs.docs) if inputs.docs else None,
        scores={name: locate(file) for name, file in inputs.scores.items()},
    )
