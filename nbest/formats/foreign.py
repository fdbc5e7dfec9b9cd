"""Formats of the translation industry, which are not read. Taken as plain text, they would give a plausible score."""

import re

from nbest.formats.base import OpenedFile
from nbest.formats.markup.segments import PROLOG

_ROOT = re.compile(PROLOG + rb"<(?:\w+:)?(xliff|tmx|workbook)[\s>]", re.I | re.S)
_NAMES = {b"xliff": "an XLIFF file", b"tmx": "a TMX file", b"workbook": "a workbook in Excel's XML"}


def refuse_foreign(file: OpenedFile) -> None:
    if match := _ROOT.match(file.head):
        cure = "Export it as CSV, TSV or JSON Lines with an id, a source and a target, or as plain text."
        raise file.error(f"is {_NAMES[match[1].lower()]}, which is not read", None, cure)
