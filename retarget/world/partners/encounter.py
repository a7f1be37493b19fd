"""All partners on the frames that are solved together, and one pass of that solve."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ....geometry import curves
from ....geometry.vectors import Floats, Ints, unit
from ....solver.coupled import Bond, solve_coupled
from ....solver.displacement import DisplacedState
from ....solver.freedoms import MOVE_HIPS, Displacement, Freedoms
from ....solver.residuals import Residual
from ...progress import Task
from ..bodies.mover import GLIDE, Mover, on_the_level
from .collisions import ARMS, AllowedOverlap, Collider, Collisions, find_collisions, keep_apart, stand_apart
from .links import Links
from .sides import ways_out
from .staging import Axes, Partner, Staged

ENTWINED, KEYS_BESIDE = 0.035, 6  # a depth on the stage; and for how long before and after they then stand apart
SLOW_KNEES = 1.7  # times as long as usual: a knee that whips out of a partner's way drags its foot when it is eased


class Pass(NamedTuple):
    """One run of the solve."""

    dampings: tuple[float, ...]  # of each step
    forces: tuple[float, ...]  # and the most with which it keeps bodies apart. A hold pulls with about 10
    slowness: float = 1.0  # its moves take so many times as long as usual
    arms_cross: bool = False  # one's arms may pass through another's, to get to the side that the holds want
    is_settled: bool = False  # it only takes bodies out of each other
    parts_them: bool = False  # where they are tangled, they stand wholly apart


@dataclass(frozen=True, eq=False)
class Encounter:
    """On the K keys of its movers and links."""

    partners: Sequence[Partner]
    movers: Sequence[Mover]
    links: Links
    axes: list[Axes]  # of their sources
    may_step: bool  # the footprints may move
    keeps_apart: bool  # the bodies are to stay out of each other

    def on(self, keys: Ints) -> "Encounter":
        """On some of its keys."""
        movers = [replace(mover, keys=mover.keys[keys]) for mover in self.movers]
        axes = [{part: ends[:, keys] for part, ends in own.items()} for own in self.axes]
        return replace(self, movers=movers, links=self.links.on(keys), axes=axes)

    @cached_property
    def bodies(self) -> list[Staged]:
        return staged(self.partners, self.movers)

    @property
    def centimetres(self) -> Floats:
        """(partners,) on the stage, if each were 180 cm tall."""
        return np.array(
            [mover.rig.centimetre * each.root.scale for mover, each in zip(self.movers, self.partners, strict=True)]
        )

    @cached_property
    def collisions(self) -> list[Collisions]:
        return self._collisions_of(self.bodies, self.links.allowed_overlaps)

    @cached_property
    def depths(self) -> Floats:
        """(partners, K) on the stage: how deep each is in another, or another in it."""
        depths = np.zeros((len(self.partners), self.links.count))
        for keys, gaps, _, *sides in self.collisions:
            for side in sides:
                np.maximum.at(depths[side.collider.body.number], keys[gaps < 0], -gaps[gaps < 0])
        return depths

    def solve(self, run: Pass) -> Task[list[Displacement]]:
        movers, allowed_overlaps, forces = self.movers, self.links.allowed_overlaps, iter(run.forces)
        for both in combinations(range(len(movers)), 2) if run.arms_cross else ():
            allowed_overlaps.append(AllowedOverlap(dict.fromkeys(both, ARMS), np.full(self.links.count, 1e3)))

        tangles = [_tangled(each) for each in self.collisions] if run.parts_them else []

        def residuals(states: list[DisplacedState]) -> tuple[list[Iterable[Residual]], list[Bond]]:
            bodies, force = list(map(_as_displaced, self.bodies, states)), next(forces)
            bonds: list[Bond] = [coupling for link in self.links.all for coupling in link.couplings(bodies)]
            found = self._collisions_of(bodies, allowed_overlaps) if self.keeps_apart else []
            for number, collisions in enumerate(found):
                if tangles:
                    bonds.append(parting := stand_apart(collisions, *tangles[number], force))
                    collisions = collisions.without(parting.keys[parting.gaps < -ENTWINED])
                bonds.append(keep_apart(collisions, ways_out(collisions, self.axes, not run.is_settled), force))
            for *_, slopes in (each for bond in bonds for each in bond.slopes):
                if MOVE_HIPS in slopes:  # to a partner, a glide is as a level move of the hips is
                    slopes[GLIDE] = slopes[MOVE_HIPS][..., :2]
            own = zip(movers, states, bodies, strict=True)
            return [mover.residuals(state, body.posed) for mover, state, body in own], bonds

        states, keys, fps = [mover.state for mover in movers], movers[0].keys, movers[0].fps
        freedoms = [self._freedoms(mover, run) for mover in movers]
        return solve_coupled(states, freedoms, residuals, keys, fps, run.dampings, run.is_settled)

    def _freedoms(self, mover: Mover, run: Pass) -> Freedoms:
        knees = [leg.pole for leg in mover.rig.legs]
        return {
            dof: replace(cost, seconds=cost.seconds * run.slowness * (SLOW_KNEES if dof.control in knees else 1))
            for dof, cost in (mover.freedoms | (mover.step_freedoms if self.may_step else {})).items()
        }

    def _collisions_of(self, bodies: Sequence[Staged], allowed_overlaps: Sequence[AllowedOverlap]) -> list[Collisions]:
        return [
            find_collisions(pair, allowed_overlaps, self.movers[0].keys)
            for pair in combinations(colliders_of(self.partners, bodies), 2)
        ]


def staged(partners: Sequence[Partner], movers: Sequence[Mover]) -> list[Staged]:
    return [Staged(number, each.start, partners[number].root, each.meant_pose) for number, each in enumerate(movers)]


def colliders_of(partners: Sequence[Partner], bodies: Sequence[Staged]) -> list[Collider]:
    return [Collider(body, each.packing) for each, body in zip(partners, bodies, strict=True)]


def _tangled(collisions: Collisions) -> tuple[Ints, Floats]:
    """The keys about those on which two bodies are deep in each other, and the way apart on each."""
    flags = np.isin(np.arange(len(collisions.apart)), collisions.keys[collisions.gaps < -ENTWINED])
    keys = np.flatnonzero(curves.widen(1.0 * flags, KEYS_BESIDE, 1))
    return keys, unit(curves.smooth(collisions.apart, KEYS_BESIDE, 1))[keys]


def _as_displaced(start: Staged, state: DisplacedState) -> Staged:
    root = start.root
    if GLIDE in state.displacement:
        root = replace(root, position=root.to_world(on_the_level(state.displacement[GLIDE])))
    return replace(start, posed=start.posed.moved(state.with_digits()), root=root, state=state)
