"""The logs of fairseq-generate and fairseq-interactive."""

import math
import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

from nbest.formats.base import NUMBER, Format, OpenedFile
from nbest.formats.order import check_order
from nbest.formats.rows import RowBuilder, Rows
from nbest.pool.pool import TOTAL

_TAGGED = re.compile(r"\ufeff?([HDP])-([^\t ]*)(?:\t|$)")
_HYPOTHESIS = re.compile(rb"\n(?:[HD]-[^\t\n ]++\t" + NUMBER.encode() + rb"(?:\t|$)|H-[0-9]++\t)", re.M)
_BATCH = 10_000


class _Line(NamedTuple):
    segment: int
    number: int
    tag: str
    content: str


def read_fairseq(file: OpenedFile, natural_log: bool = False) -> Iterator[Rows]:
    """The columns are `total`, the printed score, and with P lines `logprob`, their sum, and `tokens`, their count."""
    if not natural_log and _is_old(file.head):
        file.notice("looks like a fairseq log from before 2020, so its scores are read as natural logarithms")
        natural_log = True
    return check_order(file, _read(file, scale=1 if natural_log else math.log(2)))


def _read(file: OpenedFile, scale: float) -> Iterator[Rows]:
    rows = RowBuilder(file)
    for _, lines in groupby(_tagged_lines(file), lambda line: line.segment):
        _add_segment(file, rows, list(lines), scale)
        if len(rows) >= _BATCH:
            yield from rows.flush()
    yield from rows.flush()


def _is_old(head: bytes) -> bool:
    return bool(re.search(rb"^\| ", head, re.M)) and not re.search(rb"^D-[0-9]+\t|^\| .*in base 2", head, re.M)


def _tagged_lines(file: OpenedFile) -> Iterator[_Line]:
    for number, line in file.lines():
        if match := _TAGGED.match(line):
            yield _Line(file.segment_id(match[2], number), number, match[1], line[match.end() :])
        elif re.match(r"[HDP]-[0-9]+ ", line):
            raise file.unexpected("a tab after the tag", line, number)


def _add_segment(file: OpenedFile, rows: RowBuilder, lines: list[_Line], scale: float) -> None:
    raw, decoded, token_scores = ([line for line in lines if line.tag == tag] for tag in "HDP")
    hypotheses = decoded or raw
    if not hypotheses or {len(raw), len(token_scores)} - {0, len(hypotheses)}:
        problem = f"id {lines[0].segment} has {len(raw)} H, {len(decoded)} D and {len(token_scores)} P lines here"
        raise file.error(problem, lines[0].number, "Give the log whole, in the order in which fairseq wrote it.")
    for line in raw if decoded else ():
        file.number(line.content.partition("\t")[0], line.number)
    for rank, line in enumerate(hypotheses):
        score, _, text = line.content.partition("\t")
        columns = {TOTAL: scale * file.number(score, line.number)}
        if token_scores:
            values = [file.number(value, token_scores[rank].number) for value in token_scores[rank].content.split()]
            columns |= {"logprob": scale * sum(values), "tokens": len(values)}
        rows.add(text, line.segment, line.number, columns)


def _is_fairseq(file: OpenedFile) -> bool:
    return bool(_HYPOTHESIS.search(b"\n" + file.head))  # a search for a line end is 8 times as fast as one for `^`


FAIRSEQ = Format("fairseq", read_fairseq, _is_fairseq, first_id=0, log_total=True)
FAIRSEQ_LN = Format("fairseq-ln", partial(read_fairseq, natural_log=True), first_id=0, log_total=True)
