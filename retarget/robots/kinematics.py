"""Where a robot's links are. A link's *transform* is the (4, 4) matrix that takes it there from the zero pose."""

import numpy as np

from ...character import Motion
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats
from .model import ROOT_LINK, Robot, RobotHinges, Trajectory

CROSSING = np.cross(np.eye(3), np.eye(3)[:, None]).reshape(3, 9)


def link_transforms(hinges: RobotHinges, root: Floats, angles: Floats) -> Floats:
    """(F, H + 1, 4, 4) from the root's (F, 4, 4) transforms and (F, H) angles."""
    twists = np.zeros((len(hinges), 4, 4))
    twists[:, :3, :3] = cross_matrices(hinges.axes)
    twists[:, :3, 3] = np.cross(hinges.anchors, hinges.axes)
    terms = np.stack([np.broadcast_to(np.eye(4), twists.shape), twists, twists @ twists], 1).reshape(-1, 3, 16)
    turns = np.ascontiguousarray((angles - hinges.zeros).T)
    shares = np.stack([np.ones_like(turns), np.sin(turns), 1 - np.cos(turns)], -1)  # Rodrigues' formula
    local = (shares @ terms).reshape(*turns.shape, 4, 4)
    transforms = np.empty((len(hinges) + 1, len(angles), 4, 4))
    transforms[ROOT_LINK] = root
    for hinge, parent in enumerate(hinges.parents):
        np.matmul(transforms[parent], local[hinge], out=transforms[hinge])
    return transforms.swapaxes(0, 1)


def transforms_in_place(hinges: RobotHinges, angles: Floats) -> Floats:
    """The same, with the root where the zero pose has it."""
    return link_transforms(hinges, np.eye(4), angles)


def trajectory_transforms(robot: Robot, trajectory: Trajectory) -> Floats:
    turns = quat.multiply(trajectory.root_rotations, quat.inverse(robot.bodies.rotations[0]))
    root = rigid(quat.to_matrix(turns), robot.bodies.positions[0], trajectory.root_positions)
    return link_transforms(robot.hinges, root, trajectory.angles)


def body_motion(robot: Robot, trajectory: Trajectory) -> Motion:
    """The world poses of all its bodies."""
    transforms = trajectory_transforms(robot, trajectory)[:, robot.bodies.links]
    rotations = quat.multiply(quat.from_matrix(transforms[..., :3, :3]), robot.bodies.rotations)
    return Motion(moved(transforms, robot.bodies.positions), quat.continuous(rotations), trajectory.fps)


def rigid(turns: Floats, start: Floats, end: Floats) -> Floats:
    """The transforms that turn by (..., 3, 3), and take the point `start` to `end`."""
    transforms = np.zeros((*turns.shape[:-2], 4, 4))
    transforms[..., :3, :3], transforms[..., 3, 3] = turns, 1
    transforms[..., :3, 3] = end - turned(transforms, start)
    return transforms


def turned(transforms: Floats, vectors: Floats) -> Floats:
    x, y, z = (transforms[..., :3, axis] * vectors[..., axis, None] for axis in range(3))
    return np.add(x + y, z)


def moved(transforms: Floats, points: Floats) -> Floats:
    return turned(transforms, points) + transforms[..., :3, 3]


def heights_of(transforms: Floats, points: Floats) -> Floats:
    """(F, V) of the (V, 3) points of one link."""
    return np.ascontiguousarray(transforms[:, 2, :3]) @ points.T + transforms[:, 2, 3:]


def swivels(before: Floats, after: Floats) -> Floats:
    """(R,) the angles about the vertical from some transforms to others."""
    turns = after[:, :2, :3] @ before[:, :2, :3].swapaxes(1, 2)
    return np.arctan2(turns[:, 1, 0] - turns[:, 0, 1], turns[:, 0, 0] + turns[:, 1, 1])


def cross_matrices(vectors: Floats) -> Floats:
    """(..., 3, 3) each times a vector is its cross product with that."""
    return (vectors.reshape(-1, 3) @ CROSSING).reshape(*vectors.shape, 3)
