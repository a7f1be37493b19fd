"""What a prop asks of the target: where it lies, when it is carried, and where each hand is on it."""

from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ....character.props import Prop, hands_of
from ....character.skin.held import has_its_own
from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.vectors import Bools, Floats, Ints, Z, ramp
from ....rig_template.controls import translate
from ....rig_template.pose import Pose, pose_of
from ....rig_template.rig import Rig
from ....rig_template.state import state_of
from ....torso_proxy.body import Body
from ...pairing import FittedPair
from ...request import Request
from ...result import RigSolution
from ..bodies.surfaces import spread_out
from ..placing import guessed_scale, stretch_of
from .grips import LYING_STILL, carried_frames, find_holding, is_still, lies_flat_on, matching_palm
from .obstacles import PropShape
from .paths import RigidPath, hand_length, last_or_first, palm_path, seconds_from
from .places import PropPlaces, joined

HULL_POINTS = 80
# Seconds
REACHING_FOR, CHANGING_HANDS = 0.2, 0.08
LIFTED_CLEAR, ON_ITS_OWN_WAY = 0.25, 0.9  # after it is taken up: it is wholly the hand's, and the hand goes its own way


@dataclass(frozen=True, eq=False)
class PropPlan:
    """On F frames, in the target's rig space with the floor at zero. Weights are from 0 to 1, and (F, 2) by hand."""

    prop: Prop
    size: float  # of its own units in that space, against those of the source's world
    shape: PropShape
    source_path: RigidPath  # in the source's rig space
    palms: tuple[RigidPath | None, ...]  # in that space, of each hand that ever holds it
    shapes: tuple[str, ...]  # of each hand on it
    holding: Floats  # (F, 2)
    reaching: Floats  # (F, 2) the same, with the way there and back
    leading: Floats  # (F, 2) the share that each has in carrying it
    free: RigidPath  # where it is when no hand carries it
    riding: int  # the bone in whose space `free` is, as for a sword in its sheath; -1 for none
    aim: Floats  # (F, 4) how the source has it turned
    loose: Floats  # (F,) its share of `free`
    anchored: Floats  # (F,) how far the hands keep to `free`
    lowest: Floats  # (F,) how far into the ground it may go

    def __getitem__(self, frames: Ints) -> "PropPlan":
        timed = ("source_path", "holding", "reaching", "leading", "free", "aim", "loose", "anchored", "lowest")
        cut = {each.name: getattr(self, each.name)[frames] for each in fields(self) if each.name in timed}
        return replace(self, palms=tuple(palm and palm[frames] for palm in self.palms), **cut)


class Handled(NamedTuple):
    """A prop as partners have it, on the kept frames."""

    scale: float  # against the sources'
    path: RigidPath | None = None  # in the targets' world, once one of them has had it
    held: Bools | bool = False


def plan_prop(
    solution: RigSolution, request: Request, prop: Prop, turn: Floats | None = None, others: Handled | None = None
) -> PropPlan | None:
    """None if no hand carries it. A partner has been moved, and has this (4,) `turn` in its rig space."""
    if has_its_own(request.target, request.source, prop):
        return None
    pair, fps = solution.pair, request.motion.fps
    source, target = pair.source.body, pair.target.body
    pose, points = pose_of(source.rig, pair.motion), prop.points * prop.full_scale / source.rig.root.scale
    hands = [hand_length(source, arm) for arm in source.rig.arms]
    still = is_still(RigidPath(prop.positions / source.rig.root.scale, prop.rotations), hands[0], fps)
    paths = [_as_solved(solution, request, prop, hand) for hand in hands_of(source.rig.own_roles)]
    palms = [path.inverse @ palm_path(source, pose, arm) for path, arm in zip(paths, source.rig.arms, strict=True)]
    holding = find_holding(palms, points, still, hands, fps)
    if not holding.any():
        return None

    size, held = _size(solution, request.options.props), holding.any(0)
    if others:
        size = others.scale * source.rig.root.scale / target.rig.root.scale
    as_it_is = is_own_body(pair) and size == 1
    own_palms = [
        (palm if as_it_is else matching_palm(palm, holds, points, size, hand, target, arm, fps))
        if holds.any()
        else None
        for palm, holds, hand, arm in zip(palms, holding, hands, target.rig.arms, strict=True)
    ]
    leading = _leading(palms, holding, hands[0], fps)
    path = _where_left(paths[0].towards(paths[1], leading[:, 1]), prop, source.rig, held)
    shape = PropShape(KDTree(points), points[spread_out(points, HULL_POINTS)], size)
    places = PropPlaces(solution, pose, path, shape.hull, size, carried_frames(held, still), still)
    frames = np.arange(len(pose))[request.kept_frames]
    nearest = np.clip(np.arange(len(pose)) - frames[0], 0, len(frames) - 1)
    carried, riding = places.carried, -1
    if not (others and others.path) and (on_a_bone := places.on_a_bone(hands[0])):
        riding, free = on_a_bone
    else:
        free, standing = places.in_world(), standing_pose(solution)[nearest]
        if turn is not None:
            free = places.with_the_body(free, turn, standing.carry(target.rig.roles.hips, target.rig.hips_pivot))
        if not (carried.all() or (pair.world and pair.world.is_fixed)):
            free = places.within_reach(free, _in_hands(target, standing, own_palms, leading))
        free = places.on_the_ground(free)
    if others and others.path:
        theirs, taken = _in_rig(target.rig, others.path[nearest]), np.asarray(others.held)[nearest]
        carried = carried & ~taken
        free = joined(free, replace(theirs, positions=theirs.positions - solution.floor_height * Z), carried, taken)
    from_free = seconds_from(~carried, fps)
    plan = PropPlan(
        prop=prop,
        size=size / source.rig.root.scale,
        shape=shape,
        source_path=path,
        palms=tuple(own_palms),
        shapes=tuple(
            "flat" if holds.any() and lies_flat_on(palm, holds, points, hand) else "grip"
            for palm, holds, hand in zip(palms, holding, hands, strict=True)
        ),
        holding=holding.T * 1.0,
        reaching=ramp(np.column_stack([seconds_from(each, fps) for each in holding]), 3 * REACHING_FOR, 0),
        leading=leading,
        free=free,
        riding=riding,
        aim=path.rotations if turn is None else quat.multiply(turn, path.rotations),
        loose=ramp(from_free, LIFTED_CLEAR, 0),
        anchored=ramp(from_free, ON_ITS_OWN_WAY, LIFTED_CLEAR),
        lowest=np.minimum(places.height, 0),
    )
    return plan[frames]


def _in_hands(body: Body, pose: Pose, palms: list[RigidPath | None], leading: Floats) -> RigidPath:
    """Where the hands of that pose would have it."""
    paths = [palm_path(body, pose, arm) @ palm.inverse for arm, palm in zip(body.rig.arms, palms, strict=True) if palm]
    return paths[0].towards(paths[-1], leading[:, 1])


def standing_pose(solution: RigSolution) -> Pose:
    """The target's, with its floor at zero."""
    return state_of(
        solution.pair.target.rig, translate(solution.solved.controls, -solution.floor_height * Z)
    ).with_digits()


def is_own_body(pair: FittedPair) -> bool:
    """Whether the target is the source's own character, which carries its props as it did."""
    return pair.source.rig.surface is pair.target.rig.surface


def _size(solution: RigSolution, choice: str) -> float:
    """Of the prop in the target's rig space, against the source's."""
    pair = solution.pair
    source, target = pair.source.rig, pair.target.rig
    if choice != "scaled" and pair.world and pair.world.take_scale:
        return stretch_of(pair)
    if choice == "own":
        return guessed_scale(source, target) * source.root.scale / target.root.scale
    return 1.0 if pair.same_skeleton else target.centimetre / source.centimetre


def _as_solved(solution: RigSolution, request: Request, prop: Prop, hand: int) -> RigidPath:
    """In the source's rig space. Its motion may have been repaired or placed, and the prop goes with this hand."""
    rig, motion = solution.pair.source.rig, solution.pair.motion
    read = request.prop_motion or request.motion
    own = request.source.skeleton.index(rig.character.skeleton.names[hand])
    before, after = (
        RigidPath(each.positions[:, bone], each.rotations[:, bone]) for each, bone in ((read, own), (motion, hand))
    )
    return _in_rig(rig, after @ before.inverse @ RigidPath(prop.positions, prop.rotations))


def _in_rig(rig: Rig, path: RigidPath) -> RigidPath:
    return RigidPath(rig.root.from_world(path.positions), quat.relative(rig.root.rotation, path.rotations))


def _where_left(path: RigidPath, prop: Prop, rig: Rig, held: Bools) -> RigidPath:
    """Between two holds it keeps whatever change the hand last gave it."""
    own = _in_rig(rig, RigidPath(prop.positions, prop.rotations))
    return (path @ own.inverse)[last_or_first(held)] @ own


def _leading(palms: list[RigidPath], holding: Bools, hand: float, fps: float) -> Floats:
    """(F, 2) the steadier hand carries it, unless only the other holds it."""
    scores = [
        (holds[1:] / (1 + palm.steps(hand) * fps / (LYING_STILL * hand))).sum() + holds[0]
        for palm, holds in zip(palms, holding, strict=True)
    ]
    first = int(scores[1] >= scores[0])
    has_it = holding[first][last_or_first(holding.any(0))] * 1.0
    has_it = (
        curves.smooth(-curves.widen(-has_it, 2 * CHANGING_HANDS, fps), CHANGING_HANDS, fps)
        if holding[1 - first].any()
        else has_it
    )
    return np.column_stack([has_it, 1 - has_it])[:, :: -1 if first else 1]
