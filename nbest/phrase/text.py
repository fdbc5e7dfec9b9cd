"""From raw text to the decoder's tokens, and back.

A target token that touched its neighbour carries a joiner on that side, as in OpenNMT, so that the output can be put
together again in any language.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

import numpy as np
import regex

from nbest.compute.arrays import Ints, take_spans
from nbest.pool.texts import Texts
from nbest.tokens.tokenizer import Tokens

JOINER = "\uffed"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u3001-\u303f\u30fc\uff01-\uff65]"
"""Scripts that are written without spaces, and their punctuation. Each character is a token."""
_LETTERS = rf"[\w--{_UNSPACED}]+"
_WORD = rf"{_LETTERS}(?:(?:-|['’](?!s\b)|(?<=\d)[.,:](?=\d)){_LETTERS})*"
_TOKEN = regex.compile(rf"({_WORD})|(?<=\w)['’]s\b|\.{{2,}}|\X", regex.V1)
_IS_UNSPACED = regex.compile(_UNSPACED, regex.V1).match
_NOT_LATIN = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)


@lru_cache(1 << 17)
def _split(chunk: str) -> str:
    matches = list(_TOKEN.finditer(chunk.replace(JOINER, "■")))
    tokens = [match[0] for match in matches]
    for index in range(1, len(matches)):
        if _IS_UNSPACED(matches[index - 1][0]) or _IS_UNSPACED(matches[index][0]):
            continue
        if matches[index][1]:  # words stay as they are, so the sign before one takes the joiner
            tokens[index - 1] += JOINER
        else:
            tokens[index] = JOINER + tokens[index]
    return " ".join(tokens)


def target_tokens(lines: Iterable[str], lowercase: bool, tokenized: bool) -> list[str]:
    """Each line with spaces between its tokens."""
    lines = map(str.lower, lines) if lowercase else lines
    return [" ".join(line.split() if tokenized else map(_split, line.split())) for line in lines]


def source_words(lines: Sequence[str], scheme: str | None, lowercase: bool, tokenized: bool) -> list[list[str]]:
    """For each line, each word as the model reads it. A scheme may make several tokens of a word, with spaces."""
    if scheme is None:
        return [line.replace(JOINER, "").split() for line in target_tokens(lines, lowercase, tokenized)]
    from nbest.arabic import preprocess_words

    return preprocess_words([line.lower() for line in lines] if lowercase else lines, scheme)


def is_copied(token: str, target_letters: frozenset[str]) -> bool:
    """Whether an unknown token can stand in the output: a number, a sign, or a word in a script that suits it."""
    is_clitic = len(token) > 1 and token.startswith("+") and token[1].isalpha()
    return not is_clitic and target_letters.issuperset(_NOT_LATIN.findall(token))


class Detokenizer:
    def __init__(self, vocabulary: Sequence[str], tokenized: bool) -> None:
        if tokenized:
            self._joins_left = self._joins_right = np.zeros(len(vocabulary), bool)
        else:
            unspaced = np.array([not word.isascii() and bool(_IS_UNSPACED(word)) for word in vocabulary], bool)
            self._joins_left = unspaced | np.array([word.startswith(JOINER) for word in vocabulary], bool)
            self._joins_right = unspaced | np.array([word.endswith(JOINER) for word in vocabulary], bool)
        self._words = Texts.of(" " + (word if tokenized else word.strip(JOINER)) for word in vocabulary)

    def __call__(self, sentences: Tokens, copies: Sequence[str] = ()) -> Texts:
        """The ids that follow those of the vocabulary stand for `copies`."""
        words, ids = Texts.concatenate([self._words, Texts.of(f" {word}" for word in copies)]), sentences.ids
        apart = np.zeros(len(copies), bool)
        joined = np.append(np.append(self._joins_left, apart)[ids], False)
        joined[1:] |= np.append(self._joins_right, apart)[ids]
        joined[sentences.offsets] = True
        rows, offsets = take_spans(words.starts[ids] + joined[:-1], words.ends[ids])
        bounds: Ints = offsets[sentences.offsets]
        return Texts(words.data[rows], bounds[:-1], bounds[1:])


def common_letters(vocabulary: Collection[str]) -> frozenset[str]:
    """The letters of the vocabulary, outside the Latin script, unless they are so rare as to be quotations or noise."""
    letters = [_NOT_LATIN.findall(word) for word in vocabulary if not word.isascii()]
    if 10 * sum(map(bool, letters)) < len(vocabulary):
        return frozenset()
    return frozenset().union(*letters)
