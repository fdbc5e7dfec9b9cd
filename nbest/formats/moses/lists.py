"""N-best lists in Moses's style, which Marian, Joshua and cdec also write."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TextIO

import numpy as np

from nbest.compute.arrays import Bytes, Floats, Ints, offsets_of, take_spans
from nbest.compute.threads import count_jobs, thread_stream
from nbest.errors import log
from nbest.formats.base import NUMBER, Format, OpenedFile, format_number
from nbest.formats.moses.labels import group_by_label
from nbest.formats.moses.line import LineLayout, find_layout, parse_line
from nbest.formats.order import check_order
from nbest.formats.rows import Rows
from nbest.formats.writing import OneLine, all_columns, check_separators, iter_candidates
from nbest.pool.columns import Columns, Entries
from nbest.pool.pool import TOTAL, SystemList
from nbest.pool.texts import Texts

_MOST_CHUNKS_AT_ONCE = 8
_SECONDS_A_BYTE = 3e-7
_STRAY_SCORES = re.compile(
    rb"^([0-9]++ \|\|\| .*?\|\|\|(?: WordScores=)?(?: ++[0-9-][0-9.,e-]*+)*+)"
    rb"((?: ++(?!WordScores=)[A-Za-z][^\s=|]*+= ?" + NUMBER.encode() + rb")++)"
    rb"( *+\|\|\|(?: WordScores=[^|\n]*+\|\|\|)? F0=[^|\n]*?)(?= \|\|\|)",
    re.M,
)


def _is_moses(file: OpenedFile) -> bool:
    numbered = rf"\s*+(?:{NUMBER}|[\d_]++)\s*+\|\|\|"
    scored = rf"\s*+\S++\s*+\|\|\|.*\|\|\|\s*+(?:[^\s=:]++[=:]\s*+)?{NUMBER}(?!\w)"
    opens_as_list = any(re.match(numbered, line) and re.match(scored, line) for line in file.sample[:2])
    return opens_as_list or file.mostly(numbered) or file.mostly(scored)


def read_moses(file: OpenedFile, all_sparse: bool = False) -> Iterator[Rows]:
    """With `all_sparse`, any feature of one value may be left out of a line."""
    return check_order(file, _read(file, all_sparse), "as Nematus writes them, give --input-format nematus")


def read_nematus(file: OpenedFile) -> Iterator[Rows]:
    """Every number is a cost. An ensemble's costs, which have no total, are added up."""

    def negated(rows: Rows) -> Rows:
        dense = {name: 0 - values for name, values in rows.columns.dense.items()}
        dense |= {TOTAL: np.sum([*dense.values()], axis=0)} if dense and TOTAL not in dense else {}
        return replace(rows, columns=replace(rows.columns, dense=dense))

    return check_order(file, map(negated, _read(file, all_sparse=False)), strict=True)


def _gather_features(chunk: bytes) -> bytes:
    """marian-scorer adds its score to the third field, whatever that holds. Move it to the features."""
    return _STRAY_SCORES.sub(rb"\1\3\2", chunk)


def _read(file: OpenedFile, all_sparse: bool) -> Iterator[Rows]:
    chunks = file.chunks()
    if any(b"F0=" in line and _STRAY_SCORES.match(line) for line in map(str.encode, file.sample[:5])):
        file.head = _gather_features(file.head)
        del file.sample
        chunks = ((line, _gather_features(chunk)) for line, chunk in chunks)
    layout = find_layout(file, all_sparse)
    workers = min(count_jobs(file.jobs), _MOST_CHUNKS_AT_ONCE)
    for rows in thread_stream(lambda chunk: _Chunk(file, layout, *chunk).read(), chunks, workers):
        if rows.unscored is not None and rows.unscored.any():
            message = "no features and a total of 0 mark a failed translation, which loses to any other"
            file.warn(message, rows.line[rows.unscored][0])
        if len(rows):
            yield rows


class _Chunk:
    """Reads a chunk's usual lines with the kernel, and the others one by one."""

    def __init__(self, file: OpenedFile, layout: LineLayout, first_line: int, chunk: bytes) -> None:
        self.file, self.layout, self.chunk = file, layout, chunk
        self.data: Bytes = np.frombuffer(bytearray(chunk), np.uint8)
        ends = np.flatnonzero(self.data == ord("\n"))
        starts = np.append(0, ends[:-1] + 1)
        filled = np.flatnonzero(ends > starts)
        self.starts, self.ends, self.lines = starts[filled], ends[filled], filled + first_line
        self.names: dict[str, int] = {}

    def read(self) -> Rows:
        from nbest.compute.kernels import is_worth_calling
        from nbest.formats.moses.scan import scan_lines

        # The line parser, which unusual lines need anyway, spares a first run 2.6 s of compiling.
        if not is_worth_calling(scan_lines, _SECONDS_A_BYTE * len(self.chunk)):
            rows = self._read(compiled=False)
            if not self.names:  # the kernel may number sparse features in another order
                return rows
            self.names = {}
        return self._read(compiled=True)

    def _read(self, compiled: bool) -> Rows:
        from nbest.formats.moses.scan import UNUSUAL, gather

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
        from nbest.formats.moses.scan import scan_lines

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
        from nbest.formats.moses.scan import UNUSUAL
        from nbest.pool.copies import first_copies

        row, starts, ends, glued = sparse.T.copy()
        names = Texts(self.data, starts, ends)
        distinct, column = np.unique(first_copies(names, np.array([0, len(row)])), return_inverse=True)
        self.names = {name: index for index, name in enumerate(names.take(distinct))}
        allowed = np.array([[self.layout.is_sparse(name, glue) for glue in (False, True)] for name in self.names])
        segment[row[~allowed[column, glued]]] = UNUSUAL
        kept = segment[row] != UNUSUAL
        return Entries(row[kept], column[kept], values[kept])


def write_moses(file: TextIO, candidates: SystemList, first_segment: int = 0) -> None:
    """Write columns and outside scores under labels that Moses's tuner accepts. The total is 0 if there is none."""
    columns = all_columns(candidates)
    sparse = frozenset(columns.sparse)
    groups = group_by_label((name for name in columns if name != TOTAL), sparse)
    sparse_labels = {names[0]: label for label, names in groups.items() if names[0] in sparse}
    dense = {label: names for label, names in groups.items() if names[0] not in sparse}
    template = " ".join(f"{label.replace('%', '%%')}={' %s' * len(names)}" for label, names in dense.items())
    order = [name for names in dense.values() for name in names] + ([TOTAL] if TOTAL in columns.dense else [])
    with_separator, one_line = [], OneLine("Moses's format", "--format jsonl keeps them.")
    for segment, text, values, fired in iter_candidates(candidates, columns, order, first_segment):
        total = format_number(values.pop()) if TOTAL in columns.dense else "0"
        features = template % tuple(map(format_number, values))
        features += "".join(f" {sparse_labels[name]}= {format_number(value)}" for name, value in fired.items())
        file.write(f"{segment} ||| {one_line(text)} ||| {features.lstrip(' ')} ||| {total}\n")
        if "|||" in text:
            check_separators(one_line(text), segment)
            with_separator.append(segment)
    if with_separator:
        log.warning("a text of id %d holds `|||`, at which Moses's own tools would cut it", with_separator[0])


MOSES = Format("moses", read_moses, _is_moses, write_moses, first_id=0)
MARIAN = Format("marian", read_moses, first_id=0)
NEMATUS = Format("nematus", read_nematus, first_id=0, log_total=True)
JOSHUA, CDEC = (Format(name, partial(read_moses, all_sparse=True), first_id=0) for name in ("joshua", "cdec"))
