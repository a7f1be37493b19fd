"""What a carried prop keeps out of: its carrier and the partners."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, ramp, unit
from ....rig_template.pose import Pose
from ....rig_template.rig import Root
from ....torso_proxy.body import Body
from ....torso_proxy.clearance import GIVE, WATCHED
from ....torso_proxy.gauge import FAR
from ....torso_proxy.posed import Gap, PosedBody
from ....torso_proxy.segments import Segment, end_segment
from ...pairing import FittedPair
from ..bodies.surfaces import cone_gap
from .paths import RigidPath

SUNK_IN = (-0.02, -0.008)  # leg lengths: from a prop that is meant to be inside a part, to one that only touches it
MEANWHILE = 0.15  # seconds
SAME_SPACE = Root(np.zeros(3), quat.IDENTITY, 1.0)


@dataclass(frozen=True, eq=False)
class PropShape:
    """A prop's shape in its own space."""

    surface: KDTree
    hull: Floats  # (N, 3) a few of its points, which cover it
    size: float = 1.0  # by which both are to be scaled


class Bystander(NamedTuple):
    """A partner, as the carrier of a prop sees it."""

    pair: FittedPair
    pose: Pose  # on the kept frames, with its floor at zero
    source_pose: Pose
    root: Root  # where its rig space lies in the carrier's
    source_root: Root  # and its source's in that of the carrier's source


def prop_gaps(path: RigidPath, shape: PropShape, posed: PosedBody, root: Root = SAME_SPACE) -> dict[Segment, Gap]:
    """To each part of a body that is near. The points are the prop's, and the normals the ways that it has to go."""
    if root is not SAME_SPACE:
        own = RigidPath(root.from_world(path.positions), quat.relative(root.rotation, path.rotations))
        gaps = prop_gaps(own, replace(shape, size=shape.size / root.scale), posed)
        return {
            part: Gap(
                gap.sizes * root.scale, root.to_world(gap.points.T).T, quat.rotate(root.rotation, gap.normals.T).T
            )
            for part, gap in gaps.items()
        }
    body, points = posed.body, path.points(shape.size * shape.hull)
    gaps = {cone: cone_gap(posed, cone, points, np.zeros(len(shape.hull)), WATCHED) for cone in body.cones}
    gaps |= {part: _from_spheres(path, shape, posed, part) for part in body.spheres if part.of_arm}
    return {part: gap for part, gap in gaps.items() if gap.size.min() < WATCHED}


def _from_spheres(path: RigidPath, shape: PropShape, posed: PosedBody, part: Segment) -> Gap:
    """An arm could pass between the points of the hull, so it is measured against the whole surface."""
    centres, radii = posed.centres(part).transpose(1, 2, 0), (1 - GIVE) * posed.body.spheres[part].radii[:, None]
    own = path.inverse.carry(centres) / shape.size
    distances, nearest = shape.surface.query(own, distance_upper_bound=(radii.max() + WATCHED) / shape.size)
    points = path.carry(shape.size * shape.surface.data.take(nearest, 0, mode="clip"))
    sizes = np.minimum(distances * shape.size - radii, FAR)
    return Gap(sizes, points.transpose(2, 0, 1), unit(points - centres).transpose(2, 0, 1))


@dataclass(frozen=True, eq=False)
class Obstacle:
    """A body on K keys."""

    posed: PosedBody
    root: Root
    meant_inside: dict[Segment, Floats]  # (K,) 0 to 1

    def gaps(self, path: RigidPath, shape: PropShape) -> Iterator[tuple[Segment, Gap, Floats]]:
        """Each with the (K,) weights with which it is to stay open."""
        for part, gap in prop_gaps(path, shape, self.posed, self.root).items():
            yield part, gap, 1 - self.meant_inside.get(part, np.zeros(len(gap.size)))


def meant_inside(gaps: dict[Segment, Gap], rate: float) -> dict[Segment, Floats]:
    """From the source's gaps: a blade that stabs goes in, and so does a shield that is strapped round a forearm."""
    return {part: lasting(1 - ramp(gap.size, *SUNK_IN), rate) for part, gap in gaps.items()}


def own_hands(body: Body, reaching: Floats) -> dict[Segment, Floats]:
    """A hand that takes hold, by (K, 2) weights, is placed by its grip."""
    return {end_segment(arm): ramp(own, 0, 0.2) for arm, own in zip(body.rig.arms, reaching.T, strict=True)}


def lasting(weights: Floats, rate: float) -> Floats:
    """(K,) from a little before until a little after."""
    return np.maximum(weights, curves.smooth(curves.widen(weights, 2 * MEANWHILE, rate), MEANWHILE, rate))


class Surroundings(NamedTuple):
    """Of one prop."""

    bodies: list[Obstacle]  # the carrier's first; none if it is to pass through them as it does in the source
    floor: Floats | None  # (K,) its height, unless the carrier is on a ground

    def with_carrier(self, posed: PosedBody) -> "Surroundings":
        return self._replace(bodies=[replace(each, posed=posed) for each in self.bodies[:1]] + self.bodies[1:])
