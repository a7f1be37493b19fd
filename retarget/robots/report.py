"""What a robot's trajectory still gets wrong, and where its joints held it back."""

from typing import NamedTuple

import numpy as np

from ...geometry import curves
from ...geometry.vectors import Bools, Floats, Z, angle_between
from .balance import ROUND_THE_FEET, centre_of_mass, distance_outside, plan_balance, support_of
from .figures import ROBOT_FIGURES
from .fitting import FittedRobot
from .goals import RobotGoals
from .kinematics import heights_of, swivels, trajectory_transforms, turned
from .model import Trajectory
from .solving.finishing import lowest_heights

FRAMES_IN_A_PIECE = 600  # frames
SOLE_LAYER = 0.01  # leg lengths over a foot's lowest point, within which its slide is measured
AT_RANGE, AT_SPEED = np.radians(0.3), 0.97


class Saturation(NamedTuple):
    """A stretch of frames on which a joint could go no farther, or no faster."""

    joint: str
    limit: str  # "range" or "speed"
    first: int
    last: int


def find_robot_faults(
    fitted: FittedRobot, goals: RobotGoals, trajectory: Trajectory, floor: float
) -> dict[str, Floats]:
    """By figure, its (F,) values; NaN where it does not apply."""
    standing, pieces = plan_balance(fitted, goals, trajectory.fps).standing, []
    for start in range(0, len(goals), FRAMES_IN_A_PIECE):
        frames = slice(start, start + FRAMES_IN_A_PIECE + 1)  # with one more, for the last step
        piece = _faults(fitted, goals[frames], trajectory[frames], standing[frames], floor)
        pieces.append({name: values[:FRAMES_IN_A_PIECE] for name, values in piece.items()})
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in ROBOT_FIGURES}


def _faults(
    fitted: FittedRobot, goals: RobotGoals, trajectory: Trajectory, standing: Floats, floor: float
) -> dict[str, Floats]:
    anatomy, transforms = fitted.anatomy, trajectory_transforms(fitted.robot, trajectory)
    feet = transforms[:, [leg.end.link for leg in anatomy.legs]]
    slides, turns, gaps, tilts = np.fmax(
        *(_foot_faults(fitted, goals, feet[:, side], side, trajectory.fps) for side in (0, 1))
    )
    near, overlaps = fitted.collisions.near(transforms, 0.0), np.zeros(len(goals))
    np.maximum.at(overlaps, near.frames, fitted.collisions.depths(near))
    stands, outside = standing > 0.9, np.full(len(goals), np.nan)
    support = support_of(fitted, feet[stands], goals.planted[stands])
    outside[stands] = distance_outside(support, centre_of_mass(fitted, transforms[stands])[:, :2])
    lowest, is_held = lowest_heights(fitted, transforms) - floor, goals.planted.max(1) > 0.99
    return {
        "foot_slide": 100 * slides,
        "foot_swivel": np.degrees(turns),
        "foot_gap": 100 * gaps,
        "foot_tilt": np.degrees(tilts),
        "under_floor": 100 * np.maximum(-lowest, 0),
        "self_collision": 100 * overlaps,
        "off_balance": 100 * outside,
        "off_floor": np.where(is_held, 100 * np.maximum(lowest, 0), np.nan),
        "pose_error": np.degrees(_pose_errors(fitted, goals, transforms)),
        "at_speed_limit": 100.0 * np.r_[_at_speed_limit(fitted, trajectory).any(1), False],
    }


def _foot_faults(fitted: FittedRobot, goals: RobotGoals, foot: Floats, side: int, fps: float) -> Floats:
    """(4, F) its slide, its swivel, its gap and its tilt."""
    points, planted = fitted.bearers[side].points, goals.planted[:, side] > 0.99
    heights = heights_of(foot, points)
    lowest = heights.min(1)
    is_held = np.r_[planted[1:] & planted[:-1] & (goals.joined[:-1] > 0), False]
    frames, slides, turns = np.flatnonzero(is_held), np.zeros(len(foot)), np.zeros(len(foot))
    steps = (foot[frames + 1, :2] - foot[frames, :2]) @ np.column_stack([points, np.ones(len(points))]).T
    touches = heights[frames] < lowest[frames, None] + SOLE_LAYER * fitted.anatomy.leg_length
    # The stillest point may lie between the corners. It goes as far as all of them do along some bearing.
    along = np.min(ROUND_THE_FEET.T @ steps, 2, where=touches[:, None], initial=np.inf)
    slides[frames], turns[frames] = along.max(1, initial=0), np.abs(swivels(foot[frames], foot[frames + 1]))
    tilts = angle_between(turned(foot, fitted.anatomy.legs[side].end.frame[:, 2]), Z)
    values = [slides * fps, turns * fps, np.abs(lowest - goals.heights[:, side]), tilts]
    return np.where([is_held, is_held, planted, goals.flat[:, side] > 0.99], values, np.nan)


def _pose_errors(fitted: FittedRobot, goals: RobotGoals, transforms: Floats) -> Floats:
    """(F,) the mean angle from their goals of the chest, and of the upper and lower segments of the limbs."""
    numbers, segments = [1, 3, 4, 6, 7, 9, 10, 12, 13], list(fitted.anatomy.segments.values())
    links, along = [segments[i].link for i in numbers], np.array([segments[i].frame[:, 2] for i in numbers])
    return angle_between(turned(transforms[:, links], along), turned(goals.transforms(fitted)[:, numbers], along)).mean(
        1
    )


def _at_speed_limit(fitted: FittedRobot, trajectory: Trajectory) -> Bools:
    return np.abs(np.diff(trajectory.angles, axis=0)) * trajectory.fps > AT_SPEED * fitted.robot.hinges.speeds


def deepest_overlap(fitted: FittedRobot, pose: Trajectory) -> tuple[str, str]:
    """The links that are deepest in each other on a frame that has a self-collision."""
    near = fitted.collisions.near(trajectory_transforms(fitted.robot, pose), 0.0)
    pair = near.pairs[fitted.collisions.depths(near).argmax()]
    first, second = map(fitted.robot.link_name, fitted.collisions.links[pair])
    return first, second


def find_saturations(fitted: FittedRobot, trajectory: Trajectory) -> list[Saturation]:
    """In the order of the frames. A knee or an elbow that is only straight is not among them."""
    hinges, angles = fitted.robot.hinges, trajectory.angles
    at_range = np.minimum(angles - hinges.ranges[:, 0], hinges.ranges[:, 1] - angles) < AT_RANGE
    for limb in fitted.anatomy.limbs:
        at_range[:, limb.lower.link] &= np.abs(angles[:, limb.lower.link] - limb.straight) > np.radians(10)
    found = [
        Saturation(hinges.names[hinge], limit, run.start, run.stop - (limit == "range"))
        for limit, flags in (("range", at_range), ("speed", _at_speed_limit(fitted, trajectory)))
        for hinge in fitted.anatomy.solved
        for run in curves.runs(flags[:, hinge])
    ]
    return sorted(found, key=lambda each: each.first)
