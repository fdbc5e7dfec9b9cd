"""Lexical features of the posterior: wording and punctuation that references use more, or less, than votes predict."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from features.models.posterior.logistic import sigmoid
from nbest.compute.arrays import Floats, Ints, offsets_of, take_groups
from nbest.compute.kernels import inlined, kernel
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
_BUCKET_BITS = 14
_BUCKET_SHIFT = np.uint64(64 - _BUCKET_BITS)


@dataclass(frozen=True, eq=False)
class LexiconEntries:
    """The lexicon entries of one kind in a set of items: item `item[i]` holds the entry `keys[entry[i]]`.

    A key may be repeated.
    """

    keys: Keys
    item: Ints
    entry: Ints
    spell: Callable[[int], str]


class _Word(NamedTuple):
    key: int
    shape: tuple[float, ...]
    """Whether it is punctuation, has a digit and is capitalised, and its log length."""
    symbols: list[str]
    """Marks that the tokenizer leaves inside words, such as curly quotes and apostrophes."""


@lru_cache(1 << 16)
def _describe(word: str) -> _Word:
    shape = (not any(map(str.isalnum, word)), any(map(str.isdigit, word)), word[0].isupper(), np.log(len(word)))
    symbols = sorted({mark for mark in word if not mark.isalnum()}) if len(word) > 1 else []
    return _Word(int(_hash([word])[0]), tuple(map(float, shape)), symbols)


class Spellings:
    """The spelling of each item, and the features that depend on it."""

    def __init__(self, items: Items, spell: Callable[[int], str]) -> None:
        self._items, self._spell = items, spell
        last_token = items.tokens.ids[items.position]
        ids = np.bincount(last_token).nonzero()[0]
        self._word = ids.searchsorted(last_token).astype(np.int32)
        """(items,) the last word of each."""
        self._spelled = list(map(spell, ids.tolist()))
        self._words = list(map(_describe, self._spelled))
        holder, inner = _windows(items.member, items.position, items.order, 1)
        self._held_words = holder, self._word[inner]

    @cached_property
    def shapes(self) -> Floats:
        """(items, 4) the shares of punctuation, of numbers and of capitalised words, and the mean log word length."""
        shapes = np.fromiter(chain.from_iterable([word.shape for word in self._words]), float).reshape(-1, 4)
        return _mean_shapes(*self._held_words, shapes, self._items.order)

    @cached_property
    def entries(self) -> dict[str, LexiconEntries]:
        items, word_keys = self._items, np.array([word.key for word in self._words], np.uint64)
        keys = word_keys[self._word]
        _extend_by_prefixes(items.member, items.position, items.order, keys)
        spell_token = self._spell  # a closure over `self` would be a cycle, and keep the block in memory

        def spell(item: int) -> str:
            end, size = items.position[item] + 1, items.order[item] + 1
            return " ".join(map(spell_token, items.tokens.ids[end - size : end].tolist()))

        every = np.arange(len(items), dtype=np.int32)
        return {
            "symbols": self._symbols(*self._held_words),
            "words": LexiconEntries(word_keys, *self._held_words, self._spelled.__getitem__),
            "pairs": LexiconEntries(keys, *_windows(items.member, items.position, items.order, 2), spell),
            "ngrams": LexiconEntries(keys, every, every, spell),
        }

    def _symbols(self, item: Ints, word: Ints) -> LexiconEntries:
        symbols = [mark for each in self._words for mark in each.symbols]
        if not symbols:
            return LexiconEntries(np.empty(0, np.uint64), item[:0], word[:0], symbols.__getitem__)
        counts = np.array([len(each.symbols) for each in self._words])
        marked = counts[word].nonzero()[0]
        entry, _ = take_groups(offsets_of(counts), word[marked])
        keys = np.array([_describe(mark).key for mark in symbols], np.uint64)
        holder = item[marked].repeat(counts[word[marked]])
        return LexiconEntries(keys, holder, entry.astype(np.int32), symbols.__getitem__)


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
        return _look_up(self.keys, self.offsets, self._buckets, keys)

    @cached_property
    def _buckets(self) -> Ints:
        """Where the keys with each value of the highest bits start. Keys are hashes, so few share them."""
        return self.keys.searchsorted(np.arange(1 << _BUCKET_BITS, dtype=np.uint64) << _BUCKET_SHIFT).astype(np.int32)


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


_extend_one = inlined(_extend)


@kernel
def _extend_by_prefixes(member: Ints, position: Ints, order: Ints, keys: Keys) -> None:
    """Turn the key of each item's last word into that of its n-gram. An item is listed after its prefix."""
    for item in range(len(keys)):
        if order[item]:
            keys[item] = _extend_one(keys[member[position[item] - 1, order[item] - 1]], keys[item])


@kernel
def _windows(member: Ints, position: Ints, order: Ints, width: int) -> tuple[Ints, Ints]:
    """Pairs of an item, and an item of `width` tokens inside it. Those that end last come first."""
    count = 0
    for n in order:
        count += max(n + 2 - width, 0)
    holder, inner = np.empty(count, np.int32), np.empty(count, np.int32)
    count = 0
    for back in range(member.shape[1] - width + 1):
        for item in range(len(order)):
            if order[item] >= back + width - 1:
                holder[count], inner[count] = item, member[position[item] - back, width - 1]
                count += 1
    return holder, inner


@kernel
def _mean_shapes(item: Ints, word: Ints, shapes: Floats, order: Ints) -> Floats:
    means = np.zeros((len(order), shapes.shape[1]))
    for pair in range(len(item)):
        for column in range(shapes.shape[1]):
            means[item[pair], column] += shapes[word[pair], column]
    for row in range(len(order)):
        for column in range(shapes.shape[1]):
            means[row, column] /= order[row] + 1
    return means


@kernel
def _look_up(known: Keys, offsets: Floats, buckets: Ints, keys: Keys) -> Floats:
    """The offset of each key, or 0. `known` is sorted."""
    found = np.zeros(len(keys))
    for index in range(len(keys)):
        row = buckets[keys[index] >> _BUCKET_SHIFT]
        while row < len(known) and known[row] < keys[index]:
            row += 1
        if row < len(known) and known[row] == keys[index]:
            found[index] = offsets[row]
    return found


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
