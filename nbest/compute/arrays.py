"""Array types, and the few operations on ragged data that everything shares.

Ragged data is one flat array and `offsets` of shape (groups + 1,): group i is `offsets[i]:offsets[i + 1]`.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]


def offsets_of(sizes: ArrayLike) -> Ints:
    """Offsets of consecutive groups with these sizes."""
    sizes = np.asarray(sizes, np.int64)
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, out=offsets[1:])
    return offsets


def group_of(offsets: Ints) -> Ints:
    """The group that each row belongs to."""
    return np.arange(len(offsets) - 1).repeat(offsets[1:] - offsets[:-1])


def take_groups(offsets: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """The rows of these groups, in the order given, and their new offsets."""
    return take_spans(offsets[groups], offsets[groups + 1])


def take_spans(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """The rows `starts[i]:ends[i]`, one span after another, and their new offsets."""
    sizes = ends - starts
    taken = offsets_of(sizes)
    return np.arange(taken[-1]) + (starts - taken[:-1]).repeat(sizes), taken


def best_rows(scores: Floats, offsets: Ints) -> Ints:
    """The row with the highest score in each non-empty group. The first of equals wins, and NaN loses."""
    scores = np.where(np.isnan(scores), -np.inf, scores)
    highest = np.maximum.reduceat(scores, offsets[:-1]).repeat(offsets[1:] - offsets[:-1])
    (winners,) = (scores == highest).nonzero()
    return winners[winners.searchsorted(offsets[:-1])]


def group_ranges(offsets: Ints, rows: int) -> Iterator[tuple[int, int]]:
    """Cut the groups into consecutive (start, stop) ranges of about `rows` rows each."""
    start, n_groups = 0, len(offsets) - 1
    while start < n_groups:
        stop = min(n_groups, max(start + 1, int(offsets.searchsorted(offsets[start] + rows))))
        yield start, stop
        start = stop
