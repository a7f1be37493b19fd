"""Solving the root and all the hinges on all frames at once, by Gauss-Newton steps.

First only the pose is asked for. Then contacts, balance and collisions come in, and what they add to that pose is kept
smooth. So most of the way is gone on a few frames a second, and only the last of it on all frames.
"""

from collections.abc import Iterator

import numpy as np

from ....geometry import curves
from ....geometry.vectors import Floats
from ..fitting import FittedRobot
from ..goals import RobotGoals
from .posed import ROOT_COORDINATES
from .problem import Problem, make_problem, with_real_soles
from .seeds import seed_angles
from .settling import Schedule, Settling, solve_pose

WINDOW_FRAMES, WINDOW_LEAD = 600, 1.0  # kept of each window; and the seconds that are solved beyond those
ROUGH_RATE = 10  # frames a second
ROUGH = Schedule(soft_steps=(0.001, 0.03), steps=10, damping=0.5, stiffening=1.0, rounds=2, is_last=False)
FINE = Schedule(soft_steps=(), steps=10, damping=5.0, stiffening=2.0, rounds=4, is_last=True)


def solve_clip(fitted: FittedRobot, goals: RobotGoals, floor: float, fps: float, speeds: Floats) -> Floats:
    """The (F, N) coordinates, within (H,) `speeds`."""
    problem, count = make_problem(fitted, goals, floor, fps, speeds), len(goals)
    seeds = np.zeros((count, len(problem.ranges)))
    seeds[:, ROOT_COORDINATES:] = seed_angles(fitted.anatomy, goals, fps)[:, fitted.anatomy.solved]
    posed_only = np.empty(seeds.shape)
    for start, frames in _windows(problem, before=_lead(problem)):
        posed_only[start : frames.stop] = solve_pose(problem[frames], seeds[frames])[start - frames.start :]

    stride = max(round(fps / ROUGH_RATE), 1)
    keys = np.arange(0, count, stride)
    rough = _settled(problem.on_every(stride), posed_only[keys], posed_only[keys], ROUGH)
    return _settled(problem, posed_only + curves.spline(keys, rough - posed_only[keys], count), posed_only, FINE)


def _settled(problem: Problem, begun: Floats, posed_only: Floats, schedule: Schedule) -> Floats:
    """A long clip is solved in windows, each from the last two frames that are kept of the one before."""
    coordinates = begun.copy()
    for start, frames in _windows(problem, before=2):
        held = np.arange(frames.start, frames.stop) < start
        fading = np.clip(1 - (np.arange(frames.start, frames.stop) - start + 1) / _lead(problem), 0, 1)[:, None]
        coordinates[frames] = begun[frames] + fading * (coordinates[frames] - begun[frames])
        own = problem[frames] if schedule.soft_steps else with_real_soles(problem[frames], coordinates[frames])
        coordinates[frames] = Settling(own, coordinates[frames], posed_only[frames], held, schedule).run()
    return coordinates


def _windows(problem: Problem, before: int) -> Iterator[tuple[int, slice]]:
    """The first frame that is kept of each, and all those that are solved."""
    count, lead = len(problem.goals), _lead(problem)
    kept = max(WINDOW_FRAMES, 4 * lead)
    for start in range(0, max(count - lead, 1), kept):
        yield start, slice(max(start - before, 0), min(start + kept + lead, count))


def _lead(problem: Problem) -> int:
    return max(round(WINDOW_LEAD * problem.fps), 2)
