"""Numbers that come with the candidates: the files' own columns, outside scores and the user's functions."""

from collections.abc import Callable

import numpy as np

from features.base import Columns, FeatureInputs
from nbest.arrays import Floats, group_of
from nbest.errors import InputError
from nbest.pool import Pool

SHARED = "*"
"""Stands for the system in the name of a column that has one weight for all."""
_LARGEST = 1e30
"""Larger values are cut to this, so that their squares and float32 copies stay finite."""


def column_name(system: str, column: str) -> str:
    return f"{system}:{column}"


def given_columns(inputs: FeatureInputs) -> Columns:
    return _by_owner(inputs, lambda values: values)


def derived_columns(inputs: FeatureInputs) -> Columns:
    """Dense columns per token and, where lists compete, relative to the first of their own list."""
    pool = inputs.corpus.pool
    if not inputs.file_columns:
        return {}
    columns = _by_owner(inputs, lambda values: values / (inputs.tokens.lengths + 1), "/token", dense_only=True)
    if len(pool.systems) > 1:
        first = pool.list_offsets[group_of(pool.list_offsets)]
        columns |= _by_owner(inputs, lambda values: values - values[first], "/relative", dense_only=True)
    return columns


def score_columns(inputs: FeatureInputs) -> Columns:
    return {f"score[{name}]": _finite(values) for name, values in inputs.corpus.pool.scores.items()}


def custom_columns(inputs: FeatureInputs) -> Columns:
    pool, sources = inputs.corpus.pool, None
    by_system = [source for system in pool.systems if (source := inputs.corpus.source_of(system)) is not None]
    if len(by_system) == len(pool.systems):
        sources = [by_system[system][segment] for system, segment in zip(pool.system, pool.segment, strict=True)]
    columns = {}
    for name, function in sorted(inputs.custom.items()):
        values = np.asarray(function(list(pool.texts), sources), np.float64)
        if values.shape != (len(pool),) or not np.isfinite(values).all():
            raise InputError(
                f"the feature {name!r} returned {np.isfinite(values).sum()} finite numbers for {len(pool)} candidates",
                cure="Return one finite number for each candidate.",
            )
        columns[f"custom[{name}]"] = _finite(values)
    return columns


def _by_owner(
    inputs: FeatureInputs, derive: Callable[[Floats], Floats], suffix: str = "", dense_only: bool = False
) -> Columns:
    pool = inputs.corpus.pool
    columns: Columns = {}
    for key in inputs.file_columns:
        if dense_only and (key in pool.sparse or key not in pool.columns):
            continue
        system, column = key
        name = column_name(SHARED if column in inputs.share else system, column + suffix)
        values = derive(_finite(_values(pool, key)))
        columns[name] = columns[name] + values if name in columns else values
    return columns


def _values(pool: Pool, key: tuple[str, str]) -> Floats:
    return pool.columns[key] if key in pool.columns else np.zeros(len(pool))


def _finite(values: Floats) -> Floats:
    if values.min() >= -_LARGEST and values.max() <= _LARGEST:  # the usual case, which needs no copy
        return values
    return np.nan_to_num(values, nan=0, posinf=0, neginf=0).clip(-_LARGEST, _LARGEST)
