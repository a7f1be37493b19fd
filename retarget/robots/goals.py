"""What the robot is asked to do on each frame, taken from its stand-in's retarget."""

from dataclasses import dataclass, fields, replace

import numpy as np

from ...geometry import curves
from ...geometry import quaternions as quat
from ...geometry.vectors import Bools, Floats, Ints, Z, length, ramp
from ..result import Result
from .fitting import FittedRobot
from .kinematics import heights_of, moved, rigid, turned

PLANTED_FROM = (0.25, 0.75)  # how firmly the stand-in holds a contact: from where the robot starts to, to where it does
LAID_FLAT = np.radians([16, 8])  # from where a planted foot starts to be laid flat, to where it is
SET_DOWN = (0.07, 0.04)  # leg lengths, likewise
FLATTENING_SECONDS = 0.05


@dataclass(frozen=True, eq=False)
class RobotGoals:
    """F frames of S segments and C bearers."""

    rotations: Floats  # (F, S, 4) of each segment, from the zero pose
    pivots: Floats  # (F, S, 3) where its joint is
    planted: Floats  # (F, C) 0 to 1
    heights: Floats  # (F, C) of each bearer's lowest point
    flat: Floats  # (F, 2) 0 to 1: a foot is planted on its whole sole
    joined: Floats  # (F,) 0 where the source has a cut before the next frame, and else 1
    source_frames: Floats  # (F,) the place of each among the frames that were retargeted

    def __len__(self) -> int:
        return len(self.pivots)

    def at(self, places: Floats) -> "RobotGoals":
        """At these places among its frames, which may lie between two."""
        before = np.clip(places.astype(int), 0, max(len(self) - 2, 0))
        after, share = np.minimum(before + 1, len(self) - 1), places - before

        def between(values: Floats) -> Floats:
            return values[before] + (share * (values[after] - values[before]).T).T

        mixed = {each.name: between(getattr(self, each.name)) for each in fields(self)}
        cuts_passed = np.interp(places, np.arange(len(self) + 1), np.r_[0, np.cumsum(1 - self.joined)])
        mixed["joined"] = np.r_[np.diff(cuts_passed) == 0, True] * 1.0
        return RobotGoals(
            **mixed | {"rotations": quat.slerp(self.rotations[before], self.rotations[after], share[:, None])}
        )

    def __getitem__(self, frames: slice | Ints | Bools) -> "RobotGoals":
        return RobotGoals(**{each.name: getattr(self, each.name)[frames] for each in fields(self)})

    def transforms(self, fitted: FittedRobot) -> Floats:
        """(F, S, 4, 4)."""
        rest = np.array([segment.pivot for segment in fitted.anatomy.segments.values()])
        return rigid(quat.to_matrix(self.rotations), rest, self.pivots)


def find_goals(fitted: FittedRobot, result: Result, cuts: list[int], floor: float) -> RobotGoals:
    """`cuts` are the first frames of all shots but the first."""
    fps, count, size = result.motion.fps, len(result.motion), fitted.anatomy.leg_length
    transforms = fitted.stand_in.segment_transforms(result.motion)
    segments = list(fitted.anatomy.segments.values())
    pivots = moved(transforms, np.array([segment.pivot for segment in segments]))
    rotations = quat.continuous(quat.from_matrix(transforms[..., :3, :3]))
    planted = np.stack([result.contacts.get(each.part.value, np.zeros(count)) for each in fitted.bearers], 1)
    planted = ramp(planted, *PLANTED_FROM)

    heights = np.stack([heights_of(transforms[:, each.segment], each.points).min(1) for each in fitted.bearers], 1)
    for own, is_planted in zip(heights.T, planted.T > 0, strict=True):
        for run in curves.runs(is_planted):  # a contact is on the floor as a whole, or not at all
            own[run] += (floor - own[run]) * ramp((np.median(own[run]) - floor) / size, *SET_DOWN)
    flat = np.zeros((count, 2))
    for side, foot in enumerate(fitted.bearers[:2]):
        tilt = quat.between(turned(transforms[:, foot.segment], segments[foot.segment].frame[:, 2]), Z)
        flat[:, side] = planted[:, side] * ramp(curves.smooth(quat.angle(tilt), FLATTENING_SECONDS, fps), *LAID_FLAT)
        rotations[:, foot.segment] = quat.multiply(quat.power(tilt, flat[:, side]), rotations[:, foot.segment])
    joined = 1.0 - np.isin(np.arange(count) + 1, cuts)
    return RobotGoals(rotations, pivots, planted, heights, flat, joined, np.arange(count, dtype=float))


def lifted(goals: RobotGoals, height: float) -> RobotGoals:
    return replace(goals, pivots=goals.pivots + height * Z, heights=goals.heights + height)


def turning_speeds(goals: RobotGoals, segment: int, base: int, fps: float) -> Floats:
    """(F - 1,) radians a second, of one segment against another."""
    turns = quat.relative(goals.rotations[:, base], goals.rotations[:, segment])
    return length(quat.to_rotvec(quat.relative(turns[:-1], turns[1:]))) * fps
