"""What `comet-score` prints, and COMET's files from `--to_json`. All call a system by its path as typed."""

import json
import re
from collections import defaultdict
from typing import Any

from nbest.formats.base import NUMBER, OpenedFile
from nbest.formats.jsonl import number_of
from nbest.formats.scores.base import BatchBuilder, ScoreBatch, ScoreFile, ScoreQuery, Sheet, Sheets, or_nan

_AS_WRITTEN = "Give the file as COMET wrote it."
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
    shared = ScoreFile(file, layout="comet-score")
    return {system: Sheet([rows.batch()], file=shared) for system, rows in systems.items()}


def read_json(file: OpenedFile, query: ScoreQuery) -> Sheets | None:
    if not re.match(rb'\s*+\{\s*+"(?:[^"\\\n]|\\.)*+"\s*+:\s*+\[\s*+\{\s*+"(?:src|mt|ref|COMET)"', file.head):
        return None
    sheets, shared = {}, ScoreFile(file, {"score": "COMET", "text": "mt"}, "comet-score")
    for system, records in _whole(file).items():
        if not (records and isinstance(records, list) and all(isinstance(r, dict) and "COMET" in r for r in records)):
            raise file.error(f'lacks a "COMET" score of {system}', None, _AS_WRITTEN)
        rows = _rows(file, [(record["COMET"], record.get("mt")) for record in records])
        sheets[system] = Sheet([rows], saw_references=any(record.get("ref") for record in records), file=shared)
    return sheets


def read_comparison(file: OpenedFile, query: ScoreQuery) -> Sheets | None:
    if not re.match(rb'\s*+\{\s*+"model"\s*+:\s*+"(?:[^"\\]|\\.)*+",\s*+"(?:t_tests|statistical_results)"', file.head):
        return None
    whole, shared = _whole(file), ScoreFile(file, {"score": "scores", "text": "mt"}, "comet-compare")
    try:
        systems = {str(s["name"]): list(zip(s["scores"], s["mt"], strict=True)) for s in whole["translations"]}
    except (KeyError, TypeError, ValueError):
        raise file.error('lacks a "name", "mt" or "scores" of a system', None, _AS_WRITTEN) from None
    has_references = bool(whole.get("reference"))
    return {
        n: Sheet([_rows(file, rows)], saw_references=has_references, file=shared) for n, rows in systems.items() if rows
    }


def _whole(file: OpenedFile) -> Any:
    try:
        return json.loads(b"".join(chunk for _, chunk in file.chunks()))
    except (ValueError, RecursionError) as error:
        problem = f"is not valid JSON ({getattr(error, 'msg', 'too deep or too large')})"
        raise file.error(problem, getattr(error, "lineno", None), _AS_WRITTEN) from None


def _rows(file: OpenedFile, scored: list[tuple[object, object]]) -> ScoreBatch:
    rows = BatchBuilder()
    for score, text in scored:
        rows.add(0, number_of(file, or_nan(score), "COMET", 1), text=text if isinstance(text, str) else None)
    return rows.batch()
