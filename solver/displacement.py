"""Displacing a rig's controls, and how a point of the body moves with each degree of freedom.

Limbs move in polar form about their roots. That is what keeps a nearly straight limb from snapping: there, a
millimetre of reach costs what it should, which is many degrees of bend.
"""

from functools import cached_property

import numpy as np

from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, Ints, X, cross, dot
from ..rig_template.controls import Controls
from ..rig_template.limbs import Reach
from ..rig_template.parts import Part
from ..rig_template.pose import Pose
from ..rig_template.rig import Rig, RigLimb
from ..rig_template.state import Reaches, RigState
from .freedoms import (
    MOVE_HIPS,
    TRUNK_DOFS,
    TURN_HIPS,
    TURN_NECK,
    TURN_SPINE,
    Displacement,
    Dof,
    bend_of,
    swing_of,
    turn_of,
)

STRAIGHT = 1e-3  # radians


class DisplacedState(RigState):
    """A state with the displacement that led to it."""

    def __init__(
        self,
        rig: Rig,
        fk: Controls,
        reaches: Reaches,
        evaluated: Pose | None,
        displacement: Displacement,
        bend_rates: dict[Part, Floats],
    ) -> None:
        super().__init__(rig, fk, reaches, evaluated)
        self.displacement = displacement
        self.bend_rates = bend_rates  # by a limb's control: radians of bend for a unit of displacement

    @cached_property
    def hinges(self) -> dict[Part, Floats]:
        """By a limb's control, the (F, 3) axis of its knee or elbow."""
        return {control: quat.rotate(reach.frame, X) for control, reach in self.reaches.items()}

    def for_slopes(self, frames: Ints) -> "DisplacedState":
        """Only what `gradient` reads, on some of its frames. They may come in any order, and more than once."""
        rig, roles = self.rig, self.rig.roles
        bones = {*roles.spine, *roles.neck, roles.head, *rig.limb_of, *(arm.shoulder for arm in roles.arms)} - {-1}
        pose = Pose(rig, {bone: self.pose.positions[bone].take(frames, 0) for bone in bones})
        rates = {control: each[frames] for control, each in self.bend_rates.items()}
        fk = Controls({"hips": self.fk.positions["hips"][frames]})
        state = DisplacedState(rig, fk, {}, pose, self.displacement, rates)
        state.pose, state.hinges = pose, {control: axes.take(frames, 0) for control, axes in self.hinges.items()}
        return state


def displace(state: RigState, displacement: Displacement) -> DisplacedState:
    """The bones that it does not move are not evaluated again."""
    rig, moves = state.rig, {dof: values for dof, values in displacement.items() if values.any()}
    turns = {dof.control: quat.from_rotvec(values) for dof, values in moves.items() if dof.action == "turn"}
    reaches, rates = dict(state.reaches), {}
    for limb in rig.limbs:
        frame, bend = reaches[limb.control].frame, reaches[limb.control].bend
        if (change := moves.get(bend_of(limb))) is not None:
            bend, rates[limb.control] = _bend(bend, change[:, 0])
        if limb.pole in turns or change is not None:
            reaches[limb.control] = Reach(quat.multiply(turns.get(limb.pole, quat.IDENTITY), frame), bend)
    positions = {"hips": state.fk.positions["hips"] + moves[MOVE_HIPS]} if MOVE_HIPS in moves else {}
    fk = state.fk | Controls(positions, _turned(state, turns))
    return DisplacedState(rig, fk, reaches, _still_known(state, moves), displacement, rates)


def _still_known(state: RigState, moves: Displacement) -> Pose | None:
    """The state's evaluated bones that these moves leave as they are, or only carry along."""
    if moves.keys() & {TURN_HIPS, TURN_SPINE, TURN_NECK}:
        return None
    moved = set()
    for limb in state.rig.limbs:
        if not limb.sole and turn_of(limb.shoulder) in moves:
            moved |= {limb.bones.shoulder, *limb.bones.below_root}
        elif moves.keys() & {turn_of(limb.control), swing_of(limb), bend_of(limb)}:
            moved.update(limb.bones.below_root)
    if MOVE_HIPS in moves:
        return state.evaluated.without(moved).changed(lambda positions: positions + moves[MOVE_HIPS])
    return state.trunk.without(moved)


def _turned(state: RigState, turns: dict[str, Floats]) -> dict[str, Floats]:
    """The controls' rotations that change with these (F, 4) turns in rig space."""
    old, arms = state.fk.rotations, state.rig.arms
    rotations: dict[str, Floats] = {end: quat.multiply(turns[end], old[end]) for end in state.reaches if end in turns}
    on_chest = [name for name in ("neck", *(arm.shoulder for arm in arms)) if name in turns]
    chest_turns = "hips" in turns or "spine" in turns
    if on_chest or chest_turns:
        hips = quat.multiply(turns.get("hips", quat.IDENTITY), old["hips"])
        chest = quat.multiply(turns.get("spine", quat.IDENTITY), hips, old["spine"])
        if chest_turns:
            rotations |= {"hips": hips, "spine": quat.relative(hips, chest)}
        for name in on_chest:
            rotations[name] = quat.relative(chest, quat.multiply(turns[name], chest, old[name]))
    return rotations


def part_way(start: RigState, end: RigState, share: float) -> RigState:
    """Between a state and the same one displaced."""
    a, b = start.fk, end.fk
    turns = Controls(
        {"hips": a.positions["hips"] + share * (b.positions["hips"] - a.positions["hips"])},
        {name: quat.slerp(rotation, b.rotations[name], share) for name, rotation in a.rotations.items()},
    )
    reaches = {
        name: Reach(quat.slerp(one.frame, other.frame, share), one.bend + share * (other.bend - one.bend))
        for (name, one), other in zip(start.reaches.items(), end.reaches.values(), strict=True)
    }
    return RigState(start.rig, a | turns, reaches)


def _bend(bend: Floats, change: Floats) -> tuple[Floats, Floats]:
    """The new bend and its slope. It nears straight or folded ever more slowly, and never gets there."""
    room = np.maximum(np.where(change < 0, bend, np.pi - bend), STRAIGHT)
    share = np.tanh(change / room)
    # Near there the true slope is nil, and a solve would let the limb spring back on one step and push it on the next.
    half_chord = np.abs(share) / np.maximum(np.abs(change / room), 1.0) / 2
    return np.clip(bend + room * share, 0, np.pi), np.maximum(1 - share**2, half_chord)


def gradient(state: DisplacedState, bone: int | Ints, point: Floats, direction: Floats) -> Displacement:
    """How far an (F, 3) point on a bone goes along `direction` for a unit of each displacement.

    It also takes (R, F, 3) points or directions, and then (R,) bones if those are all of one limb.
    Of a state that is displaced, slopes along what is not displaced may be left out.
    """
    rig, pose, bones = state.rig, state.pose, np.asarray(bone)
    slopes: Displacement = {MOVE_HIPS: direction}
    bone = int(bones.flat[0])
    if limb := rig.limb_of.get(bone):
        slopes |= _limb_gradient(state, limb, bones[..., None, None], point, direction)
        # A limb keeps its direction while the trunk turns, so for the trunk the limb's root is the point.
        point, bone = pose.positions[limb.bones.upper], rig.roles.hips if limb.sole else rig.roles.chest
        if limb.bones.shoulder >= 0 and _is_free(state, turn_of(limb.shoulder)):
            slopes[turn_of(limb.shoulder)] = cross(point - pose.positions[limb.bones.shoulder], direction)
    if state.displacement and TRUNK_DOFS.isdisjoint(state.displacement):
        return slopes
    slopes[TURN_HIPS] = cross(point - state.fk.positions["hips"], direction)

    upwards = [rig.roles.hips, *rig.roles.spine, *rig.roles.neck, rig.roles.head]
    below = upwards[: upwards.index(bone) + 1]
    for dof, chain in ((TURN_SPINE, rig.roles.spine), (TURN_NECK, rig.roles.neck or (rig.roles.head,))):
        levers = [point - pose.positions[joint] for joint in chain if joint in below]
        if levers:
            slopes[dof] = cross(np.sum(levers, 0) / len(chain), direction)
    return slopes


def _is_free(state: DisplacedState, dof: Dof) -> bool:
    return dof in state.displacement or not state.displacement


def _limb_gradient(state: DisplacedState, limb: RigLimb, bones: Ints, point: Floats, direction: Floats) -> Displacement:
    root, middle, end = (state.pose.positions[joint] for joint in (limb.bones.upper, limb.bones.lower, limb.bones.end))
    # A hand or a foot keeps its rotation while the limb moves, so for the limb its joint is the point.
    moved = np.where(bones == limb.bones.end, end, point)
    swing = cross(moved - root, direction)
    # Bending turns the upper bone back by half the angle, and the lower one forward by half.
    lever = np.where(bones == limb.bones.upper, root - moved, moved + (root - 2 * middle))
    rate = state.bend_rates.get(limb.control, 1.0) / 2
    bend = rate * dot(cross(lever, direction), state.hinges[limb.control])
    slopes = {swing_of(limb): swing, bend_of(limb): bend[..., None]}
    if _is_free(state, turn_of(limb.control)):
        slopes[turn_of(limb.control)] = cross(point - moved, direction)
    return slopes
