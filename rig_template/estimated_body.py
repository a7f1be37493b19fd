"""A body of average build for a skeleton that has no skin, so that later stages need not ask which they have."""

from itertools import pairwise

import numpy as np

from ..character import Skin
from ..character.roles.biped import Limb, Roles
from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, X, Y, Z, sphere_directions

# All in leg lengths. Radii are half the width, then half the depth.
TRUNK_RADII = np.array([0.17, 0.125])
PELVIS_RADII = np.array([0.19, 0.125, 0.11])
NECK_RADIUS = 0.06
HEAD_RADII, HEAD_CENTRE = np.array([0.09, 0.115, 0.135]), np.array([0, -0.02, 0.08])
LEG_RADII, ARM_RADII = (0.09, 0.058, 0.04), (0.055, 0.043, 0.03)  # at the root, the middle joint and the end
HAND_RADII, HAND_CENTRE = np.array([0.022, 0.05, 0.11]), np.array([0, 0, 0.09])
ANKLE_HEIGHT, BALL_HEIGHT = (0.06, 0.085, 0.16), 0.02  # least, usual, most
HEEL, BALL, TOES, HALF_WIDTH = 0.055, 0.16, 0.06, 0.045

_SPHERE = np.concatenate([sphere_directions(54), np.eye(3), -np.eye(3)])
_RING = np.stack([np.cos(np.arange(12) * np.pi / 6), np.sin(np.arange(12) * np.pi / 6), np.zeros(12)], -1)
_STEPS = np.linspace(0, 1, 5)


def estimate_body(rest: Floats, roles: Roles, frames: dict[int, Floats]) -> Skin:
    """Points on the body's surface, each bound rigidly to one bone. There are no triangles."""

    def blob(bone: int, centre: Floats, radii: Floats) -> tuple[int, Floats]:
        return bone, centre + quat.rotate(frames[bone], _SPHERE * radii)

    def tube(bone: int, end: int, first: Floats | float, last: Floats | float) -> tuple[int, Floats]:
        rings = [_RING * np.append(np.broadcast_to(first + s * (last - first), 2), 0) for s in _STEPS]
        centres = rest[bone] + _STEPS[:, None, None] * (rest[end] - rest[bone])
        return bone, (centres + quat.rotate(frames[bone], np.array(rings))).reshape(-1, 3)

    def ahead(bone: int, offset: Floats) -> Floats:
        return rest[bone] + quat.rotate(frames[bone], offset)

    upwards = [*roles.spine, *roles.neck, roles.head]
    parts = [
        blob(roles.hips, rest[[leg.upper for leg in roles.legs]].mean(0), PELVIS_RADII),
        tube(roles.hips, upwards[0], TRUNK_RADII, TRUNK_RADII),
        blob(roles.head, ahead(roles.head, HEAD_CENTRE), HEAD_RADII),
    ]
    for bone, end in pairwise(upwards):
        radii = NECK_RADIUS if bone in roles.neck else TRUNK_RADII
        parts.append(tube(bone, end, radii, radii))
    for limbs, (root, middle, last) in ((roles.legs, LEG_RADII), (roles.arms, ARM_RADII)):
        for limb in limbs:
            parts += [tube(limb.upper, limb.lower, root, middle), tube(limb.lower, limb.end, middle, last)]
            parts += [blob(limb.upper, rest[limb.upper], np.full(3, root))]
            parts += [blob(limb.lower, rest[limb.lower], np.full(3, middle))]
    parts += [blob(arm.end, ahead(arm.end, HAND_CENTRE), HAND_RADII) for arm in roles.arms]
    parts += [part for leg in roles.legs for part in _foot(rest, leg, frames)]

    bones = np.concatenate([np.full(len(points), bone) for bone, points in parts])[:, None]
    vertices = np.concatenate([points for _, points in parts])
    return Skin(vertices, np.zeros((0, 3), np.int64), bones, np.ones(bones.shape))


def _foot(rest: Floats, leg: Limb, frames: dict[int, Floats]) -> list[tuple[int, Floats]]:
    ball = -BALL * Y - (ANKLE_HEIGHT[1] - BALL_HEIGHT) * Z
    if leg.toes:
        ball = quat.unrotate(frames[leg.end], rest[list(leg.toes)].mean(0) - rest[leg.end])
    depth = np.clip(BALL_HEIGHT - ball[2], ANKLE_HEIGHT[0], ANKLE_HEIGHT[2])

    def across(back: float, width: float, height: float) -> Floats:
        return back * Y + (height - depth) * Z + np.array([[-width], [0], [width]]) * X

    rows = [across(HEEL, HALF_WIDTH / 2, 0), across(HEEL, HALF_WIDTH / 2, depth), across(ball[1], HALF_WIDTH, 0)]
    rows += [across(ball[1], HALF_WIDTH, 2 * BALL_HEIGHT)]
    parts = [(leg.end, rest[leg.end] + quat.rotate(frames[leg.end], np.concatenate(rows)))]
    if leg.toes:  # a capture's toes are too noisy to trust with the floor, so they are kept short
        toe = leg.toes[0]
        tip = rest[toe] + quat.rotate(frames[toe], across(ball[1] - TOES / 2, HALF_WIDTH / 2, BALL_HEIGHT / 2) - ball)
        parts.append((toe, tip))
    return parts
