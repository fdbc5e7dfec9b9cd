"""Every phrase pair that is consistent with the word alignment (Och, Tillmann and Ney, 1999)."""

from typing import NamedTuple

import numpy as np

from nbest.compute.arrays import Ints
from nbest.compute.kernels import kernel
from nbest.phrase.symmetrization import Alignment

MONOTONE, SWAP, DISCONTINUOUS = range(3)
"""How a phrase's source stands to that of its neighbour in the target."""


class Occurrences(NamedTuple):
    """(occurrences,) each. A start is a place in the whole corpus."""

    source_start: Ints
    target_start: Ints
    source_length: Ints
    target_length: Ints
    previous: Ints
    """The orientation towards the target word before it, by the links at its corners (Tillmann, 2004)."""
    next: Ints


def extract_phrases(alignment: Alignment, source_offsets: Ints, target_offsets: Ints, longest: int) -> Occurrences:
    """Neither side has more than `longest` words. Unaligned words at the edges give further pairs."""
    corpus = *alignment, source_offsets, target_offsets, longest
    count = _extract(*corpus, np.empty((2, 0), np.int32), np.empty((4, 0), np.uint8))
    starts, details = np.empty((2, count), np.int32), np.empty((4, count), np.uint8)
    _extract(*corpus, starts, details)
    return Occurrences(*starts, *details)


@kernel
def _extract(
    sources: Ints, targets: Ints, source_offsets: Ints, target_offsets: Ints, longest: int, starts: Ints, details: Ints
) -> int:
    """With no room in `starts`, only count."""
    count, link = 0, 0
    for line in range(len(source_offsets) - 1):
        source, target = source_offsets[line], target_offsets[line]
        n, m = source_offsets[line + 1] - source, target_offsets[line + 1] - target
        # A border of one cell holds the links between the sentences' starts and between their ends.
        linked = np.zeros((m + 2, n + 2), np.uint8)
        linked[0, 0] = linked[m + 1, n + 1] = 1
        first_source, last_source = np.full(m, n), np.full(m, -1)
        first_target, last_target = np.full(n, m), np.full(n, -1)
        while link < len(sources) and sources[link] < source + n:
            i, j = sources[link] - source, targets[link] - target
            linked[j + 1, i + 1] = 1
            first_source[j], last_source[j] = min(first_source[j], i), max(last_source[j], i)
            first_target[i], last_target[i] = min(first_target[i], j), max(last_target[i], j)
            link += 1
        for top in range(m):
            low, high = n, -1
            for bottom in range(top, min(m, top + longest)):
                low, high = min(low, first_source[bottom]), max(high, last_source[bottom])
                is_consistent = 0 <= high < low + longest
                for i in range(low, min(high + 1, low + longest)):
                    if first_target[i] < top or last_target[i] > bottom:
                        is_consistent = False
                if not is_consistent:
                    continue
                for left in range(low, max(-1, high - longest), -1):
                    if left < low and last_target[left] >= 0:
                        break
                    for right in range(high, min(n, left + longest)):
                        if right > high and last_target[right] >= 0:
                            break
                        if starts.shape[1]:
                            starts[0, count], starts[1, count] = source + left, target + top
                            details[0, count], details[1, count] = right - left + 1, bottom - top + 1
                            details[2, count] = _orientation(linked[top, left], linked[top, right + 2])
                            details[3, count] = _orientation(linked[bottom + 2, right + 2], linked[bottom + 2, left])
                        count += 1
    return count


@kernel
def _orientation(in_order: int, swapped: int) -> int:
    if in_order == swapped:
        return DISCONTINUOUS
    return MONOTONE if in_order else SWAP
