"""Which key holds a system's text, and which a reference. Where two could, and nothing settles it, we stop."""

import re
from collections.abc import Iterator
from typing import Any

from nbest.errors import InputError, listed
from nbest.formats.fields import USUAL_KEYS, usual_keys
from nbest.formats.records.reader import RecordFile
from nbest.formats.records.values import value_at

_OUTPUT, _TARGET = USUAL_KEYS["text"][:2]
_REFERENCE, _GOLD = USUAL_KEYS["ref"][:2]
_LIKE_OUTPUT = (
    r"(\w+_)?(predict\w*|preds?|hyp\w*|out(puts?)?|gen(erated|erations?)?|resp(onse)?s?|answers?|results?|decoded"
    r"|mt|translations?|completions?|content|reply)(_text|_?[0-9]+)?"
)
_NO_TRANSLATION = "|".join(
    [
        r"\w*(prompt|source|src|reasoning|comment|context)\w*|query|question|instructions?|notes?|description",
        "thinking|rationale|explanation|error|original|input",
        *USUAL_KEYS["id"],
        *USUAL_KEYS["doc"],
    ]
)
_SAMPLE = 200
_SHARED_TRIGRAMS = 0.3
"""Two translations of one sentence share more of their letter trigrams than this, and unrelated texts fewer."""


def text_keys(records: RecordFile, is_list: bool) -> list[str]:
    """The keys of a system's texts. In a numbered list (`is_list`), `text` is the documented place for them."""
    if named := records.named("text"):
        return named
    key = "text" if is_list else records.require("text")
    if key in records.layout_keys("text"):
        return [key]
    if usual_keys([key], _OUTPUT):
        is_also_reference = usual_keys([key], "translation|output|response|completion")  # in training data
        for other in usual_keys(records.keys, f"(?!raw|full|orig){_LIKE_OUTPUT}") if is_also_reference else ():
            if other in _other_texts(records, key) and _are_alike(records, key, other):
                raise _two_keys(records, "text", key, other)
        return [key]
    others = [other for other in _other_texts(records, key) if not usual_keys([other], f"{_REFERENCE}|{_GOLD}")]
    others = [other for other in others if not usual_keys([other], "labels?")]
    if is_list and records.key("source") not in (None, "text"):  # `target` is then the reference
        others = [other for other in others if not usual_keys([other], _TARGET)]
    for other in others:
        if usual_keys([other], f"{_OUTPUT}|{_TARGET}|text") or (not is_list and _are_alike(records, key, other)):
            raise _two_keys(records, "text", key, other)
        if usual_keys([other], _LIKE_OUTPUT) and _length_ratio(records, key, other) > 0.5:
            raise _two_keys(records, "text", key, other)
    if as_long := [other for other in others if _is_as_long(records, key, other)]:
        records.file.warn(f'the candidates are read from "{key}". If not so, give --field text={as_long[0]}.')
    return [key]


def reference_keys(records: RecordFile) -> list[str]:
    """An output serves as the reference only in a file that has no other translation."""
    if keys := records.named("ref") or usual_keys(records.keys, _REFERENCE) or records.layout_keys("ref"):
        return keys
    usual = (usual_keys(records.keys, pattern) for pattern in (_GOLD, _TARGET))
    keys = next(filter(None, ([key for key in keys if _texts(records, key).strip()] for keys in usual)), [])
    keys = keys or usual_keys(records.keys, _TARGET) or records.named("text") or usual_keys(records.keys, "translation")
    keys = keys or next(iter(records.usual("text")), []) or usual_keys(records.keys, "labels?")
    if not keys:
        raise records.unclear('has no "ref", nor another usual name for it', "ref")
    key, is_named = keys[0], keys == records.named("text")
    others = [other for other in _other_texts(records, key) if other not in keys]
    is_output = is_named or not usual_keys([key], f"{_GOLD}|{_TARGET}|translation|text")
    labels = [other for other in usual_keys(others, "labels?") if _may_be_text(records, other)]
    long_labels = [other for other in labels if _length_ratio(records, key, other) > 0.5]
    if is_output and long_labels:
        return long_labels[:1]
    labels = labels if is_output else long_labels  # a short one may name a group
    if rivals := labels or ([] if is_named else keys[1:]):
        raise _two_keys(records, "ref", key, rivals[0])
    if usual_keys([key], f"{_GOLD}|{_TARGET}"):
        return keys
    for other in others:
        if not is_output and usual_keys([other], _LIKE_OUTPUT + "|" + _OUTPUT):
            continue
        is_another_text = is_output and not is_named and 0.5 < _length_ratio(records, key, other) < 2
        if _are_alike(records, key, other) or (is_another_text and _may_be_text(records, other)):
            raise _two_keys(records, "ref", key, other)
    return keys


def _two_keys(records: RecordFile, role: str, key: str, other: str) -> InputError:
    hint = f"Name the right one with --field {role}={key} or --field {role}={other}."
    noun = "reference" if role == "ref" else role
    return records.file.error(f"has two keys that could be the {noun} ({listed([key, other])})", None, hint)


def _other_texts(records: RecordFile, key: str) -> list[str]:
    """The keys with other strings than this one's, unless their name or `--field` gives them another role."""
    taken = {records.find(name) for role, name in records.file.selection.all_fields if role != "text"}
    taken |= {*usual_keys(records.keys, _NO_TRANSLATION), *records.id_keys}
    own = _texts(records, key)
    others = (other for other in records.keys if other not in taken and not records.is_numeric(other))
    return [other for other in others if (texts := _texts(records, other)).strip() and texts != own]


def _may_be_text(records: RecordFile, key: str) -> bool:
    """Names of systems, languages and domains come again and again, and texts hardly do."""
    values = _column(records, key)
    is_name = usual_keys([key], "|".join([*USUAL_KEYS["system"], "domain|category|genre", r"\w*(id|lang\w*)"]))
    return not is_name and 2 * len(set(values)) > len(values) and not re.match(r"\d{4}-\d\d-", values[0])


def _is_as_long(records: RecordFile, key: str, other: str) -> bool:
    """Whether the other key has sentences of about the same length."""
    texts = _texts(records, other)
    return 0.5 < _length_ratio(records, key, other) < 2 and (" " in texts or not texts.isascii())


def _length_ratio(records: RecordFile, key: str, other: str) -> float:
    return len(_texts(records, other)) / max(1, len(_texts(records, key)))


def _are_alike(records: RecordFile, key: str, other: str) -> bool:
    shared = total = 0
    for pair in zip(_column(records, key), _column(records, other), strict=True):
        first, second = ({text[at : at + 3] for at in range(min(len(text), 500) - 2)} for text in pair)
        if first and second:
            shared, total = shared + 2 * len(first & second), total + len(first) + len(second)
    return shared > _SHARED_TRIGRAMS * total


def _texts(records: RecordFile, key: str) -> str:
    return "".join(_column(records, key))


def _column(records: RecordFile, key: str) -> list[str]:
    """For each of the first records, the longest string in the key's value."""
    return [max(_strings(value_at(record, key)), key=len, default="") for _, record in records.first[:_SAMPLE]]


def _strings(value: Any) -> Iterator[str]:
    waiting = [value]
    while waiting:
        if isinstance(item := waiting.pop(), str):
            yield item
        elif isinstance(item, dict | list):
            waiting += item.values() if isinstance(item, dict) else item
