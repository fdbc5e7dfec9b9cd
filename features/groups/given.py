"""Numbers that come with the candidates: the files' own columns, outside scores and the user's functions."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import product

import numpy as np

from features.groups.base import FeatureGroup, FeatureInputs, FeatureValues, Role
from features.models.quality.scales import filled
from nbest.compute.arrays import Floats, group_of
from nbest.errors import InputError
from nbest.pool.pool import TOTAL

Form = Callable[[Floats], Floats]

SHARED = "*"
"""Stands for the system in the name of a column that has one weight for all."""
STRICT_SCORES = 1
"""The version of the group `scores` in which a candidate that lacks a score loses."""
_MOST_DERIVED = 8
"""If a list has more dense columns than this, only its total gets derived features."""
_LARGEST = 1e30
"""Larger values are cut to this, so that their squares and float32 copies stay finite."""


def column_name(system: str, column: str) -> str:
    return f"{system}:{column}"


def given_columns(inputs: FeatureInputs) -> Mapping[str, Floats]:
    return _FileColumns(inputs, inputs.file_columns, {"": lambda values: values})


def derived_columns(inputs: FeatureInputs) -> Mapping[str, Floats]:
    """Dense columns per token and, where lists compete, relative to the first of their own list."""
    pool = inputs.corpus.pool
    dense = [key for key in inputs.file_columns if key in pool.columns and key not in pool.sparse]
    counts = Counter(system for system, _ in dense)
    keys = [(system, column) for system, column in dense if column == TOTAL or counts[system] <= _MOST_DERIVED]
    forms: dict[str, Form] = {"/token": lambda values: values / (inputs.tokens.lengths + 1)}
    if len(pool.systems) > 1:
        first = pool.list_offsets[group_of(pool.list_offsets)]
        forms["/relative"] = lambda values: values - values[first]
    return _FileColumns(inputs, keys, forms)


def score_name(name: str) -> str:
    return f"score[{name}]"


def custom_name(name: str) -> str:
    return f"custom[{name}]"


def score_columns(inputs: FeatureInputs) -> FeatureValues:
    """A missing score is the median of its segment's others."""
    pool = inputs.corpus.pool
    return {score_name(name): _finite(filled(values, pool.offsets)) for name, values in pool.scores.items()}


def _strict_score_columns(inputs: FeatureInputs) -> FeatureValues:
    return {score_name(name): _finite(values) for name, values in inputs.corpus.pool.scores.items()}


def custom_columns(inputs: FeatureInputs) -> FeatureValues:
    pool, sources = inputs.corpus.pool, None
    by_system = [source for system in pool.systems if (source := inputs.corpus.source_of(system)) is not None]
    if len(by_system) == len(pool.systems):
        sources = [by_system[system][segment] for system, segment in zip(pool.system, pool.segment, strict=True)]
    columns = {}
    for name, function in sorted(inputs.custom.items()):
        returned = function(list(pool.texts), sources)
        try:
            values = np.asarray(returned, np.float64)
        except (TypeError, ValueError):
            values = np.zeros(0)
        if values.shape != (len(pool),) or not np.isfinite(values).all():
            raise InputError(
                f"the feature {name!r} returned {np.isfinite(values).sum()} finite numbers for {len(pool)} candidates",
                hint="Return one finite number for each candidate.",
            )
        columns[custom_name(name)] = _finite(values)
    return columns


class _FileColumns(Mapping[str, Floats]):
    """Each form of each column, built on look-up: together they can be many times the size of the lists."""

    def __init__(self, inputs: FeatureInputs, keys: Sequence[tuple[str, str]], forms: Mapping[str, Form]) -> None:
        self._pool = inputs.corpus.pool
        self._recipes: dict[str, tuple[Form, list[tuple[str, str]]]] = {}
        for (suffix, form), (system, column) in product(forms.items(), keys):
            name = column_name(SHARED if column in inputs.share else system, column + suffix)
            self._recipes.setdefault(name, (form, []))[1].append((system, column))

    def __getitem__(self, name: str) -> Floats:
        (form, keys), pool = self._recipes[name], self._pool
        parts = [_finite(pool.columns[key]) for key in keys if key in pool.columns]
        return form(reduce(np.add, parts) if parts else np.zeros(len(pool)))

    def __contains__(self, name: object) -> bool:
        return name in self._recipes

    def __iter__(self) -> Iterator[str]:
        return iter(self._recipes)

    def __len__(self) -> int:
        return len(self._recipes)


def _finite(values: Floats) -> Floats:
    if values.min() >= -_LARGEST and values.max() <= _LARGEST:  # the usual case, which needs no copy
        return values
    return np.nan_to_num(values, nan=0, posinf=0, neginf=0).clip(-_LARGEST, _LARGEST)


GROUPS = (
    FeatureGroup("given", given_columns, role=Role.OWNED),
    FeatureGroup("derived", derived_columns, role=Role.OWNED),
    FeatureGroup(
        "scores",
        score_columns,
        role=Role.ALWAYS,
        older=[_strict_score_columns],
        hint="Give --scores {name}:SYSTEM=FILE for each system, as in tuning.",
    ),
    FeatureGroup(
        "custom",
        custom_columns,
        role=Role.ALWAYS,
        hint="It is a Python function: call combine(..., custom={{{name!r}: function}}).",
    ),
)
