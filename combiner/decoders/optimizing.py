"""The optimizing step of Och's loop: from the merged lists and the last weights to weights that a decoder can use."""

from dataclasses import replace

import numpy as np

from combiner.optimizers import TUNERS, Problem, TunerOptions
from combiner.tuning.tuning_set import standardise
from nbest.compute.arrays import Floats


def optimize_weights(problem: Problem, last: Floats, *, optimizer: str, options: TunerOptions) -> Floats:
    """(features,) weights of any sign. A decoder prunes by differences of scores, so they keep the size of `last`."""
    features = np.empty_like(problem.features)
    scales = np.array([standardise(problem.features[row], problem.offsets, out) for row, out in enumerate(features)])
    start, varying = last * scales, problem.varying
    if optimizer != "mert":  # the others take steps of a fixed size, whatever the size of the decoder's weights
        start /= np.linalg.norm(start[varying]) or 1
    tuned = TUNERS[optimizer](replace(problem, features=features), replace(options, start=start)) / scales
    weights = last.copy()
    weights[varying] = tuned[varying] * (np.abs(last[varying]).sum() or 1) / (np.abs(tuned[varying]).sum() or 1)
    return weights


def optimize_mixture(problem: Problem, last: Floats, *, n_shares: int, options: TunerOptions) -> Floats:
    """(features,) weights by MERT, of which the first `n_shares` are not negative and sum to 1."""
    # MERT keeps every weight at or above 0, so each of the others is the difference of two.
    both_signs = replace(problem, features=np.vstack([problem.features, -problem.features[n_shares:]]))
    tuned = TUNERS["mert"](both_signs, replace(options, start=np.append(last, -last[n_shares:]), nonnegative=True))
    weights = np.array(tuned[: len(last)], np.float64)
    weights[n_shares:] -= tuned[len(last) :]
    total = sum(weights[:n_shares])
    return weights / total if total else last
