"""Records as references, sources, documents and labels."""

from collections.abc import Iterator
from typing import Any

from nbest.formats.fields import USUAL_KEYS, usual_keys
from nbest.formats.jsonl import text_of
from nbest.formats.records.reader import RecordFile
from nbest.formats.records.values import is_missing


def texts_in(records: RecordFile, key: str, role: str, value: Any, line: int) -> Iterator[tuple[str, str]]:
    """The text under its key, or under a longer name for each reference in a list or an object of them."""
    if role == "ref":
        yield from _references(records, key, value, line)
    elif is_missing(value):
        yield key, ""
    elif role != "source" and type(value) in (int, float, bool):
        yield key, str(value).removesuffix(".0")
    else:
        yield key, text_of(records.file, value, key, line)


def _references(records: RecordFile, key: str, value: Any, line: int) -> Iterator[tuple[str, str]]:
    """WMT26 has `{"refA": text}`, and WMT25 `{"refA": {"ref": text, ...}}`."""
    if isinstance(value, dict) and not usual_keys([key], USUAL_KEYS["ref"][0]):  # such as {"en": ..., "de": ...}
        raise records.unclear(f'has an object as "{key}"', "ref")
    if not isinstance(value, dict | list):
        value = {"": value}
    for name, item in value.items() if isinstance(value, dict) else enumerate(value):
        if not is_missing(text := item.get("ref", item.get("text", item)) if isinstance(item, dict) else item):
            yield f"{key}.{name}".rstrip("."), text_of(records.file, text, key, line)
