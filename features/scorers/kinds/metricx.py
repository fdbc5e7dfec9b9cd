"""`metricx:MODEL`: MetricX-23 and -24 (Juraska et al. 2023, 2024), an error score from 0 to 25."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from features.scorers.base import Item, Scorer, ScorerInput
from features.scorers.cache import precision, weights_identity
from nbest.compute.arrays import Floats
from nbest.errors import InputError

if TYPE_CHECKING:
    from features.models.metricx import MetricXModel

_MOST_TOKENS = {"23": 1024, "23-qe": 1024, "24": 1536}


class MetricX(Scorer):
    kind = "metricx"
    higher_is_better = False
    if_cut = "It reads the texts one after another, and has not seen the end."

    def __init__(self, location: str, device: str = "auto", jobs: int | None = None) -> None:
        """Each version reads its input in another form, and only the model's name tells which it is."""
        super().__init__(location, device, jobs)
        versions = re.findall(r"metricx[-_]?(23[-_]qe|23|24)", str(Path(location).absolute()).lower())
        if not versions:
            hint = "Give its folder a name that holds metricx-24, metricx-23 or metricx-23-qe."
            raise InputError(f"cannot tell which MetricX {location} is", hint=hint)
        self._version = versions[-1].replace("_", "-")

    @cached_property
    def identity(self) -> str:
        return f"{precision(self.device)} {self._version} with cuts {weights_identity(self.location)}"

    @property
    def reads_references(self) -> bool:
        return self._version != "23-qe"

    def score(self, requests: Sequence[ScorerInput]) -> Floats:
        self.require(requests, source=self._version != "23", reference=self._version == "23")
        return self.values([(self._prompt(*request),) for request in requests])[:, 0]

    def _prompt(self, source: str | None, hypothesis: str, reference: str | None) -> str:
        if self._version == "23-qe":
            return f"candidate: {hypothesis} source: {source}"
        prompt = f"candidate: {hypothesis}" + ("" if reference is None else f" reference: {reference}")
        return prompt if self._version == "23" else f"source: {source} {prompt}"

    @cached_property
    def _model(self) -> "MetricXModel":
        from features.models.metricx import MetricXModel

        return MetricXModel(self.location, self.device)

    def compute(self, items: Sequence[Item]) -> Floats:
        return self._model.score([str(prompt) for (prompt,) in items], _MOST_TOKENS[self._version], self.jobs)
