"""The residuals that ask for the source's pose. They give way to all the others.

Errors are in radians and leg lengths, and a weight of 1 is that of a limb's direction.
"""

import numpy as np

from ....geometry.vectors import Floats, cross, unit
from ..anatomy.body import ROBOT_ROLES
from ..anatomy.limbs import RobotSegment
from ..fitting import FittedRobot
from ..kinematics import moved
from .banded import BandedSystem
from .posed import PosedRobot

# For a segment's X and Z: which way its left or its hinge points, and which way it points itself.
PELVIS_WEIGHTS, CHEST_WEIGHTS, HEAD_WEIGHTS = (1.0, 0.4), (1.0, 0.6), (0.2, 0.2)
UPPER_WEIGHTS, LOWER_WEIGHTS = (0.04, 1.0), (0.0, 1.0)
FOOT_WEIGHTS, HAND_WEIGHTS = (0.15, 0.3), (0.06, 0.1)
TRUNK_WEIGHT = 4.0  # of the line from the hips to the shoulders
HIPS_PLACE, FOOT_PLACE = (2.0, 2.0, 5.0), (5.0, 5.0, 20.0)  # along X, Y and Z


def add_pose(system: BandedSystem, fitted: FittedRobot, posed: PosedRobot) -> None:
    segments = list(fitted.anatomy.segments.values())
    system.add(*_turns(fitted, segments, posed))
    system.add(*_places(fitted, segments, posed))


def _turns(fitted: FittedRobot, segments: list[RobotSegment], posed: PosedRobot) -> tuple[Floats, ...]:
    """The misses of each segment's X and Z, restated as turns about its own three axes, which takes half the rows."""
    links, frames = np.array([each.link for each in segments]), np.array([each.frame for each in segments])
    axes = (posed.transforms[:, links, :3, :3] @ frames).swapaxes(2, 3)
    goal = axes @ (posed.wanted[..., :3, :3] @ frames)  # its columns are the goal's axes in the segment's
    of_x, of_z = _direction_weights(fitted).T
    weights = np.stack([of_z, of_x + of_z, of_x], 1)
    pulls = [of_z * goal[..., 1, 2], of_x * goal[..., 2, 0] - of_z * goal[..., 0, 2], -of_x * goal[..., 1, 0]]
    which, axis = np.nonzero(weights)
    errors = np.stack(pulls, -1)[:, which, axis] / weights[which, axis]
    return errors, posed.spin_slopes(links[which], axes[:, which, axis]), weights[which, axis]


def _places(fitted: FittedRobot, segments: list[RobotSegment], posed: PosedRobot) -> tuple[Floats, ...]:
    """Of the hips and the ankles; and of the shoulders, as a direction from the hips."""
    size, placed = (
        fitted.anatomy.leg_length,
        [ROBOT_ROLES.index(role) for role in ("hips", "chest", "foot.L", "foot.R")],
    )
    links, pivots = np.array([segments[i].link for i in placed]), np.array([segments[i].pivot for i in placed])
    points, goals = moved(posed.transforms[:, links], pivots), moved(posed.wanted[:, placed], pivots)
    errors, slopes = (points - goals) / size, posed.point_slopes(links, points) / size
    trunk = np.linalg.norm(pivots[1] - pivots[0])
    errors[:, 1] = (points[:, 1] - points[:, 0]) / trunk - unit(goals[:, 1] - goals[:, 0])
    slopes[:, 1] = (slopes[:, 1] - slopes[:, 0]) * size / trunk
    weights = np.r_[HIPS_PLACE, [TRUNK_WEIGHT] * 3, FOOT_PLACE, FOOT_PLACE]
    return errors.reshape(len(points), -1), slopes.reshape(len(points), len(weights), -1), weights


def _direction_weights(fitted: FittedRobot) -> Floats:
    """(S, 2). A part that has no hinges of its own does not pull on those of the part before it."""
    anatomy = fitted.anatomy
    weights = [PELVIS_WEIGHTS, CHEST_WEIGHTS, np.multiply(HEAD_WEIGHTS, len(anatomy.neck) > 0)]
    for limb, end in zip(anatomy.limbs, (FOOT_WEIGHTS, FOOT_WEIGHTS, HAND_WEIGHTS, HAND_WEIGHTS), strict=True):
        weights += [UPPER_WEIGHTS, LOWER_WEIGHTS, np.multiply(end, _turnable(fitted, limb.end_hinges, limb.end.frame))]
    return np.array(weights, float)


def _turnable(fitted: FittedRobot, hinges: tuple[int, ...], frame: Floats) -> Floats:
    """(2,) whether any of the hinges turns the frame's X, and its Z."""
    axes = fitted.robot.hinges.axes[list(hinges)]
    return (np.linalg.norm(cross(axes[:, None], frame.T[[0, 2]]), axis=-1) > 0.5).any(0) * 1.0
