"""What a solve is asked to achieve, as distances that should be zero."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ..geometry.vectors import Floats, ramp
from .displacement import DisplacedState
from .freedoms import Displacement

BARRIER_MARGIN = 0.01  # leg lengths: a gap that must stay open starts to resist from this width


@dataclass(frozen=True, eq=False)
class Residual:
    """A distance that should be zero, on each of K key frames."""

    miss: Floats  # (K,)
    slopes: Displacement  # how the miss changes with each degree of freedom
    stiffness: Floats  # (K,); 0 where the residual does not apply
    most_force: float  # what cannot be met pulls no harder than this, so that it cannot wreck the pose


ResidualFunction = Callable[[DisplacedState], Iterable[Residual]]


def keep_out(gap: Floats, slopes: Displacement, stiffness: float, most_force: float) -> Residual:
    """A gap that must not go negative. A nearly closed one pulls no way, but resists change: else it would chatter."""
    return Residual(
        np.minimum(gap, 0), slopes, stiffness * np.where(gap < 0, 1, 0.1 * ramp(gap, BARRIER_MARGIN, 0)), most_force
    )
