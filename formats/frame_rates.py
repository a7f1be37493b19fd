"""Frame rates, from the times of keys and from rounded numbers."""

import numpy as np

from ..geometry.vectors import Floats

USUAL_RATES = (30, 24, 25, 60, 48, 50, 120)
RATE_ROUNDING = 5e-4  # a BVH frame time of .00833 means 120 frames a second
NTSC = 1000 / 1001
SAME_FRAME = 2e-3  # frames; key times are single precision
FINEST_STEP = 1 / 50  # frames
ON_GRID = 0.05  # steps


def baked_step(times: Floats) -> float | None:
    """The step in frames of the grid that keys were baked on, if they fill most of one.

    Keys on whole frames count as no grid of their own: a clip keyed on twos still plays on every frame.
    """
    if len(times) < 3 or np.abs(times - times.round()).max() < SAME_FRAME:
        return None
    gaps = np.diff(times)
    steps = np.round(gaps / gaps.min())
    step = float((times[-1] - times[0]) / steps.sum())
    on_grid = np.abs(times[1:] - times[0] - np.cumsum(steps) * step).max() < ON_GRID * step
    return step if on_grid and step >= FINEST_STEP and len(gaps) > steps.sum() / 2 else None


def exact_rate(fps: float) -> float:
    """The rate that a rounded one stands for: a whole number, a half, or one of NTSC's such as 29.97."""
    nearest = min(round(2 * fps) / 2, round(fps / NTSC) * NTSC, key=lambda rate: abs(rate - fps))
    whole = abs(round(fps) - fps) < RATE_ROUNDING * fps
    return float(round(fps) if whole else nearest if abs(nearest - fps) < RATE_ROUNDING * fps else fps)


def rate_of_keys(seconds: Floats) -> float:
    """For sorted key times that come with no rate: the one that they were baked at, else a usual one that fits."""
    since_first, usual = seconds - seconds[0], USUAL_RATES[0]
    if step := baked_step(since_first * usual):
        return exact_rate(usual / step)
    fitting = (
        rate for rate in USUAL_RATES if np.abs(since_first * rate - np.round(since_first * rate)).max() < ON_GRID
    )
    return float(next(fitting, usual))
