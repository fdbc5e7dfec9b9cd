"""The `.seg.score` files of the WMT metrics task: a system and a score on each line, in the source's order."""

import re
from collections import defaultdict
from itertools import chain

from nbest.formats.base import OpenedFile
from nbest.formats.scores.base import SCORE, BatchBuilder, ScoreQuery, Sheet, Sheets, or_nan

_LINE = re.compile(rf" *+([^\t]*?[^\t ])(?:[\t ]++({SCORE})| *+\t)\s*+$")


def read_seg_score(file: OpenedFile, query: ScoreQuery) -> Sheets | None:
    is_named_so = re.search(r"\.seg\.score(\.\w+)?$", str(file.path)) and file.mostly(_LINE.pattern)
    if not (is_named_so or file.mostly(rf"(?!\s*+{SCORE}\s){_LINE.pattern}")):
        return None
    systems: dict[str, BatchBuilder] = defaultdict(BatchBuilder)
    for number, line in chain.from_iterable(file.batches()):
        if match := _LINE.match(line):
            systems[match[1]].add(number, float(or_nan(match[2])))
        elif line.strip():
            hint = "Write a number with a decimal point, or None, after each name."
            raise file.error(f"expected a system and a score, found {line[:60]!r}", number, hint)
    return {system: Sheet([rows.batch()], by_segment=True) for system, rows in systems.items()}
