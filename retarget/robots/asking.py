"""What a clip asks of a robot: the ordinary retarget onto its stand-in, on the level floor that the robot has."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...character.wording import advice
from ...geometry.vectors import Bools
from .. import stages
from ..pairing import FitCache
from ..pipeline import STAGES, conclude, solve_alone
from ..progress import complete
from ..repair.in_retarget import with_source_repaired
from ..request import Request
from ..result import Result, RigSolution
from .fitting import FittedRobot
from .goals import RobotGoals, find_goals, lifted

# Only the stand-in's limbs make room for each other. How the trunk can give way is for the robot's own solve to find.
STAND_IN_STAGES = [partial(stage, arms_alone=True) if stage is stages.correct_body else stage for stage in STAGES]
ANOTHER_LEVEL = 0.07  # leg lengths over or under the floor
UNEVEN_SECONDS = 0.3  # on another level, that show uneven ground
ON_FOOT = 0.8  # of that time: with less, the source climbs or sits
BELOW_THE_FLOOR = 0.1  # leg lengths: a source whose feet go deeper steps down


class Asked(NamedTuple):
    stand_in: Result
    goals: RobotGoals
    notes: list[str]


def ask_stand_in(request: Request, fitted: FittedRobot, fits: FitCache) -> Asked:
    """A walk on slopes or stairs is brought onto the floor, unless it is to keep its place."""
    options, asked = request.options, _asked(request, fitted, fits)
    elsewhere = _on_another_level(fitted, asked.goals, options.floor_height)
    on_foot = (elsewhere & ((asked.goals.planted[:, 2:] > 0.5).sum(1) < 2)).sum()  # one hand may be on a rail
    is_uneven = on_foot > max(UNEVEN_SECONDS * request.motion.fps, ON_FOOT * elsewhere.sum())
    if is_uneven and not (options.flatten or options.keep_place):
        level = _asked(replace(request, options=replace(options, flatten=True)), fitted, fits)
        if _on_another_level(fitted, level.goals, options.floor_height).sum() < elsewhere.sum() / 2:
            note = "The source walks on uneven ground, so it was brought onto the robot's level floor"
            asked = level._replace(notes=[*level.notes, note + advice("keep its heights with {keep_place}")])

    goals = asked.goals
    depth = -float(np.min(goals.heights - options.floor_height, where=goals.planted > 0.99, initial=0))
    if depth > BELOW_THE_FLOOR * fitted.anatomy.leg_length:
        note = f"The source steps down, so the whole clip is lifted by {depth:.2f} m to stay above the floor."
        return Asked(asked.stand_in, lifted(goals, depth), [*asked.notes, note])
    return asked


def _asked(request: Request, fitted: FittedRobot, fits: FitCache) -> Asked:
    request, repairs = with_source_repaired(request)
    stand_in = conclude(complete(solve_alone(request, repairs, fits, STAND_IN_STAGES)), request)
    assert isinstance(stand_in.solution, RigSolution)
    timeline = stand_in.solution.timeline
    cuts = [int(timeline.distinct[shot.poses.start]) for shot in timeline.shots[1:]]
    notes = [f"The source jumps to another pose at frame {cut}, as no robot can: split the clip there." for cut in cuts]
    return Asked(stand_in, find_goals(fitted, stand_in, cuts, request.options.floor_height), notes[:1])


def _on_another_level(fitted: FittedRobot, goals: RobotGoals, floor: float) -> Bools:
    """(F,) something bears it, and nothing that does is on the floor."""
    nearest = np.min(np.abs(goals.heights - floor), 1, where=goals.planted > 0.99, initial=np.inf)
    return np.isfinite(nearest) & (nearest > ANOTHER_LEVEL * fitted.anatomy.leg_length)
