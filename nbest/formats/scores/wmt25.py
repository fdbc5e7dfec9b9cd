"""WMT25's `automatic_scores`: for each document and metric, a list with the score of each paragraph."""

from itertools import chain

import numpy as np

from nbest.errors import listed
from nbest.formats.base import OpenedFile
from nbest.formats.fields import plain_name
from nbest.formats.jsonl import number_of, sample_records
from nbest.formats.records.reader import RecordFile
from nbest.formats.scores.base import BatchBuilder, ScoreQuery, Sheet, Sheets, or_nan

_ID = ("language_pair", "domain", "document_id")
_SCORES = "metric_scores"


def read_automatic_scores(file: OpenedFile, query: ScoreQuery) -> Sheets | None:
    if _SCORES.encode() not in file.head or not any({*_ID, _SCORES} <= r.keys() for r in sample_records(file)):
        return None
    if not query.has_ids:
        hint = "Give the systems, or --source, as WMT's JSON Lines."
        raise file.error("knows its documents by id, but no other input has ids", None, hint)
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
        known = [score for score in scores if not np.isnan(score)]
        name = "_#_".join(str(records.value(record, key, line)) for key in _ID)
        rows.add(line, sum(known) / len(known) if known else np.nan, name=name)
    return {"": Sheet([rows.batch()], other_test_sets=True)}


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
