"""The types that score readers share. A reader takes a query, and returns a sheet for each system in the file."""

import math
import re
from array import array
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from nbest.compute.arrays import Floats, Ints
from nbest.formats.base import NUMBER, OpenedFile, Reporter

MISSING = r"(?ai:none|null|#?n/?a)"
SCORE = rf"(?:{NUMBER}|{MISSING})"
"""Patterns without groups."""

_is_missing = re.compile(rf"\s*+{MISSING}?\s*+").fullmatch


@dataclass(frozen=True, eq=False)
class ScoreBatch:
    values: Floats
    """(rows, columns) as they are in the file, NaN where missing."""
    lines: Ints
    """(rows,) from 1, or 0 where the line is not known."""
    texts: Sequence[str | None] = ()
    """The text that each row scored, if the file repeats it."""
    ids: Sequence[str] = ()
    optional: bool = False
    """True for the blank lines at the end of a file. They are missing scores if the system has lines for them."""
    paragraphs: Mapping[int, Floats] = field(default_factory=dict)
    """By row, the score of each paragraph or sentence, where the row's value is the mean of those."""
    raters: Sequence[str] = ()
    """Who gave each row, if the file says so."""


@dataclass(eq=False)
class ScoreFile:
    """What the sheets of one file share: how it was read, and from which number its ids count."""

    reporter: Reporter
    keys: Mapping[str, str] = field(default_factory=dict)
    """The key of each role."""
    layout: str = ""
    first_id: int | None = None
    """The id of the first segment, once the format, a flag or the ids themselves have shown it."""
    last_id: int = 0
    sheets: Sequence["Sheet"] = ()
    repeats: list[int] = field(default_factory=list)
    """The lines in which a rater rates a translation again."""
    other_test_sets: bool = False
    """Ids that no segment has are to be expected."""
    is_first_id_guessed: bool = False
    """The ids are taken to count from 1, which only a row for the last segment or a repeated text can prove."""

    @cached_property
    def ids(self) -> list[str]:
        """The distinct ids of all its sheets."""
        return list(dict.fromkeys(name for sheet in self.sheets for batch in sheet.batches for name in batch.ids))


@dataclass(frozen=True, eq=False)
class Sheet:
    """One system's scores: a row for each of its candidate lines, unless the rows have ids."""

    batches: Iterable[ScoreBatch]
    """There is only one batch if the rows have ids or are `by_segment`."""
    lower_is_better: bool = False
    saw_references: bool = False
    exact_texts: bool = True
    """If False, a text that differs from the candidate is no error: it may be tokenized, or be another text."""
    by_segment: bool = False
    """The rows are in the source's order."""
    file: ScoreFile | None = None
    """None for bare numbers, of which there is nothing to say."""


Sheets = dict[str, Sheet]
"""The keys are the systems' names in the file, or "" if it names none."""


@dataclass(frozen=True)
class ScoreQuery:
    name: str
    """The name of the feature or metric. It may select one of a file's columns."""
    systems: Sequence[str]
    ids: Collection[str] | None
    """The segments' ids in their order, then those that `--where` leaves out. None if they are only numbered."""
    by_paragraph: bool = False
    """Whether several numbers in a row are for the paragraphs of one candidate, and not columns or candidates."""


ScoreFormat = Callable[[OpenedFile, ScoreQuery], Sheets | None]
"""For a file of another format, it returns None and has looked only at the start."""


class BatchBuilder:
    def __init__(self) -> None:
        self._values, self._lines = array("d"), array("q")
        self._texts: list[str | None] = []
        self._ids: list[str] = []
        self._paragraphs: dict[int, Floats] = {}

    def __len__(self) -> int:
        return len(self._lines)

    def add(self, line: int, *values: float, text: str | None = None, name: str | None = None) -> None:
        """`name` is the id, which all rows have or none."""
        if text is not None or self._texts:
            self._texts += [None] * (len(self) - len(self._texts)) + [text]
        if name is not None:
            self._ids.append(name)
        self._values.extend(values)
        self._lines.append(line)

    def add_paragraphs(
        self, line: int, values: Sequence[float], text: str | None = None, name: str | None = None
    ) -> None:
        """A row for a text that has a score for each paragraph."""
        self._paragraphs[len(self)] = np.array(values, np.float64)
        known = [value for value in values if not math.isnan(value)]
        self.add(line, sum(known) / len(known) if known else np.nan, text=text, name=name)

    def batch(self, raters: Sequence[str] = ()) -> ScoreBatch:
        values = np.array(self._values).reshape(len(self), -1)
        return ScoreBatch(
            values, np.array(self._lines), self._texts, self._ids, paragraphs=self._paragraphs, raters=raters
        )


def or_nan(value: Any) -> Any:
    """NaN for each way to write that a score is missing, and any other value as it is."""
    return np.nan if value is None or (isinstance(value, str) and _is_missing(value)) else value
