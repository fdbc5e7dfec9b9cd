"""One table, written as text, Markdown or LaTeX. `page.py` writes it as HTML.

Cells hold plain text. Each writer escapes all of it, so no caller has to know what came from a user.
"""

import html
import math
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from nbest.errors import printable


@dataclass(frozen=True)
class Cell:
    text: str
    style: str = ""
    """`strong` is bold wherever there is bold. `better`, `worse` and `muted` are colours in HTML."""
    starred: bool = False
    star: str = "*"
    """The mark, * or †. It hangs outside the column, so that digits stay in line."""

    @property
    def mark(self) -> str:
        return self.star if self.starred else ""


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    text_columns: int = 1
    """How many columns at the left hold words. The others hold numbers and are aligned right."""
    marked_row: int | None = None
    """A row that HTML sets off, such as the baseline's."""
    groups: Sequence[str] = ()
    """For each column, a heading above the header's. Neighbours that have the same one share it."""

    @property
    def cells(self) -> list[list[Cell]]:
        return [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in self.rows]

    @property
    def spans(self) -> list[tuple[str, range]]:
        """Each of `groups` with its columns."""
        runs = [(name, list(columns)) for name, columns in groupby(range(len(self.groups)), self.groups.__getitem__)]
        return [(name, range(columns[0], columns[-1] + 1)) for name, columns in runs]

    def split(self, width: int) -> list["Table"]:
        """Tables of at most so many characters across. Each repeats the text columns; a group that fits stays whole."""
        widths = [size + 2 for size in _widths(_text_cells(self))]
        words, numbers = range(self.text_columns), range(self.text_columns, len(widths))
        room = width - sum(widths[: self.text_columns])
        parts: list[list[int]] = [[]]
        for group in [span for _, span in self.spans if span[0] in numbers] or [numbers]:
            if parts[-1] and sum(widths[column] for column in (*parts[-1], *group)) > room:
                parts.append([])
            for column in group:
                if parts[-1] and sum(widths[column] for column in (*parts[-1], column)) > room:
                    parts.append([])
                parts[-1].append(column)
        return [self._take([*words, *part]) for part in parts]

    def _take(self, columns: Sequence[int]) -> "Table":
        return replace(
            self,
            header=[self.header[column] for column in columns],
            rows=[[row[column] for column in columns] for row in self.rows],
            groups=self.groups and [self.groups[column] for column in columns],
        )


TERMINAL_WIDTH, LATEX_WIDTH, LATEX_LIMIT = 120, 100, 120
"""The characters that fit across a terminal, and across a page in readable type and in the smallest."""
_TEXT_WIDTH = 100
# Markup, except the bracket of an interval; what would start a list; what would become a link by itself.
_MARKDOWN = re.compile(r"[\\`*_|~$#@]|\[(?![-+\d., ]+\](?![(\[:]))|^[-+](?= )|(?<=^\d)[.)](?= )|:(?=//)|(?<=www)\.")
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "Δ": r"$\Delta$",
    "±": r"$\pm$",
    "–": r"\textendash{}",
    "†": r"$^\dagger$",
}
_PDFLATEX_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"


def escape_markdown(text: str) -> str:
    return html.escape(_MARKDOWN.sub(r"\\\g<0>", printable(text)), quote=False)


def markdown_code(text: str) -> str:
    fence, space = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1), " " if "`" in text else ""
    return f"{fence}{space}{printable(text)}{space}{fence}"


def escape_latex(text: str) -> str:
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", printable(text))))
    with_minus = re.sub(r"(?<![^ }[])-(?=\d)", "$-$", escaped)
    return re.sub("-(?=-)", "-{}", with_minus)


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    if character in "ßæÆøØœŒłŁ" or (
        character < "\u0180" and unicodedata.normalize("NFD", character)[-1] in _PDFLATEX_ACCENTS
    ):
        return character
    # pdfLaTeX stops at other scripts, so it gets the code point; XeLaTeX and LuaLaTeX get the character.
    return rf"\ifdefined\Umathchar {character}\else(U+{ord(character):04X})\fi{{}}"


def _text_cells(table: Table) -> list[list[str]]:
    """The header and the rows, with room for a mark in each column that has one."""
    cells = [[Cell(name) for name in table.header], *table.cells]
    gaps = [" " if any(cell.mark for cell in column) else "" for column in zip(*cells, strict=True)]
    return [[printable(cell.text) + (cell.mark or gap) for cell, gap in zip(row, gaps, strict=True)] for row in cells]


def _widths(lines: Sequence[Sequence[str]]) -> list[int]:
    from rich.cells import cell_len

    return [max(map(cell_len, column)) for column in zip(*lines, strict=True)]


def text_table(table: Table) -> str:
    from rich.cells import cell_len

    lines = _text_cells(table)
    widths, headings = _widths(lines), []
    for name, span in table.spans:
        spare = sum(widths[column] + 2 for column in span) - 2 - cell_len(printable(name))
        widths[span[0]] -= min(spare, 0)
        headings.append(" " * (spare // 2) + printable(name) + " " * (spare - spare // 2))
    lines.insert(1, ["-" * width for width in widths])

    def pad(text: str, column: int) -> str:
        space = " " * (widths[column] - cell_len(text))
        return text + space if column < table.text_columns else space + text

    padded = [[pad(text, column) for column, text in enumerate(line)] for line in lines]
    return "\n".join("  ".join(line).rstrip() for line in (headings, *padded) if line)


def markdown_table(table: Table) -> str:
    def write(cell: Cell) -> str:
        text = escape_markdown(cell.text + cell.mark)
        return f"**{text}**" if cell.style == "strong" else text

    header = [f"{group} {name}".strip() for group, name in zip(table.groups, table.header, strict=False)]
    rule = [":--" if column < table.text_columns else "--:" for column in range(len(table.header))]
    lines = [map(escape_markdown, header or table.header), rule, *(map(write, row) for row in table.cells)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


LATEX_NEEDS = "% Needs \\usepackage{booktabs}.\n"
_LATEX_SIZES = (
    (80, [r"\small"]),
    (LATEX_WIDTH, [r"\footnotesize", r"\setlength{\tabcolsep}{3pt}"]),
    (math.inf, [r"\scriptsize", r"\setlength{\tabcolsep}{3pt}"]),
)
"""For tables of up to so many characters across, the settings that fit them on a page."""
_LATEX_ROWS, _LATEX_HEADER_ROWS, _SIGNATURE_WIDTH = 50, 4, 80


def latex_table(parts: Sequence[Table], caption: str, label: str, signatures: Sequence[tuple[str, str]] = ()) -> str:
    """A plain float across the page, with the tables one below the other. It continues in another if it is too tall.

    Each of `signatures` is a heading and a signature, and gets a line of the caption.
    """
    width = max(sum(size + 2 for size in _widths(_text_cells(part))) for part in parts)
    settings = next(lines for most, lines in _LATEX_SIZES if width <= most)
    sentences = [escape_latex(sentence) for sentence in re.split(r"(?<=\.) ", caption)]
    for heading, signature in signatures:
        space = " " if len(heading + signature) < _SIGNATURE_WIDTH else r"\newline "
        code = escape_latex(signature).replace(_LATEX["|"], "|")
        sentences.append(rf"\newline {escape_latex(heading)}:{space}\texttt{{{code}}}")
    name = re.sub("[^a-z0-9]+", "-", label.lower().replace("+", "p")).strip("-")
    ending = [r"\caption{" + "\n    ".join(sentences) + "}", rf"\label{{tab:{name}}}"]
    floats, at_once = [], max(1, _LATEX_ROWS // (len(parts[0].rows) + _LATEX_HEADER_ROWS))
    for start in range(0, len(parts), at_once):
        tabulars = "\n  \\par\\bigskip\n  ".join(map(_tabular, parts[start : start + at_once]))
        body = "".join(f"  {line}\n" for line in [r"\centering", *settings, tabulars, *ending])
        floats.append(f"\\begin{{table*}}[tp]\n{body}\\end{{table*}}")
        ending = [rf"\caption{{Table~\ref{{tab:{name}}}, continued.}}"]
    return "\n\n".join(floats)


def _tabular(table: Table) -> str:
    """The columns line up in the source too, so that it can be read and edited."""

    def write(cell: Cell) -> str:
        text = rf"\textbf{{{escape_latex(cell.text)}}}" if cell.style == "strong" else escape_latex(cell.text)
        return text + rf"\rlap{{{_LATEX.get(cell.star, cell.star)}}}" if cell.starred else text

    cells = [list(map(write, row)) for row in ([Cell(name) for name in table.header], *table.cells)]
    for row in cells:
        if row[0].lstrip().startswith(("[", "*")):  # It would be read as an argument of the command before it.
            row[0] = "{}" + row[0]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    header, *rows = (" & ".join(map(str.ljust, row, widths)) + r" \\" for row in cells)
    headings = [
        rf"\multicolumn{{{len(span)}}}{{c}}{{{escape_latex(name)}}}" if name or len(span) > 1 else ""
        for name, span in table.spans
    ]
    rules = " ".join(rf"\cmidrule(lr){{{span[0] + 1}-{span[-1] + 1}}}" for name, span in table.spans if name)
    above = [" & ".join(headings).lstrip() + r" \\", rules] if headings else []
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    body = "".join(f"    {line}\n" for line in [r"\toprule", *above, header, r"\midrule", *rows, r"\bottomrule"])
    return f"\\begin{{tabular}}{{{columns}}}\n{body}  \\end{{tabular}}"


def wrapped(note: str) -> str:
    """A paragraph for the terminal."""
    return textwrap.fill(printable(note), _TEXT_WIDTH, break_long_words=False, break_on_hyphens=False)
