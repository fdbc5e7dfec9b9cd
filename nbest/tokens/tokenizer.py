"""Texts as integers: sacrebleu's tokens, or the characters that chrF sees."""

import re
import string
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np

from nbest.compute.arrays import Ints, group_ranges, offsets_of
from nbest.compute.kernels import is_worth_calling
from nbest.errors import InputError, check_choice
from nbest.pool.texts import Texts
from nbest.tokens import utf8

_CHUNK_BYTES = 1 << 20
_FEW_TEXTS = 4
"""So few share too few words for it to pay to find the distinct ones."""
_NO_CODE_POINTS = (1, 0)
# These tokenizers never look across whitespace, so each distinct word is tokenised once: for 13a, 3 times as fast as
# sacrebleu by the line. Each has a range of code points that it always sets apart, which end a word as whitespace does.
_WORDWISE = {**dict.fromkeys(("none", "13a", "intl", "char"), _NO_CODE_POINTS), "zh": (0x4E00, 0x9FA5)}
_HAN_AND_KANA = "\u3040-\u30ff\u3400-\u9fff"
_PLAIN_WORD = re.compile(rf"[^\W{_HAN_AND_KANA}]+|\S")
_MARKS = re.escape(string.punctuation.replace("'", ""))
_TOKEN_13A = re.compile(rf"(?:[^\s{_MARKS}]++|(?<![0-9])-|(?<=[0-9])[.,](?=[0-9]))++|\S")
"""A mark stands alone, but for an apostrophe, a hyphen after no digit, and a point or comma between digits."""
_NEEDS_13A = re.compile(r"[&<\n]|[.,][.,][0-9]")
"""Text that needs sacrebleu's full 13a: entities, a tag, line breaks, and a run of marks before a digit."""
_SECONDS_A_BYTE = 2e-7


@dataclass(frozen=True, eq=False)
class Tokens:
    """Text i is `ids[offsets[i]:offsets[i + 1]]`."""

    ids: Ints
    """(tokens,) int32"""
    offsets: Ints
    """(texts + 1,) int64"""

    @classmethod
    def of(cls, lists: list[list[int]]) -> "Tokens":
        return cls(np.fromiter(chain.from_iterable(lists), np.int32), offsets_of([len(ids) for ids in lists]))

    @classmethod
    def concatenate(cls, parts: "list[Tokens]") -> "Tokens":
        if len(parts) < 2:
            return parts[0] if parts else cls.of([])
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.ids for part in parts]), offsets_of(lengths))

    @property
    def lengths(self) -> Ints:
        """(texts,)"""
        return self.offsets[1:] - self.offsets[:-1]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int | np.integer) -> Ints:
        return self.ids[self.offsets[row] : self.offsets[row + 1]]


class Tokenizer:
    """One of sacrebleu's tokenizers, with a vocabulary that grows. Safe to share between threads.

    Ids are given out in order of arrival, so compare them only for equality.
    """

    def __init__(self, name: str = "13a", lowercase: bool = False) -> None:
        self.name, self.lowercase = name, lowercase
        self._tokenize, self._set_apart = self._rules()
        self._ids: dict[str, int] = {}
        self._words: dict[tuple[str, int], list[int]] = {}
        self._lock = threading.Lock()

    def _rules(self) -> tuple[Callable[[str], str], tuple[int, int] | None]:
        """The function that puts spaces between tokens, and the tokenizer's entry in `_WORDWISE` if it has one."""
        return _quick_13a if self.name == "13a" else _sacrebleu_tokenizer(self.name), _WORDWISE.get(self.name)

    def __reduce__(self) -> tuple[type, tuple[str, bool], dict[str, dict[str, int]]]:
        """A lock cannot be copied to another process, so the copy makes its own."""
        return type(self), (self.name, self.lowercase), {"_ids": self._ids}

    @property
    def vocabulary(self) -> list[str]:
        """The tokens seen so far, by id."""
        with self._lock:
            return list(self._ids)

    def encode(self, texts: Texts) -> Tokens:
        if len(texts) <= _FEW_TEXTS:
            return self._encode_lines(texts)
        ranges = group_ranges(offsets_of(texts.ends - texts.starts), _CHUNK_BYTES)
        return Tokens.concatenate([self._encode_chunk(texts.take(slice(start, stop))) for start, stop in ranges])

    def _encode_chunk(self, texts: Texts) -> Tokens:
        # Tokenizing by the line, as the other tokenizers need anyway, spares a first run 1.7 s of compiling.
        if self._set_apart and is_worth_calling(utf8.number_words, _SECONDS_A_BYTE * _size(texts)):
            words, offsets, spans, has_newline = utf8.number_words(
                texts.data, texts.starts, texts.ends, utf8.IS_SPACE, *self._set_apart, self.name in ("intl", "zh")
            )
            if not has_newline:  # 13a joins words that are hyphenated across one
                distinct = zip(Texts(texts.data, spans[0], spans[1]), spans[2].tolist(), strict=True)
                with self._lock:
                    tokens = Tokens.of([self._words.get(word) or self._add_word(*word) for word in distinct])
                return Tokens(*utf8.expand_words(words, offsets, tokens.ids, tokens.offsets))
        return self._encode_lines(texts)

    def _encode_lines(self, texts: Texts) -> Tokens:
        with self._lock:
            return Tokens.of([self._number(self._split(text)) for text in texts])

    def _add_word(self, word: str, edges: int) -> list[int]:
        """Tokenise between stand-in neighbours, because the edges of a text have rules of their own."""
        if self.name == "13a" and word.isalnum():
            token = word.lower() if self.lowercase else word
            ids = self._words[word, edges] = [self._ids.setdefault(token, len(self._ids))]
            return ids
        before = "" if edges & utf8.FIRST else "x "
        after = "" if edges & utf8.LAST else " x"
        tokens = self._split(before + word + after)
        ids = self._words[word, edges] = self._number(tokens[bool(before) : len(tokens) - bool(after)])
        return ids

    def _split(self, text: str) -> list[str]:
        return self._tokenize((text.lower() if self.lowercase else text).rstrip()).split()

    def _number(self, tokens: list[str]) -> list[int]:
        return [self._ids.setdefault(token, len(self._ids)) for token in tokens]


class PlainWords(Tokenizer):
    """A tokenizer for any language. A token is a run of letters and digits, or one mark, Han character or kana."""

    def __init__(self, name: str = "plain", lowercase: bool = False) -> None:
        super().__init__(name, lowercase)

    def _rules(self) -> tuple[Callable[[str], str], tuple[int, int]]:
        return lambda text: " ".join(_PLAIN_WORD.findall(text)), _WORDWISE["zh"]


def characters(texts: Texts, lowercase: bool = False) -> Tokens:
    """Code points without whitespace."""
    if lowercase:
        texts = Texts.of(text.lower() for text in texts)
    # The plain line spares a first run 0.2 s of compiling, which is an eighth of a small `significance`.
    if is_worth_calling(utf8.code_points, _SECONDS_A_BYTE * _size(texts)):
        return Tokens(*utf8.code_points(texts.data, texts.starts, texts.ends, utf8.IS_SPACE))
    return Tokens.of([list(map(ord, "".join(text.split()))) for text in texts])


def _size(texts: Texts) -> int:
    return int((texts.ends - texts.starts).sum())


def _quick_13a(text: str) -> str:
    """Tokenize with one pattern where that gives the same result as sacrebleu's slower series of patterns."""
    return _full_13a()(text) if _NEEDS_13A.search(text) else " ".join(_TOKEN_13A.findall(text))


@cache
def _full_13a() -> Callable[[str], str]:
    return _sacrebleu_tokenizer("13a")


def _sacrebleu_tokenizer(name: str) -> Callable[[str], str]:
    from sacrebleu.metrics import BLEU

    check_choice(BLEU.TOKENIZERS, name, "tokenizer")
    try:
        return BLEU(tokenize=name).tokenizer
    except (ImportError, RuntimeError) as error:
        package = f'"sacrebleu[{name[:2]}]"' if name.endswith("-mecab") else "sentencepiece"
        hint = f"Run: pip install {package}"
        raise InputError(f"the tokenizer {name!r} needs a package that is missing or broken", hint=hint) from error
    except (OSError, SystemExit) as error:  # sacrebleu exits when a download fails
        problem = f"sacrebleu could not download or open the model of the tokenizer {name!r}"
        hint = "Run once with a network connection, or copy the model into ~/.sacrebleu/models."
        raise InputError(problem, hint=hint) from error
