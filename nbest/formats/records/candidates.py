"""Records as a system's candidates: a text or a list of them in each, and every other number a column."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from os.path import realpath
from typing import Any, NamedTuple

import numpy as np

from nbest.errors import counted, listed
from nbest.formats.base import is_number
from nbest.formats.fields import LISTS, USUAL_KEYS, plain_name, usual_keys
from nbest.formats.jsonl import text_of
from nbest.formats.records.completions import SCORES, choice_scores, find_choices, is_choice, is_cut_off
from nbest.formats.records.reader import Numbered, RecordFile, parallel_lists, value_at
from nbest.formats.rows import RowBuilder, Rows
from nbest.pool.origins import Origin, Path, Pick, Record, RecordShape
from nbest.pool.pool import CUT_OFF, TOTAL

_SCORES = (TOTAL, "logprob")
_NO_FEATURE = "|".join([*USUAL_KEYS["id"], *USUAL_KEYS["doc"], r"unnamed:_\d+|\d+|created|status_code"])


class _Candidate(NamedTuple):
    line: int
    segment: int
    text: str
    values: Record
    """The values that may become its columns."""
    origin: Origin
    cut_off: bool = False


def is_numbered_list(records: RecordFile) -> bool:
    """Whether this is a list as `features --format jsonl` writes it, whose `id` is the segment's number from 0."""
    if records.separator or any(records.named(role) not in ([], [role]) for role in ("id", "text")):
        return False
    first = records.first[0][1]
    if first.keys() & {"translation", "translations"} and not records.named("text"):  # `text` is then the source
        return False
    number = first.get("id")
    is_whole = type(number) in (int, float) or (isinstance(number, str) and number.isascii() and number.isdigit())
    return is_whole and isinstance(first.get("text", 0), str | None)


def is_ranked_list(records: RecordFile) -> bool:
    """Whether `combine --format jsonl` wrote this. Its `system` and `scores` only say where a text came from."""
    return records.keys[:4] == ["id", "text", "system", "scores"] and isinstance(
        records.first[0][1].get("scores"), dict
    )


class CandidateReader:
    def __init__(self, records: RecordFile, key: str, keep_origins: bool = False) -> None:
        """`key` names the field that holds the text."""
        self.records, self._file, self.key = records, records.file, key
        self._path: Path = (key,) if key in records.keys else tuple(key.split("."))
        self._is_list = is_numbered_list(records)
        self._total = [*records.named("total"), *usual_keys([] if self._is_list else records.keys, TOTAL), TOTAL][0]
        self._unread = {key, *records.id_keys}
        if not self._is_list:
            self._unread |= {*usual_keys(records.keys, _NO_FEATURE), *records.named("doc"), *records.named("by")}
            self._unread |= {column for column in records.keys if records.separator and not records.is_numeric(column)}
        if is_ranked_list(records):
            self._unread |= {"system", "scores", "source"}
        self._unread.discard(self._total)
        metric_keys = [name for path, name in self._file.selection.metric_keys if path == realpath(self._file.path)]
        self._unread.update(filter(None, map(records.find, metric_keys)))
        self._has_choices = False
        self.origins: list[Origin] | None = [] if keep_origins else None
        """The origin of each row so far, by its `position`."""

    @property
    def shape(self) -> RecordShape:
        records = self.records
        is_nested = len(self._path) > 1 or any(isinstance(r.get(self.key), dict | list) for _, r in records.first)
        return RecordShape(records.keys, records.id_keys, str(self._path[0]), is_nested, records.separator)

    def rows(self, batches: Iterable[Numbered], place: Callable[[Record, int], int]) -> Iterator[Rows]:
        """`place` gives the segment of a record and its line. A failed request has no row."""
        rows, dense = RowBuilder(self._file), None
        for batch in batches:
            by_record = [self._unpack(record, line, place(record, line)) for line, record in batch]
            if failed := [line for (line, _), unpacked in zip(batch, by_record, strict=True) if not unpacked]:
                self._file.warn(f"no text in {counted(len(failed), 'record')}, as when a request fails", failed[0])
            if not (candidates := [candidate for unpacked in by_record for candidate in unpacked]):
                continue
            dense = self._dense_keys(candidates) if dense is None else dense
            for candidate in candidates:
                rows.add(candidate.text, candidate.segment, candidate.line, *self._columns(candidate, dense))
            cut_off = np.array([candidate.cut_off for candidate in candidates])
            if cut_off.any():
                message = f"{counted(cut_off.sum(), 'choice')} cut off; such a choice loses to any that is whole"
                self._file.warn(message, candidates[cut_off.argmax()].line)
            if self.origins is not None:
                self.origins += [candidate.origin for candidate in candidates]
            for made in rows.flush():
                yield replace(made, unscored=cut_off if made.unscored is None else cut_off | made.unscored)

    def _unpack(self, record: Record, line: int, segment: int) -> list[_Candidate]:
        if not self._is_list and record.get("error") and not value_at(record, self.key, None):
            return []
        value, path = self.records.value(record, self.key, line), self._path
        shared = {key: field for key, field in record.items() if key not in self._unread}
        if self.records.separator and value.startswith("[") and usual_keys([self.key], LISTS):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):  # as pandas writes a list
                texts = [text_of(self._file, text, self.key, line) for text in ast.literal_eval(value)]
                return [_Candidate(line, segment, text, shared, Origin(record, path)) for text in texts]
        if isinstance(value, str) or (self._is_list and not isinstance(value, list)):
            text, cut_off = text_of(self._file, value, self.key, line), not self._is_list and is_cut_off(record)
            return [_Candidate(line, segment, text, shared, Origin(record, path), cut_off)]
        if isinstance(value, dict) and (inner := find_choices(value)) is not None:
            value, path = value_at(value, ".".join(map(str, inner))) if inner else None, (*path, *inner)
        items: list[tuple[Any, Path, Record]] = [(value, path, shared)]
        if isinstance(value, list):
            beside = parallel_lists(shared, len(value))
            items = [
                (item, (*path, Pick(place)), shared | {key: field[place] for key, field in beside.items()})
                for place, item in enumerate(value)
            ]
        candidates = (self._read_item(item, line, segment, values, Origin(record, at)) for item, at, values in items)
        return [candidate for candidate in candidates if candidate]

    def _read_item(self, item: Any, line: int, segment: int, values: Record, origin: Origin) -> _Candidate | None:
        cut_off = False
        if isinstance(item, dict):
            keys = [key for pattern in (*USUAL_KEYS["text"], "content") for key in usual_keys(item, pattern)]
            inner = ("message", "content") if isinstance(item.get("message"), dict) else tuple(keys[:1])
            if not inner:
                raise self.records.unclear(f'has an object as "{self.key}", and no usual name for a text in it', "text")
            if is_choice(item):
                self._has_choices, cut_off = True, is_cut_off(item)
                values = values | {key: item[key] for key in item if key == "score"}
                values = choice_scores(self._file, item, line) | values
            else:
                values = values | {key: value for key, value in item.items() if key not in (*inner, "index", "id")}
            item, origin = value_at(item, ".".join(inner), None), replace(origin, text=(*origin.text, *inner))
        if item is None:
            return None
        return _Candidate(line, segment, text_of(self._file, item, self.key, line), values, origin, cut_off)

    def _dense_keys(self, candidates: list[_Candidate]) -> list[str]:
        """The numbers that all of the first candidates have. A score is never sparse: 0 would be the best there is."""
        records = [candidate.values for candidate in candidates]
        present = Counter(key for record in records for key in record if key != "sparse")
        numeric = {key for record in records for key, value in record.items() if type(value) in (int, float)}
        scores = present.keys() & {*_SCORES, self._total, *(SCORES if self._has_choices else ())}
        if self._is_list:
            numeric |= {key for key in present if all(record.get(key, "") is None for record in records)}
        else:
            scores |= set(usual_keys(numeric, "scores?|logprobs"))
        numeric |= present.keys() if self.records.separator else scores
        if self._total != TOTAL:
            numeric.discard(TOTAL)
        whole = scores | {key for key in present if present[key] == len(records) or self.records.separator}
        dense = [key for key in present if key in numeric & whole]
        if partial := sorted(numeric.difference(dense, ["sparse"])):
            self._file.warn(f"lines without {listed(partial)} count it as 0")
        unread = [key for key, value in records[0].items() if key in present.keys() - numeric and _hides_numbers(value)]
        if ignored := unread if self._is_list else usual_keys(unread, r"\w*(score|prob)\w*"):
            self._file.warn(f"not read, because a feature must be one bare number: {listed(ignored)}")
        if dense and not self._is_list and not self._has_choices:
            self._file.notice(f"read as features: {listed(dense)}")
        has_lists = len({candidate.segment for candidate in candidates}) < len(candidates)
        if has_lists and self._total not in dense and (unused := usual_keys(dense, r"\w*(score|prob)\w*")):
            hint = f"To rank them by {unused[0]}, call it `total` or give --field total={unused[0]}."
            self._file.notice(f"has no `total`, so the order of its candidates is the system's ranking. {hint}")
        return dense

    def _columns(self, candidate: _Candidate, dense: list[str]) -> tuple[dict[str, float] | None, dict[str, float]]:
        records, values, line = self.records, candidate.values, candidate.line
        sparse = {CUT_OFF: -np.inf} if candidate.cut_off else {}
        if self._has_choices and TOTAL in dense and TOTAL not in values:
            self._file.warn("a choice without log-probabilities loses to any that has them", line)
            return None, sparse
        numbers = {self._name(key): records.number(records.value(values, key, line), key, line) for key in dense}
        if len(values) > len(dense):
            named = values.get("sparse", {})
            if not isinstance(named, dict) or any(key in named for key in dense):
                raise self._file.unexpected('an object of further features as "sparse"', named, line)
            rest = {key: n for key, n in values.items() if type(n) in (int, float) and key not in (*dense, TOTAL)}
            sparse |= {key: records.number(value, key, line) for key, value in (rest | named).items()}
        return numbers, sparse

    def _name(self, key: str) -> str:
        """A table's columns are the same in any letter case."""
        return TOTAL if key == self._total else plain_name(key) if self.records.separator else key


def _hides_numbers(value: object) -> bool:
    return isinstance(value, dict | list) or (isinstance(value, str) and bool(is_number(value)))
