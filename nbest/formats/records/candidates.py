"""Records as a system's candidates: a text or a list of them in each, and every other number a column."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from os.path import realpath
from typing import Any, NamedTuple

import numpy as np

from nbest.errors import counted, listed
from nbest.formats.base import is_number
from nbest.formats.fields import LISTS, USUAL_KEYS, plain_name, usual_keys
from nbest.formats.jsonl import text_of
from nbest.formats.records.completions import SCORES, choice_scores, is_choice, is_response
from nbest.formats.records.reader import Numbered, RecordFile
from nbest.formats.records.values import ABSENT, is_missing, list_in, parallel_lists, value_at
from nbest.formats.replies import Reply, is_one_reply, is_only_text, read_replies, split_reasoning, with_stop_reason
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
    origin: Origin | None
    cut_off: bool = False
    had_reasoning: bool = False


def is_numbered_list(records: RecordFile) -> bool:
    """Whether this is a list as `features --format jsonl` writes it, whose `id` is the segment's number from 0."""
    if records.separator or any(records.named(role) not in ([], [role]) for role in ("id", "text")):
        return False
    if records.layout or records.named("system") or records.file.selection.is_by_position:
        return False
    first = records.first[0][1]
    if first.keys() & {"translation", "translations"} and not records.named("text"):  # `text` is then the source
        return False
    number = first.get("id")
    is_whole = type(number) in (int, float) or (isinstance(number, str) and number.isascii() and number.isdigit())
    return is_whole and (isinstance(text := first.get("text", 0), str) or is_missing(text))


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
        self._unread = {key, *records.id_keys, *records.ignored_keys}
        if not self._is_list:
            self._unread |= {*usual_keys(records.keys, _NO_FEATURE), *records.named("doc"), *records.named("by")}
            words = [column for column in records.keys if records.separator and not records.is_numeric(column)]
            if scores := [column for column in usual_keys(words, r"(\w+_)?(score|logprob)") if column != key]:
                self._warn_not_features(scores)
            self._unread.update(words)
        if is_ranked_list(records):
            self._unread |= {"system", "scores", "source"}
        self._unread.discard(self._total)
        metric_keys = [name for path, name in self._file.selection.metric_keys if path == realpath(self._file.path)]
        self._unread.update(filter(None, map(records.find, metric_keys)))
        self._has_choices = False
        self._has_list_cells = bool(records.separator and (usual_keys([key], LISTS) or records.has_lists(key)))
        self._is_flat = len(self._path) == 1 and not self._has_list_cells
        self.origins: list[Origin | None] | None = [] if keep_origins else None
        """The origin of each row so far, by its `position`."""

    @property
    def shape(self) -> RecordShape:
        records = self.records
        is_nested = len(self._path) > 1 or any(isinstance(r.get(self.key), dict | list) for _, r in records.first)
        return RecordShape(records.keys, records.id_keys, str(self._path[0]), is_nested, records.separator)

    def rows(self, batches: Callable[[], Iterable[Numbered]], place: Callable[[Record, int], int]) -> Iterator[Rows]:
        """`place` gives the segment of a record and its line. A failed request has no row."""
        rows, dense = RowBuilder(self._file), None
        lines: dict[str, list[int]] = {"failed": [], "cut": [], "reasoning": []}
        for index, batch in enumerate(batches()):
            by_record = [self.unpack(record, line, place(record, line)) for line, record in batch]
            lines["failed"] += [line for (line, _), unpacked in zip(batch, by_record, strict=True) if not unpacked]
            if not (candidates := [candidate for unpacked in by_record for candidate in unpacked]):
                continue
            if dense is None:
                later = chain.from_iterable(islice(batches(), index + 1, None)) if self.records.is_held else ()
                dense = self._dense_keys(candidates, (c for line, r in later for c in self.unpack(r, line)))
            for candidate in candidates:
                rows.add(candidate.text, candidate.segment, candidate.line, *self._columns(candidate, dense))
            lines["cut"] += [candidate.line for candidate in candidates if candidate.cut_off]
            lines["reasoning"] += [candidate.line for candidate in candidates if candidate.had_reasoning]
            cut_off = np.array([candidate.cut_off for candidate in candidates])
            if self.origins is not None:
                self.origins += [candidate.origin for candidate in candidates]
            for made in rows.flush():
                yield replace(made, unscored=cut_off if made.unscored is None else cut_off | made.unscored)
        if failed := lines["failed"]:
            self._file.warn(
                f"there is no text in {counted(len(failed), 'record')}, perhaps because a request failed", failed[0]
            )
        if cut := lines["cut"]:
            self._file.warn(
                f"the text is cut off in {counted(len(cut), 'choice')}. Such a choice loses to any complete one", cut[0]
            )
        if reasoned := lines["reasoning"]:
            self._file.warn(
                f"left out the reasoning before the answer in {counted(len(reasoned), 'text')}", reasoned[0]
            )

    def unpack(self, record: Record, line: int, segment: int = 0) -> list[_Candidate]:
        """A record's candidates, of which a failed request has none."""
        value, layout = value_at(record, self.key), self.records.layout
        may_fail = bool(layout and layout.is_batch) or (not self._is_list and bool(record.get("error")))
        if (may_fail and value is ABSENT) or (not self._is_list and record.get("error") and not value):
            return []
        if value is ABSENT:
            raise self.records.lacks(self.key, line)
        if self._is_list and not self.records.is_held and is_missing(value):
            text_of(self._file, value, self.key, line)  # a list that is streamed cannot say how long it is
        shared = {key: field for key, field in record.items() if key not in self._unread}
        if isinstance(value, str) and self._is_flat and is_only_text(value, record):  # the usual case, and a hot one
            origin = None if self.origins is None else Origin(record, self._path)
            return [_Candidate(line, segment, value, shared, origin)]
        cell = list_in(value) if self._has_list_cells else None
        if cell is None and self._has_list_cells and value.startswith(("['", '["')):
            raise self._file.error(f'has a broken or shortened list as "{self.key}"', line, "Save it as JSON Lines.")
        holders = [value_at(record, ".".join(map(str, self._path[:size]))) for size in range(1, len(self._path))]
        candidates = []
        try:
            for reply, path, values in self._replies(
                value if cell is None else cell, self._path, shared, line, may_fail
            ):
                if reply.choice is not None:
                    self._has_choices = True
                    score = {key: reply.choice[key] for key in reply.choice if key == "score"}
                    values = choice_scores(self._file, reply.choice, line) | values | score
                for holder in (values, record, *holders):
                    reply = with_stop_reason(reply, holder) if isinstance(holder, dict) else reply
                origin = Origin(record, (*path, *reply.path) if cell is None else self._path)
                had_reasoning = bool(reply.reasoning) and origin.value != reply.answer
                candidates.append(
                    _Candidate(line, segment, reply.answer, values, origin, reply.is_cut_off, had_reasoning)
                )
        except RecursionError:
            raise self._file.error("is nested deeper than can be read", line, "Write flat objects.") from None
        return candidates

    def _replies(
        self, value: Any, path: Path, values: Record, line: int, may_fail: bool
    ) -> Iterator[tuple[Reply, Path, Record]]:
        """Each text in a value, with the path that its own path continues, and the values beside it."""
        if isinstance(value, str):
            yield split_reasoning(value), path, values
        elif isinstance(value, list) and not is_one_reply(value):
            beside = parallel_lists(values, len(value))
            for place, item in enumerate(value):
                own = values | {key: field[place] for key, field in beside.items()}
                yield from self._replies(item, (*path, Pick(place)), own, line, may_fail)
        elif isinstance(value, dict) and (key := self._text_key_in(value)):
            if not is_choice(value):
                values = values | {name: item for name, item in value.items() if name not in (key, "index", "id")}
            for reply, inner, _ in self._replies(value[key], (*path, key), values, line, may_fail):
                yield with_stop_reason(reply, value)._replace(choice=value if is_choice(value) else None), inner, values
        elif isinstance(value, dict | list):
            replies = read_replies(value)
            if not (replies or may_fail or isinstance(value, list) or is_response(value)):
                raise self.records.unclear(f'has an object as "{self.key}", and no usual name for a text in it', "text")
            yield from ((reply, path, values) for reply in replies)
        elif not is_missing(value):
            text_of(self._file, value, self.key, line)

    def _text_key_in(self, item: Record) -> str | None:
        """The key of a string that stands right in this object, if it has a usual name."""
        if isinstance(item.get("message"), dict) or "status_code" in item:
            return None
        keys = next(filter(None, (usual_keys(item, pattern) for pattern in (*USUAL_KEYS["text"], "content"))), [])
        keys = [key for key in keys if not isinstance(item[key], dict | list)]
        if len({item[key] for key in keys if isinstance(item[key], str)}) > 1:
            raise self.records.unclear(f'has several texts inside "{self.key}" ({listed(keys)})', "text")
        return keys[0] if keys else None

    def _dense_keys(self, candidates: list[_Candidate], later: Iterable[_Candidate]) -> list[str]:
        """The numbers that all candidates have. A score is never sparse: 0 would be the best there is.

        `later` has the rest of the file, unless that is streamed. It is read only if the first candidates have numbers.
        """
        records = [candidate.values for candidate in candidates]
        has_numbers = any(value is None or type(value) in (int, float) for r in records for value in r.values())
        present, numeric, size = Counter[str](), set[str](), 0
        for record in chain(records, (candidate.values for candidate in later) if has_numbers else ()):
            present.update(key for key in record if key != "sparse")
            numeric.update(key for key, value in record.items() if type(value) in (int, float))
            size += 1
        scores = present.keys() & {*_SCORES, self._total, *(SCORES if self._has_choices else ())}
        if self._is_list:
            numeric |= {key for key in present if all(record.get(key, "") is None for record in records)}
        else:
            scores |= set(usual_keys(numeric, "scores?|logprobs"))
        numeric |= present.keys() if self.records.separator else scores
        if self._total != TOTAL:
            numeric.discard(TOTAL)
        whole = scores | {key for key in present if present[key] == size or self.records.separator}
        dense = [key for key in present if key in numeric & whole]
        if partial := sorted(numeric.difference(dense, ["sparse"])):
            self._file.warn(f"lines without {listed(partial)} count it as 0")
        unread = [key for key, value in records[0].items() if key in present.keys() - numeric and _hides_numbers(value)]
        if ignored := unread if self._is_list else usual_keys(unread, r"\w*(score|prob)\w*"):
            self._warn_not_features(ignored)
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
        numbers = {}
        for key in dense:
            if type(number := values.get(key)) is not float:
                number = records.number(records.value(values, key, line), key, line)
            numbers[self._name(key)] = number
        if len(values) > len(dense):
            named = values.get("sparse", {})
            if not isinstance(named, dict) or any(key in named for key in dense):
                raise self._file.unexpected('an object of further features as "sparse"', named, line)
            rest = {key: n for key, n in values.items() if type(n) in (int, float) and key not in (*dense, TOTAL)}
            sparse |= {key: records.number(value, key, line) for key, value in (rest | named).items()}
        return numbers, sparse

    def _warn_not_features(self, keys: list[str]) -> None:
        self._file.warn(f"these are not read as features, because a feature must be a single number: {listed(keys)}")

    def _name(self, key: str) -> str:
        """A table's columns are the same in any letter case."""
        return TOTAL if key == self._total else plain_name(key) if self.records.separator else key


def _hides_numbers(value: object) -> bool:
    return isinstance(value, dict | list) or (isinstance(value, str) and bool(is_number(value)))
