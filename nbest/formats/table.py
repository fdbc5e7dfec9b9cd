"""Every format that is read, by the name that `--input-format` takes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from nbest.formats.base import OpenedFile
from nbest.formats.fairseq import read_fairseq
from nbest.formats.jsonl import read_jsonl
from nbest.formats.markup.segments import Markup
from nbest.formats.markup.sgml import read_sgml
from nbest.formats.markup.wmt_xml import read_wmt_xml
from nbest.formats.moses.lists import read_moses
from nbest.formats.plain import read_plain
from nbest.formats.rows import Rows
from nbest.formats.scored import read_ctranslate2, read_marian_text, read_opennmt, read_sockeye_text
from nbest.formats.sockeye import read_sockeye


@dataclass(frozen=True)
class ListFormat:
    read: Callable[[OpenedFile], Iterator[Rows]]
    """Yields batches in the order of the file, none of them empty. Without ids, each line is its own segment."""
    first_id: int | None = None
    """The id of the first segment, in a format that has ids."""
    blocks: bool = False
    """Each segment has `--nbest-size` lines."""
    scattered: bool = False
    """A segment's lines need not be together."""
    log_total: bool = False
    """The total is a log-probability, so never above 0."""


@dataclass(frozen=True)
class MarkupFormat:
    read: Callable[[OpenedFile], Markup]


FORMATS: dict[str, ListFormat | MarkupFormat] = {
    "plain": ListFormat(read_plain),
    "blocks": ListFormat(read_plain, blocks=True),
    "moses": ListFormat(read_moses, first_id=0),
    "marian": ListFormat(read_moses, first_id=0),
    "marian-text": ListFormat(read_marian_text),
    "joshua": ListFormat(partial(read_moses, all_sparse=True), first_id=0),
    "cdec": ListFormat(partial(read_moses, all_sparse=True), first_id=0),
    "fairseq": ListFormat(read_fairseq, first_id=0, log_total=True),
    "fairseq-ln": ListFormat(partial(read_fairseq, natural_log=True), first_id=0, log_total=True),
    "sockeye": ListFormat(read_sockeye, first_id=1, log_total=True),
    "sockeye-reranked": ListFormat(partial(read_sockeye, reranked=True), first_id=1),
    "sockeye-text": ListFormat(read_sockeye_text, log_total=True),
    "opennmt": ListFormat(read_opennmt, blocks=True, log_total=True),
    "ctranslate2": ListFormat(read_ctranslate2, blocks=True, log_total=True),
    "jsonl": ListFormat(read_jsonl, first_id=0, scattered=True),
    "wmt-xml": MarkupFormat(read_wmt_xml),
    "sgml": MarkupFormat(read_sgml),
}
