"""Which feature groups and file columns to use, from what the user asked for and what was given."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from combiner.model.model import FileColumn
from features.groups import GROUPS
from features.groups.base import FeatureInputs, Role
from features.metrics import Metric
from features.models.config import FeatureConfig, read_config
from features.models.resources import Resources
from nbest.errors import InputError, check_choice, listed, log
from nbest.files.reading import FilePath
from nbest.loading import ReadOptions
from nbest.loading.inputs import as_list
from nbest.pool.pool import CUT_OFF, TOTAL, Pool

AUTO = "auto"
MOST_SPARSE = 200


@dataclass(frozen=True)
class FeatureOptions:
    groups: tuple[str, ...]
    share: tuple[str, ...]
    config: FeatureConfig
    resources: Resources

    @classmethod
    def of(
        cls,
        *,
        config: FilePath | FeatureConfig | None = None,
        features: str | Sequence[str] = AUTO,
        share: Sequence[str] = (),
        lms: Sequence[FilePath] = (),
    ) -> "FeatureOptions":
        names = [name.strip() for name in (features.split(",") if isinstance(features, str) else features)]
        for name in names or [""]:
            check_choice([AUTO, *GROUPS], name, "feature group")
        config = read_config(config)
        return cls(tuple(dict.fromkeys(names)), tuple(as_list(share)), config, config.resources(as_list(lms)))

    def complete(self, reading: ReadOptions) -> ReadOptions:
        """Merge repeated texts, so that none votes twice. With `given` alone nothing votes, so all derivations stay."""
        return reading.over(ReadOptions(duplicates="keep" if self.groups == ("given",) else "best"))


def choose_groups(asked: Sequence[str], inputs: FeatureInputs, metric: Metric, cannot_learn: str | None) -> list[str]:
    """The groups to use, in table order. `cannot_learn` says what a group that learns would lack, if anything."""
    lacks = {name: (cannot_learn if group.fit else None) or group.lacks(inputs) for name, group in GROUPS.items()}
    for name in asked:
        if lacks.get(name):
            raise InputError(f"the feature group {name!r} cannot be computed", hint=f"Give {lacks[name]}.")
    return [
        name
        for name, group in GROUPS.items()
        if name in asked or (not lacks[name] and (group.role is Role.ALWAYS or (AUTO in asked and group.suits(metric))))
    ]


def choose_columns(pool: Pool, asked: Collection[str], share: Sequence[str]) -> list[FileColumn]:
    """The files' dense columns, and the sparse ones that fire most often."""
    dense = [key for key in pool.columns if key not in pool.sparse]
    sparse = [key for key in pool.frequent_sparse(MOST_SPARSE) if key[1] != CUT_OFF]
    if len(pool.sparse) > MOST_SPARSE:
        log.info("using the %d most frequent of %d sparse features", MOST_SPARSE, len(pool.sparse))
    names = dict.fromkeys(name for _, name in dense + sparse)
    for name in share:
        if name not in names:
            hint = f"The lists have: {listed(names, most=30)}." if names else "Plain text has no columns."
            raise InputError(f"--share names the column {name!r}, which no list has", hint=hint)
    # Without the decoder's total, which is a sum of the others, the weights can go back into the decoder.
    itemised = {system for system, name in dense + sparse if name != TOTAL} if AUTO not in asked else set()
    columns = [
        FileColumn(system=system, name=name, used=name != TOTAL or system not in itemised or name in share)
        for system, name in dense
    ]
    return columns + [
        FileColumn(system=key[0], name=key[1], sparse=True, required=_fires_mostly(pool, key)) for key in sorted(sparse)
    ]


def used_columns(columns: Sequence[FileColumn]) -> list[tuple[str, str]]:
    return [(column.system, column.name) for column in columns if column.used]


def check_columns(pool: Pool, tuned: Sequence[FileColumn]) -> None:
    """Refuse lists whose columns are not those of the dev lists: the weights would mean something else."""
    for system in pool.systems:
        expected = [column for column in tuned if column.system == system]
        dense = {key[1] for key in pool.columns if key[0] == system and key not in pool.sparse}
        lacking = [column.name for column in expected if column.required and (system, column.name) not in pool.columns]
        extra = sorted(dense - {column.name for column in expected})
        if lacking or extra:
            changes = [f"{verb} {listed(names)}" for verb, names in (("lacks", lacking), ("has", extra)) if names]
            raise InputError(
                f"{system} was tuned with the columns {listed(column.name for column in expected) or '(none)'}, "
                f"but now {' and '.join(changes)}",
                hint="Decode with the settings of the dev set, or tune again.",
            )


def _fires_mostly(pool: Pool, key: tuple[str, str]) -> bool:
    return bool(2 * np.count_nonzero(pool.columns[key]) > np.sum(pool.system == pool.systems.index(key[0])))


def is_guard(group: str) -> bool:
    return group in GROUPS and GROUPS[group].role is Role.GUARD


def require_distinct_names(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"two features are named {twice!r}", hint="Rename the system with NAME=PATH.")
