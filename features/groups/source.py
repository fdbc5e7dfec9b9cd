"""The `ppl`, `oov` and `sl` groups: the source as each system saw it.

They are constant within one system's list, so they choose between systems that saw different sources.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from features.groups.base import FeatureGroup, FeatureInputs, FeatureValues, Lack
from features.groups.lm import check_coverage, open_lm
from features.models.resources import SourceSide
from nbest.compute.arrays import Floats, Ints
from nbest.errors import listed
from nbest.lm.model import LineScores
from nbest.pool.pool import ALL_SYSTEMS
from nbest.tokens.words import Tokenization


@dataclass(frozen=True, eq=False)
class SourceView:
    """The source as one or more systems saw it."""

    systems: list[str]
    side: SourceSide
    lines: Sequence[str]
    """The source of each segment, with the scheme applied."""
    rows: Ints
    """These systems' rows of the pool."""

    def __str__(self) -> str:
        return f"the source of {listed(self.systems, most=3)}"


def views(inputs: FeatureInputs) -> list[SourceView]:
    return inputs.once("views", lambda: _views(inputs))


def ppl_columns(inputs: FeatureInputs) -> FeatureValues:
    return {"source.log-ppl": _by_candidate(inputs, lambda view: _scores(inputs, view).log_perplexity)}


def oov_columns(inputs: FeatureInputs) -> FeatureValues:
    return {"source.oov": _by_candidate(inputs, lambda view: _scores(inputs, view).oovs)}


def sl_columns(inputs: FeatureInputs) -> FeatureValues:
    def lengths(view: SourceView) -> Ints:
        return _scores(inputs, view).words if view.side.lm else np.diff(Tokenization().split(view.lines)[1])

    return {"source.length": _by_candidate(inputs, lengths)}


def _views(inputs: FeatureInputs) -> list[SourceView]:
    corpus, resources = inputs.corpus, inputs.resources
    alike: dict[tuple[str, SourceSide], list[str]] = {}
    for system in corpus.pool.systems:
        source = system if system in corpus.sources else ALL_SYSTEMS
        alike.setdefault((source, resources.side_of(system)), []).append(system)
    distinct = []
    for (source, side), systems in alike.items():
        rows = np.flatnonzero(np.isin(corpus.pool.systems, systems)[corpus.pool.system])
        distinct.append(SourceView(systems, side, _preprocessed(corpus.sources[source], side.scheme), rows))
    return distinct


def _preprocessed(lines: Sequence[str], scheme: str | None) -> Sequence[str]:
    if scheme is None:
        return lines
    from nbest.arabic import preprocess_lines

    return preprocess_lines(lines, scheme)


def _scores(inputs: FeatureInputs, view: SourceView) -> LineScores:
    assert view.side.lm is not None
    model = open_lm(inputs, view.side.lm)
    scores = inputs.once(view, lambda: model.score_words(*model.tokenization.split(view.lines)))
    settings = "scheme, tokenize and lowercase in --config"
    check_coverage(inputs, view.side.lm.path, str(view), int(scores.oovs.sum()), int(scores.words.sum()), settings)
    return scores


def _by_candidate(inputs: FeatureInputs, by_segment: Callable[[SourceView], Floats | Ints]) -> Floats:
    pool = inputs.corpus.pool
    column = np.zeros(len(pool))
    for view in views(inputs):
        column[view.rows] = by_segment(view)[pool.segment[view.rows]]
    return column


def every_source(inputs: FeatureInputs) -> str | None:
    corpus = inputs.corpus
    if not corpus.sources:
        return "--source FILE"
    return (
        listed(f"--source {system}=FILE" for system in corpus.pool.systems if corpus.source_of(system) is None) or None
    )


def for_each_system(key: str) -> Lack:
    def lack(inputs: FeatureInputs) -> str | None:
        systems = inputs.corpus.pool.systems
        without = [system for system in systems if getattr(inputs.resources.side_of(system), key) is None]
        if len(without) == len(systems):
            return f"--config FILE with the key '{key}' under [source] or under each [systems.NAME]"
        return (
            f"the key '{key}' in --config under {listed(f'[systems.{name}]' for name in without)}" if without else None
        )

    return lack


GROUPS = (
    FeatureGroup("ppl", ppl_columns, [every_source, for_each_system("lm")]),
    FeatureGroup("oov", oov_columns, [every_source, for_each_system("lm")]),
    FeatureGroup("sl", sl_columns, [every_source]),
)
