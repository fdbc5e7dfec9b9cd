"""ARPA files, as KenLM, SRILM and IRSTLM write them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbest.compute.arrays import Bools, Bytes, Floats, Ints
from nbest.compute.progress import Advance, progress
from nbest.errors import InputError, log
from nbest.files.reading import EncodingError, FilePath, iter_chunks
from nbest.files.writing import open_output
from nbest.lm.decimals import format_entries, parse_decimals
from nbest.lm.model import END, IMPOSSIBLE, MARKERS, START, UNK, NgramModel, Ngrams
from nbest.pool.texts import Texts
from nbest.tokens.words import Tokenization, WordVocabulary, packed, split_words

MISSING_UNK_LOG10 = -100.0
"""KenLM's value for unknown words in a file without <unk>."""

_BLOCK_LINES = 1 << 16
_ROUNDING = 1e-4  # IRSTLM writes some probabilities of 1 as slightly more
_SETTINGS = re.compile(r"# nbest-combiner: tokenize=(\S+) lowercase=(true|false)")
_COUNT = re.compile(r"ngram\s+([0-9]{1,3})\s*=\s*([0-9]{1,18})")
_DATA, _END = "\\data\\", "\\end\\"
_DAMAGED = "The file is damaged or cut short; write it again."


def write_arpa(path: FilePath | None, model: NgramModel) -> None:
    """Write the model. A comment, which KenLM skips, records how its text was prepared."""
    with open_output(path) as file:
        file.write(f"# nbest-combiner: {model.tokenization}\n")
        file.write(f"{_DATA}\n")
        file.writelines(f"ngram {order}={len(ngrams)}\n" for order, ngrams in enumerate(model.ngrams, 1))
        for order, ngrams in enumerate(model.ngrams, 1):
            file.write(f"\n\\{order}-grams:\n")
            for start in range(0, len(ngrams), _BLOCK_LINES):
                file.write(format_entries(ngrams, slice(start, start + _BLOCK_LINES), model.vocabulary.words))
        file.write(f"\n{_END}\n")


def read_arpa(path: FilePath) -> NgramModel:
    """Read a model. One that does not record its tokenization is taken to use whitespace tokens as they are."""
    reader = _Cursor(path)
    tokenization = reader.preamble()
    counts = reader.counts()
    with progress("Reading the language model", sum(counts)) as advance:
        vocabulary, unigrams = _read_unigrams(reader, counts[0], advance)
        ngrams = [unigrams]
        for order, count in enumerate(counts[1:], 2):
            ngrams.append(_read_ngrams(reader, order, count, vocabulary, advance))
    reader.expect(_END)
    return NgramModel(vocabulary, ngrams, tokenization)


@dataclass(frozen=True, eq=False)
class _Entries:
    lines: Ints
    """(entries,) line numbers, from 0."""
    words: Texts
    """(entries * order,)"""
    log10: Floats
    backoff: Floats


class _Cursor:
    """A cursor over the file's lines."""

    def __init__(self, path: FilePath) -> None:
        self.path, self.line = path, 0
        self.lines = Texts.of_lines(_read_bytes(path))

    @cached_property
    def headings(self) -> Ints:
        """The lines that start with a backslash, and then the end of the file."""
        return np.append(np.flatnonzero(self.lines.data[self.lines.starts] == ord("\\")), len(self.lines))

    def fault(self, problem: str, line: int | np.integer, hint: str = _DAMAGED) -> InputError:
        return InputError(problem, path=self.path, line=min(int(line) + 1, len(self.lines)), hint=hint)

    def refuse(self, wrong: Bools, lines: Ints, problem: Callable[[int], str]) -> None:
        if wrong.any():
            first = int(wrong.argmax())
            raise self.fault(problem(first), lines[first])

    def peek(self) -> str:
        """The next line that is not blank, or "" at the end."""
        while self.line < len(self.lines) and not self.lines[self.line].strip():
            self.line += 1
        return self.lines[self.line].strip() if self.line < len(self.lines) else ""

    def expect(self, heading: str) -> None:
        if (text := self.peek()) != heading:
            raise self.fault(f"expected {heading}, found {text[:40] or 'the end of the file'}", self.line)
        self.line += 1

    def preamble(self) -> Tokenization:
        tokenization = Tokenization()
        while (text := self.peek()) != _DATA:
            if not text:
                hint = "To make one from text, run: combiner lm train TEXT -o FILE.arpa"
                raise InputError(f"not an ARPA language model: it has no {_DATA} line", path=self.path, hint=hint)
            if settings := _SETTINGS.fullmatch(text):
                tokenization = Tokenization(tokenize=settings[1], lowercase=settings[2] == "true")
            self.line += 1
        self.line += 1
        return tokenization

    def counts(self) -> list[int]:
        counts: list[int] = []
        while (match := _COUNT.fullmatch(self.peek())) and int(match[1]) == len(counts) + 1:
            counts.append(int(match[2]))
            self.line += 1
        if not counts:
            raise self.fault("expected a count such as 'ngram 1=100'", self.line)
        return counts

    def section(self, order: int, count: int, advance: Advance) -> Iterator[_Entries]:
        """One order's entries, in one or more blocks."""
        self.expect(f"\\{order}-grams:")
        first, n_read = self.line, 0
        self.line = int(self.headings[np.searchsorted(self.headings, first)])
        for start in range(first, max(self.line, first + 1), _BLOCK_LINES):
            entries = self._entries(start, min(start + _BLOCK_LINES, self.line), order)
            n_read += len(entries.lines)
            advance(len(entries.lines))
            yield entries
        if n_read != count:
            raise self.fault(f"the header promises {count} {order}-grams, but this section has {n_read}", first - 1)

    def _entries(self, start: int, stop: int, order: int) -> _Entries:
        fields, offsets = split_words(self.lines.take(slice(start, stop)))
        filled = np.flatnonzero(np.diff(offsets))
        lines, firsts, sizes = filled + start, offsets[filled], np.diff(offsets)[filled]
        expected = f"expected a log-probability, {order} word(s) and perhaps a back-off weight"
        self.refuse((sizes <= order) | (sizes > order + 2), lines, lambda _: expected)
        log10 = self._numbers(fields.take(firsts), lines)
        self.refuse(log10 > _ROUNDING, lines, lambda row: f"the log-probability {log10[row]:g} is above 0")
        backoff, has_backoff = np.zeros_like(log10), sizes == order + 2
        backoff[has_backoff] = self._numbers(fields.take(firsts[has_backoff] + order + 1), lines[has_backoff])
        words = fields.take((firsts[:, None] + np.arange(1, order + 1)).ravel())
        return _Entries(lines, words, np.minimum(log10, 0), backoff)

    def _numbers(self, fields: Texts, lines: Ints) -> Floats:
        values = parse_decimals(fields)
        for row in np.flatnonzero(~(np.abs(values) < 1e30)):
            if fields[row].lower() not in ("-inf", "-infinity") and not values[row] < 0:
                raise self.fault(f"expected a finite number, found {fields[row][:40]!r}", lines[row])
            values[row] = IMPOSSIBLE
        return values.astype(np.float32)


def _read_bytes(path: FilePath) -> Bytes:
    data = bytearray()
    try:
        for chunk in iter_chunks(path):
            data += chunk
    except EncodingError as error:
        hint = "A model must be ARPA text in UTF-8; iconv converts one from another encoding."
        raise InputError(error.problem, path=path, line=error.line, hint=hint) from None
    return np.frombuffer(data, np.uint8)


def _read_unigrams(reader: _Cursor, count: int, advance: Advance) -> tuple[WordVocabulary, Ngrams]:
    blocks = list(reader.section(1, count, advance))
    starts = np.concatenate([block.words.starts for block in blocks])
    ends = np.concatenate([block.words.ends for block in blocks])
    words = packed(Texts(reader.lines.data, starts, ends))
    has_lower, has_upper = WordVocabulary.collect(words)[0].ids(Texts.of(["<unk>", "<UNK>"])) >= 0
    markers = ("<UNK>", *MARKERS[1:]) if has_upper and not has_lower else MARKERS
    vocabulary, ids = WordVocabulary.collect(Texts.concatenate([Texts.of(markers), words]))
    ids = ids[len(MARKERS) :]
    repeated = np.ones(len(ids), bool)
    repeated[np.unique(ids, return_index=True)[1]] = False
    lines = np.concatenate([block.lines for block in blocks])
    reader.refuse(repeated, lines, lambda row: f"{words[row]!r} is listed twice")
    for marker in (START, END):
        if marker not in ids:
            hint = "Train the model with sentence markers."
            raise InputError(f"has no unigram {MARKERS[marker]}", path=reader.path, hint=hint)
    log10, backoff = np.full(len(vocabulary), MISSING_UNK_LOG10, np.float32), np.zeros(len(vocabulary), np.float32)
    log10[ids] = np.concatenate([block.log10 for block in blocks])
    backoff[ids] = np.concatenate([block.backoff for block in blocks])
    if UNK not in ids:
        log.warning(f"{reader.path} has no <unk>, so an unknown word gets log10 probability {MISSING_UNK_LOG10:g}")
    return vocabulary, Ngrams(np.arange(len(vocabulary), dtype=np.int32)[:, None], log10, backoff)


def _read_ngrams(reader: _Cursor, order: int, count: int, vocabulary: WordVocabulary, advance: Advance) -> Ngrams:
    parts = []
    for block in reader.section(order, count, advance):
        ids = vocabulary.ids(block.words)
        if (ids < 0).any():
            first = int(ids.argmin())
            raise reader.fault(f"{block.words[first]!r} is not among the unigrams", block.lines[first // order])
        parts.append((ids.reshape(-1, order), block.log10, block.backoff, block.lines))
    words, log10, backoff, lines = (np.concatenate(part) for part in zip(*parts, strict=True))
    ngrams = Ngrams(words, log10, backoff)
    if len(repeated := ngrams.repeated_rows()):
        raise reader.fault(f"this {order}-gram is listed twice", lines[repeated[0]])
    return ngrams
