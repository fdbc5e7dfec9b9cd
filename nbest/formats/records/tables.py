"""CSV and TSV as programs and spreadsheets save them: telling one from plain text, and its rows as records."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from nbest.errors import counted, listed
from nbest.files import limits
from nbest.files.reading import uncompressed_name
from nbest.formats.base import OpenedFile, is_number
from nbest.formats.records.formulas import is_escaped, needs_escape

SEPARATORS = {".tsv": "\t", ".tab": "\t", ".csv": ","}
"""The separator for each file suffix."""

_TITLE_LINES = 10
_SAMPLE_LINES = 200
_is_quoted = re.compile(r'"(?:[^"]|"")*+"').fullmatch
_is_rule = re.compile(r"[\s|:]*+--[\s|:-]*+").fullmatch

Row = tuple[int, list[str]]
"""The line where it starts, and its cells."""


@dataclass(frozen=True)
class Dialect:
    separator: str
    skipped: int
    """The lines above the table."""
    has_header: bool = True


def table_suffix(path: object) -> str:
    """`.csv` for `a.CSV.gz`, and nothing for a file that is not named as a table."""
    suffix = Path(uncompressed_name(str(path).lower())).suffix
    return suffix if suffix in SEPARATORS else ""


def find_layout(file: OpenedFile, suffix: str = "", systems: Collection[str] = ()) -> Dialect | None:
    """The layout of a table whose header has a known name or several of `systems`, or whose columns are numbered."""
    lines, suffix = _first_lines(file), suffix or table_suffix(file.path)
    stated = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', lines[0], re.I) if lines else None
    separators = stated[1] if stated else "\t,;|"
    headers = []
    for skipped, line in enumerate(lines[:_TITLE_LINES]):
        is_first = not any(map(str.strip, lines[bool(stated) : skipped]))
        for separator in separators if len(line) < 1 << 16 else "":
            names = _names(line, separator)
            n_systems = len(set(names).intersection(systems))
            known = file.selection.count_known(names) + (n_systems if n_systems > 1 else 0)
            if known and "||" not in line:
                signs_of_data = [any(map(is_number, names)), not _are_titles(lines[:skipped], separator)]
                if all(signs_of_data) or (any(signs_of_data) and file.selection.numbers_columns(file.role)):
                    continue
                rows = _sample_rows(lines[skipped + 1 :], separator)
                if _is_header(names, known, rows, f"{separator} " in line, is_first, bool(suffix or stated)):
                    headers.append((known, len(names), -skipped, separator == SEPARATORS.get(suffix), separator))
    if headers:
        *_, above, _, separator = max(headers)
        return Dialect(separator, -above)
    if file.selection.numbers_columns(file.role) and (separator := even_separator(file, suffix)):
        return Dialect(separator, int(bool(stated)), has_header=False)
    return Dialect(stated[1], 1) if stated else None


def _are_titles(lines: Sequence[str], separator: str) -> bool:
    return all(len({*_names(line, separator)} - {""}) < 2 for line in lines)


def even_separator(file: OpenedFile, suffix: str) -> str | None:
    """The separator that gives nearly all rows the same width. Commas and semicolons count only in a .csv file."""
    lines = _first_lines(file)
    for separator in "\t;," if suffix == ".csv" else "\t":
        widths = [len(row) for row in _sample_rows(lines, separator)]
        usual = max(widths, key=widths.count, default=0)
        if usual > 1 and widths.count(usual) > (0.7 if suffix else 0.9) * len(widths):
            return separator
    is_quoted_column = suffix == ".csv" and any(line.startswith('"') for line in lines)
    return "," if is_quoted_column and all(len(row) == 1 for row in _sample_rows(lines, ",")) else None


def unknown_header(file: OpenedFile) -> list[str]:
    """The first line's names, if it is only names between commas or semicolons, and every row has as many cells."""
    if not (header := re.match(rb"(?:[A-Za-z_][\w.-]*+([,;]))++[A-Za-z_][\w.-]*+\n", file.head)):
        return []
    names, *rows = _sample_rows(_first_lines(file), header[1].decode()) or [[]]
    return names if len(rows) > 1 and all(len(row) == len(names) for row in rows[:-1]) else []


def _first_lines(file: OpenedFile) -> list[str]:
    return [match[0].decode() for match in islice(re.finditer(rb"[^\n]*\n", file.head), _SAMPLE_LINES)]


def _names(line: str, separator: str) -> list[str]:
    return [cell.strip().strip('"').strip() for cell in line.split(separator)]


def _sample_rows(lines: Sequence[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    if separator == "\t" and all("\t" in line for line in lines if line.strip()):
        rows = [line.split("\t") for line in lines]
    return [row for row in rows if any(map(str.strip, row))]


def _is_header(
    names: list[str], known: int, rows: list[list[str]], is_spaced: bool, is_first: bool, is_named_so: bool
) -> bool:
    """A sentence can start with `Text,`, so without a suffix or several known names the rows must fit closely."""
    fitting = sum(len(row) == len(names) for row in rows)
    if len(names) == 1:
        return is_named_so and is_first
    if known > 1:
        return (is_first or 2 * fitting >= len(rows)) if is_named_so else fitting > 0.7 * len(rows)
    if any(map(is_number, names)):
        return False
    if is_named_so:
        return 2 * fitting >= len(rows) and all(len(name.split()) < 4 for name in names)
    are_words = all(re.fullmatch(r"[\w.-]*\w|", name) for name in names)
    return is_first and are_words and not is_spaced and fitting == len(rows) > 0


def read_table(file: OpenedFile, layout: Dialect) -> tuple[list[str], list[tuple[int, dict[str, str]]]]:
    """The columns' names, and each record with its line. A column without a name is known by its number, from 1."""
    lines = [f"{line}\n" for _, line in file.lines()]
    if any(line.strip(f' \n"{layout.separator}') and "sep=" not in line.lower() for line in lines[: layout.skipped]):
        message = f"skipped {counted(layout.skipped, 'line')} above the header"
        if _are_titles(lines[: layout.skipped], layout.separator):
            file.notice(message)
        else:
            file.warn(message, 1)
    rows = list(_rows(file, lines[layout.skipped :], layout))
    if layout.separator == "|" and any(map(_is_rule, lines[layout.skipped :][:3])):  # Markdown pads its cells
        rows = [(line, [cell.strip() for cell in cells]) for line, cells in rows if not _is_rule("|".join(cells))]
    if any("'" in line for line in lines):
        _unescape(file, rows)
    filled = [row for row in rows if any(map(str.strip, row[1]))]
    if not filled:
        raise file.error("is empty", None, "Check that it was written whole.")
    start, header = filled[0] if layout.has_header else (0, [""] * len(filled[0][1]))
    if not layout.has_header:
        file.notice(f"is read as a table without a header, so line {filled[0][0]} is its first record")
    keys = [name.strip() or str(number) for number, name in enumerate(header, 1)]
    if twice := [key for key in dict.fromkeys(keys) if keys.count(key) > 1]:
        raise file.error(f"has several columns named {listed(twice)}", start, "Give each its own name.")
    if len(keys) == 1:  # as in plain text, an empty row is then an empty segment
        filled = [(line, cells or [""]) for line, cells in rows if line <= filled[-1][0]]
    while len(filled) > 2 and _is_summary(filled[-1][1]):
        line, cells = filled[-1]
        if all(map(str.strip, cells)) and (file.role != "score" or cells[0].strip() in file.segment_ids):
            file.warn("looks like a row of totals, but is read as a record. If it holds totals, remove it.", line)
            break
        file.warn("skipped 1 row of totals", filled.pop()[0])
    width = max((number for number, name in enumerate(header, 1) if name.strip()), default=len(keys))
    records, repeats = [], []
    for line, cells in filled:
        if any(map(str.strip, cells[width:])):
            hint = f"Give every column a name, and put a text that holds {layout.separator!r} in double quotes."
            raise file.error(f"has {len(cells)} cells, but the table has {counted(width, 'column')}", line, hint)
        if line > start and len(keys) > 1 and cells == header:
            repeats.append(line)
        elif line > start:
            records.append((line, dict(zip(keys[:width], cells, strict=False))))
    if repeats:
        file.warn(
            f"skipped {counted(len(repeats), 'row')} equal to the header, probably left from joining files", repeats[0]
        )
    empty = [line for line, cells in rows if len(cells) > 1 and not any(map(str.strip, cells))]
    if empty := [line for line in empty if start < line < filled[-1][0]]:
        file.warn(f"skipped {counted(len(empty), 'row')} of empty cells", empty[0])
    return keys[:width], records


def _unescape(file: OpenedFile, rows: list[Row]) -> None:
    """Take off the apostrophes that keep formulas text. A writer that adds them leaves no formula without one."""
    risky = [(line, cells, i) for line, cells in rows for i, cell in enumerate(cells) if needs_escape(cell)]
    if risky and all(is_escaped(cells[i]) for _, cells, i in risky):
        for _, cells, i in risky:
            cells[i] = cells[i][1:]
        message = f"removed the apostrophe that keeps a spreadsheet from running {counted(len(risky), 'cell')}"
        file.warn(f"{message}. JSON Lines hold text exactly.", risky[0][0])


def _is_summary(cells: list[str]) -> bool:
    label, *rest = filter(None, map(str.strip, cells)) if len(cells) > 1 and any(map(str.strip, cells)) else [""]
    is_label = re.fullmatch(r"(grand )?totals?:?|(sum|mean|average|avg|median|overall):?", label, re.I)
    return bool(is_label and rest) and all(re.fullmatch(r"[-+]?[0-9][0-9.,]* ?%?", cell) for cell in rest)


def _rows(file: OpenedFile, lines: Sequence[str], layout: Dialect) -> Iterator[Row]:
    line = first = layout.skipped + 1
    if layout.separator == "\t":
        bare = [text[:-1].split("\t") for text in lines]
        if not _has_quoting(bare):
            yield from enumerate(bare, first)
            return
        quoted = [(number, cell) for number, row in enumerate(bare, first) for cell in row if '"' in cell]
        if all(_is_quoted(cell) and cell.count('"') == 2 and "," in cell for _, cell in quoted):
            problem = f"removed the quotes around {counted(len(quoted), 'cell')} with a comma, as Excel adds them"
            file.warn(f"{problem}. If they are part of the text, save the file as CSV or JSON Lines.", quoted[0][0])
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    is_spaced = layout.has_header and f"{layout.separator} " in "".join(lines[:1])
    reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=is_spaced, strict=True)
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        hint = 'Put the whole text in double quotes, and write each quote inside it twice ("").'
        raise file.error(f"has a quote or line end out of place ({error})", line, hint) from None


def _has_quoting(rows: list[list[str]]) -> bool:
    """Whether a TSV's quotes are a spreadsheet's, or belong to the texts, as in what `paste` writes."""
    rows = [row for row in rows if any(row)]
    cells = [cell for row in rows for cell in row]
    quoted = [cell for cell in cells if '"' in cell]
    if not any(cell.startswith('"') for cell in quoted):
        return False
    if not all(map(_is_quoted, quoted)):  # then only a quoted tab or line break would explain uneven rows
        opens = any(cell.startswith('"') and cell.count('"') % 2 for cell in quoted)
        names = [name for name in rows[0] if not name.startswith("# ")]  # Google's MQM header ends in a comment
        return opens and len({len(names), *map(len, rows[1:])}) > 1
    for_commas = quoted == [cell for cell in cells if "," in cell]  # Excel quotes those too
    return for_commas or all(map(_is_quoted, filter(None, rows[0]))) or any(re.search('""|\r', cell) for cell in quoted)
