"""All partners on the frames that are solved together, and one pass of that solve."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ....geometry.vectors import Floats, Ints
from ....solver.coupled import Bond, solve_coupled
from ....solver.displacement import DisplacedState
from ....solver.freedoms import MOVE_HIPS, Displacement
from ....solver.residuals import Residual
from ....torso_proxy.segments import Segment
from ...progress import Task
from ..bodies.mover import GLIDE, Mover, on_the_level
from .collisions import Collider, Collisions, Leeway, find_collisions, keep_apart
from .links import Links
from .sides import Axes, ways_out
from .staging import Partner, Staged

ARMS = [Segment(kind, side) for side in "LR" for kind in ("upper_arm", "forearm", "hand")]  # type: ignore[arg-type]
UNHURRIED = 1.5  # times as long as usual: how slowly settled bodies make way, so that it adds no jolt


class Pass(NamedTuple):
    """One run of the solve."""

    dampings: tuple[float, ...]  # of each step
    forces: tuple[float, ...]  # and the most with which it keeps bodies apart. A hold pulls with about 10
    arms_cross: bool = False  # one's arms may pass through another's, to get to the side that the holds want
    is_settled: bool = False  # it only takes bodies out of each other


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
        return self._collisions_of(self.bodies, self.links.leeways)

    @cached_property
    def depths(self) -> Floats:
        """(partners, K) on the stage: how deep each is in another, or another in it."""
        depths = np.zeros((len(self.partners), self.links.count))
        for keys, gaps, _, *sides in self.collisions:
            for side in sides:
                np.maximum.at(depths[side.collider.body.number], keys[gaps < 0], -gaps[gaps < 0])
        return depths

    def solve(self, run: Pass) -> Task[list[Displacement]]:
        movers, leeways, forces = self.movers, self.links.leeways, iter(run.forces)
        for both in combinations(range(len(movers)), 2) if run.arms_cross else ():
            leeways.append(Leeway(dict.fromkeys(both, ARMS), np.full(self.links.count, 1e3)))

        def residuals(states: list[DisplacedState]) -> tuple[list[Iterable[Residual]], list[Bond]]:
            bodies, force = list(map(_as_displaced, self.bodies, states)), next(forces)
            bonds: list[Bond] = [coupling for link in self.links.all for coupling in link.couplings(bodies)]
            if self.keeps_apart:
                bonds += [
                    keep_apart(each, ways_out(each, self.axes), force) for each in self._collisions_of(bodies, leeways)
                ]
            for *_, slopes in (each for bond in bonds for each in bond.slopes):
                if MOVE_HIPS in slopes:  # to a partner, a glide is as a level move of the hips is
                    slopes[GLIDE] = slopes[MOVE_HIPS][..., :2]
            own = zip(movers, states, bodies, strict=True)
            return [mover.residuals(state, body.posed) for mover, state, body in own], bonds

        states, keys, fps = [mover.state for mover in movers], movers[0].keys, movers[0].fps
        freedoms = [mover.freedoms | (mover.step_freedoms if self.may_step else {}) for mover in movers]
        if run.is_settled:
            freedoms = [
                {dof: replace(cost, seconds=cost.seconds * UNHURRIED) for dof, cost in own.items()} for own in freedoms
            ]
        return solve_coupled(states, freedoms, residuals, keys, fps, run.dampings, run.is_settled)

    def _collisions_of(self, bodies: Sequence[Staged], leeways: Sequence[Leeway]) -> list[Collisions]:
        colliders = [Collider(body, each.packing) for body, each in zip(bodies, self.partners, strict=True)]
        return [find_collisions(pair, leeways, self.movers[0].keys) for pair in combinations(colliders, 2)]


def staged(partners: Sequence[Partner], movers: Sequence[Mover]) -> list[Staged]:
    return [Staged(number, each.start, partners[number].root, each.meant_pose) for number, each in enumerate(movers)]


def _as_displaced(start: Staged, state: DisplacedState) -> Staged:
    root = start.root
    if GLIDE in state.displacement:
        root = replace(root, position=root.to_world(on_the_level(state.displacement[GLIDE])))
    return replace(start, posed=start.posed.moved(state.with_digits()), root=root, state=state)
