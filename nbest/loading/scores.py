"""Giving each system its outside scores, and telling features from metrics."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nbest.errors import InputError, listed
from nbest.formats.scores import METRIC, ScoreRows
from nbest.loading.inputs import UNNAMED_METRIC, Inputs, ScoreArgument
from nbest.loading.naming import SystemNames
from nbest.pool.pool import Pool, SystemList


def open_scores(inputs: Inputs, names: SystemNames, options: Any, listings: Any = None) -> dict[str, list[ScoreRows]]:
    encoding = getattr(options, "encoding", options)
    for name in sorted(inputs.lower_is_better - {scores.name for scores in inputs.scores}):
        known = listed(dict.fromkeys(scores.name for scores in inputs.scores))
        cure = f"Use one of: {known}." if known else "It is for --scores NAME=PATH and --metric NAME=PATH."
        raise InputError(f"--lower-is-better names {name!r}, which is no score or imported metric", cure=cure)
    by_key: dict[str, dict[str, ScoreRows]] = {}
    for scores in inputs.scores:
        key, flag = METRIC * scores.is_metric + scores.name, _flag(scores)
        files = by_key.setdefault(key, {})
        for system, given in _by_system(scores, inputs, names).items():
            if system in files:
                raise InputError(f"{flag} is given twice for {system}", cure="Give it once.")
            label = f"the scores {scores.name}:{system}"
            files[system] = ScoreRows(key, given, label, encoding, scores.name in inputs.lower_is_better)
    for key, files in by_key.items():
        if not key.startswith(METRIC):
            _check_shared(key, files, names.final)
    return {name: [files[name] for files in by_key.values() if name in files] for name in names.final}


def _flag(scores: ScoreArgument) -> str:
    if not scores.is_metric:
        return f"--scores {scores.name}"
    return "--metric-scores" if scores.name == UNNAMED_METRIC else f"--metric {scores.name}"


def _by_system(scores: ScoreArgument, inputs: Inputs, names: SystemNames) -> dict[str, Any]:
    flag, given = _flag(scores), scores.given
    systems = [names.resolve(scores.system, flag)] if scores.system else names.final
    if isinstance(given, str | PathLike) and os.path.isdir(given):  # noqa: PTH112 - Path raises on a long name
        called = {name: [name] for name in names.final}
        for name in inputs.systems:
            with suppress(InputError):  # a marked-up file's name is none of its systems'
                called[names.resolve(name, flag)].insert(0, name)
        files = {name: file for name in systems if (file := _in_folder(Path(given), called[name], scores.name))}
        if not files:
            raise InputError(f"has no file for {listed(systems)}", path=given, cure=f"Name one {systems[0]}.txt.")
        return files
    if len(systems) > 1:
        cure = f"Give a folder with a file for each system, named as in: {listed(systems)}."
        raise InputError(f"{flag} does not say which system it scores", cure=cure)
    return {systems[0]: given}


def _in_folder(folder: Path, names: Sequence[str], score: str) -> Path | None:
    """The file NAME.*. An extension starts with a letter, so that `GPT-4.1.txt` is not taken for GPT-4's."""
    for name in names:
        pattern = re.compile(re.escape(name) + r"(\.[^\W\d].*)?")
        found = sorted(file for file in folder.iterdir() if pattern.fullmatch(file.name))
        found = [file for file in found if score.lower() in file.name[len(name) :].lower().split(".")] or found
        if len(found) > 1:
            problem = f"has several files for {name}: {listed(file.name for file in found)}"
            raise InputError(problem, path=folder, cure=f"Keep one, or name the right one {name}.{score}.")
        if found:
            return found[0]
    return None


def _check_shared(feature: str, files: Mapping[str, ScoreRows], systems: Sequence[str]) -> None:
    """An outside score has one weight for all systems, so all need the same columns."""
    if lacking := [system for system in systems if system not in files]:
        cure = f"Give --scores {feature}:{lacking[0]}=FILE too."
        raise InputError(f"the score {feature} is given for {listed(files)}, but not for {listed(lacking)}", cure=cure)
    first, *others = files.values()
    for other in others:
        if other.columns != first.columns:
            problem = f"has rows of {len(other.columns)}, but {first.origin} has rows of {len(first.columns)}"
            raise InputError(problem, path=other.origin, cure=f"Give {feature} the same columns for every system.")


class _ByName(dict[str, np.ndarray]):
    """Also answers as the array of the unnamed metric, for callers that expect one."""

    def __getitem__(self, key: Any) -> np.ndarray:
        return super().__getitem__(key) if isinstance(key, str) else np.asarray(self)[key]

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return next(iter(self.values()))

    def copy(self) -> Any:
        return np.asarray(self).copy()


def pool_and_metric(lists: dict[str, SystemList]) -> tuple[Pool, Any]:
    """The pool with its features, and the imported metrics by name: NaN for a system that lacks one."""
    keys = list(dict.fromkeys(key for part in lists.values() for key in part.scores if key.startswith(METRIC)))
    for name, part in lists.items():
        lists[name] = replace(part, scores={**dict.fromkeys(keys, np.full(len(part.texts), np.nan)), **part.scores})
    pool = Pool.merge(lists)
    scores = dict(pool.scores)
    metric_scores = _ByName({key.removeprefix(METRIC): scores.pop(key) for key in keys})
    return replace(pool, scores=scores), metric_scores or None


def negated(files: Iterable[ScoreRows], metrics: bool) -> frozenset[str]:
    """The names of the features, or of the metrics, for which lower is better in their files."""
    keys = {file.feature for file in files if file.negated}
    return frozenset(key.removeprefix(METRIC) for key in keys if key.startswith(METRIC) == metrics)
