"""The normal equations of several rigs, and a step that keeps within barriers."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np
from scipy.linalg.blas import sgemm

from ..geometry import quaternions as quat
from ..geometry.vectors import Bools, Floats, Ints
from .freedoms import Displacement, Dof, Freedoms
from .gauss_newton import by_dof, columns_for

NARROW_GAP, NARROW_SHARE = 0.004, 0.02  # a gap that is this narrow resists change, with this share of its stiffness
TORQUE_SHARE = 0.1  # of a barrier's torque about a joint: how much that stiffens the joint for one step


def single(values: Floats) -> Floats:
    """In single precision, where speed matters more than the last digits."""
    return cast(Floats, values.astype(np.float32))


def single_zeros(*shape: int) -> Floats:
    return cast(Floats, np.zeros(shape, np.float32))


class Unknowns:
    """The N numbers that are solved for on each key: each rig's freedoms in turn, as its own heading sees them."""

    def __init__(self, freedoms: Sequence[Freedoms]) -> None:
        edges = np.cumsum([0, *(sum(dof.size for dof in own) for own in freedoms)]).tolist()
        self.count, self.blocks = edges[-1], list(map(slice, edges, edges[1:]))
        self.columns = list(map(columns_for, freedoms))  # within each block
        self.actions = np.array([dof.action for own in freedoms for dof in own for _ in range(dof.size)])

    def displacements(self, values: Floats, headings: Sequence[Floats]) -> list[Displacement]:
        """Of (F, N) values, for rigs that have these (F, 3, 3) headings."""
        return [
            {
                dof: np.einsum("kab,kb->ka", heading, own) if dof.size == 3 else own
                for dof, own in by_dof(values[:, block], places).items()
            }
            for block, places, heading in zip(self.blocks, self.columns, headings, strict=True)
        ]

    def placed(self, rig: int, by_freedom: dict[Dof, Floats]) -> Iterator[tuple[slice, Floats]]:
        """Each of those that the rig has, with its place among the unknowns."""
        first = self.blocks[rig].start
        for dof, values in by_freedom.items():
            if place := self.columns[rig].get(dof):
                yield slice(first + place.start, first + place.stop), values


class LinearRows(NamedTuple):
    """R linear residuals, each on one key."""

    keys: Ints
    misses: Floats
    weights: Floats
    slopes: Floats  # (R, N)

    def only(self, kept: Bools | Ints) -> "LinearRows":
        return LinearRows(self.keys[kept], self.misses[kept], self.weights[kept], self.slopes[kept])


class Equations:
    """On K keys. They are in single precision, which halves the time of a step; the next step mends its rounding."""

    def __init__(self, unknowns: Unknowns, displacements: Sequence[Displacement], headings: Sequence[Floats]) -> None:
        self.unknowns, self._rates = unknowns, list(map(_rates, displacements, headings))
        self.hessians = single_zeros(len(headings[0]), unknowns.count, unknowns.count)
        self.gradients = np.zeros(self.hessians.shape[:2])

    def set_own(self, rig: int, hessians: Floats, gradients: Floats) -> None:
        """Those of one rig's own residuals, by its displacements. They are used up."""
        keys_last, block = hessians.transpose(1, 2, 0), self.unknowns.blocks[rig]
        for dof, rates in self._rates[rig].items():
            place, rates = self.unknowns.columns[rig][dof], rates.transpose(1, 2, 0).copy()
            keys_last[:, place] = np.einsum("iak,abk->ibk", keys_last[:, place], rates)
            keys_last[place] = np.einsum("aik,abk->bik", keys_last[place], rates)
            gradients[:, place] = np.einsum("ka,abk->kb", gradients[:, place], rates)
        self.hessians[:, block, block], self.gradients[:, block] = hessians, gradients

    def by_unknowns(self, several: Sequence[LinearRows]) -> LinearRows:
        """As one, with the slopes along displacements brought to those along the unknowns."""
        none = LinearRows(np.zeros(0, int), np.zeros(0), np.zeros(0), single_zeros(0, self.unknowns.count))
        rows = LinearRows(*map(np.concatenate, zip(none, *several, strict=True)))
        for rig, own_rates in enumerate(self._rates):
            for place, rates in self.unknowns.placed(rig, own_rates):
                moved = np.flatnonzero(rows.slopes[:, place].any(1))
                rows.slopes[moved, place] = np.einsum("ra,rab->rb", rows.slopes[moved, place], rates[rows.keys[moved]])
        return rows

    def add(self, rows: LinearRows) -> None:
        rows = rows.only(np.argsort(rows.keys))
        weighted = rows.slopes * single(rows.weights[:, None])
        for key, (start, stop) in enumerate(pairwise(np.searchsorted(rows.keys, range(len(self.gradients) + 1)))):
            if stop > start:  # through scipy, as Blender's numpy has no BLAS
                own = weighted[start:stop]
                sgemm(1.0, own.T, rows.slopes[start:stop].T, 1.0, self.hessians[key].T, trans_b=True, overwrite_c=True)
                self.gradients[key] += rows.misses[start:stop].dot(own)

    def stiffen(self, stiffness: Floats) -> None:
        """Each of the (K, N) unknowns on its own."""
        np.einsum("kii->ki", self.hessians)[:] += stiffness

    def step_within(self, barriers: LinearRows, solve: Callable[[], Floats]) -> Floats:
        """Closed gaps are held at zero. If the step would close others, or pulls on those, it is solved once more."""
        is_closed = barriers.misses < 0
        closed, grazing = barriers.only(is_closed), barriers.only(~is_closed & (barriers.misses < NARROW_GAP))
        self.add(closed)
        self.add(grazing._replace(misses=0 * grazing.misses, weights=NARROW_SHARE * grazing.weights))
        # Left to the linear model, a wrist would turn right round to get a finger out of the way.
        torques = np.zeros(self.gradients.shape)
        np.add.at(torques, closed.keys, np.abs(closed.slopes * (closed.weights * closed.misses)[:, None]))
        self.stiffen(TORQUE_SHARE * torques * np.isin(self.unknowns.actions, ("turn", "bend")))

        step = solve()
        after = barriers.misses + np.einsum("rn,rn->r", barriers.slopes, step[barriers.keys])
        changes = 1.0 * (after < 0) - is_closed
        if np.abs(changes * after).max(initial=0) < NARROW_GAP:
            return step
        self.add(barriers._replace(weights=changes * barriers.weights).only(changes != 0))
        return solve()


def _rates(displacement: Displacement, heading: Floats) -> dict[Dof, Floats]:
    """(K, 3, 3) how the moves and turns that slopes are taken along change with their unknowns."""
    return {
        dof: quat.spin_axes(values).swapaxes(1, 2) @ heading if dof.action == "turn" else heading
        for dof, values in displacement.items()
        if dof.size == 3
    }
