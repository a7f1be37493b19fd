"""The residuals of what a robot cannot do: pass a limit, go through itself or the floor, or break a linkage."""

import numpy as np

from ....geometry.vectors import Bools, Floats, Z, dot, ramp
from ..fitting import FittedRobot
from ..kinematics import moved
from ..shapes.collisions import Gaps
from ..shapes.hulls import EIGHTHS, IN_AN_EIGHTH
from .banded import BandedSystem, Rows
from .posed import ROOT_COORDINATES, PosedRobot, angles_at, pushing

RANGE_WEIGHT, SPEED_WEIGHT, LINKAGE_WEIGHT = 1e5, 1e5, 1e5
FLOOR_WEIGHT, COLLISION_WEIGHT = 1e5, 5e4
SPIN_WEIGHT = 0.02  # of a radian a second
LOOKING_AHEAD = 0.015  # leg lengths
SETTLED_DEPTH = 0.003  # leg lengths in the floor that need no further step
MOST_PUSH = 0.03  # leg lengths in one step: links that are tangled come apart better a little at a time
FLOOR_CLEARANCE = 0.004  # leg lengths, for all but the feet
MOST_PLAY = 0.1  # radians: a tendon with no more range than this is a gear, and is held in the middle of it
ANGLE_PULL, LENGTH_PULL = 0.02, 0.1  # how hard a pose usually pulls against a limit


def one_sided(room: Floats, weight: float, pull: float) -> tuple[Floats, Floats]:
    """The errors and weights of limits that leave so much room.

    One that is not reached yet has no error, but resists a step that would jump over it, as a barrier does.
    """
    return np.minimum(room, 0), pull / (np.maximum(room, 0) + pull / weight)


def add_ranges(system: BandedSystem, posed: PosedRobot, ranges: Floats, firmness: float) -> None:
    """For (N, 2) ranges of the coordinates."""
    for sign, room in ((1, posed.coordinates - ranges[:, 0]), (-1, ranges[:, 1] - posed.coordinates)):
        errors, weights = one_sided(room, firmness * RANGE_WEIGHT, ANGLE_PULL)
        system.add_differences(0, sign * errors, weights)


def add_speeds(
    system: BandedSystem, posed: PosedRobot, most: Floats, usual: Floats, fps: float, firmness: float
) -> None:
    """No coordinate goes faster than its (N,) `most`. It costs to go faster than what the goals explain, (F - 1, N)."""
    steps = np.diff(posed.coordinates, axis=0)
    errors, weights = one_sided(most / fps - np.abs(steps), firmness * SPEED_WEIGHT, ANGLE_PULL)
    system.add_differences(1, -np.sign(steps) * errors, weights)
    beyond = np.maximum(np.abs(steps) - usual / fps, 0)
    system.add_differences(1, np.sign(steps) * beyond, SPIN_WEIGHT * fps**2 * ramp(np.abs(steps) * fps / usual, 0.7, 1))


def add_floor(system: BandedSystem, fitted: FittedRobot, posed: PosedRobot, floor: float, firmness: float) -> Bools:
    """Returns the frames on which it is in the floor."""
    outlines, size, (centres, halves) = fitted.outlines, fitted.anatomy.leg_length, fitted.outlines.boxes
    is_foot = np.isin(outlines.links, [leg.end.link for leg in fitted.anatomy.legs])
    ups = posed.transforms[:, outlines.links, 2, :3]
    origins = posed.transforms[:, outlines.links, 2, 3] - floor - FLOOR_CLEARANCE * size * ~is_foot
    frames, low = np.nonzero(origins + dot(ups, centres) - dot(np.abs(ups), halves) < LOOKING_AHEAD * size)

    heights = (outlines.points[low] @ ups[frames, low, :, None]).reshape(-1, IN_AN_EIGHTH)
    lowest = heights.argmin(1)
    room = (heights[np.arange(len(lowest)), lowest] + origins[frames, low].repeat(EIGHTHS)) / size
    near = np.flatnonzero(room < LOOKING_AHEAD)
    frames, low, room = frames[near // EIGHTHS], low[near // EIGHTHS], room[near]
    links = outlines.links[low]
    points = moved(posed.transforms[frames, links], outlines.points[low, near % EIGHTHS * IN_AN_EIGHTH + lowest[near]])
    errors, weights = one_sided(room, firmness * FLOOR_WEIGHT, LENGTH_PULL)
    system.add_rows(Rows(frames, errors, pushing(points, Z) / size, posed.moves[links], weights))
    return np.bincount(frames[room < -SETTLED_DEPTH], minlength=len(ups)) > 0


def add_collisions(system: BandedSystem, fitted: FittedRobot, posed: PosedRobot, near: Gaps, firmness: float) -> None:
    collisions, size = fitted.collisions, fitted.anatomy.leg_length
    first, second = collisions.links[near.pairs].T
    room = (near.gaps - collisions.clearances[near.pairs]) / size
    errors, weights = one_sided(room, firmness * COLLISION_WEIGHT, LENGTH_PULL)
    wrenches, moves = pushing(near.points, near.normals) / size, posed.moves[first] - posed.moves[second]
    system.add_rows(Rows(near.frames, np.maximum(errors, -MOST_PUSH), wrenches, moves, weights))


def add_linkages(system: BandedSystem, fitted: FittedRobot, posed: PosedRobot) -> None:
    robot, size, solved = fitted.robot, fitted.anatomy.leg_length, fitted.anatomy.solved.tolist()
    count, weight = len(posed.transforms), np.array([LINKAGE_WEIGHT])
    for closure in robot.closures:
        links = np.array(closure.links)
        points = moved(posed.transforms[:, links], closure.points)
        slopes = posed.point_slopes(links, points)
        system.add((points[:, 0] - points[:, 1]) / size, (slopes[:, 0] - slopes[:, 1]) / size, weight)
    for follower, leader, coefficients in (each for each in robot.mimics if each.follower in solved):
        columns = [ROOT_COORDINATES + solved.index(hinge) for hinge in (follower, leader)]
        own, led = (posed.coordinates[:, columns] - robot.hinges.zeros[[follower, leader]]).T
        curve, slopes = np.polynomial.Polynomial(coefficients), np.zeros((count, 1, posed.moves.shape[1]))
        slopes[:, 0, columns[0]] = 1
        slopes[:, 0, columns[1]] -= curve.deriv()(led)
        system.add((own - curve(led))[:, None], slopes, weight)


def add_tendons(system: BandedSystem, fitted: FittedRobot, posed: PosedRobot) -> None:
    for coefficients, low, high in fitted.robot.tendons:
        if not (own := coefficients[fitted.anatomy.solved]).any():
            continue
        if high - low < MOST_PLAY:
            low = high = (low + high) / 2
        lengths = angles_at(fitted, posed.coordinates) @ coefficients
        errors, weights = one_sided(np.stack([lengths - low, high - lengths], 1), LINKAGE_WEIGHT, ANGLE_PULL)
        slopes = np.outer([1, -1], np.r_[np.zeros(ROOT_COORDINATES), own])
        system.add(errors, np.tile(slopes, (len(lengths), 1, 1)), weights)
