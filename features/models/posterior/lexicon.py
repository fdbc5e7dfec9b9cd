"""Lexical features of the posterior: wording and punctuation that references use more, or less, than votes predict."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from features.models.posterior.logistic import sigmoid
from nbest.compute.arrays import Floats, Ints, offsets_of, take_groups
from nbest.compute.kernels import kernel
from nbest.tokens.ngrams import Items

Keys = NDArray[np.uint64]

_KINDS = {"symbols": (10.0, 0.5), "words": (10.0, 0.5), "pairs": (10.0, 0.5), "ngrams": (1.5, 1.0)}
"""An item's log-odds get an offset for each symbol, word and word pair in it, and one for the whole n-gram.

Each kind has an L2 penalty and a step size. Steps are damped where one item holds several entries.
"""
_PASSES = 3
_RECURRING = ("pairs", "ngrams")
"""These kinds share their keys. Most occur in one segment only, and storing those would gain nothing."""
_LEAST_SEGMENTS = 2
_LEAST_OFFSET = 0.02


@dataclass(frozen=True, eq=False)
class LexiconEntries:
    """The lexicon entries of one kind in a set of items: item `item[i]` holds the entry `keys[entry[i]]`."""

    keys: Keys
    item: Ints
    entry: Ints
    spell: Callable[[int], str]


class Spellings:
    """The spelling of each item, and the features that depend on it."""

    def __init__(self, items: Items, spell: Callable[[int], str]) -> None:
        self._items = items
        ids, self._word = np.unique(items.tokens.ids[items.position], return_inverse=True)
        self._words = [spell(token) for token in ids.tolist()]
        self._spell = spell

    def _windows(self, width: int) -> tuple[Ints, Ints]:
        """Pairs of an item, and an item of `width` tokens inside it."""
        items = self._items
        holders = [np.flatnonzero(items.order >= back + width - 1) for back in range(items.n_orders - width + 1)]
        inner = [items.member[items.position[rows] - back, width - 1] for back, rows in enumerate(holders)]
        return np.concatenate(holders).astype(np.int32), np.concatenate(inner)

    @cached_property
    def shapes(self) -> Floats:
        """(items, 4) the shares of punctuation, of numbers and of capitalised words, and the mean log word length."""
        shapes = [
            (not any(map(str.isalnum, word)), any(map(str.isdigit, word)), word[0].isupper(), np.log(len(word)))
            for word in self._words
        ]
        item, inner = self._windows(1)
        word, size = self._word[inner], self._items.order + 1
        return np.stack(
            [np.bincount(item, shape[word], len(size)) / size for shape in np.reshape(shapes, (-1, 4)).T], 1
        )

    @cached_property
    def entries(self) -> dict[str, LexiconEntries]:
        items, word_keys = self._items, _hash(self._words)
        keys = word_keys[self._word]
        for order in range(1, items.n_orders):
            rows = np.flatnonzero(items.order == order)
            keys[rows] = _extend(keys[items.member[items.position[rows] - 1, order - 1]], keys[rows])
        distinct, example, ngram = np.unique(keys, return_index=True, return_inverse=True)
        ngram = ngram.astype(np.int32)
        spell_token = self._spell  # a closure over `self` would be a cycle, and keep the block in memory

        def spell(entry: int) -> str:
            end, size = items.position[example[entry]] + 1, items.order[example[entry]] + 1
            return " ".join(map(spell_token, items.tokens.ids[end - size : end].tolist()))

        (by_word, word), (by_pair, pair) = self._windows(1), self._windows(2)
        return {
            "symbols": self._symbols(by_word, self._word[word]),
            "words": LexiconEntries(word_keys, by_word, self._word[word].astype(np.int32), self._words.__getitem__),
            "pairs": LexiconEntries(distinct, by_pair, ngram[pair], spell),
            "ngrams": LexiconEntries(distinct, np.arange(len(items), dtype=np.int32), ngram, spell),
        }

    def _symbols(self, item: Ints, word: Ints) -> LexiconEntries:
        """Marks that the tokenizer leaves inside words, such as curly quotes and apostrophes."""
        inside = [
            sorted({mark for mark in text if not mark.isalnum()}) if len(text) > 1 else [] for text in self._words
        ]
        symbols = sorted({mark for marks in inside for mark in marks})
        index = {mark: number for number, mark in enumerate(symbols)}
        rows, offsets = take_groups(offsets_of([len(marks) for marks in inside]), word)
        entry = np.array([index[mark] for marks in inside for mark in marks], np.int32)[rows]
        return LexiconEntries(_hash(symbols), np.repeat(item, np.diff(offsets)), entry, symbols.__getitem__)


class LexiconLearner:
    """The entries of several sets of items under common numbers, less those that can never get an offset."""

    def __init__(self, parts: Sequence[Mapping[str, LexiconEntries]], occurrences: Sequence[Ints]) -> None:
        self._keys: dict[str, Keys] = {}
        self._held: dict[str, list[tuple[Ints, Ints]]] = {}
        """By kind and part, pairs of an item and an entry that it holds."""
        for kinds in (("symbols",), ("words",), _RECURRING):
            part_keys = [part[kinds[0]].keys for part in parts]
            keys, joint = np.unique(np.concatenate(part_keys), return_inverse=True)
            numbers = np.split(joint, offsets_of(list(map(len, part_keys)))[1:-1])
            wanted = np.ones(len(keys), bool)
            if kinds is _RECURRING:
                segments = [
                    np.bincount(number[part["ngrams"].entry[occurrence == 0]], minlength=len(keys))
                    for number, part, occurrence in zip(numbers, parts, occurrences, strict=True)
                ]
                wanted = np.sum(segments, axis=0) >= _LEAST_SEGMENTS
                self._segments = np.array([counts[wanted] for counts in segments])
                """(parts, entries) how many segments hold each n-gram."""
            renumbered = np.where(wanted, np.cumsum(wanted) - 1, -1).astype(np.int32)
            for kind in kinds:
                self._keys[kind], self._held[kind] = keys[wanted], []
                for number, part in zip(numbers, parts, strict=True):
                    entry = renumbered[number][part[kind].entry]
                    self._held[kind].append((part[kind].item[entry >= 0], entry[entry >= 0]))

    def fit(self, chosen: Sequence[int], logits: Sequence[Floats], labels: Sequence[Floats]) -> "NgramLexicon":
        """Ridge-penalised offsets that explain what the chosen parts' float32 `logits` miss, by Newton steps.

        The offsets are added to `logits`.
        """
        offsets = {kind: np.zeros(len(keys)) for kind, keys in self._keys.items()}
        recurs = self._segments[list(chosen)].sum(axis=0) >= _LEAST_SEGMENTS
        for _ in range(_PASSES):
            for kind, (penalty, damping) in _KINDS.items():
                held, sums = [self._held[kind][number] for number in chosen], np.zeros((len(offsets[kind]), 2))
                for pairs, part_logits, part_labels in zip(held, logits, labels, strict=True):
                    _add_derivatives(*pairs, sigmoid(part_logits), part_labels, sums)
                step = damping * (sums[:, 0] - penalty * offsets[kind]) / (sums[:, 1] + penalty)
                if kind in _RECURRING:
                    step *= recurs
                offsets[kind] += step
                for pairs, part_logits in zip(held, logits, strict=True):
                    _add_offsets(*pairs, step, part_logits)
        kept = {kind: np.abs(values) >= _LEAST_OFFSET for kind, values in offsets.items()}
        return NgramLexicon(
            {kind: _Table(self._keys[kind][rows], offsets[kind][rows].round(3)) for kind, rows in kept.items()}
        )


@dataclass(frozen=True, eq=False)
class _Table:
    keys: Keys
    offsets: Floats

    @classmethod
    def of(cls, keys: Keys, offsets: Floats) -> "_Table":
        order = np.argsort(keys)
        return cls(keys[order], offsets[order])

    def look_up(self, keys: Keys) -> Floats:
        if not len(self.keys):
            return np.zeros(len(keys))
        rows = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return self.offsets[rows] * (self.keys[rows] == keys)


@dataclass(frozen=True, eq=False)
class NgramLexicon:
    """Log-odds offsets, found by a 64-bit hash of the entry's spelling."""

    tables: dict[str, _Table]

    @classmethod
    def read(cls, written: Mapping[str, Mapping[str, float]]) -> "NgramLexicon":
        tables = {}
        for kind in _KINDS:
            entries = written.get(kind, {})
            words = [spelling.split(" ") for spelling in entries]
            keys = _hash(ngram[0] for ngram in words)
            for place in range(1, max(map(len, words), default=0)):
                rows = [row for row, ngram in enumerate(words) if len(ngram) > place]
                keys[rows] = _extend(keys[rows], _hash(words[row][place] for row in rows))
            tables[kind] = _Table.of(keys, np.array(list(entries.values()), np.float64))
        return cls(tables)

    def write(self, parts: Sequence[Spellings]) -> dict[str, dict[str, float]]:
        """By kind and spelling. `parts` are those that it was fitted on."""
        written = {}
        for kind in _KINDS:
            by_key: dict[int, tuple[str, float]] = {}
            for entries in (part.entries[kind] for part in parts):
                offsets = self.tables[kind].look_up(entries.keys)
                rows = np.flatnonzero(offsets)
                for row, key in zip(rows.tolist(), entries.keys[rows].tolist(), strict=True):
                    if key not in by_key:
                        by_key[key] = entries.spell(row), float(offsets[row])
            written[kind] = dict(sorted(by_key.values()))
        return written

    def adjust(self, spellings: Spellings, logits: Floats) -> None:
        """Add the offsets to the items' float32 `logits`, in place."""
        for kind, entries in spellings.entries.items():
            _add_offsets(entries.item, entries.entry, self.tables[kind].look_up(entries.keys), logits)


def _hash(words: Iterable[str]) -> Keys:
    digests = b"".join(hashlib.blake2b(word.encode(), digest_size=8).digest() for word in words)
    return np.frombuffer(digests, "<u8").astype(np.uint64)


def _extend(prefix: Keys, word: Keys) -> Keys:
    mixed = prefix * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ (mixed >> np.uint64(29))) + word


@kernel
def _add_derivatives(item: Ints, entry: Ints, probability: Floats, labels: Floats, sums: Floats) -> None:
    for pair in range(len(item)):
        predicted, label, row = probability[item[pair]], labels[item[pair]], entry[pair]
        sums[row, 0] += label - predicted
        sums[row, 1] += predicted * (1 - predicted)


@kernel
def _add_offsets(item: Ints, entry: Ints, offsets: Floats, logits: Floats) -> None:
    for pair in range(len(item)):
        logits[item[pair]] += offsets[entry[pair]]
