"""Cutting lines into words, and numbering the words, with no Python object for each: 5 times as fast as a dict."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from nbest.compute.arrays import Bytes, Ints, take_spans
from nbest.compute.kernels import kernel
from nbest.compute.spans import EMPTY, find_slot, hash_bytes
from nbest.errors import InputError
from nbest.files.schema import Schema
from nbest.pool.texts import Texts
from nbest.tokens.tokenizer import Tokenizer

UNKNOWN = EMPTY


def split_words(lines: Texts) -> tuple[Texts, Ints]:
    """All words, and the (lines + 1,) offsets of each line's. As in KenLM, a no-break space is part of a word."""
    spans = np.ascontiguousarray(lines.starts), np.ascontiguousarray(lines.ends)
    most = int((lines.ends - lines.starts + 1).sum()) // 2
    starts, ends, offsets = np.empty(most, np.int64), np.empty(most, np.int64), np.zeros(len(lines) + 1, np.int64)
    _split(lines.data, *spans, starts, ends, offsets)
    return Texts(lines.data, starts[: offsets[-1]], ends[: offsets[-1]]), offsets


class Tokenization(Schema):
    """How text is prepared for a model: the same way in training and in scoring."""

    tokenize: str = "none"
    lowercase: bool = False

    def __str__(self) -> str:
        return f"tokenize={self.tokenize} lowercase={str(self.lowercase).lower()}"

    def split(self, lines: Texts | Iterable[str]) -> tuple[Texts, Ints]:
        """All words, and the (lines + 1,) offsets of each line's."""
        if isinstance(lines, str):
            raise InputError("the text is one string", hint="Give a list of lines.")
        if self.tokenize == "none" and self.lowercase:
            lines = (line.lower() for line in lines)
        texts = lines if isinstance(lines, Texts) else Texts.of(lines)
        if self.tokenize == "none":
            return split_words(texts)
        tokenizer = _tokenizer(self.tokenize, self.lowercase)
        tokens = tokenizer.encode(texts)
        return Texts.of(tokenizer.vocabulary).take(tokens.ids), tokens.offsets


# A tokenizer remembers the words that it has met, which pays from one block of candidates to the next.
_tokenizer = lru_cache(maxsize=2)(Tokenizer)


@dataclass(frozen=True, eq=False)
class WordVocabulary:
    words: Texts
    slots: Ints
    """A hash table of word numbers, at most half full."""

    @classmethod
    def collect(cls, words: Texts) -> tuple["WordVocabulary", Ints]:
        """The distinct words in order of first appearance, and the number of each given word."""
        room = 1 << 12
        while True:
            room *= 8
            known = Texts(words.data, np.empty(room, np.int64), np.empty(room, np.int64))
            slots = np.full(2 * room, EMPTY, np.int32)
            ids, count = _number_words(words, known, slots, adding=True)
            if count < room:
                return cls(packed(known.take(slice(count))), slots), ids

    def __len__(self) -> int:
        return len(self.words)

    def ids(self, words: Texts) -> Ints:
        """The number of each word, or UNKNOWN."""
        return _number_words(words, self.words, self.slots, adding=False)[0]


def packed(words: Texts) -> Texts:
    """A copy that does not keep the whole corpus alive."""
    rows, offsets = take_spans(words.starts, words.ends)
    return Texts(words.data[rows], offsets[:-1], offsets[1:])


def _number_words(words: Texts, known: Texts, slots: Ints, adding: bool) -> tuple[Ints, int]:
    ids = np.empty(len(words), np.int32)
    starts, ends = np.ascontiguousarray(words.starts), np.ascontiguousarray(words.ends)
    return ids, _number(words.data, starts, ends, known.data, known.starts, known.ends, slots, adding, ids)


@kernel
def _split(data: Bytes, line_starts: Ints, line_ends: Ints, starts: Ints, ends: Ints, offsets: Ints) -> None:
    count = 0
    for line in range(len(line_starts)):
        inside = False
        for position in range(line_starts[line], line_ends[line]):
            byte = data[position]
            if byte == 32 or byte == 9 or byte == 13 or byte == 10:
                inside = False
                continue
            if not inside:
                starts[count], inside = position, True
                count += 1
            ends[count - 1] = position + 1
        offsets[line + 1] = count


@kernel
def _number(
    data: Bytes,
    starts: Ints,
    ends: Ints,
    known_data: Bytes,
    known_starts: Ints,
    known_ends: Ints,
    slots: Ints,
    adding: bool,
    ids: Ints,
) -> int:
    """Return how many words were added, stopping early when there is room for no more."""
    count = 0
    for word in range(len(starts)):
        start, end = starts[word], ends[word]
        slot = find_slot(slots, hash_bytes(data, start, end), data, start, end, known_data, known_starts, known_ends)
        if adding and slots[slot] == EMPTY:
            slots[slot], known_starts[count], known_ends[count] = count, start, end
            count += 1
            if count == len(known_starts):
                break
        ids[word] = slots[slot]
    return count
