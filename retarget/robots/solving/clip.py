"""Solving the root and all the hinges on all frames at once, by Gauss-Newton steps.

First only the pose is asked for. Then contacts, balance and collisions come in, softly at first, and what they add to
that pose is kept smooth. Each step works only on the stretches that have not settled.
"""

from dataclasses import dataclass, replace

import numpy as np

from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.vectors import Bools, Floats, Ints
from ..balance import Balance, balanced_offsets, plan_balance
from ..fitting import FittedRobot
from ..goals import RobotGoals, turning_speeds
from ..shapes.collisions import LINK_CLEARANCE, Gaps
from . import contact_terms, limit_terms
from .banded import BandedSystem
from .pose_terms import add_pose
from .posed import ROOT_COORDINATES, PosedRobot
from .seeds import seed_angles, straight_angle

POSE_STEPS = 2
FIRMNESSES = (0.001, 0.03)  # of the first steps with every residual
MOST_FIRM_STEPS = 24
SWEPT_STEPS = 14  # after so many, the rest go to clearing each frame by itself
WINDOW_FRAMES, WINDOW_LEAD = 600, 1.0  # kept of each window; and the seconds that are solved beyond those
LARGEST_CHANGE = 0.5  # radians in one step
FORGETTING_CHANGE = 0.25  # radians: after such a step, the directions that part the links are found anew
POSE_DAMPING, FIRST_DAMPING, MOST_DAMPING = 0.01, 0.5, 1000.0
SETTLED_CHANGE = 0.04  # radians
WRIST_SHOWS, SHIFT_SHOWS = 0.3, 2.0  # beside a change in another hinge: one in a wrist, and in the root's place
UNSETTLED_SECONDS = 0.2  # around a frame that has not settled, which are solved with it
# Seconds over which things are smoothed:
SMOOTH_ANGLES, SMOOTH_CORRECTIONS, SMOOTH_ROOT = 0.015, 0.045, 0.1
REST_WEIGHT = 0.002  # settles what nothing else does, such as the roll of a straight arm
SPIN_RATIO, SPIN_ALLOWANCE = 1.5, 1.5  # a hinge may go this many times as fast as its limb, and this many rad/s more
RANGE_MARGIN, SPEED_MARGIN = 0.002, 0.98  # the solve aims this far inside, as its limits give a little


@dataclass(frozen=True, eq=False)
class Problem:
    fitted: FittedRobot
    goals: RobotGoals
    balance: Balance
    offsets: Floats  # (F, 2) of the centre of mass
    usual_speeds: Floats  # (F, N) on the way to the next frame
    ranges: Floats  # (N, 2)
    speeds: Floats  # (N,)
    floor: float
    fps: float

    def __getitem__(self, frames: slice | Ints) -> "Problem":
        balance = Balance(*(each[frames] for each in self.balance))
        return replace(
            self,
            goals=self.goals[frames],
            balance=balance,
            offsets=self.offsets[frames],
            usual_speeds=self.usual_speeds[frames],
        )


def solve_clip(fitted: FittedRobot, goals: RobotGoals, floor: float, fps: float, speeds: Floats) -> Floats:
    """The (F, N) coordinates, within (H,) `speeds`. A long clip is solved in windows, each from the end of the last."""
    problem, count = _problem(fitted, goals, floor, fps, speeds), len(goals)
    seeds = np.zeros((count, len(problem.ranges)))
    seeds[:, ROOT_COORDINATES:] = seed_angles(fitted.anatomy, goals, fps)[:, fitted.anatomy.solved]
    coordinates, lead = seeds.copy(), max(round(WINDOW_LEAD * fps), 2)
    kept = max(WINDOW_FRAMES, 4 * lead)
    for start in range(0, max(count - lead, 1), kept):
        around, frames = (slice(max(start - before, 0), start + kept + lead) for before in (lead, 2))
        posed_only = _solve_pose(problem[around], seeds[around])[frames.start - around.start :]
        held = np.arange(count)[frames] < start
        begun = np.where(held[:, None], coordinates[frames], posed_only)
        coordinates[frames] = _solve_whole(problem[frames], begun, posed_only, held)
    return coordinates


def _problem(fitted: FittedRobot, goals: RobotGoals, floor: float, fps: float, speeds: Floats) -> Problem:
    solved, free, balance = fitted.anatomy.solved, np.full(ROOT_COORDINATES, np.inf), plan_balance(fitted, goals, fps)
    return Problem(
        fitted=fitted,
        goals=goals,
        balance=balance,
        offsets=balanced_offsets(fitted, goals, balance, fps),
        usual_speeds=_usual_speeds(fitted, goals, fps),
        ranges=np.concatenate([np.stack([-free, free], 1), _ranges(fitted)[solved]]),
        speeds=np.r_[free, SPEED_MARGIN * speeds[solved]],
        floor=floor,
        fps=fps,
    )


def _ranges(fitted: FittedRobot) -> Floats:
    """(H, 2). No knee or elbow bends the wrong way."""
    ranges = fitted.robot.hinges.ranges.copy()
    for limb in fitted.anatomy.limbs:
        (low, high), straight = ranges[limb.lower.link], straight_angle(fitted.robot.hinges, limb)
        if low < straight < high and low < straight + limb.flexion * np.pi / 3 < high:
            ranges[limb.lower.link, int(limb.flexion < 0)] = straight
    margins = np.minimum(RANGE_MARGIN, (ranges[:, 1] - ranges[:, 0]) / 2)
    return ranges + margins[:, None] * [1, -1]


def _usual_speeds(fitted: FittedRobot, goals: RobotGoals, fps: float) -> Floats:
    """Near a singular pose, two hinges spin against each other while the limb hardly moves. That is over these."""
    anatomy = fitted.anatomy
    speeds = np.full((len(goals), len(fitted.robot.hinges)), np.inf)
    for number, arm in enumerate(anatomy.arms if len(goals) > 1 else (), 2):
        upper = 3 + 3 * number
        for hinges, segment, base in ((arm.root_hinges, upper, 1), (arm.end_hinges, upper + 2, upper + 1)):
            own = curves.widen(turning_speeds(goals, segment, base, fps), 0.2, fps)
            speeds[:-1, list(hinges)] = SPIN_RATIO * own[:, None] + SPIN_ALLOWANCE
    return np.column_stack([np.full((len(goals), ROOT_COORDINATES), np.inf), speeds[:, anatomy.solved]])


def _solve_pose(problem: Problem, coordinates: Floats) -> Floats:
    held = np.zeros(len(coordinates), bool)
    for _ in range(POSE_STEPS):
        system, _ = _pose_system(problem, coordinates, FIRMNESSES[0], np.full(len(held), POSE_DAMPING))
        coordinates = coordinates + _limited(system.solve(held), problem.fps)
    return coordinates


def _solve_whole(problem: Problem, coordinates: Floats, posed_only: Floats, held: Bools) -> Floats:
    coordinates, fps, collisions = coordinates.copy(), problem.fps, problem.fitted.collisions
    damping, last = np.full(len(held), FIRST_DAMPING), np.zeros(coordinates.shape)
    normals: Floats = np.zeros((len(held), len(collisions.pairs), 3), np.float32)
    moving, unchecked = np.ones(len(held), bool), np.zeros(len(held), bool)
    for number, firmness in enumerate((*FIRMNESSES, *[1.0] * MOST_FIRM_STEPS)):
        if not (moving & ~held).any() and unchecked.any():  # even a last small step may have led into something
            posed = PosedRobot(problem.fitted, problem.goals[unchecked], coordinates[unchecked])
            near = collisions.near(posed.transforms, 0.0, normals[unchecked])
            moving[_overlapping(problem, near, np.flatnonzero(unchecked))], unchecked[:] = True, False
        if not (moving & ~held).any():
            break
        unsettled = (curves.widen(moving * 1.0, UNSETTLED_SECONDS, fps) > 0) & ~held
        frames = np.flatnonzero(np.convolve(unsettled, np.ones(5))[2:-2])  # with two on each side, which stay
        own, known = problem[frames], normals[frames]
        system, posed = _pose_system(own, coordinates[frames], firmness, damping[frames])
        near = collisions.near(
            posed.transforms, limit_terms.LOOKING_AHEAD * collisions.size, known, number < SWEPT_STEPS
        )
        is_sunk = _add_surroundings(system, own, posed, near, firmness)
        _add_smoothness(system, coordinates[frames] - posed_only[frames], fps)
        change = np.zeros(coordinates.shape)
        change[frames] = _limited(system.solve(~unsettled[frames]), fps)
        coordinates += change

        normals[frames] = known * (np.abs(change[frames]).max(1) < FORGETTING_CHANGE)[:, None, None]
        swings = (change * last).sum(1) < -0.3 * (last**2).sum(1)  # such a frame is held back more
        damping, last = np.minimum(damping * 4 ** curves.widen(swings * 1.0, 0.1, fps), MOST_DAMPING), change
        if number == len(FIRMNESSES) - 1:
            problem = _with_real_soles(problem, coordinates)
        elif number >= len(FIRMNESSES):
            moving, unchecked = (
                _still_shows(problem, change) | _breaks_limits(problem, coordinates),
                unchecked | unsettled,
            )
            moving[frames[is_sunk]] = moving[_overlapping(problem, near, frames)] = True
    return coordinates


def _overlapping(problem: Problem, near: Gaps, frames: Ints) -> Ints:
    """Those of the frames that `near` was found on."""
    collisions = problem.fitted.collisions
    return frames[near.frames[near.gaps < collisions.clearances[near.pairs] - LINK_CLEARANCE * collisions.size]]


def _still_shows(problem: Problem, change: Floats) -> Bools:
    anatomy = problem.fitted.anatomy
    is_wrist = np.isin(anatomy.solved, [hinge for arm in anatomy.arms for hinge in arm.end_hinges])
    showing = np.r_[[SHIFT_SHOWS] * 3, np.ones(3), np.where(is_wrist, WRIST_SHOWS, 1)]
    return (np.abs(change) * showing).max(1) > SETTLED_CHANGE


def _with_real_soles(problem: Problem, coordinates: Floats) -> Problem:
    """An ankle at its limit lifts the heel, and leaves less to balance on than the goals have."""
    fitted, rotations = problem.fitted, problem.goals.rotations.copy()
    transforms = PosedRobot(fitted, problem.goals, coordinates).transforms
    for foot in fitted.bearers[:2]:
        rotations[:, foot.segment] = quat.from_matrix(transforms[:, foot.link, :3, :3])
    real = replace(problem.goals, rotations=rotations)
    return replace(problem, offsets=balanced_offsets(fitted, real, problem.balance, problem.fps))


def _breaks_limits(problem: Problem, coordinates: Floats) -> Bools:
    low, high = problem.ranges.T
    too_fast = (np.abs(np.diff(coordinates, axis=0)) * problem.fps * SPEED_MARGIN > problem.speeds).any(1)
    return ((coordinates < low - RANGE_MARGIN) | (coordinates > high + RANGE_MARGIN)).any(1) | np.r_[too_fast, False]


def _pose_system(
    problem: Problem, coordinates: Floats, firmness: float, damping: Floats
) -> tuple[BandedSystem, PosedRobot]:
    fitted, fps, anatomy = problem.fitted, problem.fps, problem.fitted.anatomy
    posed = PosedRobot(fitted, problem.goals, coordinates)
    system = BandedSystem(posed.twists)
    add_pose(system, fitted, posed)
    limit_terms.add_ranges(system, posed, problem.ranges, firmness)
    limit_terms.add_speeds(system, posed, problem.speeds, problem.usual_speeds[:-1], fps, firmness)
    limit_terms.add_linkages(system, fitted, posed)
    rest = np.r_[np.zeros(ROOT_COORDINATES), anatomy.rest_angles[anatomy.solved]]
    system.add_differences(0, coordinates - rest, np.array(REST_WEIGHT))
    system.add_differences(0, np.zeros(coordinates.shape), damping[:, None])
    system.add_differences(2, np.diff(coordinates, 2, axis=0), np.array((SMOOTH_ANGLES * fps) ** 4))
    return system, posed


def _add_surroundings(
    system: BandedSystem, problem: Problem, posed: PosedRobot, near: Gaps, firmness: float
) -> Bools:
    """Returns the frames on which the robot is in the floor."""
    fitted = problem.fitted
    contact_terms.add_contacts(system, fitted, posed, problem.fps, firmness)
    contact_terms.add_flatness(system, fitted, posed, firmness)
    contact_terms.add_balance(system, fitted, posed, problem.balance, problem.offsets, firmness)
    limit_terms.add_collisions(system, fitted, posed, near, firmness)
    return limit_terms.add_floor(system, fitted, posed, problem.floor, firmness)


def _add_smoothness(system: BandedSystem, corrections: Floats, fps: float) -> None:
    seconds = np.where(np.arange(corrections.shape[1]) < ROOT_COORDINATES, SMOOTH_ROOT, SMOOTH_CORRECTIONS)
    system.add_differences(2, np.diff(corrections, 2, axis=0), (seconds * fps) ** 4)


def _limited(change: Floats, fps: float) -> Floats:
    """Scaled down around the frames where it is large, as the slopes hold only so far."""
    excess = np.maximum(np.abs(change).max(1) / LARGEST_CHANGE, 1)
    return change / np.maximum(curves.smooth(curves.widen(excess, 0.2, fps), 0.05, fps), excess)[:, None]
