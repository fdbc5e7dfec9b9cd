"""The `text` files of Kaldi and ESPnet: on each line the id of an utterance, a blank and its text."""

import re

from nbest.errors import listed
from nbest.files.reading import split_lines
from nbest.formats.base import Format, OpenedFile
from nbest.formats.layouts import KALDI as LAYOUT
from nbest.formats.records.reader import Numbered, RecordFile

_may_be_id = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z_]|.*-.*-)(?!\d{4}-\d\d-\d\d)\w[\w.-]{2,}\w", re.A).fullmatch
_is_id = re.compile(r".*_.*|utt.*|[0-9]+-[0-9]+-[0-9]{4}").fullmatch
"""Of the words that may be ids, those that no sentence starts with."""


def _parse(file: OpenedFile, first_line: int, chunk: bytes) -> Numbered:
    key = {"doc": "doc", "by": "label"}.get(file.role, "text")
    lines = ((number, line.split(None, 1)) for number, line in enumerate(split_lines(chunk), first_line))
    records = [(number, {"id": words[0], key: "".join(words[1:])}) for number, words in lines if words]
    odd = [number for number, record in records if not re.search("[0-9]", record["id"])]
    if 0 < 2 * len(odd) < len(records):
        raise file.error("does not start with an id, as most lines do", odd[0], "Write each utterance on one line.")
    return records


def _read(file: OpenedFile) -> RecordFile:
    records = RecordFile(file, parse=_parse)
    records.layout = LAYOUT
    return records


def _is_kaldi(file: OpenedFile) -> bool:
    """Most lines must start with a word of its own that has a digit."""
    lines = [line.split(None, 2) for line in file.sample if line.count("\t") < 2]
    ids = [words[0] for words in lines if len(words[0]) < 300 and _may_be_id(words[0])]
    texts = [words[1] for words in lines if len(words) > 1]
    if 2 * len(ids) <= len(file.sample) or 2 * len(texts) < len(lines):
        return False
    if 2 * len(set(ids)) * (file.nbest_size or 1) <= len(ids) or (
        file.role in ("doc", "by") and len(set(ids)) < len(ids)
    ):
        return False
    if all(map(_is_id, ids)) and (len(ids) > 1 or re.search("[0-9]{4}", ids[0])):
        return True
    if len(ids) > max(1, 0.9 * len(file.sample)) and not all(len(text) < 300 and _may_be_id(text) for text in texts):
        flag = {"text": "", "doc": "docs="}.get(file.role, f"{file.role}=")
        hint = f"If they are ids, as Kaldi and ESPnet write them, give --input-format {flag}kaldi."
        raise file.undecided(f"starts its lines with words such as {listed(ids[:2])}", hint)
    return False


KALDI = Format("kaldi", _read, _is_kaldi, records=True)
