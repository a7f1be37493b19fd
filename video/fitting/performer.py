"""The skeleton that is fitted: a person 1.75 m tall, who rests in a T pose that faces -Y, so that X is left."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...geometry import quaternions as quat
from ...geometry.matrices import times
from ...geometry.vectors import Floats, Ints, cross
from ..keypoints import KEYPOINTS


class PointOnJoint(NamedTuple):
    parent: str  # a joint
    offset: tuple[float, float, float]  # metres from it, at rest
    size: str  # the one of `PROPORTION_SPREADS` that scales the offset


class Angle(NamedTuple):
    """One component of a joint's rotation vector, in degrees. A right joint mirrors the left."""

    joints: tuple[str, ...]  # which share it equally
    axis: int
    usual: float
    spread: float
    least: float
    most: float


# How far the logarithm of each size strays between people, and between estimators.
PROPORTION_SPREADS = {
    "trunk": 0.1,
    "shoulders": 0.12,
    "pelvis": 0.15,
    "neck": 0.2,
    "head": 0.15,
    "upper_arm": 0.1,
    "forearm": 0.1,
    "thigh": 0.05,
    "shin": 0.05,
    "foot": 0.1,
}
# Parents come first. A name that ends in a dot is on both sides, and is given for the left.
_JOINT_TABLE = {
    "hips": PointOnJoint("", (0, 0, 0), "trunk"),
    "spine": PointOnJoint("hips", (0, 0, 0.08), "trunk"),
    "chest": PointOnJoint("spine", (0, 0, 0.16), "trunk"),
    "neck": PointOnJoint("chest", (0, 0.01, 0.26), "trunk"),
    "head": PointOnJoint("neck", (0, -0.02, 0.09), "neck"),
    "collar.": PointOnJoint("chest", (0.03, 0, 0.21), "trunk"),
    "shoulder.": PointOnJoint("collar.", (0.145, 0, -0.01), "shoulders"),
    "elbow.": PointOnJoint("shoulder.", (0.275, 0, 0), "upper_arm"),
    "wrist.": PointOnJoint("elbow.", (0.255, 0, 0), "forearm"),
    "hip.": PointOnJoint("hips", (0.1, 0, -0.06), "pelvis"),
    "knee.": PointOnJoint("hip.", (0, 0, -0.42), "thigh"),
    "ankle.": PointOnJoint("knee.", (0, 0, -0.41), "shin"),
    "ball.": PointOnJoint("ankle.", (0, -0.125, -0.055), "foot"),
}
_MARK_TABLE = {
    "nose": PointOnJoint("head", (0, -0.105, 0.035), "head"),
    "eye.": PointOnJoint("head", (0.033, -0.08, 0.075), "head"),
    "ear.": PointOnJoint("head", (0.075, 0.005, 0.055), "head"),
    "index.": PointOnJoint("wrist.", (0.09, -0.02, 0), "forearm"),
    "pinky.": PointOnJoint("wrist.", (0.075, 0.025, 0), "forearm"),
    "heel.": PointOnJoint("ankle.", (0, 0.04, -0.05), "foot"),
    "toe.": PointOnJoint("ball.", (0, -0.045, -0.005), "foot"),
    "under_heel.": PointOnJoint("ankle.", (0, 0.04, -0.08), "foot"),
    "under_big_toe.": PointOnJoint("ball.", (-0.03, 0, -0.025), "foot"),
    "under_small_toe.": PointOnJoint("ball.", (0.03, 0, -0.025), "foot"),
}
_ANGLE_TABLE = (
    Angle(("spine", "chest"), 0, 2, 14, -45, 80),
    Angle(("spine", "chest"), 1, 0, 10, -45, 45),
    Angle(("spine", "chest"), 2, 0, 14, -60, 60),
    Angle(("neck", "head"), 0, 0, 18, -60, 65),
    Angle(("neck", "head"), 1, 0, 10, -40, 40),
    Angle(("neck", "head"), 2, 0, 22, -80, 80),
    Angle(("collar.",), 1, 0, 7, -35, 10),
    Angle(("collar.",), 2, 0, 6, -25, 20),
    Angle(("shoulder.",), 0, 10, 45, -125, 110),
    Angle(("shoulder.",), 1, 60, 70, -110, 110),
    Angle(("shoulder.",), 2, -15, 50, -150, 65),
    Angle(("elbow.",), 2, -35, 60, -150, -3),
    Angle(("wrist.",), 0, 10, 25, -100, 90),
    Angle(("wrist.",), 1, 0, 12, -70, 70),
    Angle(("wrist.",), 2, 0, 7, -25, 25),
    Angle(("hip.",), 0, -10, 40, -140, 40),
    Angle(("hip.",), 1, -2, 20, -85, 30),
    Angle(("hip.",), 2, 5, 16, -45, 65),
    Angle(("knee.",), 0, 12, 45, 2, 155),
    Angle(("ankle.",), 0, 0, 18, -40, 55),
    Angle(("ankle.",), 1, 0, 8, -30, 30),
    Angle(("ankle.",), 2, 3, 8, -25, 25),
    Angle(("ball.",), 0, 0, 10, -65, 3),
)


def _on(side: str, name: str) -> str:
    return name + side if name.endswith(".") else name


def _sides(name: str) -> str:
    return "LR" if name.endswith(".") else "L"


def _both_places(table: dict[str, PointOnJoint]) -> dict[str, PointOnJoint]:
    return {
        _on(side, name): PointOnJoint(_on(side, parent), (x if side == "L" else -x, y, z), size)
        for name, (parent, (x, y, z), size) in table.items()
        for side in _sides(name)
    }


def _mirrored(angle: Angle, side: str) -> Angle:
    angle = angle._replace(joints=tuple(_on(side, joint) for joint in angle.joints))
    if side == "L" or angle.axis == 0:
        return angle
    return angle._replace(usual=-angle.usual, least=-angle.most, most=-angle.least)


PERFORMER_JOINTS = tuple(_both_places(_JOINT_TABLE))
_PLACES = _both_places(_JOINT_TABLE | _MARK_TABLE)
BODY_POINTS = tuple(_PLACES)  # the joints, and then the marks on them
POINT_PARENTS = np.array([BODY_POINTS.index(place.parent) if place.parent else -1 for place in _PLACES.values()])
_OFFSETS = np.array([place.offset for place in _PLACES.values()], float)
_SIZE_OF = np.array([list(PROPORTION_SPREADS).index(place.size) for place in _PLACES.values()])
JOINT_ANGLES = tuple(_mirrored(angle, side) for angle in _ANGLE_TABLE for side in _sides(angle.joints[0]))
USUAL_ANGLES, ANGLE_SPREADS, LEAST_ANGLES, MOST_ANGLES = np.radians([angle[2:] for angle in JOINT_ANGLES]).T
ROOT_FREEDOMS = 6  # a move and a turn, which come before the angles
POSE_FREEDOMS = ROOT_FREEDOMS + len(JOINT_ANGLES)


def points_named(*parts: str) -> Ints:
    """Their places in `BODY_POINTS`. A part with no side stands for the left one and then the right."""
    names = [name for part in parts for name in ([part] if part in _PLACES else [f"{part}.L", f"{part}.R"])]
    return np.array([BODY_POINTS.index(name) for name in names])


SEEN_POINTS = points_named(*KEYPOINTS)


def _ancestry() -> Floats:
    """(P, P) 1 where the second point is the first, or a joint above it."""
    above = np.eye(len(BODY_POINTS))
    for point, parent in enumerate(POINT_PARENTS[1:], 1):
        above[point] += above[parent]
    return above


_ABOVE = _ancestry()


@dataclass(frozen=True, eq=False)
class BodyPoses:
    places: Floats  # (F, 3) of the hips
    turns: Floats  # (F, 4) of the hips
    angles: Floats  # (F, A) radians, for `JOINT_ANGLES`

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, frames: slice | Ints) -> "BodyPoses":
        return BodyPoses(self.places[frames], self.turns[frames], self.angles[frames])

    def stepped(self, steps: Floats) -> "BodyPoses":
        """By (F, POSE_FREEDOMS)."""
        turns = quat.multiply(quat.from_rotvec(steps[:, 3:ROOT_FREEDOMS]), self.turns)
        return BodyPoses(self.places + steps[:, :3], turns, self.angles + steps[:, ROOT_FREEDOMS:])

    def rotation_vectors(self) -> Floats:
        """(F, J, 3) of each joint in its parent."""
        vectors = np.zeros((len(self), len(PERFORMER_JOINTS), 3))
        for number, angle in enumerate(JOINT_ANGLES):
            vectors[:, points_named(*angle.joints), angle.axis] = self.angles[:, number, None] / len(angle.joints)
        return vectors


def rest_points(sizes: Floats) -> Floats:
    """(P, 3) about the hips, for the logarithms of `PROPORTION_SPREADS`' sizes."""
    return _ABOVE @ (_OFFSETS * np.exp(sizes)[_SIZE_OF, None])


def posed_points(poses: BodyPoses, sizes: Floats) -> tuple[Floats, Floats]:
    """The (F, P, 3) points, and the (F, J, 4) turns of the joints away from the rest pose."""
    turns = quat.from_rotvec(poses.rotation_vectors())
    turns[:, 0] = poses.turns
    for joint in range(1, len(PERFORMER_JOINTS)):
        turns[:, joint] = quat.multiply(turns[:, POINT_PARENTS[joint]], turns[:, joint])
    offsets = quat.rotate(turns[:, POINT_PARENTS], _OFFSETS * np.exp(sizes)[_SIZE_OF, None])
    return poses.places[:, None] + times(offsets.swapaxes(1, 2), _ABOVE.T).swapaxes(1, 2), turns


def point_slopes(poses: BodyPoses, points: Floats, turns: Floats, columns: int) -> Floats:
    """(F, P, 3, columns) how the points move with each freedom of a pose, and then with each size. The rest is zero."""
    slopes = np.zeros((len(poses), columns, len(BODY_POINTS), 3))
    for axis, direction in enumerate(np.eye(3)):
        slopes[:, axis] = direction
        slopes[:, 3 + axis] = cross(direction, points - points[:, :1])
    axes = quat.rotate(turns[:, POINT_PARENTS[: len(PERFORMER_JOINTS)], None], quat.spin_axes(poses.rotation_vectors()))
    for column, angle in enumerate(JOINT_ANGLES, ROOT_FREEDOMS):
        for joint in points_named(*angle.joints):
            below = np.flatnonzero(_ABOVE[:, joint])
            about = axes[:, joint, None, angle.axis] / len(angle.joints)
            slopes[:, column, below] += cross(about, points[:, below] - points[:, joint, None])
    for point, parent in enumerate(POINT_PARENTS[1:], 1):
        below = np.flatnonzero(_ABOVE[:, point])
        slopes[:, POSE_FREEDOMS + _SIZE_OF[point], below] += (points[:, point] - points[:, parent])[:, None]
    return np.ascontiguousarray(slopes.transpose(0, 2, 3, 1))
