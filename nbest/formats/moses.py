from typing import TextIO

from nbest.arrays import group_of
from nbest.formats.labels import group_by_label
from nbest.formats.numbers import format_number
from nbest.pool import TOTAL, SystemList


def write_moses(file: TextIO, candidates: SystemList, first_segment: int = 0) -> None:
    columns = {**candidates.columns, **candidates.scores}
    total = columns.pop(TOTAL, None)
    groups = group_by_label(columns, candidates.sparse)
    for row, (segment, text) in enumerate(zip(group_of(candidates.offsets), candidates.texts, strict=True)):
        features = " ".join(f"{k}= " + " ".join(format_number(columns[c][row]) for c in v) for k, v in groups.items())
        score = format_number(0 if total is None else total[row])
        file.write(f"{segment + first_segment} ||| {text} ||| {features} ||| {score}\n")
