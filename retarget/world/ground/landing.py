"""What a hand, a foot or a knee lands with: its skin, and the outline of what touches the floor."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, Ints, Z, length
from ....rig_template.patches import Patch, Patches, Region
from ....rig_template.pose import Pose
from ....rig_template.rig import Rig, RigLimb
from ....rig_template.state import RigState
from ....torso_proxy.body import rest_pose
from ..route import WorldRoute
from ..stances import LimbFooting
from .lying import heading_of

SOLE_RIM, SOLE_HEIGHT = 0.006, 0.05  # leg lengths
LEVEL_SOLE = np.cos(np.radians(35))
KNEE_CAP = 0.5  # the share of the skin about a knee that is nearest to it


@dataclass(frozen=True, eq=False)
class Landing:
    """What the footings of one window are landed by."""

    flat: RigState
    carried: RigState  # the same, moved as a whole to about where it belongs
    patches: Patches
    route: WorldRoute
    fps: float

    @cached_property
    def soles(self) -> dict[RigLimb, Floats]:
        return {leg: sole_box(self.flat.rig, leg, self.patches) for leg in self.flat.rig.legs}

    @cached_property
    def pose(self) -> Pose:
        return self.flat.with_digits()

    def crawls(self, footing: LimbFooting) -> bool:
        """Whether it is no step, but the place of a hand or of a crawler's foot."""
        return not footing.limb.sole or self.route.lying[footing.middle] > 0.5

    def is_on_its_sole(self, footing: LimbFooting) -> bool:
        turns = self.flat.fk.rotations[footing.limb.control][footing.frames]
        return bool(footing.limb.sole and not footing.kneels and np.median(quat.rotate(turns, Z)[:, 2]) > LEVEL_SOLE)

    def skin(self, footing: LimbFooting) -> Floats:
        """(P, N, 3) that has to keep out of risers; only its joint, if it has no skin."""
        limb, pose = footing.limb, self.pose[footing.frames]
        if self.is_on_its_sole(footing):
            return _lower_leg(pose, limb, self.patches).swapaxes(1, 2)
        if footing.kneels:
            knee = pose.positions[limb.bones.lower]
            skin = regions_skin(pose, self.patches, Region(limb.pole, "upper"), Region(limb.pole, "lower")).swapaxes(
                1, 2
            )
            away = length(skin - knee).mean(1)
            return skin[away <= np.quantile(away, KNEE_CAP)]
        patch = end_patch(self.patches, limb)
        return patch.coordinates(pose).swapaxes(1, 2) if patch else pose.positions[limb.bones.end][None]

    def outline(self, footing: LimbFooting, frames: Ints) -> Floats:
        """(N, S, 3) of what touches the floor, from its front to its back.

        That is the sole, or else a box about the lowest skin, which lies along the body.
        """
        limb, controls, middle = footing.limb, self.flat.controls, footing.middle
        places = controls.positions[limb.control]
        if self.is_on_its_sole(footing):
            return places[frames, None] + quat.rotate(controls.rotations[limb.control][frames, None], self.soles[limb])
        ahead = heading_of(self.pose[middle : middle + 1])[0]
        axes = np.array([[ahead[1], -ahead[0], 0], [*-ahead, 0]])
        skin = self.skin(footing)[:, middle - footing.frames.start] - places[middle]
        lowest = skin[skin[:, 2] < skin[:, 2].min() + SOLE_HEIGHT / 2]
        return places[frames, None] + _box(lowest @ axes.T)[:, :2] @ axes


def end_patch(patches: Patches, limb: RigLimb) -> Patch | None:
    """Of a hand or a foot. If that has no skin, the end of the forearm or the shin does for it."""
    return patches.get(Region(limb.control)) or patches.get(Region(None, limb.control))


def sole_box(rig: Rig, leg: RigLimb, patches: Patches) -> Floats:
    """(S, 3) points that cover a sole, in the frame of the foot's control."""
    skin = _lower_leg(rest_pose(rig), leg, patches)[..., 0] - rig.rest[leg.bones.end]
    points = quat.unrotate(rig.frames[leg.bones.end], skin) + leg.joint_from_control
    return _box(points[points[:, 2] < points[:, 2].min() + 2 * SOLE_HEIGHT])


def _box(points: Floats) -> Floats:
    """(S, 3) that cover the shadow of (N, 2 or 3) points, in rows of three."""
    low, high = points.min(0) - SOLE_RIM, points.max(0) + SOLE_RIM
    return np.array([(x, y, 0) for y in np.linspace(low[1], high[1], 7) for x in np.linspace(low[0], high[0], 3)])


def _lower_leg(pose: Pose, leg: RigLimb, patches: Patches) -> Floats:
    """(P, 3, F) the skin of the foot and of the shin's lower half, which may be a boot."""
    return regions_skin(pose, patches, Region(leg.control), Region(None, leg.control))


def regions_skin(pose: Pose, patches: Patches, *regions: Region) -> Floats:
    return np.concatenate([patches[region].coordinates(pose) for region in regions if region in patches])
