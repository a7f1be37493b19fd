"""Keeping a carried prop out of the world's meshes, and out of the other props of its carrier.

Neither has a smooth distance to go by. So each time that the prop is found inside, it is given a plane to stay before.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, Z, dot, unit
from ....torso_proxy.gauge import FAR
from ....torso_proxy.posed import Gap
from ..solids.volume import TRIED_MOVES, Volume, WaysOut
from .obstacles import PropShape, lasting
from .paths import RigidPath

# In leg lengths.
TOUCHING_PROPS = 0.012  # surfaces that are nearer may have crossed between their points
PARTING_MOVES = np.geomspace(0.006, 0.5, 16)
PARTED_BY = 0.004
EVERY_FEW = 12  # of the points of a prop's surface, one in so many is tried

Finder = Callable[[RigidPath, RigidPath], WaysOut]  # from the paths of the prop and of what it keeps out of


class _PropPlane(NamedTuple):
    """On K keys."""

    own: Floats  # (K, 3) in the prop's space
    other: Floats  # (K, 3) in the other's: where that point has to get to
    normals: Floats  # (K, 3)
    applies: Floats  # (K,) 0 where there is none


@dataclass(eq=False)
class PropParting:
    """One prop and what it keeps out of, over the steps of one solve."""

    find: Finder
    weights: Floats  # (K,) 0 where it is meant to be inside
    planes: list[_PropPlane] = field(default_factory=list)

    def gaps(self, path: RigidPath, other: RigidPath) -> list[Gap]:
        """To all the planes so far, with a new one if these paths need it."""
        out = self.find(path, other)
        if (applies := (out.depths > 0) * self.weights).any():
            freed = out.points + (out.depths + PARTED_BY)[:, None] * out.ways
            self.planes.append(
                _PropPlane(path.inverse.carry(out.points), other.inverse.carry(freed), out.ways, applies)
            )
        gaps = []
        for own, goal, normals, applies in self.planes:
            points = path.carry(own)
            sizes = np.where(applies > 0, dot(points - other.carry(goal), normals), FAR)
            gaps.append(Gap(sizes[None], points.T[:, None], normals.T[:, None]))
        return gaps

    def depths(self, path: RigidPath, other: RigidPath) -> Floats:
        """(K,)"""
        return self.find(path, other).depths * (self.weights > 0.5)


def from_world(volume: Volume, shape: PropShape, sunk: Floats, ceilings: Floats) -> PropParting:
    """It may be (K,) `sunk` from above, as far as the source's is in its floor."""

    def find(path: RigidPath, _: RigidPath) -> WaysOut:
        lift = sunk[:, None] * Z
        out = volume.ways_out(path.points(_some_of(shape)).T + lift[:, None], ceilings)
        return WaysOut(np.minimum(out.depths, TRIED_MOVES[-1] * volume.size), out.ways, out.points - lift)

    return PropParting(find, np.ones(len(sunk)))


def from_prop(
    shapes: tuple[PropShape, PropShape], source_paths: tuple[RigidPath, RigidPath], rate: float
) -> PropParting:
    """It leaves on the side on which the source has it. What touches there may touch here."""
    shape, other_shape = shapes
    in_source = source_paths[1].inverse @ source_paths[0]
    points = in_source.points(_some_of(replace(shape, size=1.0))).T
    distances, nearest = other_shape.surface.query(points, eps=0.1)
    closest = np.arange(len(points)), distances.argmin(1)
    sides = unit(points[closest] - other_shape.surface.data[nearest[closest]] + 1e-9)

    def apart(points: Floats) -> Floats:
        size = other_shape.size
        return size * other_shape.surface.query(points / size, distance_upper_bound=TOUCHING_PROPS / size)[0]

    def find(path: RigidPath, other: RigidPath) -> WaysOut:
        points = (other.inverse @ path).points(_some_of(shape)).T
        distances, depths = apart(points), np.zeros(len(points))
        touching, stuck = points[closest[0], distances.argmin(1)], np.isfinite(distances).any(1)
        for move in PARTING_MOVES:
            depths[stuck] = move
            stuck[stuck] = np.isfinite(apart(points[stuck] + move * sides[stuck, None])).any(1)
        return WaysOut(depths, quat.rotate(other.rotations, sides), other.carry(touching))

    return PropParting(find, 1 - lasting(1.0 * (distances[closest] < TOUCHING_PROPS), rate))


def _some_of(shape: PropShape) -> Floats:
    return shape.size * np.concatenate([shape.hull, shape.surface.data[::EVERY_FEW]])
