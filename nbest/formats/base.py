"""An open file as the readers see it, and the helper with which line-by-line readers make Rows."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import chain, islice

import numpy as np

from nbest.errors import InputError, listed, log
from nbest.files import limits
from nbest.files.reading import Encodings, FilePath, count_lines, describe, iter_chunks, split_lines
from nbest.formats.numbers import is_number
from nbest.formats.rows import Rows
from nbest.pool.columns import Columns, Entries
from nbest.pool.texts import Texts

_SAMPLE_LINES = 200
_LINE_BREAK = re.compile(r"\r?\n")


class OpenedFile:
    """A file that is read once, as a pipe must be, but whose start can be looked at first."""

    def __init__(
        self,
        path: FilePath,
        encoding: Encodings | str | None = None,
        nbest_size: int | None = None,
        jobs: int | None = None,
    ) -> None:
        self.path, self.nbest_size, self.jobs = path, nbest_size, jobs
        self._chunks = iter_chunks(path, encoding)
        self.head = next(self._chunks, b"")
        """The first chunk."""
        self._joined_lines = False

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

    def error(self, problem: str, line: int | None, cure: str) -> InputError:
        return InputError(problem, path=self.path, line=line, cure=cure)

    def unexpected(self, expected: str, found: object, line: int) -> InputError:
        shown = repr(found) if len(repr(found)) <= 70 else f"{repr(found)[:70]}..."
        cure = "Correct the line, or name the file's format with --input-format."
        return self.error(f"expected {expected}, found {shown}", line, cure)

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

    def one_line(self, text: str, line: int) -> str:
        """Text from JSON may hold line breaks, which would add lines to the output."""
        if "\n" in text and not self._joined_lines:
            self._joined_lines = True
            log.warning("%s, line %d: line breaks inside a text are read as blanks", describe(self.path), line)
        return join_lines(text)


def join_lines(text: str) -> str:
    return _LINE_BREAK.sub(" ", text) if "\n" in text else text


class RowBuilder:
    """Collects candidates one by one. The first that has scores fixes the dense columns for the whole file."""

    def __init__(self, file: OpenedFile) -> None:
        self._file = file
        self._names: dict[str, None] | None = None
        self._first_line = 0
        self._rows: list[tuple[str, int, int, list[float] | None]] = []
        self._sparse: dict[str, int] = {}
        self._entries: list[tuple[int, int, float]] = []

    def __len__(self) -> int:
        return len(self._rows)

    def add(
        self,
        text: str,
        segment: int,
        line: int,
        dense: Mapping[str, float] | None,
        sparse: Mapping[str, float] | None = None,
    ) -> None:
        """`dense` is None for a line without scores among lines that have them."""
        if dense is not None and self._names is None:
            self._file.check_width(len(dense), line)
            self._names, self._first_line = dict.fromkeys(dense), line
        names = self._names or {}
        if dense is not None and dense.keys() != names.keys():
            problem = f"has the scores [{listed(dense)}], but line {self._first_line} has [{listed(names)}]"
            raise self._file.error(problem, line, "Give every candidate the same scores.")
        for name, value in (sparse or {}).items():
            self._entries.append((len(self._rows), self._sparse.setdefault(name, len(self._sparse)), value))
        self._rows.append((text, segment, line, None if dense is None else [dense[name] for name in names]))

    def flush(self) -> Iterator[Rows]:
        """The candidates added since the last call, if any."""
        if not self._rows:
            return
        texts, segments, lines, values = zip(*self._rows, strict=True)
        names = self._names = self._names or {}
        table = np.array([[np.nan] * len(names) if row is None else row for row in values], np.float64)
        entries = Entries(*map(np.array, zip(*self._entries, strict=True)))
        columns = Columns(len(texts), dict(zip(names, table.T.copy(), strict=True)), tuple(self._sparse), entries)
        self._rows, self._sparse, self._entries = [], {}, []
        unscored = np.array([row is None for row in values])
        yield Rows(Texts.of(texts), np.array(segments), np.array(lines), columns, unscored=unscored)
