"""On which side of each other two bodies' parts belong: as their sources have them."""

import numpy as np

from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, Z, along_segment, length, ramp, unit
from ....torso_proxy.segments import HEAD, TRUNK, Segment, end_segment
from ...root_motion.path import LEVEL
from .collisions import Collisions, Side
from .staging import Staged

Axes = dict[Segment, Floats]  # (2, K, 3) on the stage: the two ends of each part

HAND_LENGTH, HEAD_LENGTH = 0.16, 0.15  # leg lengths
SIDE_BY_SIDE = (0.45, 0.25)  # on the stage, between two parts of the sources: from "not at all" to "surely"


def axes_of(source: Staged) -> Axes:
    pose, roles = source.posed.pose, source.posed.body.rig.roles
    at = pose.positions

    def onwards(bone: int, distance: float) -> list[Floats]:
        return [at[bone], at[bone] + distance * quat.rotate(pose.frame(bone), Z)]

    ends = {TRUNK: [at[roles.hips], at[(*roles.neck, roles.head)[0]]], HEAD: onwards(roles.head, HEAD_LENGTH)}
    for limb in source.posed.body.rig.limbs:
        upper, lower, end = (at[bone] for bone in (limb.bones.upper, limb.bones.lower, limb.bones.end))
        ends[Segment("thigh" if limb.sole else "upper_arm", limb.side)] = [upper, lower]
        ends[Segment("shin" if limb.sole else "forearm", limb.side)] = [lower, end]
        ends[end_segment(limb)] = [end, end] if limb.sole else onwards(limb.bones.end, HAND_LENGTH)
    return {part: source.root.to_world(np.array(each)) for part, each in ends.items()}


def ways_out(collisions: Collisions, axes: list[Axes]) -> Floats:
    """(G, 3) for the first body's part. Where the sources' parts are not near each other, it is to stand apart."""
    keys, _, _, first, second = collisions

    def ends(side: Side) -> Floats:
        own = axes[side.collider.body.number]
        numbers = np.array([list(own).index(part) for part in side.collider.packing.parts])
        return np.array(list(own.values()))[numbers[side.bunches], :, keys].swapaxes(0, 1)

    own, other = ends(first), ends(second)
    nearest = _nearest_on(own, _nearest_on(other, own.mean(0)))
    offsets = nearest - _nearest_on(other, nearest)
    shares = ramp(length(offsets), *SIDE_BY_SIDE)[:, None]
    apart = unit((first.collider.body.hips - second.collider.body.hips) * LEVEL)[keys]
    return shares * unit(offsets) + (1 - shares) * apart


def _nearest_on(ends: Floats, points: Floats) -> Floats:
    return ends[0] + np.clip(along_segment(points, *ends), 0, 1)[:, None] * (ends[1] - ends[0])
