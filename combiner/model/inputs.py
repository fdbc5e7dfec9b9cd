"""Flags and the `--config` file, merged into what the loader takes. A flag wins over the file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from features.models.config import FeatureConfig, read_config
from nbest.errors import InputError
from nbest.files.reading import FilePath
from nbest.loading.inputs import Inputs, Lines, Scores, Sources, Systems


@dataclass(frozen=True)
class SideInputs:
    """The inputs that differ between dev and test, apart from systems and references."""

    sources: Mapping[str, Lines]
    docs: Lines | None
    scores: Mapping[str, Any]
    config: FeatureConfig

    @classmethod
    def of(
        cls,
        systems: Systems,
        sources: Sources,
        docs: Lines | None,
        scores: Scores,
        config: FilePath | FeatureConfig | None,
    ) -> "SideInputs":
        file = config if isinstance(config, FeatureConfig) else read_config(config) if config else FeatureConfig()
        flags = Inputs.of(systems, (), sources, docs, scores, ())
        named: Sequence[tuple[str, Any]] = [
            (f"{score.feature}:{score.system}" if score.system else score.feature, score.given)
            for score in flags.scores
        ]
        if len(dict(named)) < len(named):
            raise InputError("--scores gives one feature twice for one system", cure="Give it once.")
        return cls(
            {**file.sources, **flags.sources}, file.docs if docs is None else docs, {**file.scores, **dict(named)}, file
        )

    @property
    def arguments(self) -> dict[str, Any]:
        """For `load_corpus`, `iter_corpus` and `input_paths`."""
        return {"sources": self.sources, "docs": self.docs, "scores": self.scores}
