"""Aligning the sentences of two texts by dynamic programming, and finding the boundaries at which that is sure.

As in Gale and Church (1993), an alignment is a sequence of beads. A bead pairs a few sentences of one text with a few
of the other, or skips a sentence. It scores by how well the lengths agree, and by the character n-grams that both
sides have. Boundary i of a text lies before its sentence i.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from combiner.documents.sentences import Sentences
from nbest.compute.arrays import Floats, Ints, offsets_of
from nbest.compute.kernels import inlined, kernel

NO_MATCH = -1
MOST_IN_BEAD = 4
"""The most sentences that a bead has on one side."""

NGRAM_REWARD = 0.2
MOST_LENGTH_COST = 8.0
"""A bead whose lengths disagree more than this is not considered."""
BREAK_REWARD = 3.0
"""For a bead that ends a line in both texts. It counts twice if the bead ends a paragraph in both."""
EDGE_LETTERS = 50
MOST_SHIFTED = 3
"""A match is dropped if more n-grams than this end a sentence in one text, and start the next one in the other."""


class Costs(NamedTuple):
    """These are roughly log-odds. They were chosen on dev sets."""

    merge: float
    """For each sentence of a bead beyond the first on its side."""
    skip: float
    length: float
    """For the squared difference between the square roots of the two sides' lengths."""
    margin: float
    """A match is sure if the best alignment with any other match of that boundary scores this much less."""


COSTS = Costs(merge=2.5, skip=5.0, length=0.33, margin=2.5)

_LEAST_MOVED = 12
"""The fewest n-grams that show that a sentence has moved."""
_WORDS = 32
_BITS = 64 * _WORDS
_DISTINCT = -_BITS * np.log1p(-np.arange(_BITS + 1) / (_BITS + 1))
"""The expected number of distinct n-grams, given how many bits they have set (Whang et al. 1990)."""
_LETTER, _IDEOGRAPH, _NGRAM = 2, 5, 10
"""The lengths of characters and n-grams: an n-gram is five letters, or two ideographs, syllables or digits."""
_BANDS = (8, 32, 128)
"""How many sentences an alignment may stray from the diagonal. A wider band is tried if a narrower one fails."""


class Profile(NamedTuple):
    """All that the alignment sees of a text."""

    ngrams: np.ndarray
    """(sentences, words) a Bloom filter of each sentence's n-grams, with one hash function."""
    heads: np.ndarray
    tails: np.ndarray
    """The same for only the first, and only the last, EDGE_LETTERS of each sentence."""
    bits: Ints
    """(characters,) the bit of the n-gram that starts at each character, or _BITS where none does."""
    positions: Floats
    """(sentences + 1,) the length of the text before each boundary."""
    breaks: Ints
    """(sentences + 1,) 2 where a boundary parts paragraphs, 1 where it parts lines, and else 0."""

    @classmethod
    def of(cls, sentences: Sentences, gaps: Sequence[str]) -> "Profile":
        (ngrams, heads, tails), positions = (
            np.zeros((3, len(sentences), _WORDS), np.uint64),
            np.zeros(len(sentences) + 1),
        )
        codes = np.frombuffer(sentences.text.encode("utf-32-le"), np.uint32)
        bits = np.full(len(codes), _BITS, np.int16)
        _read_sentences(codes, np.array(sentences.ends, np.int64), ngrams, heads, tails, bits, positions)
        breaks = np.zeros(len(positions), np.int64)
        if "\n" in sentences.text:
            breaks[1:-1] = [min(gap.count("\n"), 2) for gap in gaps]
        return cls(ngrams, heads, tails, bits, positions, breaks)


def sure_matches(first: Profile, second: Profile, same_language: bool = True) -> Ints:
    """(boundaries of `first`,) the boundary of `second` that each surely is, or NO_MATCH. Neither text is blank."""
    if not same_language:
        second = second._replace(positions=second.positions * (first.positions[-1] / second.positions[-1]))
    size = len(second.ngrams)
    # Lengths alone cannot show that a band was too narrow.
    for band in _BANDS if same_language else _BANDS[1:]:
        low, high = np.zeros(len(first.positions), np.int64), np.full(len(first.positions), size + 1)
        if band < size:
            diagonal = np.searchsorted(second.positions, first.positions * (second.positions[-1] / first.positions[-1]))
            low[1:], high[:-1] = (diagonal[:-1] - band).clip(0), (diagonal[1:] + band).clip(max=size) + 1
        matches = _align(first, second, low, offsets_of(high - low), _DISTINCT, COSTS)
        _match_breaks(first, second, matches)
        _drop_shifted(first, second, matches)
        _drop_crossed(first.ngrams, second.ngrams, low, high, _DISTINCT, matches)
        if band >= size or np.diff(np.flatnonzero(matches != NO_MATCH)).max() <= _BANDS[0]:
            break
    return matches


def _match_breaks(first: Profile, second: Profile, matches: Ints) -> None:
    """Texts with equally many paragraphs, or lines, match at their ends, unless a sure match says otherwise."""
    for level in (2, 1) if first.breaks.any() else ():
        ours, theirs = np.flatnonzero(first.breaks >= level), np.flatnonzero(second.breaks >= level)
        if len(ours) == len(theirs):
            sure = np.flatnonzero(matches != NO_MATCH)
            following = np.searchsorted(sure, ours)
            fits = (matches[sure[following - 1]] < theirs) & (theirs < matches[sure[following]])
            fits &= matches[ours] == NO_MATCH
            matches[ours[fits]] = theirs[fits]


def guess_cut(
    text: Profile, rewards: Mapping[int, float], start: int, expected: float, pivot: Profile, boundaries: Ints
) -> int:
    """The place in the text that best parts the n-grams of two of the pivot's units, which three boundaries enclose.

    The first unit starts at character `start` of the text, and is `expected` to be so many characters long.
    `rewards` has the possible places in rising order, and how much each looks like the end of a sentence.
    """
    unions = np.bitwise_or.reduceat(pivot.ngrams[boundaries[0] : boundaries[2]], boundaries[:2] - boundaries[0])
    left, right = np.unpackbits(unions.view(np.uint8), axis=1, count=_BITS + 1, bitorder="little").view(np.int8)
    lengths = np.array(list(rewards)) - start
    evidence = offsets_of((left - right)[text.bits[start : start + lengths[-1]]])[lengths]
    length_costs = COSTS.length * (np.sqrt(lengths) - np.sqrt(expected)) ** 2
    return start + int(lengths[np.argmax(NGRAM_REWARD * evidence - length_costs + list(rewards.values()))])


@inlined
def _length(code: int) -> int:
    """Punctuation and white space count for nothing, since they are where systems differ for no reason."""
    if 0x30 <= code <= 0x39 or 0x3040 <= code <= 0xD7AF:
        return _IDEOGRAPH
    if 0x61 <= code <= 0x7A or 0xC0 <= code < 0x2000 or code >= 0x10000:
        return _LETTER
    return 0


@kernel
def _read_sentences(
    codes: Ints, ends: Ints, ngrams: np.ndarray, heads: np.ndarray, tails: np.ndarray, bits: Ints, positions: Floats
) -> None:
    letters, places, start = np.empty(len(codes), np.int64), np.empty(len(codes), np.int64), 0
    for sentence in range(len(ends)):
        count, total = 0, _LETTER
        for at in range(start, ends[sentence]):
            letters[count] = codes[at] | 0x20 if 0x41 <= codes[at] <= 0x5A else codes[at]
            places[count] = at
            total += _length(letters[count])
            count += _length(letters[count]) > 0
        before = 0
        for first in range(count):
            code, length, at = 0, 0, first
            while length < _NGRAM and at < count:
                code = (code + letters[at]) * 0x2545F4914F6CDD1D
                length += _length(letters[at])
                at += 1
            bit = (code >> 40) & (_BITS - 1)
            word, mask = bit >> 6, np.uint64(1) << np.uint64(bit & 63)
            ngrams[sentence, word] |= mask
            bits[places[first]] = bit
            if before < EDGE_LETTERS * _LETTER:
                heads[sentence, word] |= mask
            if total - before <= EDGE_LETTERS * _LETTER:
                tails[sentence, word] |= mask
            before += _length(letters[first])
        positions[sentence + 1], start = positions[sentence] + total / _LETTER, ends[sentence]


@inlined
def _count_bits(bits: np.uint64) -> int:
    """The compiler turns this into one instruction."""
    bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
    bits = (bits & np.uint64(0x3333333333333333)) + ((bits >> np.uint64(2)) & np.uint64(0x3333333333333333))
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((bits * np.uint64(0x0101010101010101)) >> np.uint64(56))  # type: ignore[return-value]


@inlined
def _count_union(first: np.ndarray, row: int, second: np.ndarray, other_row: int) -> int:
    count = 0
    for word in range(_WORDS):
        count += _count_bits(first[row, word] | second[other_row, word])
    return count


@kernel
def _unions(ngrams: np.ndarray) -> np.ndarray:
    """Row `i * MOST_IN_BEAD + k` has the n-grams of the k + 1 sentences from i on."""
    unions = np.zeros((len(ngrams) * MOST_IN_BEAD, _WORDS), np.uint64)
    for start in range(len(ngrams)):
        for more in range(min(MOST_IN_BEAD, len(ngrams) - start)):
            row = start * MOST_IN_BEAD + more
            for word in range(_WORDS):
                unions[row, word] = unions[row - (more > 0), word] | ngrams[start + more, word]
    return unions


@kernel
def _sizes(ngrams: np.ndarray, distinct: Floats) -> Floats:
    sizes = np.empty(len(ngrams))
    for row in range(len(ngrams)):
        sizes[row] = distinct[_count_union(ngrams, row, ngrams, row)]
    return sizes


@kernel
def _roots(positions: Floats) -> Floats:
    """The square root of the length of each row of `_unions`."""
    roots = np.empty((len(positions) - 1) * MOST_IN_BEAD)
    for row in range(len(roots)):
        start = row // MOST_IN_BEAD
        roots[row] = np.sqrt(positions[min(start + row % MOST_IN_BEAD + 1, len(positions) - 1)] - positions[start])
    return roots


@kernel
def _align(first: Profile, second: Profile, low: Ints, offsets: Ints, distinct: Floats, costs: Costs) -> Ints:
    """Cell `offsets[i] + j - low[i]` pairs boundary i of the first text with boundary j of the second."""
    size, other_size, cells = len(first.ngrams), len(second.ngrams), offsets[-1]
    unions, other_unions = _unions(first.ngrams), _unions(second.ngrams)
    sizes, other_sizes = _sizes(unions, distinct), _sizes(other_unions, distinct)
    roots, other_roots = _roots(first.positions), _roots(second.positions)

    # The beads that leave each cell, and the best score up to each cell.
    most = cells * (MOST_IN_BEAD**2 + 2)
    targets, heights, scores = np.empty(most, np.int32), np.empty(most, np.int8), np.empty(most)
    first_bead, count = np.empty(cells + 1, np.int64), 0
    before = np.empty(cells)
    before[:], before[0] = -np.inf, 0.0
    for i in range(size + 1):
        for cell in range(offsets[i], offsets[i + 1]):
            j, first_bead[cell] = low[i] + cell - offsets[i], count
            for height in range(min(MOST_IN_BEAD, size - i) + 1):
                for width in range(min(MOST_IN_BEAD, other_size - j) + 1):
                    target = offsets[i + height] + j + width - low[i + height]
                    if not offsets[i + height] <= target < offsets[i + height + 1]:
                        continue
                    if height + width == 1:
                        score = -costs.skip
                    elif height and width:
                        row, other_row = i * MOST_IN_BEAD + height - 1, j * MOST_IN_BEAD + width - 1
                        length_cost = costs.length * (roots[row] - other_roots[other_row]) ** 2
                        if length_cost > MOST_LENGTH_COST:
                            continue
                        either = distinct[_count_union(unions, row, other_unions, other_row)]
                        score = NGRAM_REWARD * (sizes[row] + other_sizes[other_row] - either) - length_cost
                        score += BREAK_REWARD * min(first.breaks[i + height], second.breaks[j + width])
                        score -= costs.merge * (height + width - 2)
                    else:
                        continue
                    targets[count], heights[count], scores[count] = target, height, score
                    before[target], count = max(before[target], before[cell] + score), count + 1
    first_bead[cells] = count

    # For each boundary: the best alignment through one of its cells, and the best that avoids that cell.
    after, best, rival = np.empty(cells), np.empty(size + 1), np.empty(size + 1)
    after[:], after[cells - 1], best[:], rival[:] = -np.inf, 0.0, -np.inf, -np.inf
    matches = np.empty(size + 1, np.int64)
    for i in range(size, -1, -1):
        for cell in range(offsets[i + 1] - 1, offsets[i] - 1, -1):
            for bead in range(first_bead[cell], first_bead[cell + 1]):
                rest = scores[bead] + after[targets[bead]]
                after[cell] = max(after[cell], rest)
                for inside in range(i + 1, i + heights[bead]):
                    rival[inside] = max(rival[inside], before[cell] + rest)
            total = before[cell] + after[cell]
            rival[i] = max(rival[i], min(best[i], total))
            if total > best[i]:
                best[i], matches[i] = total, low[i] + cell - offsets[i]

    # A skipped sentence may have been merged into either neighbour, so neither of its boundaries is sure.
    sure = np.empty(size + 1, np.int64)
    sure[:], sure[0], sure[size] = NO_MATCH, 0, other_size
    for i in range(1, size):
        if best[i] - rival[i] >= costs.margin and 0 < matches[i] < other_size:
            sure[i] = matches[i]
            for near in (i - 1, i + 1):
                if matches[near] == matches[i] and best[near] > rival[near]:
                    sure[i] = NO_MATCH
    return sure


@kernel
def _drop_shifted(first: Profile, second: Profile, matches: Ints) -> None:
    """Drop the matches at which the two texts put a few words on different sides. Lengths cannot show that."""
    for i in range(1, len(matches) - 1):
        j, forward, backward = matches[i], 0, 0
        if j == NO_MATCH or min(first.breaks[i], second.breaks[j]) == 2:  # no clause runs on into the next paragraph
            continue
        for word in range(_WORDS):
            elsewhere = first.ngrams[i, word] | second.ngrams[j - 1, word]
            forward += _count_bits(first.tails[i - 1, word] & second.heads[j, word] & ~elsewhere)
            elsewhere = first.ngrams[i - 1, word] | second.ngrams[j, word]
            backward += _count_bits(first.heads[i, word] & second.tails[j - 1, word] & ~elsewhere)
        if max(forward, backward) > MOST_SHIFTED:
            matches[i] = NO_MATCH


@kernel
def _drop_crossed(
    ngrams: np.ndarray, other_ngrams: np.ndarray, low: Ints, high: Ints, distinct: Floats, matches: Ints
) -> None:
    """Drop the matches that a sentence has moved across. A cut there could repeat it, or lose it."""
    sizes, other_sizes, sure = _sizes(ngrams, distinct), _sizes(other_ngrams, distinct), matches.copy()
    start = stop = 0
    for i in range(len(ngrams)):
        if i == stop:
            start, stop = i, i + 1
            while sure[stop] == NO_MATCH:
                stop += 1
        here, elsewhere, place = 0.0, 0.0, 0
        for j in range(low[i], min(high[i + 1], len(other_ngrams))):
            shared = sizes[i] + other_sizes[j] - distinct[_count_union(ngrams, i, other_ngrams, j)]
            if sure[start] <= j < sure[stop]:
                here += max(shared, 0.0)
            elif shared > elsewhere and 3 * shared > max(sizes[i], other_sizes[j]):
                elsewhere, place = shared, j
        if elsewhere > 2 * here + _LEAST_MOVED:
            step = 1 if place >= sure[stop] else -1
            at = stop if step > 0 else start
            while sure[at] == NO_MATCH or (sure[at] <= place) == (step > 0):
                matches[at], at = NO_MATCH, at + step
