"""A metric's score as one compiled function, called on arrays from Python and by address from kernels."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from nbest.compute.arrays import Floats
from nbest.compute.kernels import kernel, row_callback

Compiled = Any
"""What a kernel takes to call a formula, as `compiled(row.ctypes)` on a contiguous float64 row."""


class Formula:
    """Compiles a function of one row of `width` statistics, which it may only index.

    Kernels take `compiled` as an argument, so each is compiled once for all metrics and knows none by name.
    """

    def __init__(self, function: Callable[[Floats], float], width: int) -> None:
        self._function, self.width = function, width

    @property
    def compiled(self) -> Compiled:
        return self._callback.ctypes

    @cached_property
    def _callback(self) -> Any:
        return row_callback(self._function)

    def __call__(self, statistics: Floats) -> Floats:
        """(...,) scores of (..., width) statistics."""
        statistics = np.require(statistics, np.float64, ["C", "W"])
        if statistics.shape[-1] != self.width:
            raise ValueError(f"expected {self.width} statistics, not {statistics.shape[-1]}")
        return _apply(self.compiled, statistics.reshape(-1, self.width)).reshape(statistics.shape[:-1])[()]


@kernel
def _apply(formula: Compiled, rows: Floats) -> Floats:
    scores = np.empty(len(rows))
    for row in range(len(rows)):
        scores[row] = formula(rows[row].ctypes)
    return scores
