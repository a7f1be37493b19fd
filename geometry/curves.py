"""Smooth curves over frames, which are the first axis. Times are in seconds, so nothing depends on the frame rate."""

from functools import lru_cache

import numpy as np
from scipy.linalg import solveh_banded

from .neighbours import blurred, largest_within
from .vectors import Bools, Floats, Ints


def smooth(values: Floats, seconds: float, fps: float) -> Floats:
    """A Gaussian blur of that standard deviation."""
    return blurred(values, seconds * fps)


def running_mean(values: Floats, reach: int, axis: int = 0) -> Floats:
    """The mean of each frame and the few within `reach` of it. The first and the last frame go on outside."""
    along, count = np.moveaxis(values, axis, 0), values.shape[axis]
    total = along.copy(order="K")
    for step in range(1, reach + 1):
        inside = max(count - step, 0)
        total[:inside] += along[step:]
        total[inside:] += along[-1]
        total[step:] += along[:inside]
        total[:step] += along[0]
    total /= 2 * reach + 1
    return np.moveaxis(total, 0, axis)


def widen(values: Floats, seconds: float, fps: float) -> Floats:
    """The largest value within that time of each frame."""
    return largest_within(values, round(seconds * fps))


def bridge(values: Floats, seconds: float, fps: float) -> Floats:
    """Fill the dips that are shorter than that time."""
    return -widen(-widen(values, seconds / 2, fps), seconds / 2, fps)


def velocity(values: Floats, fps: float) -> Floats:
    """Change per second on each frame; zero for a single frame."""
    return np.gradient(values, axis=0) * fps if len(values) > 1 else np.zeros_like(values)


def least_beside(steps: Floats) -> Floats:
    """(F,) for each frame, the lesser of the (F - 1,) values before and after it; zero for a single frame."""
    padded = np.pad(steps, 1, mode="edge") if len(steps) else np.zeros(2)
    return np.minimum(padded[:-1], padded[1:])


def between_frames(values: Floats) -> Floats:
    return (values[:-1] + values[1:]) / 2


def runs(flags: Bools) -> list[slice]:
    """The stretches of frames on which a flag is set."""
    padded = np.concatenate([[False], flags, [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]


def spline(keys: Ints, values: Floats, count: int) -> Floats:
    """(count, N) the natural cubic spline through (K, N) values on rising `keys`. Outside those it holds its value.

    Importing scipy's takes a sixth as long as retargeting a long clip does.
    """
    frames = np.clip(np.arange(count), keys[0], keys[-1])
    if keys[-1] - keys[0] < len(keys):  # no frame lies between two keys
        return values[frames - keys[0]]
    spans, curvatures = np.diff(keys), np.zeros(values.shape)
    kinks = np.diff(np.diff(values, axis=0) / spans[:, None], axis=0)
    if len(kinks):
        bands = np.array([2 * (spans[:-1] + spans[1:]), spans[1:]])
        curvatures[1:-1] = solveh_banded(bands[: len(kinks)], 6 * kinks, lower=True, check_finite=False)
    piece = np.searchsorted(keys[1:-1], frames, side="right")
    span = spans[piece, None]
    after = (frames - keys[piece])[:, None] / span
    before = 1 - after
    sag = before * after * span**2 / 6 * ((1 + before) * curvatures[piece] + (1 + after) * curvatures[piece + 1])
    return before * values[piece] + after * values[piece + 1] - sag


def fit_curve(
    values: Floats, weights: Floats, steps: Floats | float, step_weights: Floats | float, fps: float
) -> Floats:
    """The curve nearest to (F, ...) `values` whose changes from frame to frame are nearest to (F - 1, ...) `steps`.

    A step weight is in seconds squared: beside a weight of 1, its root is the time over which an error fades.
    """
    count = len(values)
    if count == 1:
        return values.copy()
    stiffness = np.broadcast_to(step_weights, count - 1) * fps**2
    bands = np.zeros((2, count))
    bands[0] = weights
    bands[0, 1:] += stiffness
    bands[0, :-1] += stiffness
    bands[1, :-1] = -stiffness
    pulls = (np.broadcast_to(steps, values[1:].shape).T * stiffness).T
    right = (values.T * weights).T
    right[1:] += pulls
    right[:-1] -= pulls
    return solveh_banded(bands, right, lower=True, check_finite=False)


def smooth_step(
    curves: Floats,
    hessians: Floats,
    gradients: Floats,
    weights: Floats,
    seconds: Floats,
    fps: float,
    drags: Floats | None = None,
) -> Floats:
    """One Gauss-Newton step for (F, N) curves, all frames at once.

    The cost is each frame's own, given by its (F, N, N) Hessian and (F, N) gradient, plus each curve's size and
    acceleration: `weights * (x**2 + seconds**4 * x''**2)`. Frames couple only to near ones, so the system is banded.
    The Hessians are read from the diagonal on. (F - 1, N) `drags` weigh a step's change from one frame to the next.
    Curves that no Hessian couples are solved apart, and those that nothing pulls on not at all.
    """
    groups = _groups((hessians != 0).any(0))
    step = np.zeros(curves.shape)
    for group in np.unique(groups[gradients.any(0) | curves.any(0)]):
        own = np.flatnonzero(groups == group)
        coupling = hessians
        if len(own) < len(groups):
            coupling = hessians.transpose(1, 2, 0)[own[:, None], own].transpose(2, 0, 1)
        costs = weights[own], seconds[own] * fps, None if drags is None else drags[:, own]
        step[:, own] = _banded_step(curves[:, own], coupling, gradients[:, own], *costs)
    return step


def _groups(linked: Bools) -> Ints:
    """For each of N things, the first that any chain of (N, N) links joins it to."""
    joined = linked | linked.T | np.eye(len(linked), dtype=bool)
    while ((farther := joined @ joined) != joined).any():
        joined = farther
    return joined.argmax(1)


def _banded_step(
    curves: Floats, hessians: Floats, gradients: Floats, weights: Floats, spans: Floats, drags: Floats | None
) -> Floats:
    frames, count = curves.shape
    stiffness = weights * spans**4
    gradients = gradients + weights * curves
    bands = np.zeros((frames, count, 2 * count + 1), hessians.dtype)
    for row in range(count):
        bands[:, row, : count - row] = hessians[:, row, row:]
    bands[..., 0] += weights
    if drags is not None:
        bands[1:, :, 0] += drags
        bands[:-1, :, 0] += drags
        bands[:-1, :, count] -= drags
    if frames > 2:
        jolts = stiffness * np.diff(curves, 2, axis=0)
        gradients[:-2] += jolts
        gradients[1:-1] -= 2 * jolts
        gradients[2:] += jolts
        bands[..., ::count] += _acceleration_bands(frames)[:, None] * stiffness[:, None]
    flat = bands.reshape(frames * count, -1).T[: frames * count]
    if flat.dtype == np.float32:  # it takes half as long, but its rounding must not make the system indefinite
        flat[0] *= 1 + 2e-6
    step = solveh_banded(flat, -gradients.ravel().astype(flat.dtype), lower=True, overwrite_ab=True, check_finite=False)
    return step.reshape(frames, count)


@lru_cache(8)
def _acceleration_bands(frames: int) -> Floats:
    """(F, 3) how the sum of a curve's squared second differences ties each frame to itself and to the next two."""
    bands, stencil = np.zeros((frames, 3)), np.array([1.0, -2.0, 1.0])
    for i, factor in enumerate(stencil):
        bands[i : frames - 2 + i, : 3 - i] += factor * stencil[i:]
    return bands
