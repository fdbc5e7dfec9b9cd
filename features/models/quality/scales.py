"""Comparing scores of any scale within their segments. Values are (candidates,), and NaN is missing."""

import numpy as np

from nbest.compute.arrays import Floats, Ints
from nbest.compute.segments import medians

_LARGEST = 1e30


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
