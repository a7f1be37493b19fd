"""The smallest and smoothest displacement of the controls that meets a set of demands, over a whole clip at once."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from ..geometry.curves import smooth_step
from ..geometry.vectors import Floats, Ints, ramp
from .displacement import displace
from .figure import Displacement, Figure

KEY_RATE = 30  # a displacement is smooth, so faster clips are solved on about this many frames a second
DAMPING = (0, 0, 0.05, 0.3, 1.5, 6)  # for each step: demands that come and go must settle in the end
LONGEST_STEP = 0.5  # radians; farther than this, the linear model is not to be trusted
SKIN = 0.01  # leg lengths
SETTLED = 5e-3  # radians or leg lengths


@dataclass(frozen=True)
class Freedom:
    """One entry of a displacement, and what it costs."""

    size: int
    cost: float  # for each squared radian or leg length
    seconds: float  # changes quicker than this cost more for their acceleration than for their size


@dataclass(frozen=True, eq=False)
class Demand:
    """A distance that should be zero, on each of K keys."""

    miss: Floats  # (K,)
    slopes: Displacement
    stiffness: Floats  # (K,); 0 where the demand does not apply
    most_force: float  # what cannot be met pulls no harder than this, so that it cannot wreck the pose


Demands = Callable[[Figure], Iterable[Demand]]


def keep_out(gap: Floats, slopes: Displacement, stiffness: float, most_force: float) -> Demand:
    """A gap that must not go negative. A nearly closed one pulls no way, but resists change: else it would chatter."""
    return Demand(np.minimum(gap, 0), slopes, stiffness * np.where(gap < 0, 1, 0.1 * ramp(gap, SKIN, 0)), most_force)


def key_frames(count: int, fps: float) -> Ints:
    """The frames of a clip on which `solve` asks for demands."""
    return np.unique(np.append(np.arange(0, count, _stride(fps)), count - 1))


def key_rate(fps: float) -> float:
    return fps / _stride(fps)


def solve(figure: Figure, freedoms: dict[str, Freedom], demands: Demands, fps: float) -> Displacement:
    """Gauss-Newton on the key frames, then the displacement is spread over all frames by a cubic spline."""
    count = len(figure.turns)
    keys = key_frames(count, fps)
    start = figure.on_frames(keys)
    sizes = [freedom.size for freedom in freedoms.values()]
    columns = {
        name: slice(stop - size, stop) for name, size, stop in zip(freedoms, sizes, np.cumsum(sizes), strict=True)
    }
    costs, seconds = np.repeat([(each.cost, each.seconds) for each in freedoms.values()], sizes, 0).T

    def named(values: Floats) -> Displacement:
        return {name: values[:, column] for name, column in columns.items()}

    values = np.zeros((len(keys), len(costs)))
    for damping in DAMPING:
        hessians, gradients = _normal_equations(list(demands(displace(start, named(values)))), columns, values.shape)
        hessians[:, *np.diag_indices(len(costs))] += damping * costs
        step = smooth_step(values, hessians, gradients, costs, seconds, key_rate(fps))
        largest = np.abs(step).max(1, keepdims=True)
        values += step / np.maximum(1, largest / LONGEST_STEP)
        if largest.max() < SETTLED:
            break
    return named(CubicSpline(keys, values)(np.arange(count)) if len(keys) < count else values)


def _stride(fps: float) -> int:
    return max(1, round(fps / KEY_RATE))


def _normal_equations(
    demands: list[Demand], columns: dict[str, slice], shape: tuple[int, ...]
) -> tuple[Floats, Floats]:
    """The (K, N, N) Hessians and the (K, N) gradients. Demands on the same few freedoms are summed together."""
    count, size = shape
    alike: dict[tuple[str, ...], list[Demand]] = {}
    for demand in demands:
        alike.setdefault(tuple(name for name in columns if name in demand.slopes), []).append(demand)
    sums = np.zeros((size, size + 1, count))  # the Hessians from the diagonal on, and then the gradients
    for names, group in alike.items():
        own = [*(i for name in names for i in range(size)[columns[name]]), size]
        rows = _weighted_rows(group, names, len(own), count)
        for i, column in enumerate(own[:-1]):
            sums[column, own[i:]] += np.einsum("dk,jdk->jk", rows[i], rows[i:])
    return sums[:, :-1].transpose(2, 0, 1), sums[:, -1].T


def _weighted_rows(demands: list[Demand], names: tuple[str, ...], width: int, count: int) -> Floats:
    """(width, demands, K) the slopes along the named freedoms, and then the misses."""
    rows, stiffness = np.empty((width, len(demands), count)), np.empty((len(demands), count))
    for i, demand in enumerate(demands):
        rows[-1, i], stiffness[i], start = demand.miss, demand.stiffness, 0
        for slopes in (demand.slopes[name] for name in names):
            rows[start : start + slopes.shape[-1], i] = slopes.T if slopes.ndim > 1 else slopes[:, None]
            start += slopes.shape[-1]
    # Huber's loss, by reweighting.
    forces = stiffness * np.abs(rows[-1]) / np.array([[demand.most_force] for demand in demands])
    rows *= np.sqrt(stiffness / np.maximum(1, forces))
    return rows
