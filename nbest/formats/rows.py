"""Rows: what every reader yields, a batch of candidate lines at a time, and the ways to build them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from nbest.compute.arrays import Bools, Floats, Ints
from nbest.errors import InputError, listed
from nbest.files import limits
from nbest.formats.base import OpenedFile
from nbest.pool.columns import Columns, Entries
from nbest.pool.texts import Texts


@dataclass(frozen=True, eq=False)
class Rows:
    """All batches of one file have the same dense columns and scores. Arrays are (rows,), int64 or float64."""

    texts: Texts
    segment: Ints
    """The segment, from 0."""
    line: Ints
    """The line in the file, from 1."""
    columns: Columns[str]
    scores: Mapping[str, Floats] = field(default_factory=dict)
    metrics: Mapping[str, Floats] = field(default_factory=dict)
    position: Ints | None = None
    """The row's place among the system's candidate lines, from 0, if the loader was asked to number them."""
    unscored: Bools | None = None
    """Rows whose NaN stands for a score that the line does not have. `take` and `concatenate` drop this."""

    def __len__(self) -> int:
        return len(self.segment)

    @property
    def run_offsets(self) -> Ints:
        """Offsets of the runs of rows that have one segment."""
        return np.append(np.flatnonzero(np.diff(self.segment, prepend=-1)), len(self))

    def take(self, rows: Ints | slice) -> "Rows":
        """These rows, in the order given. A slice shares memory."""
        scores, metrics = ({name: values[rows] for name, values in c.items()} for c in (self.scores, self.metrics))
        texts, position = self.texts.take(rows), None if self.position is None else self.position[rows]
        return Rows(texts, self.segment[rows], self.line[rows], self.columns.take(rows), scores, metrics, position)

    @classmethod
    def concatenate(cls, parts: "Iterable[Rows]") -> "Rows":
        """Join batches as they come, into buffers that grow in place, so that no second copy is ever held."""
        buffers = _Buffers()
        for part in parts:
            buffers.append(part)
        return buffers.rows()


class RowBuilder:
    """Collects candidates one by one. The first that has scores fixes the dense columns for the whole file."""

    def __init__(self, file: OpenedFile) -> None:
        self._file = file
        self._names: dict[str, None] | None = None
        self._first_line = 0
        self._rows: list[tuple[str, int, int, list[float] | None]] = []
        self._sparse: dict[str, int] = {}
        self._entries: list[tuple[int, int, float]] = []

    def __len__(self) -> int:
        return len(self._rows)

    def add(
        self,
        text: str,
        segment: int,
        line: int,
        dense: Mapping[str, float] | None,
        sparse: Mapping[str, float] | None = None,
    ) -> None:
        """`dense` is None for a line without scores among lines that have them."""
        if dense is not None and self._names is None:
            self._file.check_width(len(dense), line)
            self._names, self._first_line = dict.fromkeys(dense), line
        names = self._names or {}
        if dense is not None and dense.keys() != names.keys():
            problem = f"has the scores [{listed(dense)}], but line {self._first_line} has [{listed(names)}]"
            raise self._file.error(problem, line, "Give every candidate the same scores.")
        for name, value in (sparse or {}).items():
            self._entries.append((len(self._rows), self._sparse.setdefault(name, len(self._sparse)), value))
        self._rows.append((text, segment, line, None if dense is None else [dense[name] for name in names]))

    def flush(self) -> Iterator[Rows]:
        """The candidates added since the last call, if any."""
        if not self._rows:
            return
        texts, segments, lines, values = zip(*self._rows, strict=True)
        names = self._names = self._names or {}
        table = np.array([[np.nan] * len(names) if row is None else row for row in values], np.float64)
        entries = Entries(*map(np.array, zip(*self._entries, strict=True)))
        columns = Columns(len(texts), dict(zip(names, table.T.copy(), strict=True)), tuple(self._sparse), entries)
        self._rows, self._sparse, self._entries = [], {}, []
        unscored = np.array([row is None for row in values])
        yield Rows(Texts.of(texts), np.array(segments), np.array(lines), columns, unscored=unscored)


class _Growing:
    """An array that is appended to."""

    # Allocators map this much apart from the heap, where it costs nothing until used, and grows without a copy.
    _MAPPED_BYTES = 64 << 20
    _HEAP_BYTES = 1 << 20

    def __init__(self, dtype: type = np.float64) -> None:
        self._array: np.ndarray = np.empty(0, dtype)
        self.size = 0

    def extend(self, values: np.ndarray) -> None:
        size = self.size + len(values)
        if size > len(self._array) and self._array.nbytes >= self._MAPPED_BYTES:
            self._array.resize(size, refcheck=False)
        elif size > len(self._array):
            is_small = size * self._array.itemsize < self._HEAP_BYTES
            room = max(size, 2 * self.size if is_small else self._MAPPED_BYTES // self._array.itemsize)
            old, self._array = self._array, np.empty(room, self._array.dtype)
            self._array[: self.size] = old[: self.size]
        self._array[self.size : size] = values
        self.size = size

    def finish(self) -> np.ndarray:
        self._array.resize(self.size, refcheck=False)
        return self._array


class _Buffers:
    def __init__(self) -> None:
        self.text, self.values = _Growing(np.uint8), _Growing()
        self.starts, self.ends, self.segment, self.line, self.row, self.column = (_Growing(np.int64) for _ in range(6))
        self.position = _Growing(np.int64)
        self.named = [defaultdict[str, _Growing](_Growing) for _ in ("dense", "scores", "metrics")]
        self.sparse: dict[str, int] = {}

    def append(self, part: Rows) -> None:
        texts, entries = part.texts.trimmed(), part.columns.entries
        self.row.extend(entries.row + self.segment.size)
        self.column.extend(self._renumber(part.columns))
        self.values.extend(entries.value)
        self.starts.extend(texts.starts + self.text.size)
        self.ends.extend(texts.ends + self.text.size)
        self.text.extend(texts.data)
        self.segment.extend(part.segment)
        self.line.extend(part.line)
        if part.position is not None:
            self.position.extend(part.position)
        for buffers, columns in zip(self.named, (part.columns.dense, part.scores, part.metrics), strict=True):
            for name, values in columns.items():
                buffers[name].extend(values)

    def _renumber(self, columns: Columns[str]) -> Ints:
        used, place = np.unique(columns.entries.column, return_inverse=True)
        numbers = [self.sparse.setdefault(columns.sparse[index], len(self.sparse)) for index in used.tolist()]
        if len(self.sparse) > limits.SPARSE_FEATURES:
            problem = f"a list has more than the limit of {limits.SPARSE_FEATURES:,} sparse features"
            raise InputError(problem, hint="Remove the rare ones.")
        return np.array(numbers, np.int64)[place]

    def rows(self) -> Rows:
        texts = Texts(self.text.finish(), self.starts.finish(), self.ends.finish())
        entries = Entries(self.row.finish(), self.column.finish(), self.values.finish())
        dense, scores, metrics = ({name: array.finish() for name, array in buffers.items()} for buffers in self.named)
        columns = Columns(len(texts), dense, tuple(self.sparse), entries)
        position = self.position.finish() if self.position.size else None
        return Rows(texts, self.segment.finish(), self.line.finish(), columns, scores, metrics, position)
