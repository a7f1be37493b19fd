"""The poses that a video may open with."""

import numpy as np

from ....character import Motion
from ....character.anatomy import Anatomy
from ....geometry import quaternions as quat
from ....geometry.vectors import X, Z, angle_between, length
from ..model.play import is_person
from ..model.puppet import PuppetPose, SkinnedPuppet

HANGING_OUT = 0.15  # radians from the plumb line, at which arms hang
RELAXED_ELBOW = 0.35  # radians
ARMS_RAISED = np.radians(25)  # from there
MOST_CLIPS_READ, MOST_OWN_POSES = 24, 4
OTHER_POSE = 0.02  # of the body's size: how far its skin lies on average from where every pose before has it
ON_ITS_FEET = np.radians(45)  # the most that the body of a pose may lean


def with_arms_hanging(anatomy: Anatomy, puppet: SkinnedPuppet) -> Motion | None:
    """A biped is modelled with its arms out, and seldom filmed so. None if it has no arms, or they hang already."""
    linkage, turns = puppet.linkage, puppet.unmoved.turns
    for arm in (limb for limb in anatomy.limbs if is_person(anatomy) and not limb.stands):
        upper, lower = linkage.carriers[list(arm.bones)]
        hanging = (HANGING_OUT if arm.side == "L" else -HANGING_OUT) * quat.rotate(anatomy.frame, X) - Z
        span = linkage.ends[upper] - linkage.pivots[upper]
        if linkage.bones[upper] == arm.bones[0] and angle_between(span, hanging) > ARMS_RAISED:
            turns[upper] = quat.between(span, hanging)
            for hinge in np.flatnonzero(linkage.hinges.joints == lower):
                turns[lower] = quat.about(linkage.hinges.axes[hinge], RELAXED_ELBOW - linkage.hinges.bends[hinge])
    return puppet.motion(PuppetPose(np.zeros((1, 3)), turns[None]), 1.0) if quat.angle(turns).any() else None


def distinct_poses(puppet: SkinnedPuppet, poses: Motion) -> list[Motion]:
    """The most typical of these frames, each where the puppet stands and facing its way. None is like its own."""
    linkage, turns = puppet.linkage, quat.multiply(poses.rotations, quat.inverse(puppet.start.rotations))
    turns = turns[:, linkage.bones]
    turns[:, 1:] = quat.relative(turns[:, linkage.parents[1:]], turns[:, 1:])
    turns[:, 0] = quat.multiply(quat.about(Z, -quat.twist_angle(turns[:, 0], Z)), turns[:, 0])
    turns = np.concatenate([puppet.unmoved.turns[None], turns[quat.angle(turns[:, 0]) < ON_ITS_FEET]])
    skins = np.array([puppet.scattered.among(puppet.vertices(PuppetPose(np.zeros(3), each))) for each in turns])
    standing = PuppetPose((skins[0, :, 2].min() - skins[..., 2].min(1))[:, None] * Z, turns)
    apart, kept = np.array([length(skins - skin).mean(1) for skin in skins]) / linkage.size, [0]
    for number in np.argsort(apart.sum(1)).tolist():
        if apart[number, kept].min() > OTHER_POSE:
            kept.append(number)
    return [puppet.motion(standing[number : number + 1], 1.0) for number in kept[1 : MOST_OWN_POSES + 1]]
