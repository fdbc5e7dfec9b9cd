"""Scores in any JSON Lines, CSV or TSV, MetricX's among them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import chain

from nbest.formats.base import OpenedFile
from nbest.formats.fields import plain_name, usual_keys
from nbest.formats.jsonl import is_json_lines
from nbest.formats.records.forms import read_as_table
from nbest.formats.records.reader import Numbered, RecordFile, value_at
from nbest.formats.records.tables import find_layout, table_suffix
from nbest.formats.scores.base import BatchBuilder, ScoreBatch, ScoreQuery, Sheet, Sheets, or_nan

_USUAL = ("scores?", "prediction|comet|rating|mqm_avg_score")
_RATER = "(rater|annotator|judge|evaluator|reviewer|worker)(_?id|_?name)?"
_MAYBE_NO_CANDIDATE = re.compile("text|target.*|tgt.*|trg.*").fullmatch


def read_records(file: OpenedFile, query: ScoreQuery) -> Sheets | None:
    """JSON Lines, or a table with a known header."""
    if is_json_lines(file):
        return _sheets(RecordFile(file), query)
    layout = find_layout(file)
    return _sheets(RecordFile(file, layout), query) if layout else None


def read_named_table(file: OpenedFile, query: ScoreQuery) -> Sheets | None:
    """A table whose header has no usual name, such as one with a column for each system."""
    suffix = table_suffix(file.path)
    return _sheets(read_as_table(file, suffix), query) if suffix else None


def _sheets(records: RecordFile, query: ScoreQuery) -> Sheets:
    by_id = _uses_ids(records, query)
    read_batch = partial(_batch, records, by_id=by_id, by_paragraph=query.by_paragraph)
    keys = _score_keys(records, query)
    if not keys:
        columns = [key for key in records.keys if key not in records.id_keys and records.is_numeric(key)]
        if {*map(plain_name, columns)} & {*map(plain_name, query.systems)}:
            return {key: Sheet([read_batch(records.records, [key], None)]) for key in columns}
        if len(keys := columns) != 1 or records.usual("id") != ([records.id_keys] if records.id_keys else []):
            raise records.unclear(f"does not say which column is the score {query.name}", "score")
        records.file.notice(f'"{keys[0]}" is read as the score {query.name}')
    text, system = _text_key(records, keys), records.key("system")
    batches: dict[str, Iterable[ScoreBatch]]
    if system or by_id:
        by_system: dict[str, Numbered] = defaultdict(list)
        for line, record in chain.from_iterable(records.batches()):
            by_system[str(records.value(record, system, line)).strip() if system else ""].append((line, record))
        batches = {name: [read_batch(numbered, keys, text)] for name, numbered in by_system.items()}
    else:
        batches = {"": (read_batch(batch, keys, text) for batch in records.batches())}
    is_metricx = keys == ["prediction"] and "hypothesis" in records.keys
    references = usual_keys(records.keys, "ref|reference") if is_metricx else []
    return {
        name: Sheet(
            system_batches,
            lower_is_better=is_metricx and not any(str(r.get("prediction")).startswith("-") for _, r in records.first),
            saw_references=any(record.get(key) for _, record in records.first for key in references),
            exact_texts=not _MAYBE_NO_CANDIDATE(plain_name(text or "")),
            first_id=1 if [*map(plain_name, keys)] == ["mqm_avg_score"] else None,
        )
        for name, system_batches in batches.items()
    }


def _uses_ids(records: RecordFile, query: ScoreQuery) -> bool:
    """Whether to match by id. If the segments are only numbered, records with other ids are matched by place."""
    if not records.id_keys or query.ids is not None:
        return bool(records.id_keys)
    is_of_documents = not records.named("id") and plain_name(records.id_keys[0]).startswith("doc")
    if not is_of_documents and records.id_of(records.first[0][1], records.first[0][0]).isdigit():
        return True
    records.file.notice("no other input has such ids, so its records are taken in their order")
    return False


def _score_keys(records: RecordFile, query: ScoreQuery) -> list[str]:
    named, same_name = records.named("score"), records.find(query.name)
    if same_name and (same_name in named or records.is_numeric(same_name)) and (len(named) != 1 or same_name in named):
        return [same_name]
    if named:
        return named
    # A `prediction` that is no number is a translation.
    possible = [key for key in records.keys if plain_name(key) != "prediction" or records.is_numeric(key)]
    usual = (usual_keys(possible, pattern) for pattern in _USUAL)
    return next((keys for keys in usual if len(keys) == 1), [])


def _text_key(records: RecordFile, scores: list[str]) -> str | None:
    keys = chain(records.named("text"), *records.usual("text"))
    return next((key for key in keys if key not in scores and not records.is_numeric(key)), None)


def _averaged(records: RecordFile, numbered: Numbered, key: str, rater: str) -> Numbered:
    """One record with the mean of all raters. A rater's further records of a segment are for its further candidates."""
    seen: Counter[tuple[str, str]] = Counter()
    groups: dict[tuple[str, int], Numbered] = defaultdict(list)
    for line, record in numbered:
        name, who = records.id_of(record, line), str(record.get(rater))
        seen[name, who] += 1
        groups[name, seen[name, who]].append((line, record))
    if len(groups) == len(numbered):
        return numbered
    records.file.notice(f'a segment with several ratings gets the mean over "{rater}"')
    means = []
    for group in groups.values():
        values = [records.number(or_nan(value_at(record, key, None)), key, line) for line, record in group]
        known = [value for value in values if not math.isnan(value)]
        means.append((group[0][0], group[0][1] | {key: sum(known) / len(known) if known else None}))
    return means


def _batch(
    records: RecordFile, numbered: Numbered, keys: list[str], text_key: str | None, by_id: bool, by_paragraph: bool
) -> ScoreBatch:
    """A record without the key has a missing score. One with a list has a row for each item, unless `by_paragraph`."""
    rows = BatchBuilder()
    raters = usual_keys(records.keys, _RATER) if by_id and len(keys) == 1 else []
    for line, record in _averaged(records, numbered, keys[0], raters[0]) if raters else numbered:
        name = records.id_of(record, line) if by_id else None
        values = [value_at(record, key, None) for key in keys]
        is_list = len(keys) == 1 and type(values[0]) is list
        table = [[value] for value in values[0] or [None]] if is_list else [values]
        texts = value_at(record, text_key, None) if text_key else None
        if is_list and by_paragraph and not isinstance(texts, list):
            scores = [records.number(or_nan(value), keys[0], line) for (value,) in table]
            rows.add_paragraphs(line, scores, text=texts if isinstance(texts, str) else None, name=name)
            continue
        texts = texts if isinstance(texts, list) else [texts]
        for row, text in zip(table, texts if len(texts) == len(table) else [None] * len(table), strict=True):
            numbers = (records.number(or_nan(value), key, line) for key, value in zip(keys, row, strict=True))
            rows.add(line, *numbers, text=text if isinstance(text, str) else None, name=name)
    return rows.batch()
