"""Features that seldom change from one row to the next, such as the flags of many systems, kept as their changes.

Centring leaves no zeros in a flag, but its changes are sparse. Without this, a pass costs the square of the systems.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nbest.compute.arrays import Bools, Floats, offsets_of

_ROWS_A_STEP = 10
_FEWEST = 32
"""Fewer features than this are passed over sooner as they are."""


@dataclass(frozen=True, eq=False)
class Stepwise:
    axes: Bools
    """(features,) which ones are held."""
    steps: Any
    """Sparse (held features, candidates): each value less the one before it."""

    @classmethod
    def find(cls, features: Floats) -> "Stepwise | None":
        """Among (features, candidates). None if too few are of this kind."""
        from scipy.sparse import csr_array

        if len(features) < _FEWEST:
            return None
        n_rows = features.shape[1]
        axes = np.array([np.count_nonzero(row[1:] != row[:-1]) * _ROWS_A_STEP < n_rows for row in features])
        if axes.sum() < _FEWEST:
            return None
        held = [features[axis] for axis in np.flatnonzero(axes)]
        places = [np.flatnonzero(np.append(True, row[1:] != row[:-1])) for row in held]
        sizes = [np.diff(row[at].astype(np.float64), prepend=0) for row, at in zip(held, places, strict=True)]
        starts = offsets_of(np.array([len(at) for at in places]))
        return cls(axes, csr_array((np.concatenate(sizes), np.concatenate(places), starts), (len(held), n_rows)))

    def scores(self, weights: Floats) -> Floats:
        """(candidates,) `weights[axes] @ features[axes]`."""
        return np.cumsum(weights[self.axes] @ self.steps)

    def sums(self, values: Floats) -> Floats:
        """(held features,) `features[axes] @ values`."""
        return np.asarray(self.steps @ np.cumsum(values[::-1], dtype=np.float64)[::-1])
