"""Records as references, sources, documents and labels."""

from collections.abc import Iterator
from typing import Any

from nbest.formats.fields import USUAL_KEYS, usual_keys
from nbest.formats.jsonl import text_of
from nbest.formats.records.reader import RecordFile, value_at
from nbest.pool.origins import Record


def keys_for(records: RecordFile, role: str) -> list[str]:
    """The role's key. References may have several, and a file that has only outputs can serve as a reference."""
    if role != "ref":
        return [records.require(role)]
    ref_keys, target, *others = (usual_keys(records.keys, pattern) for pattern in USUAL_KEYS[role])
    if keys := records.named(role) or ref_keys or target[:1] or records.named("text"):
        return keys
    if len(keys := others[0] or next(iter(records.usual("text")), [])) == 1:
        return keys
    raise records.unclear('has no "ref", nor another usual name for it', role)


def texts_in(records: RecordFile, keys: list[str], role: str, record: Record, line: int) -> dict[str, str]:
    """The record's value by key, or by a longer name for each reference in a list or an object of them."""
    if role == "ref":
        values = (
            (key, value_at(record, key, None) if len(keys) > 1 else records.value(record, key, line)) for key in keys
        )
        return {name: text for key, value in values for name, text in _references(records, key, value, line)}
    value = records.value(record, keys[0], line)
    if role != "source" and type(value) in (int, float, bool):
        value = str(value).removesuffix(".0")
    return {keys[0]: "" if value is None else text_of(records.file, value, keys[0], line)}


def _references(records: RecordFile, key: str, value: Any, line: int) -> Iterator[tuple[str, str]]:
    """WMT26 has `{"refA": text}`, and WMT25 `{"refA": {"ref": text, ...}}`."""
    if isinstance(value, dict) and not usual_keys([key], USUAL_KEYS["ref"][0]):  # such as {"en": ..., "de": ...}
        raise records.unclear(f'has an object as "{key}"', "ref")
    if not isinstance(value, dict | list):
        value = {"": value}
    for name, item in value.items() if isinstance(value, dict) else enumerate(value):
        if (text := item.get("ref", item.get("text", item)) if isinstance(item, dict) else item) is not None:
            yield f"{key}.{name}".rstrip("."), text_of(records.file, text, key, line)
