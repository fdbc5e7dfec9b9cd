"""The inputs of a command or a Python call, converted from their several forms to one."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import or_
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from nbest.errors import InputError, listed
from nbest.files.reading import FilePath
from nbest.loading.naming import exists, name_systems, split_name
from nbest.options import Options, merged_by
from nbest.pool.pool import ALL_SYSTEMS, SystemList

Lines = FilePath | Sequence[str]
"""A file, or a string for each segment."""
System = FilePath | Sequence[str] | Sequence[Sequence[str]] | SystemList
Systems = Sequence[FilePath] | Mapping[str, System]
Sources = FilePath | Sequence[FilePath] | Mapping[str, Lines] | None
Scores = Sequence[str] | Mapping[str, FilePath | ArrayLike | Mapping[str, FilePath | ArrayLike]] | None

UNNAMED_METRIC = "scores"
"""The metric that `--metric-scores` imports."""


@dataclass(frozen=True)
class ScoreArgument:
    name: str
    system: str | None
    content: FilePath | ArrayLike
    is_metric: bool = False


def _scores_by_name(defaults: list[ScoreArgument], scores: list[ScoreArgument]) -> list[ScoreArgument]:
    taken = {(score.name, score.system) for score in scores if not score.is_metric}
    return [score for score in defaults if not taken & {(score.name, score.system), (score.name, None)}] + scores


@dataclass(frozen=True)
class Inputs(Options):
    systems: dict[str, System] = field(default_factory=dict)
    named: frozenset[str] = frozenset()
    """The systems whose names the user chose."""
    references: list[Lines] = field(default_factory=list)
    sources: dict[str, Lines] = field(default_factory=dict, metadata=merged_by(or_))
    docs: Lines | None = None
    scores: list[ScoreArgument] = field(default_factory=list, metadata=merged_by(_scores_by_name))
    """The scores of features and of imported metrics."""
    lower_is_better: frozenset[str] = frozenset()
    by: Lines | None = None
    """The group of each segment, for a comparison by groups."""

    @classmethod
    def of(
        cls,
        systems: Systems,
        references: Sequence[Lines] | None = (),
        *,
        sources: Sources = None,
        docs: Lines | None = None,
        scores: Scores = (),
        metric_scores: Scores = (),
        lower_is_better: str | Sequence[str] | None = (),
    ) -> "Inputs":
        """A string in place of a list, or in a list of files, is always a path.

        systems: `[NAME=]PATH` each, or by name a path, a string or list of strings for each segment, or a SystemList.
        references: each a path, or a string for each segment; a blank or None where it lacks one.
        sources: a path, `[SYSTEM=]FILE` each, or by system a path or sentences. `{"": sentences}` is for all systems.
        docs: a path, or a document id for each segment.
        scores: `FEATURE[:SYSTEM]=PATH` each, or by `FEATURE[:SYSTEM]` a path, a row for each candidate line, or
            either by system. None or NaN is a missing score.
        metric_scores: `SYSTEM=FILE` each, or by system a path or numbers. A system without them has NaN.
        lower_is_better: the names of features and imported metrics that count errors or costs.
        """
        all_scores = score_arguments(scores)
        all_scores += [ScoreArgument(UNNAMED_METRIC, *pair, is_metric=True) for pair in _by_system(metric_scores)]
        lower = frozenset(as_list(lower_is_better))
        return cls(*_systems(systems), _references(references), _sources(sources), docs, all_scores, lower)

    def __post_init__(self) -> None:
        if sum(path == "-" for path in self.paths()) > 1:
            raise InputError("standard input (-) is given more than once", hint="Save all but one of them to files.")

    def with_lower_is_better(self, names: Iterable[str]) -> "Inputs":
        """These inputs, with lower as better for those of a model's scores that they include."""
        included = {score.name for score in self.scores}
        return replace(self, lower_is_better=self.lower_is_better | included.intersection(names))

    def paths(self) -> list[FilePath]:
        everything: list[Any] = [*self.systems.values(), *self.references, *self.sources.values(), self.docs, self.by]
        for scores in self.scores:
            everything.append(content := scores.content)
            if isinstance(content, str | PathLike) and os.path.isdir(content):  # noqa: PTH112 - Path raises on a long name
                everything += [*Path(content).glob("*"), *Path(content, scores.name).glob("*")]
        return list(filter(is_path, everything))


def is_path(argument: object) -> bool:
    return isinstance(argument, str | PathLike)


def as_list(argument: Any) -> list[Any]:
    if argument is None or is_path(argument):
        return [] if argument is None else [argument]
    if not isinstance(argument, Iterable):
        raise InputError(f"expected paths or lists of strings, found {argument!r}", hint="Give a list.")
    return list(argument)


def named_pairs(argument: Any) -> Iterable[tuple[Any, Any]]:
    """Pairs of a name and a value, from `NAME=VALUE` strings or from a mapping."""
    if isinstance(argument, Mapping):
        return argument.items()
    return [str(entry).partition("=")[::2] for entry in as_list(argument)]


def _are_sentences(items: Sequence[Any]) -> bool:
    """Whether strings that were given for paths are more likely text. This only chooses the error's words."""
    if not all(isinstance(item, str) and item != "-" and not (item and exists(split_name(item)[1])) for item in items):
        return False
    return any(" " in item and "/" not in item and "." not in item[-5:-1] for item in items)


def _require_paths(items: Sequence[Any], what: str, hint: str) -> None:
    if not all(map(is_path, items)) or _are_sentences(items):
        raise InputError(f"the {what} are not files: {listed(items, most=2)[:100]}", hint=hint)


def _systems(systems: Systems) -> tuple[dict[str, System], frozenset[str]]:
    if isinstance(systems, Mapping):
        if not all(isinstance(name, str) and name for name in systems):
            raise InputError("a system's name is empty or not a string", hint='Write {"name": sentences}.')
        by_name, named = dict(systems), frozenset(systems)
    else:
        paths = as_list(systems)
        _require_paths(paths, "systems", 'Check the paths. In Python, give text by name: {"name": sentences}.')
        by_name = dict(name_systems(paths))
        named = frozenset(name for name, _ in map(split_name, paths) if name)
    if not by_name:
        raise InputError("no system is given", hint="Name at least one.")
    return by_name, named


def _references(references: Sequence[Lines] | None) -> list[Lines]:
    if isinstance(references, Mapping):
        raise InputError("the references are a mapping", hint="Give a list of references: [first, second].")
    entries = as_list(references)
    if _are_sentences(entries):
        hint = "Check the paths. In Python, give a list of references, each a list of sentences: [sentences]."
        _require_paths(entries, "references", hint)
    return entries


def _sources(sources: Sources) -> dict[str, Lines]:
    hint = 'Give one as FILE and the others as SYSTEM=FILE. In Python, give sentences as {"": sentences}.'
    if not isinstance(sources, Mapping):
        _require_paths(as_list(sources), "sources", hint)
    by_system: dict[str, Lines] = {}
    for system, lines in _by_system(sources):
        if (system or ALL_SYSTEMS) in by_system:
            raise InputError(f"there are two sources for {system or 'all systems'}", hint=hint)
        by_system[system or ALL_SYSTEMS] = lines
    return by_system


def _by_system(argument: Any) -> list[tuple[str | None, Any]]:
    return list(argument.items()) if isinstance(argument, Mapping) else [split_name(item) for item in as_list(argument)]


def score_arguments(scores: Scores, is_metric: bool = False) -> list[ScoreArgument]:
    """What `--scores` takes, and `--metric` for an imported metric."""
    flag, form = ("--metric", "NAME=PATH") if is_metric else ("--scores", "FEATURE=PATH, or FEATURE:SYSTEM=FILE")
    arguments = []
    for key, content in named_pairs(scores):
        name, _, system = str(key).partition(":")
        if not name or (isinstance(content, str | Mapping) and not content):
            raise InputError(f"{flag} {str(key)!r} lacks a name or a path", hint=f"Write {form}.")
        by_system: Mapping[str, Any] = content if isinstance(content, Mapping) and not system else {system: content}
        arguments += [ScoreArgument(name, label or None, each, is_metric) for label, each in by_system.items()]
    return arguments
