"""Every format of scores. A new one is a module with a ScoreFormat, and its place in the table."""

from nbest.formats.base import OpenedFile
from nbest.formats.scores.base import ScoreFormat, ScoreQuery, Sheet, Sheets
from nbest.formats.scores.comet import read_comparison, read_json, read_printed
from nbest.formats.scores.numbers import number_rows, read_numbers, read_rescored
from nbest.formats.scores.records import read_column, read_named_table, read_records
from nbest.formats.scores.wmt import read_automatic_scores, read_mqm_averages, read_seg_score

_TABLE: tuple[ScoreFormat, ...] = (  # the first that recognises a file reads it
    read_json,
    read_comparison,
    read_printed,
    read_rescored,
    read_mqm_averages,
    read_automatic_scores,
    read_column,
    read_numbers,
    read_records,
    read_seg_score,
    read_named_table,
)


def read_sheets(file: OpenedFile, query: ScoreQuery) -> Sheets:
    """A file that no format recognises is read as bare numbers, which fails at once, at its first other line."""
    file.segment_ids = query.ids or ()
    sheets = next((result for read in _TABLE if (result := read(file, query)) is not None), None)
    if sheets == {}:
        raise file.error("has no score", None, "Check that it was written whole.")
    for sheet in (sheets or {}).values():
        if sheet.file:
            sheet.file.sheets = [*sheet.file.sheets, sheet]
    return sheets or {"": Sheet(list(number_rows(file)))}
