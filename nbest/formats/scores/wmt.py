"""The scores and ratings that are published for the WMT tasks."""

import re
from collections import defaultdict
from itertools import chain

from nbest.errors import listed
from nbest.formats.base import OpenedFile
from nbest.formats.fields import plain_name
from nbest.formats.jsonl import number_of, sample_records
from nbest.formats.records.reader import RecordFile
from nbest.formats.scores.base import SCORE, BatchBuilder, ScoreFile, ScoreQuery, Sheet, Sheets, or_nan

_SEG_LINE = re.compile(rf" *+([^\t]*?[^\t ])(?:[\t ]++({SCORE})| *+\t)\s*+$")
_WITH_REFERENCES = re.compile(r"-(?:(?:ref\w{0,2}\.)+|all\.)seg\.score(\.\w+)?$")
"""The metrics task ends a file's name with the references that were used, or with `-src` for none."""

_MQM_HEADER = ["system", "mqm_avg_score", "seg_id"]
_MQM_LINE = re.compile(rf"\s*+(\S.*?)[\t ]++({SCORE}|(?=[0-9]++\s*+$))[\t ]*?(?<=\s)([0-9]{{1,18}})\s*+")

_ID = ("language_pair", "domain", "document_id")
_SCORES = "metric_scores"


def read_seg_score(file: OpenedFile, query: ScoreQuery) -> Sheets | None:
    """A `.seg.score` file of the metrics task has a system and a score on each line, in the source's order."""
    is_named_so = re.search(r"\.seg\.score(\.\w+)?$", str(file.path)) and file.mostly(_SEG_LINE.pattern)
    if not (is_named_so or file.mostly(rf"(?!\s*+{SCORE}\s){_SEG_LINE.pattern}")):
        return None
    systems: dict[str, BatchBuilder] = defaultdict(BatchBuilder)
    for number, line in file.lines():
        if match := _SEG_LINE.match(line):
            systems[match[1]].add(number, float(or_nan(match[2])))
        elif line.strip():
            hint = "Write a number with a decimal point, or None, after each name."
            raise file.error(f"expected a system and a score, found {line[:60]!r}", number, hint)
    shared = ScoreFile(file, layout="seg.score")
    saw_references = bool(_WITH_REFERENCES.search(str(file.path)))
    return {
        system: Sheet([rows.batch()], saw_references=saw_references, by_segment=True, file=shared)
        for system, rows in systems.items()
    }


def read_mqm_averages(file: OpenedFile, query: ScoreQuery) -> Sheets | None:
    """Google's `avg_seg_scores.tsv`, whose columns are parted by tabs and blanks alike, and whose ids count from 1."""
    if not file.sample or file.sample[0].lower().split() != _MQM_HEADER:
        return None
    systems: dict[str, BatchBuilder] = defaultdict(BatchBuilder)
    for number, line in file.lines():
        if (match := _MQM_LINE.fullmatch(line)) and (match[2] or "\t\t" in line or "\t " in line):
            systems[match[1]].add(number, float(or_nan(match[2])), name=str(int(match[3])))
        elif line.strip() and line.lower().split() != _MQM_HEADER:
            hint = "Write the score with a decimal point, or as None."
            raise file.error(f"expected a system, a score and a segment, found {line[:60]!r}", number, hint)
    shared = ScoreFile(file, {"score": "mqm_avg_score", "system": "system", "id": "seg_id"}, first_id=1)
    return {system: Sheet([rows.batch()], file=shared) for system, rows in systems.items()}


def read_automatic_scores(file: OpenedFile, query: ScoreQuery) -> Sheets | None:
    """WMT25's `automatic_scores` has, for each document and metric, a list with the score of each paragraph."""
    if _SCORES.encode() not in file.head or not any({*_ID, _SCORES} <= r.keys() for r in sample_records(file)):
        return None
    if query.ids is None:
        hint = "Give the systems, or --source, as WMT's JSON Lines."
        raise file.error("identifies its documents by id, but no other input has ids", None, hint)
    records = RecordFile(file)
    for line, record in records.records:
        if not isinstance(record.get(_SCORES), dict):
            raise file.unexpected(f'an object as "{_SCORES}"', record.get(_SCORES), line)
    metric = _choose(file, query.name, [*dict.fromkeys(chain(*(record[_SCORES] for _, record in records.records)))])
    rows = BatchBuilder()
    for line, record in records.records:
        values = record[_SCORES].get(metric)
        values = values if isinstance(values, list) else [values]
        scores = [number_of(file, or_nan(value), metric, line) for value in values]
        pair, domain, document = (records.value(record, key, line) for key in _ID)
        name = f"{pair}_#_{domain}_#_{document}"
        as_video = f"{pair}_#_{domain}_#_vid_{document}"  # the submissions' name for a speech document
        if name not in query.ids and as_video in query.ids:
            name = as_video
        rows.add_paragraphs(line, scores, name=name)
    shared = ScoreFile(file, {"score": metric, "id": _ID[-1]}, "WMT25", other_test_sets=True)
    return {"": Sheet([rows.batch()], file=shared)}


def _choose(file: OpenedFile, name: str, metrics: list[str]) -> str:
    """The metric of the score's own name, or else the one that `--field` names, or the only one that starts so."""
    fields = {key: plain_name(key.removeprefix(f"{_SCORES}.")) for key in file.selection.named("score")}
    fields = {key: plain for key, plain in fields.items() if plain in map(plain_name, metrics)}
    file.selection.used.update(("score", key) for key in fields)
    for fitting in (
        [metric for metric in metrics if plain_name(metric) == plain_name(name)],
        [metric for metric in metrics if plain_name(metric) in fields.values()],
        [metric for metric in metrics if plain_name(metric).startswith(f"{plain_name(name)}_")],
        metrics,
    ):
        if len(fitting) == 1:
            return fitting[0]
    hint = f"Call the score by one of these names, or give --field score=KEY: {listed(metrics)}."
    raise file.error(f"does not say which of its metrics is {name!r}", None, hint)
