"""The method for a robot, on one screen.

The ordinary retarget puts the clip on a stand-in with the robot's segments and ball joints. That gives goals and
contacts, and one solve over the whole clip then finds the angles that come nearest to those within the robot's limits.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...character import Character, Motion, RetargetError
from ...character.wording import advice
from ...geometry.vectors import Floats
from ..options import Options
from ..pairing import FitCache
from ..quality.report import Report, make_report
from ..request import Request
from ..result import Result
from ..root_motion.modes import AS_AUTHORED
from .asking import ask_stand_in
from .figures import ROBOT_FIGURES
from .fitting import FittedRobot, fit_robot
from .goals import RobotGoals
from .lead_in import without_calibration_pose
from .model import ROBOT_RATE, Robot, Trajectory
from .report import Saturation, find_robot_faults, find_saturations
from .slowing import slowed
from .solving.clip import solve_clip
from .solving.finishing import above_floor, trajectory_at


@dataclass(frozen=True, eq=False)
class RobotResult:
    trajectory: Trajectory
    fitted: FittedRobot
    goals: RobotGoals
    stand_in: Result
    floor: float
    slowed_by: float  # how many times as long as the source it takes
    warnings: tuple[str, ...]

    @property
    def contacts(self) -> dict[str, Floats]:
        """By part, (F,) from 0 to 1: how firmly it is held."""
        return {each.part.value: self.goals.planted[:, i] for i, each in enumerate(self.fitted.bearers)}

    @property
    def retargeted_rows(self) -> Floats:
        """For each of the stand-in's frames, the trajectory's."""
        return np.interp(
            np.arange(len(self.stand_in.motion)), self.goals.source_frames, np.arange(len(self.goals))
        ).round()

    @cached_property
    def faults(self) -> dict[str, Floats]:
        return find_robot_faults(self.fitted, self.goals, self.trajectory, self.floor)

    @cached_property
    def saturations(self) -> list[Saturation]:
        return find_saturations(self.fitted, self.trajectory)

    def report(self) -> Report:
        """The quality figures, by name. Frames count from 0."""
        return make_report(self.faults, np.arange(len(self.trajectory), dtype=float), ROBOT_FIGURES)


def retarget_robot(
    source: Character,
    motion: Motion,
    robot: Robot | FittedRobot,
    options: Options | None = None,
    fps: float = ROBOT_RATE,
    slow_down: bool = False,
) -> RobotResult:
    """Move the source's motion onto the robot, at this rate. Raises `RetargetError` if either is no biped."""
    fitted = robot if isinstance(robot, FittedRobot) else fit_robot(robot)
    request = Request(source, motion, fitted.stand_in.character, options or Options())
    return solve_robot(replace(request, motion=without_calibration_pose(motion)), fitted, {}, fps, slow_down)


def solve_robot(request: Request, fitted: FittedRobot, fits: FitCache, fps: float, slow_down: bool) -> RobotResult:
    """The request's target is the robot's stand-in."""
    floor, speeds = request.options.floor_height, fitted.robot.hinges.speeds
    if request.options.root not in (AS_AUTHORED, "hips"):
        raise RetargetError(
            "A robot travels on its own root, with its feet planted" + advice("leave {root} at its default")
        )
    stand_in, goals, notes = ask_stand_in(request, fitted, fits)
    if fps != request.motion.fps:
        goals = goals.at(np.linspace(0, len(goals) - 1, 1 + round((len(goals) - 1) * fps / request.motion.fps)))
    frames = len(goals)

    def solved(goals: RobotGoals, speeds: Floats) -> Trajectory:
        return trajectory_at(fitted, goals, solve_clip(fitted, goals, floor, fps, speeds), fps, speeds)

    if slow_down:
        goals = slowed(fitted.robot, goals, solved(goals, np.full(len(speeds), np.inf)))
    trajectory = above_floor(fitted, solved(goals, speeds), floor)
    slowed_by = max(len(goals) - 1, 1) / max(frames - 1, 1)
    result = RobotResult(trajectory, fitted, goals, stand_in, floor, slowed_by, (*stand_in.warnings, *notes))
    return replace(result, warnings=(*result.warnings, *_on_speed(result, slow_down)))


def _on_speed(result: RobotResult, slow_down: bool) -> Iterator[str]:
    if not slow_down and any(each.limit == "speed" for each in result.saturations):
        yield "Some joints cannot keep up, so they cut the motion short" + advice("give them time with {slow_down}")
