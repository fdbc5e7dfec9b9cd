"""The forms that records come in, and how each is recognised."""

import re
from functools import partial

from nbest.errors import counted, listed
from nbest.formats.base import Format, OpenedFile
from nbest.formats.fields import USUAL_KEYS, usual_keys
from nbest.formats.jsonl import is_json_lines, sample_records, write_jsonl
from nbest.formats.records.reader import RecordFile
from nbest.formats.records.tables import SEPARATORS, Dialect, even_separator, find_layout, table_suffix, unknown_header
from nbest.pool.pool import TOTAL


def read_as_table(file: OpenedFile, suffix: str) -> RecordFile:
    """Where no header is known, the first row is taken as one, so that an error can list the columns."""
    layout = find_layout(file) or find_layout(file, suffix)
    has_header = not file.selection.numbers_columns(file.role)
    return RecordFile(file, layout or Dialect(even_separator(file, suffix) or SEPARATORS[suffix], 0, has_header))


def check_plain(file: OpenedFile) -> None:
    """Before a file is read as plain text, warn if it looks like a table, or refuse it if it is also named as one."""
    suffix, role = table_suffix(file.path), file.role
    separator = even_separator(file, suffix)
    if not separator and suffix == ".csv" and file.sample:
        file.warn(
            "has no known header, and its rows differ in their number of cells, so each whole line is read as a text"
        )
    if not separator and not suffix and (names := unknown_header(file)):
        file.warn(f"looks like a table ({listed(names)}), but is read as text. Name a column with --field {role}=NAME.")
    if not separator or (separator == "\t" and role in ("doc", "by")):
        return
    cells = file.sample[0].split(separator)
    may_be_header = all(re.fullmatch(r"[\w-]*( [\w()-]+)?", cell.strip()) for cell in cells)
    if suffix and (role != "ref" or separator != "\t" or may_be_header):
        problem = f"is a table, but its first row has no known column name ({listed(f'{cell:.40}' for cell in cells)})"
        hint = f"Name the column with --field {role}=NAME, or if there is no header with --field {role}=NUMBER, from 1."
        raise file.undecided(problem, hint)
    hint = f"If it is a table, name a column with --field {role}=NUMBER, from 1, or by its header."
    if role == "ref":
        hint = f"If they separate references, give --field ref=1 --field ref=2. {hint}"
    if role == "ref" or len(file.sample) > 1:
        tabs = counted(max(1, len(cells) - 1), "tab")
        file.warn(f"nearly every line has {tabs}, and the tabs are read as part of the text. {hint}")


def _is_jsonl(file: OpenedFile) -> bool:
    """Sockeye's output is JSON Lines too, but has ids from 1, and costs."""
    if not is_json_lines(file):
        return False
    first = next(iter(sample_records(file)), {})
    if file.role != "text" or not (isinstance(first.get("translation"), str) or "translations" in first):
        return True
    if file.selection.where or file.selection.named("id") or any(key in first for key in file.selection.named("text")):
        return True
    if "sentence_id" in first:
        return isinstance(first["sentence_id"], str) and not first["sentence_id"].isdigit()
    if {"translation", "translations"} <= first.keys():
        return False
    has_id = any(usual_keys(first, pattern) for pattern in USUAL_KEYS["id"])
    needs_costs = str(file.path) in file.selection.totalled and TOTAL not in first
    return not first.keys() & {"score", "scores"} or (has_id and not needs_costs)


JSONL = Format("jsonl", RecordFile, _is_jsonl, write_jsonl, records=True)
CSV = Format("csv", partial(read_as_table, suffix=".csv"), lambda file: bool(find_layout(file)), records=True)
TSV = Format("tsv", partial(read_as_table, suffix=".tsv"), records=True)
