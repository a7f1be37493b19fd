"""One cycle of a walk at a speed: its gait, its length in frames, and its poses."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from ..character import Motion, RetargetError
from ..character.wording import advice
from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, Y
from .bodies.walker import Walker
from .carriage import Carriage, carriage_of, longest_sweep
from .learning.model import WalkModel
from .leg_ik import Bending, bending_of
from .planting import planted
from .timing import Gait, natural_gait, pace_of, speed_at
from .upper_body import UpperBody, upper_body

CYCLE_POSES = 96  # that are solved; the frames are taken from between them
FEWEST_CYCLE_FRAMES = 8
SHORTER_STRIDE, STRIDES_TRIED = 0.95, 30
SLOWEST_WALK = 1e-3  # a Froude number
SPARE_CYCLE = 0.1  # of a cycle: so much may be shared out among the others, to fit a clip's length


@dataclass(frozen=True, eq=False)
class WalkPlan:
    gait: Gait
    speed: float
    frames: int  # after the first
    cycles: int


def plan_walk(walker: Walker, model: WalkModel, speed: float | None, seconds: float | None, fps: float) -> WalkPlan:
    """A whole number of cycles in a whole number of frames. The stride gives way for that, and never the speed."""
    pace, shortest = pace_of(walker), FEWEST_CYCLE_FRAMES / fps
    slowest, fastest, usual = (speed_at(walker, froude) for froude in (SLOWEST_WALK, pace.fastest, pace.usual))
    if speed is not None and not slowest <= speed <= fastest:
        raise RetargetError(
            f"'{walker.name}' cannot walk at {speed:g} m/s on legs {walker.leg_length:.2g} m long: give a speed from "
            f"{slowest * 1.05:.2g} to {fastest * 0.95:.2g} m/s{', or retarget a run' * (speed > fastest)}."
        )
    gait = _reachable_gait(walker, model, speed or usual)
    if speed is None:  # legs that cannot take the usual stride slow down, instead of scurrying
        speed = usual * (gait.stride / natural_gait(walker, usual).stride) ** 0.5
        speed = min(speed, gait.stride / shortest)
    elif gait.stride / speed < shortest:
        raise RetargetError(
            f"At {speed:g} m/s, a stride of '{walker.name}' takes under {FEWEST_CYCLE_FRAMES} frames"
            + advice("lower the speed", f"raise the frame rate to {ceil(FEWEST_CYCLE_FRAMES * speed / gait.stride)}")
        )
    period = gait.stride / speed
    if seconds is not None and seconds < max(period / 2, shortest):
        raise RetargetError(
            f"{seconds:g} s is too short for a loop, as a stride of '{walker.name}' takes {period:.2g} s: "
            "make it longer."
        )
    frames = round(seconds * fps) if seconds else 2 * int(period * fps / 2 + 0.25)
    cycles = max(1, min(ceil(frames / (period * fps) - SPARE_CYCLE), frames // FEWEST_CYCLE_FRAMES))
    return WalkPlan(replace(gait, stride=speed * frames / (fps * cycles)), speed, frames, cycles)


def _reachable_gait(walker: Walker, model: WalkModel, speed: float) -> Gait:
    gait, bendings = natural_gait(walker, speed), [bending_of(walker, leg) for leg in walker.legs]
    gait = replace(gait, stride=min(gait.stride, longest_sweep(walker) / gait.duty))
    for _ in range(STRIDES_TRIED):
        if _carried(walker, bendings, model, gait)[1].strain <= 0:
            break
        gait = replace(gait, stride=gait.stride * SHORTER_STRIDE)
    return gait


def _carried(walker: Walker, bendings: list[Bending], model: WalkModel, gait: Gait) -> tuple[UpperBody, Carriage]:
    phases = np.arange(CYCLE_POSES) / CYCLE_POSES
    body = upper_body(walker, model, gait, phases)
    return body, carriage_of(walker, bendings, gait, body, phases)


def one_cycle(walker: Walker, model: WalkModel, plan: WalkPlan) -> Motion:
    """On the spot, in the world. Its last pose leads into its first."""
    bendings, space = [bending_of(walker, leg) for leg in walker.legs], walker.space
    positions, turns = planted(walker, bendings, *_carried(walker, bendings, model, plan.gait), plan.gait.stride)
    if walker.to_heads is not None:
        positions = positions + quat.rotate(turns, walker.to_heads)
    rest = walker.anatomy.character.skeleton.rotations
    rotations = quat.multiply(space.rotation, turns, walker.standing, quat.inverse(space.rotation), rest)
    return Motion(space.to_world(positions), rotations, CYCLE_POSES * plan.speed / plan.gait.stride)


def heading_of(walker: Walker) -> Floats:
    """(3,) the way that it walks, in the world."""
    return quat.rotate(walker.space.rotation, -Y)
