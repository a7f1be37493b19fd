"""The reference pose: each bone's anatomical frame as it lies in the rest pose, whatever that pose and its rolls are.

Trunk and feet: X is left, Y is back and Z is up, as the part would stand in a neutral pose.
Limb segments: Z runs along the bone, and X is the hinge of the knee or elbow.
"""

from dataclasses import dataclass
from itertools import permutations, product

import numpy as np

from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, X, Z, angle_between, cross, dot, length, perpendicular, ramp, reject, unit
from .model import Skeleton
from .roles import Limb, Roles

LEANING = np.radians(15)  # a body within this of a world axis stands along it
BENT_OVER = np.radians(25)  # trunk against legs
SURE_BEND = np.radians([15, 35])  # from where a limb's own bend plane starts to count, to where only it does
LOPSIDED = 0.1  # leg lengths between a joint and its mirror image
SAME_AXES = np.radians(40)

_TURNED_AXES = np.array([np.eye(3)[list(p)] * s for p in permutations(range(3)) for s in product((1, -1), repeat=3)])
_QUARTER_TURNS = quat.from_matrix(_TURNED_AXES[np.linalg.det(_TURNED_AXES) > 0])


@dataclass(frozen=True, eq=False)
class Stance:
    """How the rest pose stands as a whole."""

    frame: Floats  # (4,)
    leg_length: float
    straight: bool  # the trunk continues the legs
    neutral: bool  # straight, and the legs mirror each other, as in a T or an A pose

    @property
    def up(self) -> Floats:
        return quat.rotate(self.frame, Z)

    @property
    def upright(self) -> bool:
        return bool(self.up[2] > 0.999)


def find_stance(skeleton: Skeleton, roles: Roles) -> Stance:
    legs = skeleton.positions[[[leg.upper, leg.lower, leg.end] for leg in roles.legs]]
    leg_length = float(length(np.diff(legs, axis=1)).sum() / 2)
    hips, _, ankles = legs.mean(0)
    shoulders = skeleton.positions[[arm.upper for arm in roles.arms]].mean(0)
    straight = bool(angle_between(hips - ankles, shoulders - hips) < BENT_OVER)
    up = unit(shoulders - ankles)
    axis = np.sign(up) * (np.abs(up) == np.abs(up).max())
    up = axis if angle_between(up, axis) < LEANING or not straight else up
    left = perpendicular(unit(up), legs[0, 0] - legs[1, 0])
    mirrored = length(reject(legs[0] - legs[1], left)).max() < LOPSIDED * leg_length
    return Stance(quat.from_axes(left, up), leg_length, straight, bool(straight and mirrored))


def trunk_frames(skeleton: Skeleton, roles: Roles, stance: Stance) -> dict[int, Floats]:
    """Hips, spine, neck, head and clavicles. They are taken as they stand: aiming them at the next joint tilts them."""
    chain = [roles.hips, *roles.spine, *roles.neck, roles.head]
    frames = dict.fromkeys(chain, stance.frame) if stance.straight else _bent_trunk_frames(skeleton, roles, chain)
    return frames | {arm.shoulder: frames[roles.chest] for arm in roles.arms if arm.shoulder >= 0}


def _bent_trunk_frames(skeleton: Skeleton, roles: Roles, chain: list[int]) -> dict[int, Floats]:
    """With no neutral pose to go by, the joints give a rough frame, and each bone's own axes refine it."""
    points = skeleton.positions
    hips, shoulders = (unit(points[left.upper] - points[right.upper]) for left, right in (roles.legs, roles.arms))
    frames = {}
    for i, bone in enumerate(chain[:-1]):
        onward = next((points[b] - points[bone] for b in chain[i + 1 :] if length(points[b] - points[bone]) > 0), Z)
        share = min(1.0, i / max(1, len(roles.spine)))
        frames[bone] = _snapped(quat.from_axes(hips + share * (shoulders - hips), onward), skeleton.rotations[bone])
    frames[roles.head] = by_same_axes(skeleton, roles.head, chain[-2], frames[chain[-2]])
    return frames


def by_same_axes(skeleton: Skeleton, bone: int, model: int, model_frame: Floats) -> Floats:
    """The frame that lies in `bone` as `model_frame` lies in the bone `model`."""
    return quat.multiply(skeleton.rotations[bone], quat.relative(skeleton.rotations[model], model_frame))


def _snapped(frame: Floats, bone_rotation: Floats) -> Floats:
    options = quat.multiply(bone_rotation, _QUARTER_TURNS)
    nearest = options[np.abs(dot(options, frame)).argmax()]
    return nearest if quat.angle(quat.relative(frame, nearest)) < SAME_AXES else frame


def limb_frames(joints: Floats, carrier: Floats, usual_direction: Floats, usual_hinge: Floats) -> Floats:
    """(2, 4) frames of the bones between three joints. A nearly straight limb has no bend plane of its own.

    It takes the usual one instead, given in the frame of the pelvis or chest that carries it.
    """
    upper, lower = unit(np.diff(joints, axis=0))
    swing = quat.between(quat.rotate(carrier, usual_direction), upper)
    hinge = quat.rotate(swing, quat.rotate(carrier, usual_hinge))
    own = unit(cross(upper, lower))
    bend = angle_between(upper, lower)
    if dot(own, hinge) < 0 and bend < SURE_BEND[1]:  # overstretched, not bent
        own = -own
    hinge = hinge + ramp(bend, *SURE_BEND) * (own - hinge)
    return quat.from_axes(hinge, np.stack([upper, lower]))


def leg_frames(joints: Floats, pelvis: Floats) -> Floats:
    return limb_frames(joints, pelvis, -Z, X)


def arm_frames(joints: Floats, chest: Floats, leftness: int) -> Floats:
    """`leftness` is 1 or -1. In a T pose the elbow points back."""
    return limb_frames(joints, chest, leftness * X, -leftness * Z)


def limb_joints(positions: Floats, limb: Limb) -> Floats:
    return positions[[limb.upper, limb.lower, limb.end]]
