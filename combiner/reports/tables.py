"""One table, written as text, Markdown or LaTeX. `page.py` writes it as HTML.

Cells hold plain text. Each writer escapes all of it, so no caller has to know what came from a user.
"""

import html
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Cell:
    text: str
    style: str = ""
    """`strong` is bold wherever there is bold. `better`, `worse` and `muted` are colours in HTML."""
    starred: bool = False
    """The star hangs outside the column, so that digits stay in line."""


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    text_columns: int = 1
    """How many columns at the left hold words. The others hold numbers and are aligned right."""
    marked_row: int | None = None
    """A row that HTML sets off, such as the baseline's."""

    @property
    def cells(self) -> list[list[Cell]]:
        return [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in self.rows]


_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Markup, except the bracket of an interval; what would start a list; what would become a link by itself.
_MARKDOWN = re.compile(r"[\\`*_|~$#@]|\[(?![-+\d., ]+\](?![(\[:]))|^[-+](?= )|(?<=^\d)[.)](?= )|:(?=//)|(?<=www)\.")
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # these would be read as arguments of the \\ before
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
}
_PDFLATEX_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"


def printable(text: str) -> str:
    """Spell out the characters that would break a line, drive a terminal or reverse the text after them."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def escape_markdown(text: str) -> str:
    return html.escape(_MARKDOWN.sub(r"\\\g<0>", printable(text)), quote=False)


def escape_latex(text: str) -> str:
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", printable(text))))
    with_minus = re.sub(r"(?<![^ }])-(?=\d)", "$-$", escaped)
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


def text_table(table: Table) -> str:
    from rich.cells import cell_len

    cells = [[Cell(name) for name in table.header], *table.cells]
    gaps = [" " * any(cell.starred for cell in column) for column in zip(*cells, strict=True)]
    lines = [
        [printable(cell.text) + ("*" if cell.starred else gap) for cell, gap in zip(row, gaps, strict=True)]
        for row in cells
    ]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])

    def pad(text: str, column: int) -> str:
        space = " " * (widths[column] - cell_len(text))
        return text + space if column < table.text_columns else space + text

    return "\n".join("  ".join(pad(text, column) for column, text in enumerate(line)).rstrip() for line in lines)


def markdown_table(table: Table) -> str:
    def write(cell: Cell) -> str:
        text = escape_markdown(cell.text + "*" * cell.starred)
        return f"**{text}**" if cell.style == "strong" else text

    rule = [":--" if column < table.text_columns else "--:" for column in range(len(table.header))]
    lines = [map(escape_markdown, table.header), rule, *(map(write, row) for row in table.cells)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def latex_table(table: Table, caption: str) -> str:
    """A float that needs only booktabs. Where graphicx is loaded, a table that is too wide shrinks to fit."""

    def write(cell: Cell) -> str:
        text = escape_latex(cell.text) + r"\rlap{*}" * cell.starred
        return rf"\textbf{{{text}}}" if cell.style == "strong" else text

    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    return "\n".join(
        [
            r"\begin{table*}[tp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{5pt}",
            rf"\sbox0{{\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            " & ".join(map(escape_latex, table.header)) + r" \\",
            r"\midrule",
            *(" & ".join(map(write, row)) + r" \\" for row in table.cells),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\makebox[\linewidth]{\usebox0}",
            rf"\caption{{{escape_latex(caption)}}}",
            r"\end{table*}",
        ]
    )
