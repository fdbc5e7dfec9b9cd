"""Every format. A new one is a module with a Format record, and its place in the table."""

import re

from nbest.formats import fairseq, lines, sockeye
from nbest.formats.base import Format, OpenedFile
from nbest.formats.markup import sgml, wmt_xml
from nbest.formats.markup.segments import PROLOG
from nbest.formats.moses import lists
from nbest.formats.records import forms, kaldi

_TABLE = (  # the first that recognises a file reads it, so the particular stands before the general
    *(wmt_xml.WMT_XML, sgml.SGML),
    *(forms.JSONL, sockeye.SOCKEYE, sockeye.RERANKED),
    *(fairseq.FAIRSEQ, fairseq.FAIRSEQ_LN),
    *(forms.CSV, forms.TSV),
    *(lines.CTRANSLATE2, lists.MOSES, lists.MARIAN, lists.NEMATUS, lists.JOSHUA, lists.CDEC, lines.MARIAN_TEXT),
    *(lines.OPENNMT, lines.SOCKEYE_TEXT),
    *(kaldi.KALDI, lines.BLOCKS, lines.PLAIN),
)
FORMATS = {kind.name: kind for kind in _TABLE}
WRITERS = {kind.name: kind.write for kind in _TABLE if kind.write}

_FOREIGN_ROOT = re.compile(PROLOG + rb"<(?:\w+:)?(xliff|tmx|workbook)[\s>]", re.I | re.S)
_FOREIGN = {b"xliff": "an XLIFF file", b"tmx": "a TMX file", b"workbook": "a workbook in Excel's XML"}


def recognise(file: OpenedFile) -> Format:
    """The format of a file, by its start. What no format recognises is plain text. Only a system can be a list."""
    if match := _FOREIGN_ROOT.match(file.head):  # read as plain text, it would give a plausible score
        hint = "Export it as CSV, TSV or JSON Lines with an id, a source and a target, or as plain text."
        raise file.error(f"is {_FOREIGN[match[1].lower()]}, which is not read", None, hint)
    kinds = (kind for kind in FORMATS.values() if kind.markup or kind.records or file.role == "text")
    kind = next((kind for kind in kinds if kind.recognises and kind.recognises(file)), lines.PLAIN)
    if kind in (lines.PLAIN, lines.BLOCKS):
        forms.check_plain(file)
    return kind
