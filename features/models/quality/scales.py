"""Comparing estimates and ratings of any scale within their segments. Values are (candidates,), and NaN is missing."""

import numpy as np

from nbest.compute.arrays import Floats, Ints
from nbest.compute.segments import centred, medians
from nbest.pool.copies import first_copies
from nbest.pool.pool import Pool

_LARGEST = 1e30
_OUTLIER_LIMIT = 30
"""A multiple of the robust scale. Real ratings have long tails, so this cuts only such values as a scorer's -999."""


def comparable(values: Floats, offsets: Ints) -> Floats:
    """The values, with NaN for each that is not finite or is the only one of its segment."""
    known = np.isfinite(values)
    several = np.repeat(np.add.reduceat(known, offsets[:-1], dtype=np.int64) > 1, np.diff(offsets))
    return np.where(known & several, values.clip(-_LARGEST, _LARGEST), np.nan)


def deviations(values: Floats, offsets: Ints) -> Floats:
    """Each value minus the median of its segment."""
    values = comparable(values, offsets)
    return values - medians(values, offsets)


def robust_scale(values: Floats, offsets: Ints) -> float:
    """The upper quartile of the nonzero absolute deviations, or 0 if there are none. Outliers cannot move it."""
    sizes = np.abs(deviations(values, offsets))
    sizes = sizes[sizes > 0]
    return float(np.quantile(sizes, 0.75, method="lower")) if len(sizes) else 0.0


def standard_deviation(values: Floats) -> float:
    """The standard deviation, or 1 where there is none to divide by."""
    known = values[~np.isnan(values)]
    return (float(known.std()) if len(known) else 0.0) or 1.0


def limited(values: Floats, offsets: Ints, limit: float) -> Floats:
    """Clip to within `limit` of the segment's median. Clipped values keep their order, in a further 1% of `limit`."""
    middle = medians(values, offsets)
    near = values.clip(middle - limit, middle + limit)
    excess = values - near
    return near + limit / 100 * excess / (np.abs(excess) + (limit or 1))


def filled(values: Floats, offsets: Ints) -> Floats:
    """Replace each value that is not finite by the median of the segment's other values, if it has any."""
    known = np.isfinite(values)
    if known.all():
        return values
    return np.where(known, values, medians(np.where(known, values.clip(-_LARGEST, _LARGEST), np.nan), offsets))


def mean_of_equals(ratings: Floats, pool: Pool) -> Floats:
    """(candidates,) the mean rating of the segment's candidates that have the same text."""
    text, known = first_copies(pool.texts, pool.offsets), ~np.isnan(ratings)
    counts = np.bincount(text, known)[text]
    return np.bincount(text, np.where(known, ratings, 0))[text] / np.where(counts, counts, np.nan)


def shared_ratings(ratings: Floats, pool: Pool) -> Floats:
    """(candidates,) equal texts share their ratings, and one that is alone in its segment is missing."""
    return comparable(mean_of_equals(ratings, pool), pool.offsets)


def target(ratings: Floats, offsets: Ints) -> Floats:
    """(candidates,) ratings centred within segments, soft-clipped to tame severe errors, and of unit variance."""
    values = centred(limited(ratings, offsets, _OUTLIER_LIMIT * robust_scale(ratings, offsets)), offsets)
    values = centred(np.tanh(values / (2 * standard_deviation(values))), offsets)
    return values / standard_deviation(values)
