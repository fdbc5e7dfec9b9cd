"""A phrase table as flat arrays, with its source phrases in a trie."""

from typing import NamedTuple

import numpy as np

from nbest.compute.arrays import Bytes, Floats, Ints
from nbest.pool.texts import Texts
from nbest.tokens.words import WordVocabulary, split_words

NO_PHRASE = -1
N_SCORES, CONDITIONALS = 4, [0, 2]
"""How many scores a pair has, and which of them are p(f|e) and p(e|f)."""
_WORD_BITS = 31


class PhraseTable(NamedTuple):
    source_words: Bytes
    """The vocabulary in UTF-8, a word a line."""
    target_words: Bytes
    nodes: Ints
    """(source phrases,) ascending. Each holds the number of the phrase without its last word, and that word."""
    offsets: Ints
    """(source phrases + 1,) into the pairs. A phrase that only starts longer ones has none."""
    target_tokens: Ints
    target_start: Ints
    """(pairs,) into `target_tokens`."""
    target_length: Ints
    scores: Floats
    """(pairs, 4) natural logs, in Moses's order: p(f|e), lex(f|e), p(e|f) and lex(e|f), where f is the source."""
    reordering: Ints
    """(pairs,) the row of `orientations`, which many pairs share."""
    orientations: Floats
    """(rows, 6) log-probabilities of the three orientations towards the previous phrase, then the next. Or (0, 6)."""

    def look_up(self, tokens: Ints, room: Ints, longest: int) -> Ints:
        """(tokens, longest) the source phrase that starts at each token and has each length, or NO_PHRASE.

        `tokens` has ids of `source_words`, or -1. `room` says how many tokens are left in each one's sentence.
        """
        phrases = np.full((len(tokens), longest), NO_PHRASE, np.int64)
        starts, prefixes = np.arange(len(tokens)), np.full(len(tokens), NO_PHRASE, np.int64)
        for length in range(longest):
            starts, prefixes = starts[room[starts] > length], prefixes[room[starts] > length]
            keys = _key(prefixes, tokens[starts + length])
            rows = np.searchsorted(self.nodes, keys).clip(max=len(self.nodes) - 1)
            starts, prefixes = starts[self.nodes[rows] == keys], rows[self.nodes[rows] == keys]
            phrases[starts, length] = prefixes
        return phrases

    def prefixes(self) -> tuple[Ints, Ints]:
        """(source phrases,) twice: the phrase without its last word or NO_PHRASE, and that word."""
        return (self.nodes >> _WORD_BITS) - 1, self.nodes & ((1 << _WORD_BITS) - 1)

    @property
    def longest(self) -> int:
        length, phrase = 0, len(self.nodes) - 1
        while phrase != NO_PHRASE:
            length, phrase = length + 1, int(self.nodes[phrase] >> _WORD_BITS) - 1
        return length


def _key(prefixes: Ints, words: Ints) -> Ints:
    """An unknown word, -1, gives a key that no node has."""
    return (prefixes.astype(np.int64) + 1) << _WORD_BITS | words


def number_phrases(tokens: Ints, starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """The nodes of a trie that holds these spans of `tokens`, and the number of each span in it."""
    reach = np.zeros(len(tokens), np.uint8)
    np.maximum.at(reach, starts, lengths)
    numbers, prefixes = np.empty(len(starts), np.int32), np.full(len(tokens), NO_PHRASE, np.int32)
    levels: list[Ints] = []
    for length in range(1, int(reach.max()) + 1):
        places = np.flatnonzero(reach >= length)
        keys, rows = np.unique(_key(prefixes[places], tokens[places + length - 1]), return_inverse=True)
        prefixes[places] = sum(map(len, levels)) + rows
        numbers[lengths == length] = prefixes[starts[lengths == length]]
        levels.append(keys)
    return np.concatenate(levels), numbers


def pack_words(vocabulary: WordVocabulary) -> Bytes:
    return Texts.of(["\n".join(vocabulary.words)]).data


def unpack_words(data: Bytes) -> WordVocabulary:
    return WordVocabulary.collect(split_words(Texts(data, np.array([0]), np.array([len(data)])))[0])[0]
