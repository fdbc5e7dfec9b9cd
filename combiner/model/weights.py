"""A model's weights under the names that a decoder knows them by, and back."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TextIO

from combiner.model.model import LARGEST_WEIGHT, FileColumn, Model
from features.groups.given import SHARED, column_name
from nbest.errors import InputError, listed, log
from nbest.files.reading import FilePath
from nbest.formats.moses.weights import read_weights, write_weights

Weights = FilePath | Mapping[str, float]
"""A moses.ini, a file of `name= value` lines, or weights by feature name."""


def short_names(names: Iterable[str], systems: Sequence[str]) -> dict[str, str]:
    """Each feature's name outside the model. With one system its columns keep the names that they had in its list."""
    names = list(names)
    prefixes = [f"{SHARED}:", f"{systems[0]}:"] if len(systems) == 1 else [f"{SHARED}:"]
    short = {name: next((name.removeprefix(p) for p in prefixes if name.startswith(p)), name) for name in names}
    return short if len(set(short.values())) == len(names) else {name: name for name in names}


def sparse_names(columns: Iterable[FileColumn], short: Mapping[str, str]) -> set[str]:
    full = {column_name(owner, c.name) for c in columns if c.sparse for owner in (c.system, SHARED)}
    return {short[name] for name in full & short.keys()}


def write_moses_weights(file: TextIO, model: Model) -> None:
    short = short_names(model.weights, model.systems)
    weights = {short[name]: weight for name, weight in model.weights.items()}
    write_weights(file, weights, sparse_names(model.columns, short))


def resolve_weights(
    weights: Weights, names: Collection[str], systems: Sequence[str], columns: Sequence[FileColumn]
) -> dict[str, float]:
    """The given weights by feature name. A bare column name stands for that column of every system."""
    short = short_names(names, systems)
    path = None if isinstance(weights, Mapping) else weights
    if not names:
        hint = "Plain text has no columns. Give lists that have some, or --scores; or leave the weights out."
        raise InputError("the systems have no columns or scores for these weights to weigh", path=path, hint=hint)
    if not isinstance(weights, Mapping):
        weights = read_weights(weights, short.values(), sparse_names(columns, short))
    if unusable := [key for key, weight in weights.items() if not math.isfinite(weight)]:
        raise InputError(f"the weight of {listed(unusable)} is not finite", path=path, hint="Give a number.")
    if huge := [key for key, weight in weights.items() if abs(weight) > LARGEST_WEIGHT]:
        problem = f"the weight of {listed(huge)} is beyond the limit of {LARGEST_WEIGHT:g}"
        raise InputError(problem, path=path, hint="Scale all the weights down.")
    resolved = {}
    for name in names:
        bare = [column.name for column in columns if column_name(column.system, column.name) == name]
        key = next((key for key in (name, short[name], *bare) if key in weights), None)
        if key is not None:
            resolved[name] = key
    if not resolved:
        raise InputError(
            f"none of the weights ({listed(weights, most=5)}) is for a feature in use",
            path=path,
            hint=f"The features are: {listed(short.values(), most=30)}.",
        )
    if unused := [key for key in weights if key not in resolved.values()]:
        log.warning(
            "%s: no feature in use is named %s, so those weights are ignored", path or "weights", listed(unused)
        )
    return {name: float(weights[key]) for name, key in resolved.items()}
