"""What `comet-score` prints, and what it writes with `--to_json`. Both call a system by its path as typed."""

import json
import re
from collections import defaultdict

from nbest.formats.base import NUMBER, OpenedFile
from nbest.formats.jsonl import number_of
from nbest.formats.scores.base import BatchBuilder, ScoreQuery, Sheet, Sheets, or_nan

_SEGMENT = re.compile(rf"(.*?)[\t ]++Segment ([0-9]{{1,18}})[\t ]++score: ({NUMBER})\s*+")


def read_printed(file: OpenedFile, query: ScoreQuery) -> Sheets | None:
    """The log and the systems' means are skipped."""
    if not re.search(rb"[\t ]Segment [0-9]++[\t ]++score: ", file.head):
        if re.search(rb"\tscore: " + NUMBER.encode() + rb"$", file.head, re.M):
            raise file.error("has only the means of systems", None, "Run comet-score without --only_system.")
        return None
    systems: dict[str, BatchBuilder] = defaultdict(BatchBuilder)
    following: dict[str, int] = {}
    for number, line in file.lines():
        if "Segment" in line and (match := _SEGMENT.fullmatch(line.rpartition("\r")[2])):
            system, segment = match[1], int(match[2])
            if segment not in (0, following.get(system, 0)):  # 0 starts the next of several runs that were joined
                problem = f"has segment {segment} of {system} where {following.get(system, 0)} should follow"
                raise file.error(problem, number, "Give all that comet-score printed, in its order.")
            following[system] = segment + 1
            systems[system].add(number, float(match[3]))
    return {system: Sheet([rows.batch()]) for system, rows in systems.items()}


def read_json(file: OpenedFile, query: ScoreQuery) -> Sheets | None:
    if not re.match(rb'\s*+\{\s*+"(?:[^"\\\n]|\\.)*+"\s*+:\s*+\[\s*+\{\s*+"(?:src|mt|ref|COMET)"', file.head):
        return None
    try:
        systems = json.loads(b"".join(chunk for _, chunk in file.chunks()))
    except (ValueError, RecursionError) as error:
        problem = f"is not valid JSON ({getattr(error, 'msg', 'too deep or too large')})"
        raise file.error(problem, getattr(error, "lineno", None), "Give the file as comet-score wrote it.") from None
    sheets = {}
    for system, records in systems.items():
        if not (records and isinstance(records, list) and all(isinstance(r, dict) and "COMET" in r for r in records)):
            raise file.error(f'lacks a "COMET" score of {system}', None, "Give the file as comet-score wrote it.")
        rows = BatchBuilder()
        for record in records:
            text = record["mt"] if isinstance(record.get("mt"), str) else None
            rows.add(0, number_of(file, or_nan(record["COMET"]), "COMET", 1), text=text)
        sheets[system] = Sheet([rows.batch()], saw_references=any(record.get("ref") for record in records))
    return sheets
