"""What every format builds on: an open file, numbers as programs print them, and the record of a format."""

import re
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any, TextIO

from nbest.errors import InputError, log
from nbest.files import limits
from nbest.files.reading import Encodings, FilePath, count_lines, describe, iter_chunks, split_lines
from nbest.formats.fields import Selection
from nbest.pool.pool import SystemList

NUMBER = r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|(?ai:inf(?:inity)?|nan))"
"""A pattern without groups. Python's `float` would also accept `1_0` and non-ASCII digits."""
is_number = re.compile(NUMBER).fullmatch

_SAMPLE_LINES = 200


@dataclass(frozen=True)
class Format:
    name: str
    """The name that `--input-format` takes."""
    read: Callable[["OpenedFile"], Any]
    """Yields non-empty Rows in file order, unless `markup` or `records` is set. Without ids, a line is a segment."""
    recognises: Callable[["OpenedFile"], bool] | None = None
    """Looks at the file's start, and raises `file.undecided` if unsure. Without it, the format must be named."""
    write: Callable[[TextIO, SystemList, int], None] | None = None
    """Its last argument is the id of the first segment."""
    markup: bool = False
    """`read` returns a Markup, whose segments have a document and an id. It may hold a source and references."""
    records: bool = False
    """`read` returns a RecordFile, which can serve in any role."""
    first_id: int | None = None
    """The id of the first segment, in a format that has ids."""
    blocks: bool = False
    """Each segment has `--nbest-size` lines."""
    log_total: bool = False
    """The total is a log-probability, so never above 0."""


class Reporter:
    """Notices, warnings and errors about one input. No message is logged twice."""

    def __init__(self, path: FilePath) -> None:
        self.path, self._logged = path, set[str]()

    def notice(self, message: str) -> None:
        if message not in self._logged:
            self._logged.add(message)
            log.info("%s: %s", describe(self.path), message)

    def warn(self, message: str, line: int | None = None, kind: str = "") -> None:
        """Of the warnings that share a `kind`, only the first is logged."""
        if (kind or message) not in self._logged:
            self._logged.add(kind or message)
            log.warning("%s%s: %s", describe(self.path), f", line {line}" if line else "", message)

    def say_how_read(self, amount: str, keys: Mapping[str, str], matched: str, layout: str = "") -> None:
        """The one notice for a file of records or scores: `read 4 segments (text from "mt"), matched by "id"`.

        `keys` gives the key of each role, and `layout` the name of the tool whose layout was recognised.
        """
        roles = ", ".join(f'{role} from "{key}"' for role, key in keys.items())
        details = "; ".join(filter(None, [layout and f"{layout} layout", roles]))
        self.notice(f"read {amount}{f' ({details})' if details else ''}, {matched}")

    def error(self, problem: str, line: int | None, hint: str) -> InputError:
        return InputError(problem, path=self.path, line=line or None, hint=hint)


class OpenedFile(Reporter):
    """A file that is read once, as a pipe must be, but whose start can be looked at first."""

    def __init__(
        self,
        path: FilePath,
        encoding: Encodings | str | None = None,
        nbest_size: int | None = None,
        jobs: int | None = None,
        selection: Selection | None = None,
        role: str = "score",
    ) -> None:
        """`role` is one of `--field`'s, and "text" for a system."""
        super().__init__(path)
        self.selection, self.role, self.nbest_size, self.jobs = selection or Selection(), role, nbest_size, jobs
        self._chunks = iter_chunks(path, encoding)
        self.head = next(self._chunks, b"")
        """The first chunk."""
        self.segment_ids: Container[str] = ()
        """For a file of scores, the segments' ids. A last row called `total` is no sum if that is one of them."""

    @cached_property
    def sample(self) -> list[str]:
        """The first lines that are not blank."""
        lines = (match[0].decode() for match in re.finditer(rb"[^\n]+", self.head))
        return list(islice(filter(str.strip, lines), _SAMPLE_LINES))

    def mostly(self, pattern: str) -> bool:
        """Whether most lines of the sample start with this pattern, so that a damaged line hides no format."""
        return 2 * sum(map(bool, map(re.compile(pattern).match, self.sample))) > len(self.sample)

    def chunks(self) -> Iterator[tuple[int, bytes]]:
        """Each chunk of whole lines, with the number of its first line."""
        line = 1
        for chunk in chain([self.head] if self.head else [], self._chunks):
            yield line, chunk
            line += count_lines(chunk)

    def batches(self) -> Iterator[list[tuple[int, str]]]:
        """The numbered lines of each chunk."""
        return (list(enumerate(split_lines(chunk), first)) for first, chunk in self.chunks())

    def lines(self) -> Iterator[tuple[int, str]]:
        return chain.from_iterable(self.batches())

    def undecided(self, problem: str, hint: str) -> InputError:
        flag = {"text": "", "score": "", "doc": "docs="}.get(self.role, f"{self.role}=")
        return self.error(problem, None, f"{hint} If it is plain text, give --input-format {flag}plain.")

    def unexpected(self, expected: str, value: object, line: int) -> InputError:
        shown = repr(value) if len(repr(value)) <= 70 else f"{repr(value)[:70]}..."
        hint = "Correct the line, or name the file's format with --input-format."
        return self.error(f"expected {expected}, found {shown}", line, hint)

    def segment_id(self, text: str, line: int, first_id: int = 0) -> int:
        """The segment, from 0, that an id stands for."""
        if not (text.isascii() and text.isdigit()):
            raise self.unexpected("a segment id", text, line)
        digits = text.lstrip("0") or "0"
        if len(digits) > 18 or int(digits) > limits.SEGMENT_ID:
            problem = f"segment id {digits[:30]} is above the limit of {limits.SEGMENT_ID:,}"
            raise self.error(problem, line, f"Number the segments from {first_id}.")
        if int(digits) < first_id:
            raise self.unexpected(f"a segment id of {first_id} or more", text, line)
        return int(digits) - first_id

    def number(self, text: str, line: int) -> float:
        if not is_number(text.strip(" ")):
            raise self.unexpected("a number", text, line)
        return float(text)

    def check_width(self, features: int, line: int) -> None:
        if features > limits.DENSE_FEATURES:
            problem = f"has {features:,} dense features, above the limit of {limits.DENSE_FEATURES:,}"
            raise self.error(problem, line, "Write the rare ones as sparse features.")


def format_number(value: float) -> str:
    """The shortest text that reads back as the same value."""
    return repr(float(value)).removesuffix(".0")
