"""TER's search for the fewest edits: greedy block shifts over a banded edit distance.

The limits and the rules for ties are those of Tercom as sacrebleu applies them, so that the counts are equal.
"""

import math

import numpy as np

from nbest.compute.arrays import Bools, Ints
from nbest.compute.kernels import kernel

_LONGEST_BLOCK = 10
_FARTHEST_SHIFT = 50
_MOST_TRIALS = 1000
_BAND = 25
_UNREACHED = 1 << 29


@kernel
def _fill(words: Ints, reference: Ints, known: Ints, costs: Ints, same: int) -> int:
    """The edit distance, given the table `known` for a text that has the same first `same` words.

    Cell (i, j) is the cost of turning i words into j reference words. Writes only inside the band.
    """
    ratio = len(reference) / max(len(words), 1)
    band = math.ceil(ratio / 2 + _BAND) if ratio / 2 > _BAND else _BAND
    for i in range(same + 1, len(words) + 1):
        above, row = known[same] if i == same + 1 else costs[i - 1], costs[i]
        middle = int(i * ratio)
        start = max(0, middle - band)
        stop = len(reference) + 1 if i == len(words) else min(len(reference) + 1, middle + band)
        left = _UNREACHED
        if start == 0:
            left = row[0] = above[0] + 1
        for j in range(max(start, 1), stop):
            left = row[j] = min(min(above[j - 1] + (words[i - 1] != reference[j - 1]), above[j] + 1), left + 1)
    return (known if same == len(words) else costs)[len(words), len(reference)]


@kernel
def _align(words: Ints, reference: Ints, costs: Ints) -> tuple[Ints, Bools, Bools]:
    """For each reference prefix, the words aligned up to its end; and which words are wrong on each side."""
    reached = np.zeros(len(reference) + 1, np.int64)
    wrong, missed = np.zeros(len(words), np.bool_), np.zeros(len(reference), np.bool_)
    i, j = len(words), len(reference)
    while i or j:
        if i and j and costs[i, j] == costs[i - 1, j - 1] + (words[i - 1] != reference[j - 1]):
            reached[j] = i
            i, j = i - 1, j - 1
            wrong[i] = missed[j] = words[i] != reference[j]
        elif i and costs[i, j] == costs[i - 1, j] + 1:
            i -= 1
            wrong[i] = True
        else:
            reached[j] = i
            j -= 1
            missed[j] = True
    return reached, wrong, missed


@kernel
def _shift(words: Ints, start: int, length: int, target: int, shifted: Ints) -> None:
    """Write `words` with the block moved in front of position `target`."""
    to = target - length if target > start + length else min(target, len(words) - length)
    for at in range(len(words)):
        rest = at if at < to else at - length
        source = start + at - to if to <= at < to + length else rest if rest < start else rest + length
        shifted[at] = words[source]


@kernel
def _best_shift(
    words: Ints, reference: Ints, costs: Ints, scratch: Ints, trials: int
) -> tuple[tuple[int, int, int, int], int]:
    """(saving, length, -start, -target) of the best shift, which is also the order of preference, and the trials."""
    reached, wrong, missed = _align(words, reference, costs)
    shifted = np.empty(len(words), np.int32)
    best = (0, 0, 0, 0)
    for start in range(len(words)):
        for there in range(max(0, start - _FARTHEST_SHIFT), min(len(reference), start + _FARTHEST_SHIFT + 1)):
            any_wrong = any_missed = False
            for length in range(1, min(_LONGEST_BLOCK, len(words) - start, len(reference) - there) + 1):
                if words[start + length - 1] != reference[there + length - 1]:
                    break
                any_wrong |= wrong[start + length - 1]
                any_missed |= missed[there + length - 1]
                if not (any_wrong and any_missed) or start < reached[there + 1] <= start + length:
                    continue
                for prefix in range(there, there + length + 1):
                    target = reached[prefix]
                    if prefix == there or target != reached[prefix - 1]:
                        _shift(words, start, length, target, shifted)
                        distance = _fill(shifted, reference, costs, scratch, min(start, target))
                        trial = (costs[len(words), len(reference)] - distance, length, -start, -target)
                        best = trial if trial > best else best
                        trials += 1
                if trials >= _MOST_TRIALS:
                    return best, trials
    return best, trials


@kernel
def _count_edits(words: Ints, reference: Ints) -> int:
    costs = np.empty((len(words) + 1, len(reference) + 1), np.int32)
    scratch = np.empty((len(words) + 1, len(reference) + 1), np.int32)
    for i in range(len(words) + 1):
        for j in range(len(reference) + 1):
            costs[i, j] = scratch[i, j] = _UNREACHED if i else j
    shifts = trials = unchanged = int(np.int64(0))
    while True:
        distance = _fill(words, reference, costs, costs, unchanged)
        (saving, length, start, target), trials = _best_shift(words, reference, costs, scratch, trials)
        if saving <= 0 or trials >= _MOST_TRIALS:
            return shifts + distance
        shifted = np.empty(len(words), np.int32)
        _shift(words, -start, length, -target, shifted)
        words, shifts, unchanged = shifted, shifts + 1, min(-start, -target)


@kernel
def fewest_edits(ids: Ints, spans: Ints, offsets: Ints, ref_ids: Ints, ref_spans: Ints, usable: Bools) -> Ints:
    """(candidates,) edits to the nearest of the segment's `usable` (segments, references) references."""
    edits = np.empty(len(spans) - 1, np.int64)
    for segment in range(len(offsets) - 1):
        for row in range(offsets[segment], offsets[segment + 1]):
            edits[row] = _UNREACHED
            for column in range(usable.shape[1]):
                if usable[segment, column]:
                    at = segment * usable.shape[1] + column
                    count = _count_edits(ids[spans[row] : spans[row + 1]], ref_ids[ref_spans[at] : ref_spans[at + 1]])
                    edits[row] = min(edits[row], count)
    return edits
