"""Strings in memory as systems and as the other streams of a data set."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from nbest.compute.arrays import group_of
from nbest.errors import InputError, log
from nbest.formats.rows import Rows
from nbest.loading.candidates import Listing
from nbest.pool.columns import Columns
from nbest.pool.pool import SystemList


def listing_in_memory(origin: str, system: Any, allow_missing: bool) -> Listing:
    """With `allow_missing`, None stands for a segment that the system failed on."""
    if not isinstance(system, SystemList):
        hint = "Give a path, or for each segment a string or a list of strings."
        if not isinstance(system, Iterable) or isinstance(system, Mapping | set | frozenset):
            raise InputError(f"is of type {type(system).__name__}", path=origin, hint=hint)
        segments = list(system)
        keep = keeps_line_ends(segments, origin)
        if all(isinstance(segment, str) for segment in segments):
            texts = checked_strings(segments, origin, hint, keep_line_ends=keep)
            return Listing(origin, _rows_of(SystemList.of(texts)), unit="segment")
        if any(segment is None for segment in segments):
            hint += " With allow_missing=True, None is a blank."
        lists = ([] if s is None and allow_missing else [s] if isinstance(s, str) else s for s in segments)
        system = SystemList.of([checked_strings(texts, origin, hint, keep_line_ends=keep) for texts in lists])
    return Listing(origin, _rows_of(system), first_id=0, segments=len(system.offsets) - 1, states_gaps=True)


def keeps_line_ends(segments: Sequence[Any], origin: str) -> bool:
    """False if several segments all end in a line break, as `readlines` leaves them. A file's last line may lack it."""

    def is_line(text: object) -> bool:
        if isinstance(text, list | tuple):
            return all(map(is_line, text))
        return isinstance(text, str) and (not text or _ends_line(text))

    ended = segments[: max(2, len(segments) - 1)]
    if len(segments) < 2 or not all(map(is_line, ended)) or all(text in ("", [], [""]) for text in ended):
        return True
    log.info("%s: dropped the line end that `readlines` leaves on each text", origin)
    return False


def _ends_line(text: str) -> bool:
    return text.find("\n") == len(text) - 1 >= 0


def _rows_of(candidates: SystemList) -> Iterator[Rows]:
    if size := len(candidates.texts):
        columns = Columns.of(candidates.columns, size, candidates.sparse)
        yield Rows(candidates.texts, group_of(candidates.offsets), np.arange(size) + 1, columns, candidates.scores)


def checked_strings(strings: Any, label: str, hint: str, blank: object = "", keep_line_ends: bool = False) -> list[str]:
    """`blank` is a value that also stands for an empty string."""
    if not isinstance(strings, Iterable) or isinstance(strings, Mapping | set | frozenset):
        raise InputError(f"expected strings, found {strings!r:.60}", path=label, hint=hint)
    lines = ["" if text is blank else text for text in strings]
    for index, text in enumerate(lines):
        if not isinstance(text, str):
            raise InputError(f"item {index} is {text!r:.60}, not a string", path=label, hint=hint)
        if not text.isascii() and text.encode(errors="replace").decode() != text:
            problem = f"item {index} holds half of a surrogate pair"
            raise InputError(problem, path=label, hint="Decode the text properly.")
    if lines and lines[0].startswith("\ufeff"):
        log.info("%s: dropped a byte-order mark", label)
        lines[0] = lines[0][1:]
    return lines if keep_line_ends else [text[:-1].removesuffix("\r") if _ends_line(text) else text for text in lines]
