"""Reading a chunk of Moses-style lines. A kernel takes the usual ones, and leaves the rest to `line`."""

import numpy as np

from nbest.compute.arrays import Bytes, Floats, Ints, offsets_of, take_spans
from nbest.compute.kernels import is_worth_calling, kernel
from nbest.compute.spans import read_number, same_bytes
from nbest.formats.base import OpenedFile
from nbest.formats.moses.line import LineLayout, parse_line
from nbest.formats.rows import Rows
from nbest.pool.columns import Columns, Entries
from nbest.pool.copies import first_copies
from nbest.pool.texts import Texts

_TAB, _BLANK, _COMMA, _POINT, _ZERO, _NINE, _COLON, _EQUALS, _BAR, _E = b"\t ,.09:=|e"
_SECONDS_A_BYTE = 3e-7
_WORD_SCORES = np.frombuffer(b"WordScores=", np.uint8)

UNUSUAL = -1
"""Stands for the segment of a line that the kernel left to `parse_line`."""


class ChunkReader:
    """Reads a chunk's usual lines with the kernel, and the others one by one."""

    def __init__(self, file: OpenedFile, layout: LineLayout, first_line: int, chunk: bytes) -> None:
        self.file, self.layout, self.chunk = file, layout, chunk
        self.data: Bytes = np.frombuffer(bytearray(chunk), np.uint8)
        texts = Texts.of_lines(self.data)
        filled = np.flatnonzero(texts.ends > texts.starts)
        self.starts, self.ends, self.lines = texts.starts[filled], texts.ends[filled], filled + first_line
        self.names: dict[str, int] = {}

    def read(self) -> Rows:
        # The line parser, which unusual lines need anyway, spares a first run 2.6 s of compiling.
        if not is_worth_calling(scan_lines, _SECONDS_A_BYTE * len(self.chunk)):
            rows = self._read(compiled=False)
            if not self.names:  # the kernel may number sparse features in another order
                return rows
            self.names = {}
        return self._read(compiled=True)

    def _read(self, compiled: bool) -> Rows:
        # A line too short for its features is refused before room is made for them.
        for row in np.flatnonzero(self.ends - self.starts < len(self.layout.columns)).tolist():
            if self._line(row).strip():
                parse_line(self.file, self.layout, self._line(row), int(self.lines[row]))
        if compiled:
            spans, table, entries = self._scan()
        else:
            spans = np.full((3, len(self.lines)), UNUSUAL, np.int64)
            table = np.empty((len(self.lines), len(self.layout.columns)))
            entries = Entries()
        segment, starts, ends = spans
        unscored = np.zeros(len(segment), bool)
        slow: list[tuple[int, int, float]] = []
        for row in np.flatnonzero(segment == UNUSUAL).tolist():
            if not self._line(row).strip():
                starts[row] = ends[row] = 0
                continue
            line = parse_line(self.file, self.layout, self._line(row), int(self.lines[row]))
            spans[:, row] = line.segment, self.starts[row] + line.start, self.starts[row] + line.end
            table[row], unscored[row] = np.nan if line.dense is None else line.dense, line.dense is None
            slow += [(row, self.names.setdefault(name, len(self.names)), value) for name, value in line.sparse]
        offsets = offsets_of(ends - starts)
        texts = Texts(np.empty(offsets[-1], np.uint8), offsets[:-1], offsets[1:])
        if compiled:
            gather(self.data, starts, ends, texts.data)
        else:
            texts.data[:] = self.data[take_spans(starts, ends)[0]]
        columns = Columns(
            len(segment),
            dict(zip(self.layout.columns, table.T.copy(), strict=True)),
            tuple(map(self.layout.rename, self.names)),
            Entries.join([entries, Entries(*map(np.array, zip(*slow, strict=True)))]),
        )
        if (filled := segment != UNUSUAL).all():
            return Rows(texts, segment, self.lines, columns, unscored=unscored)
        kept = np.flatnonzero(filled)
        return Rows(texts.take(kept), segment[kept], self.lines[kept], columns.take(kept), unscored=unscored[kept])

    def _line(self, row: int) -> str:
        return self.chunk[self.starts[row] : self.ends[row]].decode()

    def _scan(self) -> tuple[Ints, Floats, Entries]:
        layout, n_lines, width = self.layout, len(self.lines), len(self.layout.columns)
        shape = np.array([layout.fields, layout.before, layout.has_features, layout.has_total, width])
        labels = Texts.of(label for label, _ in layout.dense)
        groups = np.column_stack([labels.starts, labels.ends, np.array([n for _, n in layout.dense], np.int64)])
        room = len(self.data) // 4 + 1  # `a=1 ` and `1e99` are the shortest of their kinds; unused pages cost nothing
        spans, values = np.empty((3, n_lines), np.int64), np.empty(n_lines * width + room)
        sparse, inexact = np.empty((room, 4), np.int64), np.empty((room, 3), np.int64)
        n_sparse, n_inexact = scan_lines(
            self.data, self.starts, self.ends, shape, labels.data, groups, spans, values, sparse, inexact
        )
        places, starts, ends = inexact[:n_inexact].T.tolist()
        values[places] = [float(self.chunk[start:end]) for start, end in zip(starts, ends, strict=True)]
        table, sparse_values = np.split(values[: n_lines * width + n_sparse], [n_lines * width])
        entries = self._name_entries(sparse[:n_sparse], sparse_values, spans[0]) if n_sparse else Entries()
        return spans, table.reshape(n_lines, width), entries

    def _name_entries(self, sparse: Ints, values: Floats, segment: Ints) -> Entries:
        """Number the sparse names. A line with a name that may not be sparse is marked as unusual in `segment`."""
        row, starts, ends, glued = sparse.T.copy()
        names = Texts(self.data, starts, ends)
        distinct, column = np.unique(first_copies(names, np.array([0, len(row)])), return_inverse=True)
        self.names = {name: index for index, name in enumerate(names.take(distinct))}
        allowed = np.array([[self.layout.is_sparse(name, glue) for glue in (False, True)] for name in self.names])
        segment[row[~allowed[column, glued]]] = UNUSUAL
        kept = segment[row] != UNUSUAL
        return Entries(row[kept], column[kept], values[kept])


@kernel
def _skip_blanks(data: Bytes, at: int) -> int:
    while data[at] == _BLANK or data[at] == _TAB:
        at += 1
    return at


@kernel
def _find_fields(data: Bytes, at: int, stop: int, bounds: Ints) -> bool:
    """Field i is `bounds[i] + 3 : bounds[i + 1]`. False if the line has another number of fields."""
    bounds[0] = at - 3
    n_fields = 1
    while at < stop - 2:
        if data[at + 2] != _BAR:
            at += 3
        elif data[at] == _BAR and data[at + 1] == _BAR:
            if n_fields == len(bounds) - 1:
                return False
            bounds[n_fields] = at
            n_fields += 1
            at += 3
        else:
            at += 1
    bounds[n_fields] = stop
    return n_fields == len(bounds) - 1


@kernel
def _segment(data: Bytes, at: int, stop: int) -> int:
    """Eight digits at most, which is below the limit on ids."""
    first, segment = at, 0
    while _ZERO <= data[at] <= _NINE and at < first + 8:
        segment = segment * 10 + (np.int64(data[at]) - _ZERO)  # type: ignore[assignment]
        at += 1
    return segment if at > first and _skip_blanks(data, at) == stop else UNUSUAL


@kernel
def _is_extra_field(data: Bytes, at: int, stop: int) -> bool:
    """Whether this is an alignment or word scores."""
    at = _skip_blanks(data, at)
    if same_bytes(data, at, at + len(_WORD_SCORES), _WORD_SCORES, 0, len(_WORD_SCORES)):
        return True
    while at < stop and (_ZERO <= data[at] <= _NINE or _COMMA <= data[at] <= _POINT or data[at] in (_BLANK, _E)):
        at += 1
    return at == stop


@kernel
def _label_end(data: Bytes, at: int, stop: int) -> int:
    """Where the `=` or `:` after the label at `at` is, or -1."""
    first, end = at, -1
    while at < stop and data[at] != _BLANK and data[at] != _TAB:
        if data[at] == _EQUALS:
            end = at
        at += 1
    if data[at - 1] == _COLON:
        end = at - 1
    return end if end > first else -1


@kernel
def scan_lines(
    data: Bytes,
    line_starts: Ints,
    line_ends: Ints,
    shape: Ints,
    labels: Bytes,
    groups: Ints,
    spans: Ints,
    values: Floats,
    sparse: Ints,
    inexact: Ints,
) -> tuple[int, int]:
    """Read the lines that follow the layout exactly, and return how many rows of `sparse` and `inexact` were filled.

    shape: the layout's number of fields, `before`, `has_features`, `has_total` and number of columns.
    groups: (dense labels, 3) each one's span in `labels`, and its number of values.
    spans: (3, lines) receives the segment or UNUSUAL, and the start and end of the text.
    values: receives (lines, columns) dense values, and after them the sparse ones.
    sparse: (room, 4) receives the line, the span of the name, and whether the value is glued to it.
    inexact: (room, 3) receives the place in `values` and the span of each number that is left for `float`.
    """
    before, has_features, has_total, width = shape[1], shape[2], shape[3], shape[4]
    bounds = np.empty(shape[0] + 1, np.int64)
    n_sparse = n_inexact = 0
    for line in range(len(line_starts)):
        spans[0, line] = UNUSUAL
        if not _find_fields(data, line_starts[line], line_ends[line], bounds):
            continue
        usual = True
        for extra in range(2, 2 + before):
            usual = usual and _is_extra_field(data, bounds[extra] + 3, bounds[extra + 1])
        sparse_so_far, inexact_so_far = n_sparse, n_inexact
        column = group = owed = 0
        if len(groups) and groups[0, 0] == groups[0, 1]:  # bare numbers
            group, owed = 1, groups[0, 2]
        for field in range(2 + before, 2 + before + has_features + has_total):
            if field == 2 + before + has_features:
                usual = usual and owed == 0 and group == len(groups)
                owed = 1
            at, stop = _skip_blanks(data, bounds[field] + 3), bounds[field + 1]
            while usual and at < stop:
                place = line * width + column
                if owed:
                    owed -= 1
                    column += 1
                else:
                    end = _label_end(data, at, stop) if field < 2 + before + has_features else -1
                    if end < 0:
                        usual = False
                        break
                    if group < len(groups) and same_bytes(data, at, end, labels, groups[group, 0], groups[group, 1]):
                        owed = groups[group, 2] - 1
                        group += 1
                        column += 1
                    else:
                        place = len(line_starts) * width + n_sparse
                        sparse[n_sparse, 0], sparse[n_sparse, 1], sparse[n_sparse, 2] = line, at, end
                        sparse[n_sparse, 3] = _skip_blanks(data, end + 1) == end + 1
                        n_sparse += 1
                    at = _skip_blanks(data, end + 1)
                end, values[place], exact = read_number(data, at, stop)
                if end < 0:
                    usual = False
                    break
                if not exact:
                    inexact[n_inexact, 0], inexact[n_inexact, 1], inexact[n_inexact, 2] = place, at, end
                    n_inexact += 1
                at = _skip_blanks(data, end)
            usual = usual and owed == 0
        if not usual or column != width or (has_features and column == has_total and n_sparse == sparse_so_far):
            n_sparse, n_inexact = sparse_so_far, inexact_so_far
            continue
        start, end = bounds[1] + 3, bounds[2]
        while start < end and data[start] == _BLANK:
            start += 1
        while start < end and data[end - 1] == _BLANK:
            end -= 1
        spans[0, line], spans[1, line], spans[2, line] = _segment(data, line_starts[line], bounds[1]), start, end
    return n_sparse, n_inexact


@kernel
def gather(data: Bytes, starts: Ints, ends: Ints, out: Bytes) -> None:
    """Copy these spans, one after another."""
    filled = 0
    for row in range(len(starts)):
        text, target = data[starts[row] : ends[row]], out[filled:]
        for index in range(len(text)):
            target[index] = text[index]
        filled += len(text)
