"""The knees, the elbows and the trunk of a body that lies or crawls: each touches the ground if it did the floor."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, Ints, Z, ramp
from ....rig_template.parts import Part
from ....rig_template.patches import Patch
from ....rig_template.pose import Pose
from ....solver.residuals import Probe, Residual
from ...contacts.detection import Contacts
from ..ground.terrain import JUST_INSIDE, Terrain
from .intrusions import Solids

DRAWING_DOWN = (3e3, 6.0)  # the stiffness and the most force with which a part is drawn onto the ground
ON_A_KNEE = (2e4, 30.0)  # the same, with which one that has been landed is held
UNSEEN_GAP = 0.01  # body sizes
OVER_A_DROP = (0.6, 0.3)  # body sizes: a part that is so high is left to hang


class DrawnPoint(NamedTuple):
    """One point of a bone's skin that is drawn down, on K keys."""

    bone: int
    points: Floats  # (K, 3) from the bone's joint, and as the bone rests
    heights: Floats  # (K,) that they are to come down to
    weights: Floats  # (K,) 0 to 1

    def hovers(self, pose: Pose) -> bool:
        return bool((self.residual(pose).miss * self.weights).max() > UNSEEN_GAP * pose.rig.size)

    def residual(self, pose: Pose) -> Residual:
        points = pose.positions[self.bone] + quat.rotate(pose.turns[self.bone], self.points)
        return Residual(
            points[:, 2] - self.heights, Probe(self.bone, points, Z), DRAWING_DOWN[0] * self.weights, DRAWING_DOWN[1]
        )


@dataclass(frozen=True, eq=False)
class BearingPart:
    """One part over F frames. A shin that lies on an edge does for its knee."""

    terrain: Terrain
    patches: dict[int, Patch]  # by their bones
    weights: Floats  # (F,) 0 to 1: it bears the body
    gaps: Floats  # (F,) that it has on its flat floor

    def pulls(self, pose: Pose, keys: Ints) -> list[DrawnPoint]:
        """For the skin that is nearest to the ground, in the `pose` on these keys."""
        size, bears, each_key = pose.rig.size, self.weights[keys] > 0.1, np.arange(len(keys))
        hovers, points = [], []
        for patch in self.patches.values():
            skin = patch.coordinates(pose).swapaxes(1, 2)
            gaps = np.full(skin.shape[:2], size)
            gaps[:, bears] = np.minimum(self.terrain.gaps(skin[:, bears], JUST_INSIDE * size), size)
            hovers.append(np.maximum(gaps.min(0) - self.gaps[keys], np.minimum(gaps.min(0), 0)))
            points.append(skin[gaps.argmin(0), each_key])
        weights = self.weights[keys] ** 2 * ramp(np.min(hovers, 0) / size, *OVER_A_DROP)
        return [
            DrawnPoint(
                bone,
                quat.unrotate(pose.turns[bone], point - pose.positions[bone]),
                point[:, 2] - hover,
                weights * (np.argmin(hovers, 0) == number),
            )
            for number, (bone, point, hover) in enumerate(zip(self.patches, points, hovers, strict=True))
        ]


def find_bearings(
    terrain: Terrain, solids: Solids, flat: Pose, contacts: Contacts, level: Floats
) -> dict[Part, BearingPart]:
    """Of a body that is posed so over a `flat` floor at that (F,) level."""
    roles, bearings = flat.rig.roles, {}
    bones: dict[Part, tuple[int, ...]] = {limb.pole: (limb.bones.upper, limb.bones.lower) for limb in flat.rig.limbs}
    bones |= {Part.SEAT: (roles.hips, *(leg.upper for leg in roles.legs)), Part.BACK: tuple(roles.spine)}
    for part in (each for each in bones if each in contacts.floor):
        patches = {bone: solids.patches[bone] for bone in bones[part] if bone in solids.patches}
        if patches and (weights := contacts.floor[part].near ** 2).max() > 0.5:
            gaps = np.min([patch.lowest_height(flat) for patch in patches.values()], 0) - level
            bearings[part] = BearingPart(terrain, patches, weights, np.maximum(gaps, 0))
    return bearings
