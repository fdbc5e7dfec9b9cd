"""Every format. A new one is a module with a Format record, and its place in the table."""

from nbest.formats import fairseq, jsonl, plain, scored, sockeye
from nbest.formats.base import Format, OpenedFile
from nbest.formats.markup import sgml, wmt_xml
from nbest.formats.moses import lists

_TABLE = (  # the first that recognises a file reads it, so the particular stands before the general
    *(wmt_xml.WMT_XML, sgml.SGML),
    *(sockeye.SOCKEYE, sockeye.RERANKED, jsonl.JSONL),
    *(fairseq.FAIRSEQ, fairseq.FAIRSEQ_LN),
    *(scored.CTRANSLATE2, lists.MOSES, lists.MARIAN, lists.JOSHUA, lists.CDEC, scored.MARIAN_TEXT),
    *(scored.OPENNMT, scored.SOCKEYE_TEXT),
    *(plain.BLOCKS, plain.PLAIN),
)
FORMATS = {kind.name: kind for kind in _TABLE}
WRITERS = {kind.name: kind.write for kind in _TABLE if kind.write}


def recognise(file: OpenedFile, only_markup: bool = False) -> Format:
    """The format of a file, by its start. What no format recognises is plain text."""
    kinds = (kind for kind in FORMATS.values() if kind.markup or not only_markup)
    return next((kind for kind in kinds if kind.recognises and kind.recognises(file)), plain.PLAIN)
