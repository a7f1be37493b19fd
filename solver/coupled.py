"""The same solve for several rigs at once, with residuals that tie one to another."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry import quaternions as quat
from ..geometry.curves import smooth, spline, velocity, widen
from ..geometry.vectors import Floats, Ints, Z
from ..rig_template.state import RigState
from .displacement import DisplacedState, displace
from .freedoms import Displacement, Dof, Freedoms
from .gauss_newton import by_dof, columns_for, descend
from .normal_equations import normal_equations
from .residuals import Residual

NEGLIGIBLE = 0.05  # a stiffness, beside the cost of 1 for swinging a limb
SPINNING = 7.0  # radians a second at which a displacement costs twice as much
STEADY_HEADING = 0.06  # seconds
GLIDE = Dof("move", "root")  # of a whole rig among the others, footprints and all. Only couplings feel it


@dataclass(frozen=True, eq=False)
class Coupling:
    """A `Residual` that may depend on more than one rig, or on two parts of one."""

    miss: Floats  # (K,), or (R, K) for the components of one vector
    slopes: Sequence[tuple[int, Displacement]]  # each with the number of its rig; they add up
    stiffness: Floats  # (K,)
    most_force: float | Floats  # for the whole vector, or what is out of reach would be aimed at askew


# From the rigs as they are displaced: each one's own residuals, and the couplings.
CoupledResiduals = Callable[[list[DisplacedState]], tuple[Sequence[Iterable[Residual]], Iterable[Coupling]]]


def solve_coupled(
    states: Sequence[RigState],
    freedoms: Sequence[Freedoms],
    residuals: CoupledResiduals,
    keys: Ints,
    fps: float,
    dampings: tuple[float, ...],
) -> Generator[float, None, list[Displacement]]:
    """As `solve_displacement`, for rigs on the same frames. The `keys` are evenly spaced, but for the last.

    These displacements may be large. So they are smooth as each body sees them: a bow stays a bow during a spin.
    """
    starts, columns = [state.on_frames(keys) for state in states], list(map(columns_for, freedoms))
    edges = np.cumsum([0, *(sum(dof.size for dof in own) for own in freedoms)])
    blocks = list(map(slice, edges, edges[1:]))
    headings = [quat.to_matrix(quat.about(Z, _heading(state, fps))) for state in states]
    in_spins = np.hstack(list(map(_spin_costs, [spin_speeds(state, fps)[keys] for state in states], freedoms)))

    def displacements(values: Floats, frames: Ints | slice) -> list[Displacement]:
        return [
            {
                dof: np.einsum("kab,kb->ka", heading[frames], own) if _turns_along(dof) else own
                for dof, own in by_dof(values[:, block], places).items()
            }
            for block, places, heading in zip(blocks, columns, headings, strict=True)
        ]

    def equations(values: Floats) -> tuple[Floats, Floats]:
        moved = list(map(displace, starts, displacements(values, keys)))
        hessians, gradients = np.zeros((*values.shape, edges[-1])), np.zeros(values.shape)
        own, couplings = residuals(moved)
        for block, *of_rig in zip(blocks, moved, own, columns, strict=True):
            hessians[:, block, block], gradients[:, block] = normal_equations(*of_rig)  # type: ignore[arg-type]
        for coupling in couplings:
            _add_coupling(hessians, gradients, coupling, edges, columns)
        for edge, state, places, heading in zip(edges, moved, columns, headings, strict=False):
            for dof in filter(_turns_along, places):
                rates = heading[keys]
                if dof.action == "turn":
                    rates = quat.spin_axes(state.displacement[dof]).swapaxes(1, 2) @ rates
                _by_chain_rule(hessians, gradients, slice(edge + places[dof].start, edge + places[dof].stop), rates)
        np.einsum("kii->ki", hessians)[:] += in_spins
        return hessians, gradients + in_spins * values

    values = yield from descend(
        np.zeros((len(keys), edges[-1])), equations, freedoms, fps / np.diff(keys).max(initial=1), dampings
    )
    return displacements(spline(keys, values, len(states[0])), slice(None))


def _turns_along(dof: Dof) -> bool:
    return dof.size == 3 and dof != GLIDE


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
    weights = [cost.weight * (dof != GLIDE) for dof, cost in freedoms.items() for _ in range(dof.size)]
    return np.outer((speeds / SPINNING) ** 4, weights)


def _by_chain_rule(hessians: Floats, gradients: Floats, place: slice, rates: Floats) -> None:
    """From three unknowns to three others, with which they change at (K, 3, 3) `rates`."""
    hessians[:, :, place] = hessians[:, :, place] @ rates
    hessians[:, place] = rates.swapaxes(1, 2) @ hessians[:, place]
    gradients[:, place] = np.einsum("ka,kab->kb", gradients[:, place], rates)


def _add_coupling(
    hessians: Floats, gradients: Floats, coupling: Coupling, edges: Ints, columns: list[dict[Dof, slice]]
) -> None:
    """Most couplings hold on few frames, and only those are worked on."""
    misses, frames = np.atleast_2d(coupling.miss), np.flatnonzero(coupling.stiffness > NEGLIGIBLE)
    if not len(frames):
        return
    places: dict[int, slice] = {}  # among the rows' columns, by the first unknown of each freedom
    own: list[int] = []
    rows = np.zeros((len(frames), len(misses), edges[-1]))
    for rig, slopes in coupling.slopes:
        for dof, values in slopes.items():
            if dof in columns[rig]:
                if (first := edges[rig] + columns[rig][dof].start) not in places:
                    places[first] = slice(len(own), len(own) + dof.size)
                    own += range(first, first + dof.size)
                on_frames = values[..., frames, :] if values.ndim > 1 and values.shape[-2] > 1 else values
                rows.swapaxes(0, 1)[..., places[first]] += on_frames
    misses, stiffness = misses[:, frames], coupling.stiffness[frames]
    most_force = (coupling.most_force + np.zeros(len(gradients)))[frames]
    weights = stiffness / np.maximum(1.0, stiffness * np.sqrt((misses * misses).sum(0)) / most_force)
    unknowns, rows = np.array(own), rows[..., : len(own)]
    weighted = rows * weights[:, None, None]
    cells = (frames[:, None] * hessians[0].size + (unknowns[:, None] * edges[-1] + unknowns).ravel()).ravel()
    hessians.reshape(-1)[cells] += (weighted.swapaxes(1, 2) @ rows).ravel()
    gradients[frames[:, None], unknowns] += np.einsum("kri,rk->ki", weighted, misses)
