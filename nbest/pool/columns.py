"""Feature columns, of which the sparse ones cost memory only where they fire."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import TypeVar

import numpy as np

from nbest.compute.arrays import Bools, Floats, Ints, group_of, offsets_of, take_spans

K = TypeVar("K")


@dataclass(frozen=True, eq=False)
class Entries:
    """The values of sparse columns, sorted by row. Two entries for one cell add up."""

    row: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    column: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    value: Floats = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def join(cls, parts: "list[Entries]") -> "Entries":
        """All of these entries, which need not be sorted."""
        row = np.concatenate([part.row for part in [cls(), *parts]])
        order = np.argsort(row, kind="stable")
        column = np.concatenate([part.column for part in [cls(), *parts]])
        return cls(row[order], column[order], np.concatenate([part.value for part in [cls(), *parts]])[order])

    def take(self, rows: Ints) -> "Entries":
        taken, offsets = take_spans(np.searchsorted(self.row, rows), np.searchsorted(self.row, rows, "right"))
        return Entries(group_of(offsets), self.column[taken], self.value[taken])


@dataclass(frozen=True, eq=False)
class PerSystemColumns(Mapping[K, Floats]):
    """Dense columns that each belong to one system, and are 0 in the other systems' rows.

    A full column is built on each look-up, so memory does not grow with the square of the number of systems.
    """

    by_key: Mapping[K, tuple[int, Floats]]
    """For each column, its system and its values in that system's list."""
    owner: Ints
    """(rows,) the system that each row comes from."""
    place: Ints
    """(rows,) the row's place in that system's list."""

    def __getitem__(self, key: K) -> Floats:
        owner, values = self.by_key[key]
        column, rows = np.zeros(len(self.owner)), np.flatnonzero(self.owner == owner)
        column[rows] = values[self.place[rows]]
        return column

    def __contains__(self, key: object) -> bool:
        return key in self.by_key

    def __iter__(self) -> Iterator[K]:
        return iter(self.by_key)

    def __len__(self) -> int:
        return len(self.by_key)


@dataclass(frozen=True, eq=False)
class Columns(Mapping[K, Floats]):
    """Each key's (size,) values. A sparse column is built when it is looked up, and not kept."""

    size: int
    dense: Mapping[K, Floats] = field(default_factory=dict)
    sparse: tuple[K, ...] = ()
    entries: Entries = field(default_factory=Entries)
    """Their `column` is an index into `sparse`."""

    @staticmethod
    def of(columns: Mapping[K, Floats], size: int, sparse: Collection[K] = ()) -> "Columns[K]":
        """Convert any mapping. The keys in `sparse` are stored as sparse columns."""
        if isinstance(columns, Columns):
            return columns
        keys = tuple(key for key in columns if key in sparse)
        parts = []
        for index, key in enumerate(keys):
            values = np.asarray(columns[key], np.float64)
            rows = np.flatnonzero(values)
            parts.append(Entries(rows, np.full(len(rows), index), values[rows]))
        return Columns(size, {key: columns[key] for key in columns if key not in sparse}, keys, Entries.join(parts))

    def __getitem__(self, key: K) -> Floats:
        if key in self.dense:
            return self.dense[key]
        index = self._index[key]
        order, offsets = self._by_column
        entries = order[offsets[index] : offsets[index + 1]]
        values = np.bincount(self.entries.row[entries], self.entries.value[entries], self.size)
        return values.astype(np.float64, copy=False)

    def __contains__(self, key: object) -> bool:
        return key in self.dense or key in self._index

    def __iter__(self) -> Iterator[K]:
        return chain(self.dense, self.sparse)

    def __len__(self) -> int:
        return len(self.dense) + len(self.sparse)

    def take(self, rows: Ints | slice) -> "Columns[K]":
        """These rows, in the order given."""
        dense: Mapping[K, Floats]
        if isinstance(self.dense, PerSystemColumns):
            dense = PerSystemColumns(self.dense.by_key, self.dense.owner[rows], self.dense.place[rows])
        else:
            dense = {key: values[rows] for key, values in self.dense.items()}
        places = np.arange(*rows.indices(self.size)) if isinstance(rows, slice) else rows
        entries = self.entries.take(places) if self.sparse else Entries()
        return Columns(len(places), dense, self.sparse, entries)

    def finite(self) -> Bools:
        """(size,) whether all of a row's values are finite."""
        finite = np.ones(self.size, bool)
        for values in self.dense.values():
            finite &= np.isfinite(values)
        finite[self.entries.row[~np.isfinite(self.entries.value)]] = False
        return finite

    def firings(self) -> dict[K, int]:
        """In how many rows each sparse column is not 0."""
        counts = np.bincount(self.entries.column[self.entries.value != 0], minlength=len(self.sparse))
        return dict(zip(self.sparse, counts.tolist(), strict=True))

    @cached_property
    def _index(self) -> dict[K, int]:
        return {key: index for index, key in enumerate(self.sparse)}

    @cached_property
    def _by_column(self) -> tuple[Ints, Ints]:
        column = self.entries.column
        return np.argsort(column, kind="stable"), offsets_of(np.bincount(column, minlength=len(self.sparse)))
