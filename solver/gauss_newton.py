"""The smallest and smoothest displacement of the controls that brings residuals to zero, over a whole clip at once."""

from collections.abc import Callable, Generator, Sequence

import numpy as np

from ..geometry.curves import smooth, smooth_step, spline, widen
from ..geometry.vectors import Floats, Ints
from ..rig_template.state import RigState
from .displacement import displace
from .freedoms import Displacement, Dof, Freedoms
from .normal_equations import normal_equations
from .residuals import ResidualFunction

KEY_RATE = 24  # a displacement is smooth, so faster clips are solved on about this many frames a second
# For each step. Residuals that come and go must not throw a limb to and fro, but an edit has to get all the way.
DAMPING, LIGHT_DAMPING = (1, 3, 3, 3, 6, 12), (0, 0, 0.05, 0.3, 1.5, 6)
LONGEST_STEP = 0.5  # radians; farther than this, the linear model is not to be trusted
EVENLY = 0.07  # seconds over which a step is shortened alike, so that it stays smooth
SETTLED = 0.02  # radians or leg lengths, of an undamped step. A damped one is short even where much is left to do


def key_frames(count: int, fps: float) -> Ints:
    """The frames of a clip on which a solve of all of it asks for residuals."""
    return np.unique(np.append(np.arange(0, count, _stride(fps)), count - 1))


def key_rate(fps: float) -> float:
    return fps / _stride(fps)


def solve_displacement(
    state: RigState,
    freedoms: Freedoms,
    residuals: ResidualFunction,
    keys: Ints,
    fps: float,
    guess: Displacement | None = None,
    dampings: tuple[float, ...] = DAMPING,
) -> Generator[float, None, Displacement]:
    """Gauss-Newton on `keys`, which are a run of the `key_frames`. A cubic spline then spreads it over all frames."""
    start, columns = state.on_frames(keys), columns_for(freedoms)

    values = np.zeros((len(keys), sum(dof.size for dof in freedoms)))
    for dof, guessed in (guess or {}).items():
        values[:, columns[dof]] = guessed[keys]
    (costs, seconds), rate = costs_of([freedoms]), key_rate(fps)

    def step_from(values: Floats, damping: float) -> Floats:
        moved = displace(start, by_dof(values, columns))
        equations = normal_equations(moved, residuals(moved), columns)
        return smooth_step(values / (1 + damping), *equations, costs * (1 + damping), seconds, rate)

    values = yield from descend(values, step_from, rate, dampings)
    return by_dof(spline(keys, values, len(state)), columns)


def descend(
    values: Floats,
    step_from: Callable[[Floats, float], Floats],
    rate: float,
    dampings: tuple[float, ...],
    shares: Floats | float = 1.0,
) -> Generator[float, None, Floats]:
    """From (K, N) values. A step costs its damping times what a displacement does, for its size and acceleration.

    Each unknown counts for the length of a step by its one of the (N,) `shares`.
    """
    for done, damping in enumerate(dampings):
        yield done / len(dampings)
        step = step_from(values, damping)
        largest = np.abs(step * shares).max(1, keepdims=True)
        if largest.max() > LONGEST_STEP:
            step /= smooth(widen(np.maximum(1, largest / LONGEST_STEP), EVENLY, rate), EVENLY, rate)
        values = values + step
        if largest.max() * (1 + damping / 2) < SETTLED:
            break
    return values


def costs_of(freedoms: Sequence[Freedoms]) -> Floats:
    """(2, N) the weights and the seconds of each rig's unknowns in turn."""
    sizes = [dof.size for own in freedoms for dof in own]
    return np.repeat([(each.weight, each.seconds) for own in freedoms for each in own.values()], sizes, 0).T


def columns_for(freedoms: Freedoms) -> dict[Dof, slice]:
    """Which of a rig's unknowns each freedom is."""
    stops = np.cumsum([dof.size for dof in freedoms])
    return {dof: slice(stop - dof.size, stop) for dof, stop in zip(freedoms, stops, strict=True)}


def by_dof(values: Floats, columns: dict[Dof, slice]) -> Displacement:
    return {dof: values[:, column] for dof, column in columns.items()}


def _stride(fps: float) -> int:
    return max(1, round(fps / KEY_RATE))
