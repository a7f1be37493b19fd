"""The Gauss-Newton steps on one window of a clip. Each works only on the stretches that have not settled."""

from typing import NamedTuple

import numpy as np

from ....geometry import curves
from ....geometry.vectors import Bools, Floats, Ints
from ..shapes.collisions import Gaps
from . import contact_terms, limit_terms
from .banded import BandedSystem
from .finishing import lowest_heights
from .pose_terms import add_pose
from .posed import ROOT_COORDINATES, PosedRobot
from .problem import RANGE_MARGIN, SPEED_MARGIN, Problem, with_real_soles
from .untangling import untangled

POSE_STEPS, POSE_FIRMNESS = 2, 0.001
LARGEST_CHANGE = 0.5  # radians in one step
FORGETTING_CHANGE = 0.1  # radians: after such a step, the directions that part the links are found anew
POSE_DAMPING, MOST_DAMPING = 0.01, 1000.0
SETTLED_CHANGE = 0.06  # radians
STALLED_CHANGE = 0.01  # the same, for a frame that was in the floor or in itself before the step
WRIST_SHOWS, SHIFT_SHOWS = 0.3, 2.0  # beside a change in another hinge: one in a wrist, and in the root's place
SETTLED_OVERLAP = 0.0015  # leg lengths in the floor or in each other that are worth no further round
UNSETTLED_SECONDS = 0.2  # around a frame that has not settled, which are solved with it
# Seconds over which things are smoothed:
SMOOTH_ANGLES, SMOOTH_STEPS, SMOOTH_CORRECTIONS, SMOOTH_ROOT = 0.015, 0.04, 0.045, 0.1
REST_WEIGHT = 0.002  # settles what nothing else does, such as the roll of a straight arm


class Schedule(NamedTuple):
    soft_steps: tuple[float, ...]  # the firmness of each of the first steps
    steps: int  # the most in a round
    damping: float  # of the first step
    stiffening: float  # how many times as damped each step is as the last
    rounds: int  # each after the first is for the frames that still have a fault
    is_last: bool  # it leaves no links in each other, and lets none pass through another between two frames


def solve_pose(problem: Problem, coordinates: Floats) -> Floats:
    """With no regard for contacts or collisions."""
    held = np.zeros(len(coordinates), bool)
    for _ in range(POSE_STEPS):
        system, _ = _pose_system(problem, coordinates, POSE_FIRMNESS, np.full(len(held), POSE_DAMPING))
        coordinates = coordinates + _limited(system.solve(held), problem.fps)
    return coordinates


class Settling:
    def __init__(
        self, problem: Problem, coordinates: Floats, posed_only: Floats, held: Bools, schedule: Schedule
    ) -> None:
        """What the (F, N) coordinates add to those that are `posed_only` is kept smooth."""
        self._problem, self._posed_only, self._held, self._schedule = problem, posed_only, held, schedule
        self._coordinates, self._damping = coordinates.copy(), np.full(len(held), schedule.damping)
        self._normals: Floats = np.zeros((len(held), len(problem.fitted.collisions.pairs), 3), np.float32)

    def run(self) -> Floats:
        moving, schedule = ~self._held, self._schedule
        for firmness in schedule.soft_steps:
            self._step(moving, firmness, swept=False)
        if schedule.soft_steps:
            self._problem = with_real_soles(self._problem, self._coordinates)
        changed = self._round(moving, swept=schedule.is_last)
        for number in range(1, schedule.rounds):
            near, is_faulty = self._checked(np.flatnonzero(changed))  # even a last small step may lead into something
            moving = is_faulty & schedule.is_last
            if number > 1 or not schedule.is_last:  # the last solve first tries to part them where they are
                moving |= self._untangle(near)
            if not (moving & ~self._held).any():
                break
            changed = self._round(moving, swept=False)
        return self._coordinates

    def _round(self, moving: Bools, swept: bool) -> Bools:
        """Returns the frames that it has changed."""
        problem, changed = self._problem, np.zeros(len(moving), bool)
        last = np.zeros(self._coordinates.shape)
        for _ in range(self._schedule.steps):
            if not (moving & ~self._held).any():
                break
            unsettled = (curves.widen(moving * 1.0, UNSETTLED_SECONDS, problem.fps) > 0) & ~self._held
            change, was_in = self._step(unsettled, 1.0, swept)
            swings = (change * last).sum(1) < -0.3 * (last**2).sum(1)  # such a frame is held back more
            growth = self._schedule.stiffening**unsettled * 4 ** curves.widen(swings * 1.0, 0.1, problem.fps)
            self._damping, last = np.minimum(self._damping * growth, MOST_DAMPING), change
            changed |= unsettled
            moving = _shown(problem, change) > np.where(was_in, STALLED_CHANGE, SETTLED_CHANGE)
            moving |= _breaks_limits(problem, self._coordinates)
        return changed

    def _step(self, unsettled: Bools, firmness: float, swept: bool) -> tuple[Floats, Bools]:
        """Returns the change, and the frames on which the robot was in the floor or in itself before it."""
        frames = np.flatnonzero(np.convolve(unsettled, np.ones(5))[2:-2])  # with two on each side, which stay
        problem, coordinates, normals = self._problem[frames], self._coordinates[frames], self._normals[frames]
        fitted, fps = problem.fitted, problem.fps
        system, posed = _pose_system(problem, coordinates, firmness, self._damping[frames])
        contact_terms.add_contacts(system, fitted, posed, fps, firmness)
        contact_terms.add_flatness(system, fitted, posed, firmness)
        contact_terms.add_balance(system, fitted, posed, problem.balance, problem.offsets, firmness)
        reach = limit_terms.LOOKING_AHEAD * fitted.collisions.size
        near = fitted.collisions.near(posed.transforms, reach, normals, swept)
        limit_terms.add_collisions(system, fitted, posed, near, firmness)
        is_sunk = limit_terms.add_floor(system, fitted, posed, problem.floor, firmness)
        _add_smoothness(system, coordinates - self._posed_only[frames], fps)

        change, was_in = np.zeros(self._coordinates.shape), np.zeros(len(unsettled), bool)
        change[frames] = _limited(system.solve(~unsettled[frames]), fps)
        self._coordinates += change
        normals[np.abs(change[frames]).max(1) > FORGETTING_CHANGE] = 0
        self._normals[frames] = normals
        was_in[frames[is_sunk]] = was_in[frames[near.frames[fitted.collisions.depths(near) > 0]]] = True
        return change, was_in

    def _checked(self, frames: Ints) -> tuple[Gaps, Bools]:
        """The links that are near on these frames; and for all frames, whether it is in the floor or in itself."""
        problem, fitted = self._problem, self._problem.fitted
        transforms = PosedRobot(fitted, problem.goals[frames], self._coordinates[frames]).transforms
        near = fitted.collisions.near(transforms, 0.0, self._normals[frames])
        near = near._replace(frames=frames[near.frames])
        is_faulty, allowed = np.zeros(len(self._held), bool), SETTLED_OVERLAP * fitted.collisions.size
        is_faulty[frames] = lowest_heights(fitted, transforms) < problem.floor - allowed
        is_faulty[near.frames[fitted.collisions.depths(near) > allowed]] = True
        return near, is_faulty

    def _untangle(self, near: Gaps) -> Bools:
        """Returns the frames that it has changed, which start afresh."""
        change = untangled(self._problem, self._coordinates, near) * ~self._held[:, None]
        self._coordinates += change
        changed = change.any(1)
        self._normals[changed], self._damping[changed] = 0, self._schedule.damping
        return changed


def _shown(problem: Problem, change: Floats) -> Floats:
    """(F,) how much of it shows."""
    anatomy = problem.fitted.anatomy
    is_wrist = np.isin(anatomy.solved, [hinge for arm in anatomy.arms for hinge in arm.end_hinges])
    showing = np.r_[[SHIFT_SHOWS] * 3, np.ones(3), np.where(is_wrist, WRIST_SHOWS, 1)]
    return (np.abs(change) * showing).max(1)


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
    limit_terms.add_tendons(system, fitted, posed)
    rest = np.r_[np.zeros(ROOT_COORDINATES), anatomy.rest_angles[anatomy.solved]]
    system.add_differences(0, coordinates - rest, np.array(REST_WEIGHT))
    system.add_differences(0, np.zeros(coordinates.shape), damping[:, None])
    system.add_differences(2, np.zeros(coordinates[2:].shape), damping[1:-1, None] * (SMOOTH_STEPS * fps) ** 4)
    system.add_differences(2, np.diff(coordinates, 2, axis=0), np.array((SMOOTH_ANGLES * fps) ** 4))
    return system, posed


def _add_smoothness(system: BandedSystem, corrections: Floats, fps: float) -> None:
    seconds = np.where(np.arange(corrections.shape[1]) < ROOT_COORDINATES, SMOOTH_ROOT, SMOOTH_CORRECTIONS)
    system.add_differences(2, np.diff(corrections, 2, axis=0), (seconds * fps) ** 4)


def _limited(change: Floats, fps: float) -> Floats:
    """Scaled down around the frames where it is large, as the slopes hold only so far."""
    excess = np.maximum(np.abs(change).max(1) / LARGEST_CHANGE, 1)
    return change / np.maximum(curves.smooth(curves.widen(excess, 0.2, fps), 0.05, fps), excess)[:, None]
