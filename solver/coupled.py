"""The same solve for several rigs at once, with residuals that tie one to another."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry import quaternions as quat
from ..geometry.curves import smooth, smooth_step, spline, velocity, widen
from ..geometry.vectors import Floats, Ints, Z
from ..rig_template.state import RigState
from .coupled_equations import Equations, LinearRows, Unknowns, single_zeros
from .displacement import DisplacedState, displace
from .freedoms import Cost, Displacement, Freedoms
from .gauss_newton import costs_of, descend
from .normal_equations import normal_equations
from .residuals import Residual

NEGLIGIBLE = 0.05  # a stiffness, beside the cost of 1 for swinging a limb
LEFT_ALONE = 1e9  # and one that lets nothing move
SPINNING = 7.0  # radians a second at which a displacement costs twice as much
STEADY_HEADING = 0.06  # seconds
NEARLY_LINEAR = 0.4  # of a move or a bend, beside a turn: how much it counts for the length of a step


@dataclass(frozen=True, eq=False)
class Coupling:
    """A `Residual` that may depend on more than one rig, or on two parts of one."""

    miss: Floats  # (K,), or (R, K) for the components of one vector
    slopes: Sequence[tuple[int, Displacement]]  # each with the number of its rig; they add up
    stiffness: Floats  # (K,)
    most_force: float | Floats  # for the whole vector, or what is out of reach would be aimed at askew

    def rows(self, unknowns: Unknowns) -> LinearRows:
        """Most couplings hold on few keys, and have rows only on those."""
        keys = np.flatnonzero(self.stiffness > NEGLIGIBLE)
        misses, stiffness = np.atleast_2d(self.miss)[:, keys], self.stiffness[keys]
        slopes = single_zeros(*misses.shape, unknowns.count)
        for rig, own in self.slopes if len(keys) else ():
            for place, values in unknowns.placed(rig, own):
                slopes[..., place] += values[..., keys, :] if values.ndim > 1 and values.shape[-2] > 1 else values
        most_force = np.broadcast_to(self.most_force, self.stiffness.shape)[keys]
        weights = stiffness / np.maximum(1.0, stiffness * np.sqrt((misses * misses).sum(0)) / most_force)
        count = len(misses)
        return LinearRows(
            np.tile(keys, count), misses.ravel(), np.tile(weights, count), slopes.reshape(-1, unknowns.count)
        )


@dataclass(frozen=True, eq=False)
class Barriers:
    """G gaps that must not go negative, each on one key."""

    keys: Ints  # (G,)
    gaps: Floats  # (G,)
    slopes: Sequence[tuple[int, Ints, Displacement]]  # each with the number of its rig, and the gaps that it is of
    stiffness: float
    most_force: float

    def rows(self, unknowns: Unknowns) -> LinearRows:
        slopes = single_zeros(len(self.keys), unknowns.count)
        for rig, gaps, own in self.slopes:
            for place, values in unknowns.placed(rig, own):
                slopes[gaps, place] += values
        # Those of one key are all as soft as the deepest is, or a shallow one would hold a deep one back.
        deepest = np.zeros(self.keys.max(initial=0) + 1)
        np.maximum.at(deepest, self.keys, -self.gaps)
        weights = self.stiffness / np.maximum(1.0, self.stiffness * deepest[self.keys] / self.most_force)
        return LinearRows(self.keys, self.gaps, weights, slopes)


@dataclass(frozen=True, eq=False)
class Dragging(Cost):
    """The cost of a freedom that may change only at some times."""

    drag: Floats  # (K - 1,) for each squared unit of change from one key to the next


Bond = Coupling | Barriers
# From the rigs as they are displaced: each one's own residuals, and the bonds between them.
CoupledResiduals = Callable[[list[DisplacedState]], tuple[Sequence[Iterable[Residual]], Sequence[Bond]]]


def solve_coupled(
    states: Sequence[RigState],
    freedoms: Sequence[Freedoms],
    residuals: CoupledResiduals,
    keys: Ints,
    fps: float,
    dampings: tuple[float, ...],
    is_settled: bool = False,
) -> Generator[float, None, list[Displacement]]:
    """As `solve_displacement`, for rigs on the same frames.

    The `keys` are evenly spaced, but for the last. Stretches of them may be left out, and there nothing moves.
    If it `is_settled`, only barriers drive the solve, and all else is to stay as well met as it is.
    These displacements may be large. So they are smooth as each body sees them: a bow stays a bow during a spin.
    """
    count, rate, unknowns = len(states[0]), fps / stride_of(keys), Unknowns(freedoms)
    every_key = np.unique([*range(0, count, stride_of(keys)), count - 1])
    is_given = np.isin(every_key, keys)
    starts = [state.on_frames(keys) for state in states]
    headings = [quat.to_matrix(quat.about(Z, _heading(state, fps))) for state in states]
    on_keys = [each[keys] for each in headings]
    (costs, seconds), drags = costs_of(freedoms), _drags(freedoms, len(keys))
    holding_still = np.hstack(list(map(_spin_costs, [spin_speeds(state, fps)[keys] for state in states], freedoms)))
    holding_still += LEFT_ALONE * widen(1.0 * ~is_given, 2, 1)[is_given, None]
    as_settled: list[Floats] = []  # the first step's Hessians

    def step_from(values: Floats, damping: float) -> Floats:
        displacements = unknowns.displacements(values, on_keys)
        moved, equations = list(map(displace, starts, displacements)), Equations(unknowns, displacements, on_keys)
        own, bonds = residuals(moved)

        def rows_of(kind: type[Bond]) -> LinearRows:
            return equations.by_unknowns([each.rows(unknowns) for each in bonds if isinstance(each, kind)])

        if as_settled:
            equations.hessians[:] = as_settled[0]
        else:
            for rig, of_rig in enumerate(zip(moved, own, unknowns.columns, strict=True)):
                equations.set_own(rig, *normal_equations(*of_rig))
            equations.add(rows_of(Coupling))
        if is_settled:
            as_settled[:] = as_settled or [equations.hessians.copy()]
            equations.gradients[:] = np.einsum("kij,kj->ki", equations.hessians, values)
        equations.stiffen(holding_still)
        equations.gradients += holding_still * values
        equations.gradients -= np.diff(drags * np.diff(values, axis=0), axis=0, prepend=0, append=0)

        def step() -> Floats:
            damped = values / (1 + damping), equations.hessians, equations.gradients, costs * (1 + damping)
            return smooth_step(*damped, seconds, rate, drags)

        return equations.step_within(rows_of(Barriers), step)

    values, shares = np.zeros((len(every_key), unknowns.count)), np.where(unknowns.actions == "turn", 1, NEARLY_LINEAR)
    values[is_given] = yield from descend(values[is_given], step_from, rate, dampings, shares)
    return unknowns.displacements(spline(every_key, values, count), headings)


def stride_of(keys: Ints) -> int:
    return int(keys[1] - keys[0]) if len(keys) > 1 else 1


def _drags(freedoms: Sequence[Freedoms], count: int) -> Floats:
    """(K - 1, N)"""
    costs = [cost for own in freedoms for dof, cost in own.items() for _ in range(dof.size)]
    return np.column_stack([cost.drag if isinstance(cost, Dragging) else np.zeros(count - 1) for cost in costs])


def _heading(state: RigState, fps: float) -> Floats:
    """(F,) how far the hips have turned about the vertical. It is summed from their steps, so a flip is no jump."""
    hips = state.fk.rotations["hips"]
    steps = quat.to_rotvec(quat.multiply(hips[1:], quat.inverse(hips[:-1])))[:, 2]
    return smooth(np.append(0.0, np.cumsum(steps)), STEADY_HEADING, fps)


def spin_speeds(state: RigState, fps: float) -> Floats:
    """(F,) radians a second at which the body turns about the vertical, then or an instant from then."""
    return smooth(widen(np.abs(velocity(_heading(state, fps), fps)), 2 * STEADY_HEADING, fps), STEADY_HEADING, fps)


def _spin_costs(speeds: Floats, freedoms: Freedoms) -> Floats:
    """(K, N) beside their own. What leaves the axis of a spin is flung round, so one who spins keeps its pose."""
    weights = [cost.weight * (dof.action != "slide") for dof, cost in freedoms.items() for _ in range(dof.size)]
    return np.outer((speeds / SPINNING) ** 4, weights)
