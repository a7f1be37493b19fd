"""What is asked of the robot on each frame, and the limits of its coordinates."""

from dataclasses import dataclass, replace

import numpy as np

from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, Ints
from ..balance import Balance, balanced_offsets, plan_balance
from ..fitting import FittedRobot
from ..goals import RobotGoals, turning_speeds
from .posed import ROOT_COORDINATES, PosedRobot
from .seeds import straight_angle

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

    def on_every(self, stride: int) -> "Problem":
        """On the first frame of each so many."""
        thinned = self[::stride]
        joined = np.minimum.reduceat(self.goals.joined, np.arange(0, len(self.goals), stride))
        return replace(thinned, goals=replace(thinned.goals, joined=joined), fps=self.fps / stride)


def make_problem(fitted: FittedRobot, goals: RobotGoals, floor: float, fps: float, speeds: Floats) -> Problem:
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


def with_real_soles(problem: Problem, coordinates: Floats) -> Problem:
    """An ankle at its limit lifts the heel, and leaves less to balance on than the goals have."""
    fitted, rotations = problem.fitted, problem.goals.rotations.copy()
    transforms = PosedRobot(fitted, problem.goals, coordinates).transforms
    for foot in fitted.bearers[:2]:
        rotations[:, foot.segment] = quat.from_matrix(transforms[:, foot.link, :3, :3])
    real = replace(problem.goals, rotations=rotations)
    return replace(problem, offsets=balanced_offsets(fitted, real, problem.balance, problem.fps))
