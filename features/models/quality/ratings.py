"""From people's ratings, or a neural metric's scores, to what a regression should predict. NaN is missing."""

import numpy as np

from features.models.quality.scales import comparable, limited, robust_scale, standard_deviation
from nbest.compute.arrays import Floats, Ints
from nbest.compute.segments import centred
from nbest.pool.copies import first_copies
from nbest.pool.pool import Pool

_OUTLIER_LIMIT = 30
"""A multiple of the robust scale. Real ratings have long tails, so this cuts only such values as a scorer's -999."""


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
