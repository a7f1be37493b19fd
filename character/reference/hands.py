"""The reference pose of a hand. Z runs along hand or phalanx, X points out of the palm, and fingers curl about Y."""

import numpy as np

from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, X, Z, angle_between, cross, dot, length, reject, unit
from ..model import Skeleton
from ..roles.biped import Limb
from ..surface import Surface, principal_axes

MOST_OFF_LINE = np.radians(50)  # how far from its parent's direction a guessed direction may point
FLAT = 0.75  # thickness over width, below which a hand's skin shows the plane of its palm
USUAL_FOREARM = 0.9  # upper arm lengths


def estimate_wrist(skeleton: Skeleton, arm: Limb, surface: Surface) -> Floats:
    """Where the hand would start on an arm that has no bone for it."""
    shoulder, elbow = skeleton.positions[[arm.upper, arm.lower]]
    if arm.fingers:
        return elbow + 0.9 * (skeleton.positions[[chain[0] for chain in arm.fingers.values()]].mean(0) - elbow)
    points, _ = surface.of(arm.lower)
    if len(points):
        direction = unit(points.mean(0) - elbow)
        return elbow + 0.7 * ((points - elbow) @ direction).max() * direction
    return elbow + USUAL_FOREARM * length(elbow - shoulder) * unit(skeleton.tails[arm.lower] - elbow)


def hand_frame(skeleton: Skeleton, arm: Limb, surface: Surface, forearm: Floats, leftness: int) -> Floats:
    """From the knuckles; with too few of them, from the skin; with none, in line with the `forearm` frame."""
    wrist = skeleton.positions[arm.end]
    fingers = [chain for name, chain in arm.fingers.items() if name != "thumb"]
    for row in (0, 1):  # on some hands all fingers start from one point
        joints = skeleton.positions[[chain[row] for chain in fingers if len(chain) > row]] - wrist
        if len(joints) > 1 and angle_between(joints[0], joints[-1]) > np.radians(10):
            palm = -leftness * unit(cross(joints[0], joints[-1]))
            return quat.from_axes(palm, reject(joints.mean(0), palm))

    thumb = arm.fingers.get("thumb", ())
    points, areas = surface.of(arm.end, *(bone for chain in fingers for bone in chain))
    onward = [skeleton.positions[chain[0]] for chain in fingers] + [surface.centre(arm.end), skeleton.tails[arm.end]]
    direction = _first_in_line(onward, wrist, quat.rotate(forearm, Z))
    palm = leftness * quat.rotate(forearm, X)
    thumb_side = surface.centre(*thumb)
    if thumb_side is not None:
        palm = -leftness * cross(thumb_side - wrist, direction)
    if len(points) > 3:
        spreads, axes = principal_axes(reject(points, direction), areas)
        if spreads[1] < FLAT * spreads[2]:
            palm = axes[1] * np.copysign(1, dot(axes[1], palm))
    return quat.from_axes(palm, direction)


def finger_frames(skeleton: Skeleton, chain: tuple[int, ...], surface: Surface, hand: Floats) -> dict[int, Floats]:
    """Each phalanx's frame is the one before it, swung onto its own direction."""
    frames, frame = {}, hand
    for i, bone in enumerate(chain):
        start, before = skeleton.positions[bone], quat.rotate(frame, Z)
        if i + 1 < len(chain) and length(skeleton.positions[chain[i + 1]] - start) > 0:
            direction = skeleton.positions[chain[i + 1]] - start
        else:
            tips = list(skeleton.positions[skeleton.parents == bone])
            direction = _first_in_line([*tips, surface.centre(bone), skeleton.tails[bone]], start, before)
        frame = frames[bone] = quat.multiply(quat.between(before, direction), frame)
    return frames


def _first_in_line(points: list[Floats | None], start: Floats, usual: Floats) -> Floats:
    offsets = [point - start for point in points if point is not None]
    return next((unit(o) for o in offsets if length(o) > 1e-6 and angle_between(o, usual) < MOST_OFF_LINE), usual)
