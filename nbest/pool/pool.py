"""The Pool: all candidates of all systems, as flat arrays with segment offsets."""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from nbest.compute.arrays import Bools, Floats, Ints, group_of, offsets_of, take_groups
from nbest.pool.columns import Columns, Entries, PerSystemColumns
from nbest.pool.origins import Origins
from nbest.pool.texts import Texts

T = TypeVar("T")

TOTAL = "total"
"""The column that holds the decoder's own overall score, where the file has one."""
CUT_OFF = "cut_off"
"""A sparse column that is -inf for a candidate whose generation was stopped short, so that it loses."""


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
    metrics: Mapping[str, Floats] = field(default_factory=dict)
    positions: Ints | None = None
    """The loader fills in these two, which become `Corpus.metric_scores` and `Corpus.positions`."""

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
    """The files' features by (system, column), (candidates,) each, 0 in other systems' rows.

    A sparse one is built on each look-up, and there may be millions, so do not go through all the values.
    """
    sparse: frozenset[tuple[str, str]] = frozenset()
    scores: Mapping[str, Floats] = field(default_factory=dict)
    """Outside scores, shared by all systems, (candidates,) each."""
    succeeded: Bools | None = None
    """(candidates,) False for failed output, which is no pseudo-reference. None if nothing failed."""

    @classmethod
    def merge(cls, lists: Mapping[str, SystemList]) -> "Pool":
        """Interleave lists that have the same number of segments."""
        names = tuple(sorted(lists))
        parts = [lists[name] for name in names]
        sizes = np.stack([np.diff(part.offsets) for part in parts], axis=1).ravel()
        lists_offsets = offsets_of(sizes)
        system = np.repeat((np.arange(len(sizes)) % len(parts)).astype(np.int32), sizes)
        rank = np.arange(len(system), dtype=np.int32) - np.repeat(lists_offsets[:-1].astype(np.int32), sizes)
        texts, offsets = Texts.concatenate([part.texts for part in parts]), lists_offsets[:: len(parts)].copy()
        pool = cls(names, texts, offsets, system, rank, {})
        if len(parts) > 1:
            texts = texts.take(np.argsort(np.concatenate(list(pool._rows_by_system.values()))))
        sparse = frozenset((name, column) for name in names for column in lists[name].sparse)
        scores = dict(sorted(pool.interleave_columns({name: lists[name].scores for name in names}).items()))
        return replace(pool, texts=texts, columns=_merge_columns(pool, lists), sparse=sparse, scores=scores)

    def interleave(self, by_system: Mapping[str, np.ndarray], fill: float = np.nan) -> np.ndarray:
        """A (candidates,) column from each system's values for its candidates. Other systems' rows get `fill`."""
        if len(self.systems) == len(by_system) == 1:
            return by_system[self.systems[0]]
        column = np.full(len(self), fill)
        for system, values in by_system.items():
            column[self._rows_by_system[system]] = values
        return column

    def interleave_columns(self, by_system: Mapping[str, Mapping[str, Floats]]) -> dict[str, Floats]:
        """`interleave` for each column that some system has."""
        names = dict.fromkeys(name for columns in by_system.values() for name in columns)
        return {name: self.interleave({s: c[name] for s, c in by_system.items() if name in c}) for name in names}

    @cached_property
    def _rows_by_system(self) -> dict[str, Ints]:
        return {name: np.flatnonzero(self.system == index) for index, name in enumerate(self.systems)}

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
        return np.concatenate([(self.rank == 0).nonzero()[0], [len(self)]])

    @property
    def firsts(self) -> Ints:
        """(segments, systems) the row of each system's first candidate."""
        return self.list_offsets[:-1].reshape(self.n_segments, len(self.systems))

    @cached_property
    def finite(self) -> Bools:
        """(candidates,) whether all of a candidate's columns and scores are finite. Builds no sparse column."""
        return self._columns.finite() & Columns(len(self), self.scores).finite()

    def frequent_sparse(self, most: int) -> list[tuple[str, str]]:
        """Up to `most` sparse columns: those that fire most often first, then by name. Builds none of them."""
        firings = self._columns.firings()
        return heapq.nsmallest(most, filter(firings.get, firings), key=lambda key: (-firings[key], key))

    @cached_property
    def _columns(self) -> Columns[tuple[str, str]]:
        return Columns.of(self.columns, len(self), self.sparse)

    def first_candidates(self) -> "Pool":
        """The rows `firsts`, without columns or scores."""
        rows, offsets = self.firsts.ravel(), np.arange(self.n_segments + 1) * len(self.systems)
        succeeded = None if self.succeeded is None else self.succeeded[rows]
        return Pool(
            self.systems, self.texts.take(rows), offsets, self.system[rows], self.rank[rows], {}, succeeded=succeeded
        )

    def take_segments(self, segments: Ints) -> "Pool":
        """A pool of these segments, in the order given."""
        rows, offsets = take_groups(self.offsets, segments)
        return replace(
            self,
            texts=self.texts.take(rows),
            offsets=offsets,
            system=self.system[rows],
            rank=self.rank[rows],
            columns=self._columns.take(rows),
            scores={name: values[rows] for name, values in self.scores.items()},
            succeeded=None if self.succeeded is None else self.succeeded[rows],
        )


def _merge_columns(pool: Pool, lists: Mapping[str, SystemList]) -> Columns[tuple[str, str]]:
    by_key: dict[tuple[str, str], tuple[int, Floats]] = {}
    sparse: list[tuple[str, str]] = []
    entries, is_single = [], len(lists) == 1
    for index, name in enumerate(pool.systems):
        columns = Columns.of(lists[name].columns, len(lists[name].texts), lists[name].sparse)
        by_key |= {(name, column): (index, values) for column, values in columns.dense.items()}
        rows = columns.entries.row if is_single else pool._rows_by_system[name][columns.entries.row]
        entries.append(Entries(rows, columns.entries.column + len(sparse), columns.entries.value))
        sparse += [(name, column) for column in columns.sparse]
    dense: Mapping[tuple[str, str], Floats] = {key: values for key, (_, values) in by_key.items()}
    if not is_single:
        place = pool.interleave({name: np.arange(len(part.texts)) for name, part in lists.items()}, fill=0)
        dense = PerSystemColumns(by_key, pool.system, place)
    return Columns(len(pool), dense, tuple(sparse), Entries.join(entries))


ALL_SYSTEMS = ""
"""The key of a setting or source that holds for every system without one of its own."""


def for_system(by_system: Mapping[str, T], system: str) -> T | None:
    return by_system.get(system, by_system.get(ALL_SYSTEMS))


@dataclass(frozen=True, eq=False)
class Corpus:
    """A dev or test set, or a block of whole documents from one."""

    pool: Pool
    given_order: tuple[str, ...] = ()
    """The systems in the order that the user listed them."""
    references: Sequence[Sequence[str]] = ()
    """[reference][segment]. A blank means that this reference lacks the segment."""
    sources: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """[system or ALL_SYSTEMS][segment]"""
    documents: Ints | None = None
    """(segments,) documents numbered from 0 in order of first appearance."""
    metric_scores: Mapping[str, Floats] | None = None
    """[imported metric] (candidates,), higher is better, NaN where missing. They are never used as features."""
    first_segment: int = 0
    """The number of this block's first segment in the whole set."""
    negated_scores: frozenset[str] = frozenset()
    """The features for which lower is better in their files, and which were negated when read."""
    negated_metrics: frozenset[str] = frozenset()
    """The imported metrics that were negated likewise."""
    labels: Sequence[str] | None = None
    """[segment] the part of the set that it belongs to, such as a domain."""
    origins: Origins | None = None
    positions: Ints | None = None
    """(candidates,) each one's place among its system's candidate lines, from 0. It is -1 for a missing segment."""
    negated_scorers: frozenset[str] = frozenset()
    """The scorers whose columns in `pool.scores` were negated, so that higher is better."""
    paragraph_scores: Mapping[tuple[str, bool], Sequence[Floats | None]] = field(default_factory=dict)
    """[name, whether it is a metric][candidate] the score of each paragraph or sentence, where a file has them."""
    pieces: "Pieces | None" = None
    """Set if the segments are aligned units of longer texts, and the candidates are pieces of those texts."""

    def source_of(self, system: str) -> Sequence[str] | None:
        return for_system(self.sources, system)

    def name_segment(self, segment: int) -> str:
        """For messages."""
        return f"id {self.origins.ids[segment]}" if self.origins else f"segment {self.first_segment + segment + 1}"

    @property
    def whole(self) -> "Corpus":
        """The corpus as it was read, before any cutting into units."""
        return self.pieces.whole if self.pieces else self


GUESSED_CUT = -1
"""Marks a piece whose end is only a guess. Nothing but the next piece of the same candidate may follow it."""


@dataclass(frozen=True, eq=False)
class Pieces:
    """Where the candidates of a corpus of units come from. A unit has a piece, maybe blank, of each whole candidate."""

    whole: Corpus
    offsets: Ints
    """(whole segments + 1,) the offsets of each whole segment's units."""
    parent: Ints
    """(candidates,) the row in the whole pool that each piece was cut from."""
    spaced: Texts
    """(candidates,) each piece with the white space after it, and before it if it is the first."""
    sentences: Ints
    """(candidates, 2) the range of its parent's sentences that each piece holds, or holds a part of."""
    contexts: Ints
    """(candidates,) numbers the blank lines and open quotes at each piece's end. Pieces join only where it is equal."""
    ends_as_source: Bools
    """(candidates,) whether a piece is followed by as many blank lines as its source."""
