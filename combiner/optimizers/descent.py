"""L-BFGS with shrinkage towards the start, for the tuners whose objective is smooth."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np

from nbest.compute.arrays import Floats, Ints

_MOST_STEPS = 200


def maximise(
    objective: Callable[[Floats], tuple[float, Floats]], start: Floats, free: Ints, l2: float, tolerance: float
) -> Floats:
    """Maximise `objective(weights) - l2 * |weights - start|²` over the `free` weights.

    `objective` returns a value and its gradient. The search ends when a step gains less than `tolerance`,
    as a share of the value or of 1, whichever is larger.
    """
    from scipy.optimize import minimize

    def weights_at(change: Floats) -> Floats:
        weights = start.copy()
        weights[free] += change
        return weights

    def loss(change: Floats) -> tuple[float, Floats]:
        value, gradient = objective(weights_at(change))
        return l2 * float(np.square(change).sum()) - value, 2 * l2 * change - gradient[free]

    if not len(free):
        return start
    settings = {"maxiter": _MOST_STEPS, "ftol": tolerance, "maxcor": 20}
    with one_blas_thread():
        return weights_at(minimize(loss, np.zeros(len(free)), jac=True, method="L-BFGS-B", options=settings).x)


def one_blas_thread() -> AbstractContextManager[object]:
    """On such small matrices, BLAS's threads only spin. The limit is the process's: set it around any threads too."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  its own BLAS must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
