"""Text that a spreadsheet would run as a formula. An apostrophe before it keeps it text, and reading takes that off."""

import re

_is_formula = re.compile(r"'*+(?:[\t\r]|\s*+[-=+@－＝＋＠])").match
_is_plain = re.compile(r"-|-[0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?%?").fullmatch


def needs_escape(cell: str) -> bool:
    """A negative number is left as it is. A text that looks escaped already gets another apostrophe."""
    return bool(_is_formula(cell)) and not _is_plain(cell)


def is_escaped(cell: str) -> bool:
    return cell.startswith("'") and needs_escape(cell[1:])
