"""The tasks of rated/, in which people rated every system's translation of every segment."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from combiner.rules.tiers import mark_failures
from features.models.quality.estimates import Estimates, ScoreSample
from features.models.quality.scales import mean_of_equals
from nbest.compute.arrays import Floats
from nbest.loading import Inputs, load_corpus
from nbest.pool.pool import Corpus


@dataclass(frozen=True)
class RatedHalf:
    folder: Path

    @property
    def task(self) -> str:
        return self.folder.parent.name

    @property
    def estimates(self) -> list[str]:
        return [path.name for path in sorted(self.folder.glob("qe/*"))]

    def inputs(self, estimates: list[str]) -> dict[str, Any]:
        """The keywords that `tune` and `combine` share."""
        return {
            "systems": sorted(self.folder.glob("systems/*.txt")),
            "sources": self.folder / "source.txt",
            "docs": self.folder / "docs.txt",
            "scores": {name: self.folder / "qe" / name for name in estimates},
        }

    @cached_property
    def corpus(self) -> Corpus:
        return mark_failures(load_corpus(Inputs.of(**self.inputs(self.estimates))))

    @cached_property
    def errors(self) -> Floats:
        """(candidates,) the distance from a perfect rating. Equal texts in a segment share their mean."""
        pool = self.corpus.pool
        ratings = np.column_stack([np.loadtxt(self.folder / "ratings" / f"{name}.txt") for name in pool.systems])
        return (100 if self.task.startswith("esa") else 0) - mean_of_equals(ratings.ravel(), pool)

    def fitted_estimates(self, names: list[str]) -> Estimates:
        pool = self.corpus.pool
        return ScoreSample(replace(pool, scores={name: pool.scores[name] for name in names})).estimates()

    def errors_of(self, texts: list[str]) -> Floats:
        """(segments,)"""
        pool = self.corpus.pool
        chosen = [list(pool.texts.take(rows)).index(text) for rows, text in zip(pool.firsts, texts, strict=True)]
        return self.errors[pool.offsets[:-1] + chosen]


def family(task: str) -> str:
    """Tasks of one campaign share systems, raters or sources. The name is the campaign's, or else WMT's year."""
    for campaign in ("chat", "bio", "indic"):
        if campaign in task:
            return campaign
    return "WMT" + task[3:5]


def read_tasks(data: Path) -> dict[str, tuple[RatedHalf, RatedHalf]]:
    return {task.name: (RatedHalf(task / "dev"), RatedHalf(task / "test")) for task in sorted(data.glob("rated/*"))}
