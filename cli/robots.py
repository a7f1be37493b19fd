"""The flags for a target that is a robot, and what `inspect` prints of one."""

import argparse
from collections.abc import Iterable, Iterator
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..character import RetargetError
from ..character.role_names import SIDES, BoneMap
from ..formats.robots.kinds import is_robot
from . import flags

if TYPE_CHECKING:
    from ..retarget.robots.anatomy.body import RobotAnatomy


def add_flags(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("if the target is a robot")
    add_joint_speed(group)
    group.add_argument("--slow-down", action="store_true", help="slow the clip down where it is too fast for the robot")


def check_flags(arguments: argparse.Namespace, targets: Iterable[Path]) -> None:
    if not any(map(is_robot, targets)):
        flags.refuse_idle(arguments, ("joint_speed", "slow_down"), "a robot as the target")


def add_joint_speed(group: argparse._ActionsContainer) -> None:
    about = (
        "a robot's speed limit, for all joints or those whose names fit, or a URDF that has them; repeat it for more"
    )
    metavar = "[PATTERN=]RAD/S|FILE.urdf"
    group.add_argument("--joint-speed", type=_joint_speeds, action="extend", default=[], metavar=metavar, help=about)


def _joint_speeds(word: str) -> list[tuple[str, float]]:
    if word.lower().endswith(".urdf"):
        from ..formats.robots.speeds import speeds_in

        try:
            speeds = speeds_in(Path(word))
        except RetargetError as error:
            raise argparse.ArgumentTypeError(str(error)) from error
        if not speeds:
            raise argparse.ArgumentTypeError(f"'{word}' states no speed limits")
        return list(speeds.items())
    pattern, _, number = word.rpartition("=")
    try:
        speed = float(number)
    except ValueError:
        speed = 0
    if not (isfinite(speed) and speed > 0):
        raise argparse.ArgumentTypeError(f"'{word}' is no speed: write it as 20, as '*knee*=14', or name a URDF")
    return [(pattern or "*", speed)]


def summary(anatomy: "RobotAnatomy") -> str:
    hinges, bodies = anatomy.robot.hinges, anatomy.robot.bodies
    forward = -anatomy.pelvis.frame[:, 1]
    facing = f"{'-+'[int(forward[(axis := np.abs(forward).argmax())] > 0)]}{'XYZ'[axis]}"
    return (
        f"a robot of {(~hinges.in_ball).sum()} hinges and {bodies.masses.sum():.1f} kg, with legs of "
        f"{anatomy.leg_length:.2f} m. Its root is '{bodies.names[0]}', and it faces {facing}."
    )


def role_rows(anatomy: "RobotAnatomy", corrections: BoneMap) -> Iterator[tuple[str, ...]]:
    yield "Role", "Link", "Found", "Notes"
    soles = {f"foot.{side}": anatomy.sole(leg) for side, leg in zip(SIDES, anatomy.legs, strict=True)}
    for role, link in anatomy.bone_map.items():
        note = ""
        if role in soles:
            long, wide, depth = 100 * soles[role]
            note = f"its sole is {long:.1f} by {wide:.1f} cm, {depth:.1f} cm under the ankle"
        yield role, link, "in the bone map" if role in corrections else "by its shape", note


def joint_rows(anatomy: "RobotAnatomy") -> Iterator[tuple[str, ...]]:
    """In the order of a .csv, whose columns count from 0."""
    hinges = anatomy.robot.hinges
    parts = dict.fromkeys(anatomy.solved.tolist(), "in a linkage") | dict.fromkeys(anatomy.waist.tolist(), "waist")
    parts |= dict.fromkeys(anatomy.neck.tolist(), "neck")
    for limbs, words in ((anatomy.legs, ("hip", "knee", "ankle")), (anatomy.arms, ("shoulder", "elbow", "wrist"))):
        for side, limb in zip(("left", "right"), limbs, strict=True):
            for word, own in zip(words, (limb.root_hinges, [limb.lower.link], limb.end_hinges), strict=True):
                parts |= dict.fromkeys(own, f"{side} {word}")
    yield "Column", "Joint", "Part", "Degrees", "Rad/s"
    for column, hinge in enumerate(np.flatnonzero(~hinges.in_ball).tolist(), 7):
        low, high = np.degrees(hinges.ranges[hinge])
        span = f"{low:.0f} to {high:.0f}" if isfinite(high - low) else "any"
        yield str(column), hinges.names[hinge], parts.get(hinge, "rests"), span, f"{hinges.speeds[hinge]:g}"
