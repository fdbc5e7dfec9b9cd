"""N-best lists in Moses's style, which Marian, Joshua and cdec also write."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TextIO

import numpy as np

from nbest.compute.threads import count_jobs, thread_stream
from nbest.errors import log
from nbest.formats.base import NUMBER, Format, OpenedFile, format_number
from nbest.formats.moses.labels import group_by_label
from nbest.formats.moses.line import find_layout
from nbest.formats.order import check_order
from nbest.formats.rows import Rows
from nbest.formats.writing import OneLine, all_columns, check_separators, iter_candidates
from nbest.pool.pool import TOTAL, SystemList

_MOST_CHUNKS_AT_ONCE = 8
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
    from nbest.formats.moses.scan import ChunkReader  # loads the compiler, which other formats never need

    chunks = file.chunks()
    if any(b"F0=" in line and _STRAY_SCORES.match(line) for line in map(str.encode, file.sample[:5])):
        file.head = _gather_features(file.head)
        del file.sample
        chunks = ((line, _gather_features(chunk)) for line, chunk in chunks)
    layout = find_layout(file, all_sparse)
    workers = min(count_jobs(file.jobs), _MOST_CHUNKS_AT_ONCE)
    for rows in thread_stream(lambda chunk: ChunkReader(file, layout, *chunk).read(), chunks, workers):
        if rows.unscored is not None and rows.unscored.any():
            message = (
                "has no features and a total of 0, so it is taken for a failed translation, which loses to any other"
            )
            file.warn(message, rows.line[rows.unscored][0])
        if len(rows):
            yield rows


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
