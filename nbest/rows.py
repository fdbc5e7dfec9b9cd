"""Rows: what every reader yields, a batch of candidate lines at a time."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from nbest import limits
from nbest.arrays import Bools, Floats, Ints
from nbest.columns import Columns, Entries
from nbest.errors import InputError
from nbest.texts import Texts


@dataclass(frozen=True, eq=False)
class Rows:
    """All batches of one file have the same dense columns and scores. Arrays are (rows,), int64 or float64."""

    texts: Texts
    segment: Ints
    """From 0."""
    line: Ints
    """Where in the file, from 1."""
    columns: Columns[str]
    scores: Mapping[str, Floats] = field(default_factory=dict)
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
        scores = {name: values[rows] for name, values in self.scores.items()}
        return Rows(self.texts.take(rows), self.segment[rows], self.line[rows], self.columns.take(rows), scores)

    @classmethod
    def empty(cls) -> "Rows":
        return cls(Texts.of([]), np.zeros(0, np.int64), np.zeros(0, np.int64), Columns(0))

    @classmethod
    def concatenate(cls, parts: "Iterable[Rows]") -> "Rows":
        """Join batches as they come, into buffers that grow in place, so that no second copy is ever held."""
        buffers = _Buffers()
        for part in parts:
            buffers.append(part)
        return buffers.rows()


class _Buffers:
    def __init__(self) -> None:
        self.size = 0
        self.text = bytearray()
        self.integers: dict[str, bytearray] = defaultdict(bytearray)
        self.dense: dict[str, bytearray] = defaultdict(bytearray)
        self.scores: dict[str, bytearray] = defaultdict(bytearray)
        self.sparse: dict[str, int] = {}
        self.sparse_values = bytearray()

    def append(self, part: Rows) -> None:
        texts, entries = part.texts.trimmed(), part.columns.entries
        integers = {
            "starts": texts.starts + len(self.text),
            "ends": texts.ends + len(self.text),
            "segment": part.segment,
            "line": part.line,
            "row": entries.row + self.size,
            "column": self._renumber(part.columns),
        }
        _extend(self.integers, integers, np.int64)
        _extend(self.dense, part.columns.dense, np.float64)
        _extend(self.scores, part.scores, np.float64)
        self.text += texts.data.data
        self.sparse_values += np.ascontiguousarray(entries.value, np.float64).data
        self.size += len(part)

    def _renumber(self, columns: Columns[str]) -> Ints:
        used, place = np.unique(columns.entries.column, return_inverse=True)
        numbers = [self.sparse.setdefault(columns.sparse[index], len(self.sparse)) for index in used.tolist()]
        if len(self.sparse) > limits.SPARSE_FEATURES:
            problem = f"a list has more than the limit of {limits.SPARSE_FEATURES:,} sparse features"
            raise InputError(problem, cure="Remove the rare ones.")
        return np.array(numbers, np.int64)[place]

    def rows(self) -> Rows:
        def integers(name: str) -> Ints:
            return np.frombuffer(self.integers[name], np.int64)

        def floats(buffers: dict[str, bytearray]) -> dict[str, Floats]:
            return {name: np.frombuffer(buffer) for name, buffer in buffers.items()}

        texts = Texts(np.frombuffer(self.text, np.uint8), integers("starts"), integers("ends"))
        entries = Entries(integers("row"), integers("column"), np.frombuffer(self.sparse_values))
        columns = Columns(self.size, floats(self.dense), tuple(self.sparse), entries)
        return Rows(texts, integers("segment"), integers("line"), columns, floats(self.scores))


def _extend(buffers: dict[str, bytearray], arrays: Mapping[str, np.ndarray], dtype: type) -> None:
    for name, values in arrays.items():
        buffers[name] += np.ascontiguousarray(values, dtype).data
