"""Comparing scores of any scale within their segments. Values are (candidates,), and NaN is missing."""

import numpy as np

from nbest.compute.arrays import Floats, Ints
from nbest.compute.segments import medians

_LARGEST = 1e30


def comparable(values: Floats, offsets: Ints) -> Floats:
    """A score says nothing where it is not finite, or is the only one of its segment."""
    known = np.isfinite(values)
    several = np.repeat(np.add.reduceat(known, offsets[:-1], dtype=np.int64) > 1, np.diff(offsets))
    return np.where(known & several, values.clip(-_LARGEST, _LARGEST), np.nan)


def deviations(values: Floats, offsets: Ints) -> Floats:
    """From the median of the segment."""
    values = comparable(values, offsets)
    return values - medians(values, offsets)


def robust_scale(values: Floats, offsets: Ints) -> float:
    """The upper quartile of the deviations that are not 0, which a few wild values cannot move. 0 if there is none."""
    sizes = np.abs(deviations(values, offsets))
    sizes = sizes[sizes > 0]
    return float(np.quantile(sizes, 0.75, method="lower")) if len(sizes) else 0.0


def standard_deviation(values: Floats) -> float:
    """The standard deviation, or 1 where there is none to divide by."""
    known = values[~np.isnan(values)]
    return (float(known.std()) if len(known) else 0.0) or 1.0


def limited(values: Floats, offsets: Ints, limit: float) -> Floats:
    """Within `limit` of the segment's median. Values beyond it keep their order, within a hundredth more."""
    middle = medians(values, offsets)
    near = values.clip(middle - limit, middle + limit)
    excess = values - near
    return near + limit / 100 * excess / (np.abs(excess) + (limit or 1))


def filled(values: Floats, offsets: Ints) -> Floats:
    """With the median of the segment's others, if it has any, for each value that is not finite."""
    known = np.isfinite(values)
    if known.all():
        return values
    return np.where(known, values, medians(np.where(known, values.clip(-_LARGEST, _LARGEST), np.nan), offsets))
