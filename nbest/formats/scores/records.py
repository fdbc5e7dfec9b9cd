"""Scores in any JSON Lines, CSV or TSV, MetricX's among them."""

import re
from collections.abc import Iterable
from functools import partial
from itertools import chain

from nbest.formats.base import OpenedFile
from nbest.formats.fields import LIKE_ID, plain_name, usual_keys
from nbest.formats.jsonl import is_json_lines
from nbest.formats.layouts import APPRAISE, MQM
from nbest.formats.records.forms import read_as_table
from nbest.formats.records.names import check_context, check_systems, context_keys, split_systems
from nbest.formats.records.reader import Numbered, RecordFile
from nbest.formats.records.tables import Dialect, find_layout, table_suffix
from nbest.formats.records.values import value_at
from nbest.formats.scores.base import MISSING, BatchBuilder, ScoreBatch, ScoreFile, ScoreQuery, Sheet, Sheets, or_nan
from nbest.formats.scores.ids import settle_ids
from nbest.formats.scores.ratings import PENALTY, appraise_ratings, mqm_penalties, open_appraise

_USUAL = ("scores?", "prediction|comet|rating|mqm_avg_score")
_MAYBE_NO_CANDIDATE = re.compile("text|target.*|tgt.*|trg.*").fullmatch
_SAVED_NUMBER = r"[-+−]?(?:[0-9]++(?:[.,][0-9]++)?|[.,][0-9]++)(?:[eE][-+]?[0-9]+)?\s?%?"
_CELL = re.compile(rf'\s*+"?(?:{_SAVED_NUMBER}|{MISSING}|(?i:nan)|)"?\s*+').fullmatch


def read_records(file: OpenedFile, query: ScoreQuery) -> Sheets | None:
    """JSON Lines, Appraise's export, or a table with a known header."""
    if is_json_lines(file):
        return _sheets(RecordFile(file), query)
    if records := open_appraise(file):
        return _sheets(records, query)
    layout = find_layout(file, systems=query.systems)
    return _sheets(RecordFile(file, layout), query) if layout else None


def read_named_table(file: OpenedFile, query: ScoreQuery) -> Sheets | None:
    """A table whose header has no usual name, such as one with a column for each system."""
    suffix = table_suffix(file.path)
    return _sheets(read_as_table(file, suffix), query) if suffix else None


def read_column(file: OpenedFile, query: ScoreQuery) -> Sheets | None:
    """One column as a spreadsheet saves it, with decimal commas, percent signs or quotes."""
    has_header = len(file.sample) > 1 and not _CELL(file.sample[0]) and not re.search("[,;|\t]", file.sample[0])
    cells = file.sample[has_header:]
    if not all(map(_CELL, cells)) or not re.search('[,%"−]', "".join(cells)) or file.selection.numbers_columns("score"):
        return None
    starts = [int(start[1]) for cell in cells if (start := re.match(r"([0-9]{1,9}),", cell))]
    if not has_header and len(set(starts)) == len(cells) > 1 and max(starts) - min(starts) < len(cells):
        hint = "If the first number is an id, give --field id=1 --field score=2. If not, write a decimal point."
        raise file.error(f"has {cells[0].strip()}, which may be a decimal comma or two columns", None, hint)
    records = RecordFile(file, Dialect("|", 0, has_header))
    records.id_keys = []
    rows = _batch(records, records.records, records.keys, None, None, False)
    return {"": Sheet([rows], file=ScoreFile(file, {"score": records.keys[0]}))}


def _sheets(records: RecordFile, query: ScoreQuery) -> Sheets:
    keys = _score_keys(records, query)
    is_mqm, is_wide = records.layout is MQM and not keys, False
    if is_mqm:
        keys = [PENALTY]
    elif not keys:
        keys, is_wide = _unnamed_score_keys(records, query)
    system = None if is_wide else records.key("system")
    rater = next((key for key in chain(records.named("rater"), *records.usual("rater")) if key not in keys), None)
    text = None if is_wide else _text_key(records, keys)
    given = [key for key in keys if not is_wide or plain_name(key) in map(plain_name, query.systems)]
    settle_ids(records, query.ids, [key for key in (system, rater) if key], [*given, *filter(None, [text])])
    keys = [key for key in keys if not is_wide or key not in records.id_keys]
    read = partial(_batch, records, text_key=text, rater=rater, by_paragraph=query.by_paragraph)
    batches: dict[str, Iterable[ScoreBatch]]
    if system or records.id_keys or is_wide:
        rows = mqm_penalties(records) if is_mqm else records.records
        rows = appraise_ratings(records) if records.layout is APPRAISE else rows
        parts = split_systems(rows, system) if system else {"": rows}
        check_systems(records.file, parts, system or "")
        context = ["doc"] if records.layout is APPRAISE else context_keys(records)
        for part in parts.values() if records.id_keys and rater else ():
            check_context(records, part, context)
        batches = {key: [read(rows, [key])] for key in keys} if is_wide else {}
        batches = batches or {name: [read(part, keys)] for name, part in parts.items()}
    else:
        batches = {"": (read(batch, keys) for batch in records.batches())}
    roles = {"score": '", "'.join(keys), "system": system, "id": '", "'.join(records.id_keys), "rater": rater}
    roles_read = {role: key for role, key in (roles | {"text": text}).items() if key}
    file = ScoreFile(records.file, roles_read, records.layout.name if records.layout else "")
    if records.layout is MQM or [*map(plain_name, keys)] == ["mqm_avg_score"]:
        file.first_id = 1
    is_metricx = keys == ["prediction"] and "hypothesis" in records.keys
    is_penalty = is_mqm or (is_metricx and not any(str(r.get("prediction")).startswith("-") for _, r in records.first))
    references = usual_keys(records.keys, "ref|reference") if is_metricx else []
    return {
        name: Sheet(
            system_batches,
            lower_is_better=is_penalty,
            saw_references=any(record.get(key) for _, record in records.first for key in references),
            exact_texts=not _MAYBE_NO_CANDIDATE(plain_name(text or "")),
            file=file,
        )
        for name, system_batches in batches.items()
    }


def _unnamed_score_keys(records: RecordFile, query: ScoreQuery) -> tuple[list[str], bool]:
    """The columns of numbers, and whether there is one for each system. If not, there must be only one."""
    columns = [key for key in records.keys if key not in records.id_keys and records.is_numeric(key)]
    given = [key for key in records.keys if plain_name(key) in map(plain_name, query.systems)]
    if set(given) & set(columns):  # a given system's column counts even if it has no numbers, so that it is refused
        raters = [*records.named("rater"), *chain(*records.usual("rater"))]
        return [key for key in records.keys if key in given or (key in columns and key not in raters)], True
    columns = [key for key in columns if not usual_keys([key], LIKE_ID) and key not in records.named("rater")]
    is_first_row_data = any(_CELL(key) and not key.isdigit() for key in columns)
    if len(columns) != 1 or columns in records.usual("id") or is_first_row_data:
        raise records.unclear(f"does not say which column is the score {query.name}", "score")
    return columns, False


def _score_keys(records: RecordFile, query: ScoreQuery) -> list[str]:
    named, same_name = records.named("score"), records.find(query.name)
    if same_name and (same_name in named or records.is_numeric(same_name)) and (len(named) != 1 or same_name in named):
        return [same_name]
    if named := named or records.layout_keys("score"):
        return named
    # A `prediction` that is no number is a translation.
    possible = [key for key in records.keys if plain_name(key) != "prediction" or records.is_numeric(key)]
    usual = (usual_keys(possible, pattern) for pattern in _USUAL)
    return next((keys for keys in usual if len(keys) == 1), [])


def _text_key(records: RecordFile, scores: list[str]) -> str | None:
    keys = chain(records.named("text"), *records.usual("text"))
    return next((key for key in keys if key not in scores and not records.is_numeric(key)), None)


def _batch(
    records: RecordFile,
    numbered: Numbered,
    keys: list[str],
    text_key: str | None,
    rater: str | None,
    by_paragraph: bool,
) -> ScoreBatch:
    """A record without the key has a missing score. One with a list has a row for each item, unless `by_paragraph`."""
    rows, raters = BatchBuilder(), list[str]()
    for line, record in numbered:
        name = records.id_of(record, line) if records.id_keys else None
        values = [value_at(record, key, None) for key in keys]
        is_list = len(keys) == 1 and type(values[0]) is list
        table = [[value] for value in values[0] or [None]] if is_list else [values]
        texts = value_at(record, text_key, None) if text_key else None
        if is_list and by_paragraph and not isinstance(texts, list):
            scores = [records.number(or_nan(value), keys[0], line) for (value,) in table]
            rows.add_paragraphs(line, scores, text=texts if isinstance(texts, str) else None, name=name)
        else:
            texts = texts if isinstance(texts, list) else [texts]
            for row, text in zip(table, texts if len(texts) == len(table) else [None] * len(table), strict=True):
                numbers = (records.number(or_nan(value), key, line) for key, value in zip(keys, row, strict=True))
                rows.add(line, *numbers, text=text if isinstance(text, str) else None, name=name)
        if rater:
            raters += [str(value_at(record, rater, ""))] * (len(rows) - len(raters))
    return rows.batch(raters)
