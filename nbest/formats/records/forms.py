"""The forms that records come in, and how each is recognised."""

from functools import partial

from nbest.formats.base import OpenedFile
from nbest.formats.jsonl import is_json_lines
from nbest.formats.records.reader import RecordFile
from nbest.formats.records.tables import SEPARATORS, Layout, even_separator, find_layout, table_suffix


def open_records(file: OpenedFile) -> RecordFile | None:
    """The file as records, if it is JSON Lines or a table with a known header. Otherwise nothing of it is consumed."""
    if is_json_lines(file):
        return RecordFile(file)
    layout = find_layout(file, table_suffix(file.path))
    return RecordFile(file, layout) if layout else None


def read_as_table(file: OpenedFile, suffix: str) -> RecordFile:
    """Where no header is known, the first row is taken as one, so that an error can list the columns."""
    layout = find_layout(file, suffix)
    separator = even_separator(file, suffix) or SEPARATORS[suffix]
    return RecordFile(file, layout or Layout(separator, 0, has_header=not file.selection.numbers_columns))


read_csv, read_tsv = (partial(read_as_table, suffix=suffix) for suffix in (".csv", ".tsv"))
