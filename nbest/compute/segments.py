"""Statistics within segments. Values are (candidates,), NaN is missing, and no segment is empty."""

import numpy as np

from nbest.compute.arrays import Bools, Floats, Ints, group_of


def any_in_segment(flags: Bools, offsets: Ints) -> Bools:
    """(candidates,) whether any flag of the candidate's segment is set."""
    return np.repeat(np.logical_or.reduceat(flags, offsets[:-1]), np.diff(offsets))


def means(values: Floats, offsets: Ints) -> Floats:
    """(segments,) the mean of the known values, or NaN if there is none."""
    sums = np.add.reduceat(values, offsets[:-1])
    if not np.isnan(sums).any():
        return sums / np.diff(offsets)
    known = ~np.isnan(values)
    counts = np.add.reduceat(known, offsets[:-1], dtype=np.int64)
    return np.add.reduceat(np.where(known, values, 0), offsets[:-1]) / np.where(counts, counts, np.nan)


def centred(values: Floats, offsets: Ints) -> Floats:
    """The values minus their segment's mean. Its maximum is subtracted first, so equal values give exactly 0."""
    sizes = np.diff(offsets)
    values = values - np.repeat(np.fmax.reduceat(values, offsets[:-1]), sizes)
    return values - np.repeat(means(values, offsets), sizes)


def middle_values(values: Floats, offsets: Ints) -> tuple[Floats, Floats]:
    """(segments,) the lower and the upper median, which differ where the number of known values is even."""
    ordered = values[np.lexsort((values, group_of(offsets)))]
    counts = np.add.reduceat(~np.isnan(values), offsets[:-1], dtype=np.int64).clip(1)
    return ordered[offsets[:-1] + (counts - 1) // 2], ordered[offsets[:-1] + counts // 2]


def medians(values: Floats, offsets: Ints) -> Floats:
    """(candidates,) the median of the candidate's segment."""
    lower, upper = middle_values(values, offsets)
    return np.repeat((lower + upper) / 2, np.diff(offsets))
