"""The robot at some coordinates, and how its points and directions change with those.

A frame's N coordinates are the root's shift from its goal, in leg lengths; its turn from its goal, as a rotation
vector; and the angles of the hinges that are solved.
"""

import numpy as np

from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, Ints, cross
from ..fitting import FittedRobot
from ..goals import RobotGoals
from ..kinematics import cross_matrices, link_transforms, moved, rigid, turned
from ..model import ROOT_LINK

ROOT_COORDINATES = 6


def angles_at(fitted: FittedRobot, coordinates: Floats) -> Floats:
    """(F, H) of all the hinges."""
    angles = np.tile(fitted.anatomy.rest_angles, (len(coordinates), 1))
    angles[:, fitted.anatomy.solved] = coordinates[:, ROOT_COORDINATES:]
    return angles


def root_at(fitted: FittedRobot, goals: RobotGoals, coordinates: Floats) -> tuple[Floats, Floats]:
    """(F, 4, 4) its transforms, and the (F, 3) point that it turns about."""
    anatomy = fitted.anatomy
    segment = anatomy.link_segments[ROOT_LINK]
    turns = quat.multiply(quat.from_rotvec(coordinates[:, 3:ROOT_COORDINATES]), goals.rotations[:, segment])
    pivots = goals.pivots[:, segment] + anatomy.leg_length * coordinates[:, :3]
    return rigid(quat.to_matrix(turns), list(anatomy.segments.values())[segment].pivot, pivots), pivots


class PosedRobot:
    def __init__(self, fitted: FittedRobot, goals: RobotGoals, coordinates: Floats) -> None:
        hinges, solved = fitted.robot.hinges, fitted.anatomy.solved
        root, pivots = root_at(fitted, goals, coordinates)
        self.coordinates, self.goals = coordinates, goals
        self.wanted = goals.transforms(fitted)  # (F, S, 4, 4) of the segments
        self.transforms = link_transforms(hinges, root, angles_at(fitted, coordinates))
        # (H + 1, N) by link, the coordinates that move it.
        self.moves = np.hstack([np.ones((len(hinges) + 1, ROOT_COORDINATES), np.int8), hinges.moves[:, solved]])

        own, twists = self.transforms[:, solved], np.zeros((*coordinates.shape, 6))
        twists[:, :3, 3:] = fitted.anatomy.leg_length * np.eye(3)
        twists[:, 3:ROOT_COORDINATES, :3] = quat.spin_axes(coordinates[:, 3:ROOT_COORDINATES])
        twists[:, ROOT_COORDINATES:, :3] = turned(own, hinges.axes[solved])
        anchors = np.concatenate([pivots[:, None].repeat(3, 1), moved(own, hinges.anchors[solved])], 1)
        twists[:, 3:, 3:] = cross(anchors, twists[:, 3:, :3])
        # (F, 6, N) for each coordinate, the spin that it gives and the velocity that it gives to the world's origin.
        self.twists = np.ascontiguousarray(twists.swapaxes(1, 2))

    def point_slopes(self, links: Ints, points: Floats) -> Floats:
        """(F, M, 3, N) of (F, M, 3) points that ride on M links."""
        rows = np.empty((*points.shape, 6))
        rows[..., :3], rows[..., 3:] = cross_matrices(-points), np.eye(3)
        slopes = rows.reshape(len(points), -1, 6) @ self.twists
        return slopes.reshape(*points.shape, -1) * self.moves[links, None]

    def spin_slopes(self, links: Ints, axes: Floats) -> Floats:
        """(F, M, N) of the turn of M links about (F, M, 3) axes."""
        return axes @ self.twists[:, :3] * self.moves[links]


def pushing(points: Floats, directions: Floats) -> Floats:
    """(..., 6) the wrenches that measure how far points go along these directions."""
    return np.concatenate([cross(points, directions), np.broadcast_to(directions, points.shape)], -1)


def turning(axes: Floats) -> Floats:
    """(..., 6) the wrenches that measure how far links turn about these axes."""
    return np.concatenate([axes, np.zeros(axes.shape)], -1)
