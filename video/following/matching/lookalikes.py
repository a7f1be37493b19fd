"""Other poses that put the bones in much the same places of a picture, and that small steps do not lead to."""

import numpy as np

from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, Ints, dot, length, unit
from ..model.equations import PosedPuppet, Quadratic, posture, sum_of_squares
from ..model.puppet import PuppetPose
from .picture_fit import PictureFit

CONFUSABLE = 0.3  # of the picture's longer side: limbs that are farther apart cannot be taken for each other
BENDING_STEPS, BENDING_DAMPING = 5, 10.0
BODY_TURN = np.radians(18)
SLANTED = np.sin(np.radians(12))  # to the picture's plane: a bone that is less so is much like its mirror image


def swapped(fit: PictureFit, pose: PuppetPose, pair: tuple[Ints, Ints]) -> list[PuppetPose]:
    """Each limb where the picture has the other: bent to it from its own pose, and from its twin's."""
    puppet, joints = fit.puppet, np.concatenate(pair)
    ends = fit.camera.project(puppet.bone_ends(pose)[:, 1])
    goals = ends[np.concatenate(pair[::-1])]
    if length(goals - ends[joints]).mean() > CONFUSABLE * max(fit.camera.size):
        return []
    # A hip stays on its own side, so the goals count more towards the tip.
    reach = puppet.linkage.paths[joints] + length(puppet.linkage.ends - puppet.linkage.pivots)[joints]
    reach -= puppet.linkage.paths[joints].min()
    starts = [pose]
    if puppet.linkage.twins[pair[0][0]] == pair[1][0]:
        starts.append(pose.with_joints_of(puppet.mirrored(pose), joints))
    return [_bent_to(fit, start, joints, goals, (reach / reach.max()) ** 2) for start in starts]


def flipped(fit: PictureFit, pose: PuppetPose, limb: Ints) -> list[PuppetPose]:
    """For each bone of the limb, the pose in which it points as far towards the camera as it now points away."""
    puppet, found = fit.puppet, []
    ends, in_world = puppet.bone_ends(pose), quat.from_matrix(puppet.joints(pose)[1])
    spans, rays = ends[:, 1] - ends[:, 0], unit(ends[:, 0] - fit.camera.position)
    slants, parents = dot(unit(spans), rays), puppet.linkage.parents
    for joint in limb[np.abs(slants[limb]) > SLANTED]:
        turned = in_world.copy()
        flip = quat.between(spans[joint], unit(spans[joint]) - 2 * slants[joint] * rays[joint])
        turned[joint] = quat.multiply(flip, turned[joint])
        found.append(pose.with_joints_of(PuppetPose(pose.shift, quat.relative(turned[parents], turned)), limb))
    return found


def turned(fit: PictureFit, pose: PuppetPose) -> list[PuppetPose]:
    """The body is seen from above, below and either side of where it is now, and its joints bend to hide that."""
    joints, ends = np.arange(1, len(pose.turns)), fit.camera.project(fit.puppet.bone_ends(pose)[1:, 1])
    found = []
    for axis in np.vstack([fit.camera.camera_from_world[:2], -fit.camera.camera_from_world[:2]]):
        turns = np.vstack([quat.multiply(quat.about(axis, BODY_TURN), pose.turns[0]), pose.turns[1:]])
        found.append(_bent_to(fit, PuppetPose(pose.shift, turns), joints, ends, np.full(len(joints), 0.3), True))
    return found


def _bent_to(
    fit: PictureFit, pose: PuppetPose, joints: Ints, goals: Floats, weights: Floats, may_shift: bool = False
) -> PuppetPose:
    """Only these N joints turn. `goals` are (N, 2) pixels for the ends of their bones."""
    puppet, camera, weights = fit.puppet, fit.camera, fit.pixel * weights.repeat(2)
    influences = puppet.linkage.carries.T[joints].repeat(2, 0) * 1.0
    free = np.append(np.full(3, may_shift), np.isin(np.arange(len(pose.turns)), joints).repeat(3))
    damping = Quadratic(np.diag(np.where(free, BENDING_DAMPING, 1e9)), np.zeros(len(free)))
    for _ in range(BENDING_STEPS):
        points = puppet.bone_ends(pose)[joints, 1]
        ways = camera.slopes(points).reshape(-1, 3) * weights[:, None]
        slopes = PosedPuppet(puppet, pose).slopes(points.repeat(2, 0), influences, ways)
        cost = sum_of_squares(slopes, (camera.project(points) - goals).ravel() * weights)
        pose = pose.stepped((cost + posture(puppet.linkage, pose) + damping).best_step())
    return pose
