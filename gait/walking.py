"""Generating a walk, on one screen."""

from dataclasses import dataclass, replace
from math import isfinite

import numpy as np
from scipy.interpolate import CubicSpline

from ..character import Character, Motion, RetargetError, limits
from ..character.engine_bones import find_leaders, follow_leaders
from ..character.wording import advice
from ..geometry import quaternions as quat
from ..geometry.transforms import composed
from ..geometry.vectors import Floats, unit
from ..retarget.keyed_bones import changed_bones, with_ancestors
from ..retarget.progress import Task, complete, within
from ..retarget.result import CreatureSolution, MapperSolution, Result
from ..retarget.root_motion.modes import AS_AUTHORED, check_root_mode
from .bodies.finding import find_walker
from .bodies.walker import Walker
from .cycle import WalkPlan, heading_of, one_cycle, plan_walk
from .learning.model import WalkModel, load_model
from .polish import polished

WALK_NAME = "Walk"
GIANT_LEG = 10.0  # metres


@dataclass(frozen=True, kw_only=True)
class WalkOptions:
    speed: float | None = None  # metres a second; None for one that suits its legs
    seconds: float | None = None  # None for one cycle
    fps: float = 30.0
    root: str = AS_AUTHORED  # as in a retarget. By default a root bone travels, if there is one, and else the hips
    unit: float = 1.0  # metres in one of the character's units

    def __post_init__(self) -> None:
        if self.root != AS_AUTHORED:
            check_root_mode(self.root)
        for name, called in (("speed", "speed"), ("seconds", "length"), ("fps", "frame rate"), ("unit", "unit")):
            if (value := getattr(self, name)) is not None and not (isfinite(value) and value > 0):
                raise RetargetError(f"A walk cannot have a {called} of {value:g}: give a number above zero.")


@dataclass(frozen=True, eq=False, kw_only=True)
class Walk(Result):
    """Its last frame is its first again, some strides on."""

    gait: str
    legs: int
    speed: float  # metres a second
    stride: float  # metres
    cycles: int

    def __str__(self) -> str:
        strides = f"{self.cycles} stride{'s' * (self.cycles > 1)} of {self.stride:.3g} m"
        legs = f" on {self.legs} legs" * (self.legs > 2)
        return f"{self.gait.capitalize()}{legs} at {self.speed:.3g} m/s: {strides}."


def walk(character: Character, options: WalkOptions | None = None, model: WalkModel | None = None) -> Walk:
    """Raises `RetargetError` if it has no legs, or they cannot walk at that speed."""
    return complete(generate_walk(character, options or WalkOptions(), model or load_model()))


def generate_walk(character: Character, options: WalkOptions, model: WalkModel) -> Task[Walk]:
    walker = find_walker(character, options.unit)
    yield 0.2
    plan = plan_walk(walker, model, options.speed, options.seconds, options.fps)
    limits.check_frames(character.name, plan.frames + 1, len(character.skeleton))
    yield 0.3
    cycle = one_cycle(walker, model, plan)
    if walker.is_humanoid:
        cycle = yield from within(polished(walker.anatomy.character, cycle), 0.4, 0.95)
    return _result(walker, plan, _on_frames(cycle, plan, options.fps), options.root)


def _on_frames(cycle: Motion, plan: WalkPlan, fps: float) -> Motion:
    count = len(cycle)
    at, closed = np.arange(plan.frames + 1) * plan.cycles % plan.frames * count / plan.frames, np.arange(-4, count + 5)

    def between(values: Floats) -> Floats:
        return np.asarray(CubicSpline(closed, values)(at))

    rotations = unit(between(quat.continuous(cycle.rotations[closed % count])))
    return Motion(between(cycle.positions[closed % count]), quat.continuous(rotations), fps)


def _result(walker: Walker, plan: WalkPlan, motion: Motion, root: str) -> Walk:
    """With its travel where it is asked for."""
    skeleton = walker.anatomy.character.skeleton
    moves = np.outer(np.arange(len(motion)) * plan.speed / motion.fps * walker.space.scale, heading_of(walker))
    root = _root_mode(walker, root)
    if root in ("bone", "hips"):
        carried = walker.in_body | (root == "bone")
        motion = replace(motion, positions=motion.positions + moves[:, None] * carried[:, None])
    if walker.anatomy.roles:
        motion = follow_leaders(skeleton, motion, find_leaders(skeleton, walker.anatomy.roles))
    resting = Motion(skeleton.positions[None], skeleton.rotations[None], motion.fps)
    keyed = changed_bones(motion, resting, skeleton.parents, walker.leg_length * walker.space.scale)
    return Walk(
        motion=motion,
        keyed=with_ancestors(keyed, skeleton.parents),
        travel=composed(moves, quat.identity(len(moves)), np.ones(3)) if root == "object" else None,
        warnings=(*walker.doubts, *_giant(walker)),
        solution=_solution(walker, motion),
        gait=plan.gait.name,
        legs=len(walker.legs),
        speed=plan.speed,
        stride=plan.gait.stride,
        cycles=plan.cycles,
    )


def _solution(walker: Walker, motion: Motion) -> MapperSolution:
    anatomy = walker.anatomy
    if walker.is_humanoid:
        return MapperSolution(anatomy, anatomy, motion, {})
    legs = tuple(tuple(bone for bone in (*leg.bones, leg.foot) if bone >= 0) for leg in walker.legs)
    toes = [(toe,) for leg in walker.legs for toe in leg.toes]
    arms = [tuple(bone for bone in (arm.upper, arm.lower) if bone >= 0) for arm in walker.arms]
    others, size = (*toes, *walker.tails, *arms, *map(tuple, walker.wings)), walker.leg_length * walker.space.scale
    return CreatureSolution(anatomy, anatomy, motion, {}, walker.trunk, legs, others, walker.bones.parents, size)


def _giant(walker: Walker) -> list[str]:
    if walker.leg_length < GIANT_LEG:
        return []
    mend = advice("if it is in centimetres, set {unit} to 0.01")
    return [f"'{walker.name}' has legs {walker.leg_length:.0f} m long, and walks as slowly as such a giant{mend}"]


def _root_mode(walker: Walker, root: str) -> str:
    if root not in (AS_AUTHORED, "bone"):
        return root
    if walker.has_root_bone:
        return "bone"
    if walker.anatomy.character.object_is_root:
        return "object"
    if root == "bone":
        raise RetargetError(f"'{walker.name}' has no bone above its hips: add one, or move the travel to the object.")
    return "hips"
