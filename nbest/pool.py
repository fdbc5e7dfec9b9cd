"""The Pool: all candidates of all systems, as flat arrays with segment offsets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from nbest.arrays import Floats, Ints, group_of, offsets_of, take_groups
from nbest.texts import Texts

TOTAL = "total"
"""The column that holds the decoder's own overall score, where the file has one."""


@dataclass(frozen=True, eq=False)
class SystemList:
    """One system's candidates, by segment and within a segment in the decoder's order. No segment is empty."""

    texts: Texts
    offsets: Ints
    """(segments + 1,)"""
    columns: Mapping[str, Floats] = field(default_factory=dict)
    """The file's own features, (candidates,) each. Log-probabilities are natural logs, higher is better."""
    sparse: frozenset[str] = frozenset()
    """The columns that lines may leave out, meaning 0. Another file of the same system may lack them altogether."""
    scores: Mapping[str, Floats] = field(default_factory=dict)
    """Columns from outside score files, (candidates,) each."""

    @classmethod
    def of(cls, segments: Sequence[str | Sequence[str]]) -> "SystemList":
        """From a string, or a list of strings, for each segment."""
        lists = [[segment] if isinstance(segment, str) else segment for segment in segments]
        return cls(Texts.of(text for texts in lists for text in texts), offsets_of([len(texts) for texts in lists]))


@dataclass(frozen=True, eq=False)
class Pool:
    """Rows are ordered by segment, then system name, then rank, so "the first of equals" is the rule for ties."""

    systems: tuple[str, ...]
    """Sorted by name."""
    texts: Texts
    offsets: Ints
    """(segments + 1,)"""
    system: Ints
    """(candidates,) index into `systems`."""
    rank: Ints
    """(candidates,) place in the system's own list for that segment, from 0."""
    columns: Mapping[tuple[str, str], Floats]
    """The files' features by (system, column), (candidates,) each, 0 in other systems' rows."""
    sparse: frozenset[tuple[str, str]] = frozenset()
    scores: Mapping[str, Floats] = field(default_factory=dict)
    """Outside scores, shared by all systems, (candidates,) each."""

    @classmethod
    def merge(cls, lists: Mapping[str, SystemList]) -> "Pool":
        """Interleave lists that have the same number of segments."""
        names = tuple(sorted(lists))
        parts = [lists[name] for name in names]
        segment = np.concatenate([group_of(part.offsets) for part in parts])
        rank = np.concatenate([np.arange(len(part.texts)) - part.offsets[group_of(part.offsets)] for part in parts])
        order = np.argsort(segment, kind="stable")
        system = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part.texts) for part in parts])[order]
        rows = [np.flatnonzero(system == index) for index in range(len(parts))]

        def spread(values: Mapping[int, Floats]) -> Floats:
            if len(parts) == 1:
                return values[0]
            column = np.zeros(len(order))
            for index, own in values.items():
                column[rows[index]] = own
            return column

        return cls(
            systems=names,
            texts=Texts.concatenate([part.texts for part in parts]).take(order),
            offsets=np.sum([part.offsets for part in parts], axis=0),
            system=system,
            rank=rank[order].astype(np.int32),
            columns={
                (names[index], column): spread({index: values})
                for index, part in enumerate(parts)
                for column, values in part.columns.items()
            },
            sparse=frozenset((name, column) for name in names for column in lists[name].sparse),
            scores={
                name: spread({index: part.scores[name] for index, part in enumerate(parts) if name in part.scores})
                for name in sorted({name for part in parts for name in part.scores})
            },
        )

    def __len__(self) -> int:
        return len(self.system)

    @property
    def n_segments(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def segment(self) -> Ints:
        """(candidates,) the segment of each row."""
        return group_of(self.offsets)

    @cached_property
    def list_offsets(self) -> Ints:
        """(segments * systems + 1,) offsets of each system's list in each segment."""
        return np.append(np.flatnonzero(self.rank == 0), len(self))

    @property
    def firsts(self) -> Ints:
        """(segments, systems) the row of each system's first candidate."""
        return self.list_offsets[:-1].reshape(self.n_segments, len(self.systems))

    def take_segments(self, segments: Ints) -> "Pool":
        """A pool of these segments, in the order given."""
        rows, offsets = take_groups(self.offsets, segments)
        return replace(
            self,
            texts=self.texts.take(rows),
            offsets=offsets,
            system=self.system[rows],
            rank=self.rank[rows],
            columns={key: values[rows] for key, values in self.columns.items()},
            scores={name: values[rows] for name, values in self.scores.items()},
        )
