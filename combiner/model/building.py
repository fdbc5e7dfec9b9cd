"""Building a `Model`, for `tune`, for `tune-decoder`, and for `combine` when it is given none."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from combiner.model.model import GUARD_WEIGHT, Feature, FileColumn, Model
from features.groups import GROUPS
from nbest.pool.pool import Pool


def make_feature(name: str, group: str, weight: float, scale: float = 1, limit: float | None = None) -> Feature:
    """A feature in the current version of its group."""
    return Feature(name=name, group=group, version=GROUPS[group].version, scale=scale, weight=weight, limit=limit)


@cache
def guard_features(group: str, *flags: str) -> tuple[Feature, ...]:
    return tuple(make_feature(flag, group, GUARD_WEIGHT) for flag in flags)


def build_model(
    pool: Pool, features: Iterable[Feature], columns: Iterable[FileColumn], best_system: int = 0, **fields: Any
) -> Model:
    """A model of the pool's systems. `best_system` is an index into them, and `fields` are the model's other fields."""
    names = pool.systems
    return Model(systems=names, best_system=names[best_system], features=(*features,), columns=(*columns,), **fields)
