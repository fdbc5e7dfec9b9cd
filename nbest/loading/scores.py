"""Giving each system its outside scores, and telling features from metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from nbest.errors import InputError, listed
from nbest.files.reading import Encodings
from nbest.formats.scores import METRIC, ScoreRows
from nbest.loading.inputs import Inputs
from nbest.loading.naming import SystemNames
from nbest.pool.pool import Pool, SystemList


def open_scores(inputs: Inputs, names: SystemNames, encoding: Encodings | None) -> dict[str, list[ScoreRows]]:
    by_feature: dict[str, dict[str, ScoreRows]] = {}
    for scores in inputs.scores:
        flag, prefix = ("--metric-scores", "") if scores.feature == METRIC else ("--scores", f"{scores.feature}:")
        if not scores.system and len(names.final) > 1:
            problem = f"{flag} {scores.feature}".strip() + " does not say which system it scores"
            raise InputError(problem, cure=f"Give {flag} {prefix}SYSTEM=FILE for each of: {listed(names.final)}.")
        system = names.resolve(scores.system, flag) if scores.system else names.final[0]
        files = by_feature.setdefault(scores.feature, {})
        if system in files:
            raise InputError(f"{flag} {prefix}{system} is given twice", cure="Give it once.")
        files[system] = ScoreRows(scores.feature, scores.given, f"the scores {prefix}{system}", encoding)
    for feature, files in by_feature.items():
        if feature != METRIC:
            _check_shared(feature, files, names.final)
    return {name: [files[name] for files in by_feature.values() if name in files] for name in names.final}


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


def pool_and_metric(lists: dict[str, SystemList]) -> tuple[Pool, np.ndarray | None]:
    if any(METRIC in part.scores for part in lists.values()):
        for name, part in lists.items():
            lists[name] = replace(part, scores={METRIC: np.full(len(part.texts), np.nan), **part.scores})
    pool = Pool.merge(lists)
    scores = dict(pool.scores)
    metric_scores = scores.pop(METRIC, None)
    return replace(pool, scores=scores), metric_scores
