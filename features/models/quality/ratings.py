"""From people's ratings, or a neural metric's scores, to what a regression should predict. NaN is missing."""

import numpy as np

from features.models.quality.scales import comparable, limited, robust_scale, standard_deviation
from nbest.compute.arrays import Floats, Ints
from nbest.compute.segments import centred
from nbest.pool.copies import first_copies
from nbest.pool.pool import Pool

_WILD = 30
"""In usual deviations. Real ratings have long tails, so this stops only such values as a failed scorer's -999."""


def mean_of_equals(ratings: Floats, pool: Pool) -> Floats:
    """(candidates,) the mean rating of the segment's candidates that have the same text."""
    text, known = first_copies(pool.texts, pool.offsets), ~np.isnan(ratings)
    counts = np.bincount(text, known)[text]
    return np.bincount(text, np.where(known, ratings, 0))[text] / np.where(counts, counts, np.nan)


def shared_ratings(ratings: Floats, pool: Pool) -> Floats:
    """(candidates,) equal texts share their ratings, and one that is alone in its segment is missing."""
    return comparable(mean_of_equals(ratings, pool), pool.offsets)


def target(ratings: Floats, offsets: Ints) -> Floats:
    """(candidates,) centred within segments, with the long tail of severe errors softened, and of spread 1."""
    values = centred(limited(ratings, offsets, _WILD * robust_scale(ratings, offsets)), offsets)
    values = centred(np.tanh(values / (2 * standard_deviation(values))), offsets)
    return values / standard_deviation(values)
