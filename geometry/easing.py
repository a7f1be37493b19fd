"""The least change to curves that keeps their acceleration within a limit."""

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded

from .vectors import Floats, length

MULTIPLIER_ROUNDS = 60
PENALTY = 3.0  # of the method of multipliers, beside a weight of 1
NEAR_ENOUGH = 0.05  # of the tightest limit
JITTER_COST = 0.25  # what the change's own acceleration costs, over one lag, beside a weight of 1


def second_differences(values: Floats, lag: int) -> Floats:
    """(F - 2 lag, ...) between each frame and those `lag` before and after it."""
    return values[2 * lag :] - 2 * values[lag:-lag] + values[: -2 * lag]


def limit_acceleration(points: Floats, limits: Floats, weights: Floats, lag: int) -> Floats:
    """The (F, N, 3) paths nearest to `points`, by (F,) weights, whose second differences are within (F, N) `limits`.

    It is the alternating direction method of multipliers, whose one banded matrix is factored once. The limits tie
    only frames that are `lag` apart, so the change also pays for its acceleration on those in between.
    """
    count, limits = len(points), limits[lag:-lag]
    bands, staying = np.zeros((2 * lag + 1, count)), weights[:, None, None] * points
    bands[0] = weights
    _add_squares(bands, PENALTY, lag)
    if lag > 1:
        _add_squares(bands, JITTER_COST * lag**4, 1)
        staying = _pulled(staying, JITTER_COST * lag**4, second_differences(points, 1), 1)
    factors = cholesky_banded(bands, lower=True, check_finite=False), True

    eased, owed = points, np.zeros((len(limits), *points.shape[1:]))
    for _ in range(MULTIPLIER_ROUNDS):
        differences = second_differences(eased, lag)
        if (length(differences) - limits).max() < NEAR_ENOUGH * limits.min():
            break
        wanted = differences + owed
        allowed = wanted * (limits / np.maximum(length(wanted), limits))[..., None]
        owed = wanted - allowed
        pulls = _pulled(staying, PENALTY, allowed - owed, lag)
        eased = cho_solve_banded(factors, pulls.reshape(count, -1), check_finite=False).reshape(points.shape)
    return eased


def _stencil(lag: int) -> dict[int, float]:
    return {0: 1.0, lag: -2.0, 2 * lag: 1.0}


def _add_squares(bands: Floats, weight: float, lag: int) -> None:
    """Add the cost of the squared second differences to the lower (B, F) bands of a matrix."""
    stencil, count = _stencil(lag), bands.shape[1] - 2 * lag
    for first, factor in stencil.items():
        for second in (each for each in stencil if each >= first):
            bands[second - first, first : first + count] += weight * factor * stencil[second]


def _pulled(pulls: Floats, weight: float, differences: Floats, lag: int) -> Floats:
    """(F, ...) with the pulls towards these second differences added."""
    pulls = pulls.copy()
    for first, factor in _stencil(lag).items():
        pulls[first : first + len(differences)] += weight * factor * differences
    return pulls
