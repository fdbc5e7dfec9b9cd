"""Google's `avg_seg_scores.tsv`, whose columns are parted by tabs and blanks alike, and whose ids count from 1."""

import re
from collections import defaultdict
from itertools import chain

from nbest.formats.base import OpenedFile
from nbest.formats.scores.base import SCORE, BatchBuilder, ScoreQuery, Sheet, Sheets, or_nan

_HEADER = ["system", "mqm_avg_score", "seg_id"]
_LINE = re.compile(rf"\s*+(\S.*?)[\t ]++({SCORE}|(?=[0-9]++\s*+$))[\t ]*?(?<=\s)([0-9]{{1,18}})\s*+")


def read_mqm_averages(file: OpenedFile, query: ScoreQuery) -> Sheets | None:
    if not file.sample or file.sample[0].lower().split() != _HEADER:
        return None
    systems: dict[str, BatchBuilder] = defaultdict(BatchBuilder)
    for number, line in chain.from_iterable(file.batches()):
        if (match := _LINE.fullmatch(line)) and (match[2] or "\t\t" in line or "\t " in line):
            systems[match[1]].add(number, float(or_nan(match[2])), name=str(int(match[3])))
        elif line.strip() and line.lower().split() != _HEADER:
            hint = "Write the score with a decimal point, or as None."
            raise file.error(f"expected a system, a score and a segment, found {line[:60]!r}", number, hint)
    return {system: Sheet([rows.batch()], first_id=1) for system, rows in systems.items()}
