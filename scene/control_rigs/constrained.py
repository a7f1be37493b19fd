"""A retarget's result on a rig of no known make: each held bone's pose is handed on to what holds it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import bpy
import numpy as np
from mathutils import Matrix

from ...geometry.vectors import Bools, length
from .constraints import pole_position, tail_of, tracking_axis
from .goals import Goals
from .kinds import bone_aimed_at, chain_of, is_on
from .mechanism import Mechanism
from .stand_in import StandIn
from .transforms import UNMOVED, RigidTransform

ROUNDING_SLACK = 1e-5  # body sizes of rounding
TRACKING = {"DAMPED_TRACK", "STRETCH_TO", "TRACK_TO", "LOCKED_TRACK"}
COPIED = {"COPY_TRANSFORMS": (True, True), "COPY_ROTATION": (True, False), "COPY_LOCATION": (False, True)}


@dataclass(frozen=True, eq=False)
class Wish:
    """A pose for a bone, and which parts of it are needed. The other is what would look natural."""

    pose: RigidTransform
    rotation: bool = True
    position: bool = True

    def joined(self, later: "Wish") -> "Wish":
        rotation = self.pose.rotation if self.rotation or not later.rotation else later.pose.rotation
        position = self.pose.position if self.position or not later.position else later.pose.position
        return Wish(
            RigidTransform(rotation, position), self.rotation or later.rotation, self.position or later.position
        )


def pose_constrained(stand_in: StandIn, goals: Goals, keyed: Bools) -> tuple[Mechanism, dict[str, RigidTransform]]:
    """The posed mechanism, and the poses that the body's bones should have in it."""
    for bone in stand_in.armature.pose.bones:
        bone.matrix_basis = Matrix()
    mechanism = Mechanism(stand_in.evaluated())
    body = _body_poses(mechanism, goals, keyed)
    wishes = _hand_on(mechanism, body, {goals.names[bone] for bone in goals.with_roles})
    for name in body:
        mechanism.pin(name, wishes[name].pose)
    wishes = _on_handles(mechanism, wishes, body, goals.names[goals.rig.roles.hips])
    for name in (name for name in goals.names if name in wishes):  # parents first
        wish = wishes[name]
        mechanism.place(
            name, wish.pose.rotation, wish.pose.position if wish.position else None, ROUNDING_SLACK * goals.body_size
        )
        if wish.position:
            mechanism.pin(name, wish.pose)
    _copy_channels(mechanism, body)
    for name in mechanism.inputs_of(mechanism.bases):
        mechanism.bases.setdefault(name, UNMOVED)
    for name in [name for name in mechanism.bases if _is_overruled(mechanism.bone(name))]:
        del mechanism.bases[name]
    return mechanism, body


def _body_poses(mechanism: Mechanism, goals: Goals, keyed: Bools) -> dict[str, RigidTransform]:
    """The bones that move against their parents. Blender keeps a connected one on its parent, whatever is asked."""
    poses: dict[str, RigidTransform] = {}
    carriers = goals.rig.carriers[: len(keyed)]
    driven = carriers == np.arange(len(keyed))
    for bone in np.flatnonzero(driven | (keyed & (carriers >= 0))):
        name, pose = goals.names[bone], goals.pose(bone)
        own = mechanism.bone(name)
        if own.bone.use_connect and own.parent and own.parent.name in poses:
            pose = replace(pose, position=tail_of(own.parent, poses[own.parent.name]))
        if driven[bone] or not own.constraints:
            poses[name] = pose
    return poses


def _hand_on(mechanism: Mechanism, body: dict[str, RigidTransform], with_roles: set[str]) -> dict[str, Wish]:
    """Constraints of no influence count too, so that both sides of an IK/FK switch get the pose."""
    wishes = {name: Wish(pose) for name, pose in body.items()}
    waiting, handed = list(body), set()
    while waiting:
        bone = mechanism.bone(waiting.pop(0))
        for constraint in bone.constraints:
            for name, wish in _wishes_of(mechanism, bone, constraint, wishes):
                if name in with_roles:  # as when a twist bone copies the hand
                    continue
                if name not in handed:
                    waiting.append(name)
                wishes[name] = wishes[name].joined(wish) if name in handed else wish
                handed.add(name)
    return wishes


def _wishes_of(
    mechanism: Mechanism, bone: bpy.types.PoseBone, constraint: bpy.types.Constraint, wishes: dict[str, Wish]
) -> Iterator[tuple[str, Wish]]:
    """What a constraint's targets must do for it to leave its bone where that should be."""
    target, wish = bone_aimed_at(constraint), wishes[bone.name]
    if not target or not (constraint.enabled or constraint.type == "IK"):
        return
    rest = mechanism.rest(bone.name)
    carried = wish.pose @ rest.inverse() @ mechanism.rest(target)
    if constraint.type in COPIED and constraint.target_space in ("WORLD", "POSE"):
        turns, moves = COPIED[constraint.type]
        copy = RigidTransform(wish.pose.rotation if turns else carried.rotation, wish.pose.position)
        head = tail_of(mechanism.bone(target), copy, -getattr(constraint, "head_tail", 0))
        yield target, Wish(replace(copy, position=head if moves else carried.position), turns, moves)
    elif constraint.type in COPIED:
        yield target, Wish(carried, *COPIED[constraint.type])
    elif constraint.type in TRACKING and not constraint.head_tail:
        distance = length(mechanism.rest(target).position - rest.position)
        yield target, Wish(replace(carried, position=wish.pose.carry(distance * tracking_axis(constraint))), False)
    elif constraint.type == "IK":
        yield from _ik_wishes(mechanism, bone, constraint, wishes)


def _ik_wishes(
    mechanism: Mechanism, bone: bpy.types.PoseBone, ik: bpy.types.Constraint, wishes: dict[str, Wish]
) -> Iterator[tuple[str, Wish]]:
    """The chain's own bones are keyed in the pose too, so the solver finds nothing left to do."""
    chain = chain_of(bone, ik)
    if not chain or chain[0].name not in wishes:
        return
    target, pole = bone_aimed_at(ik), bone_aimed_at(ik, pole=True)
    last = wishes[chain[0].name].pose
    tip = tail_of(chain[0], last)
    end = next((child.name for child in chain[0].children if child.name in wishes), chain[0].name)
    carried = wishes[end].pose @ mechanism.rest(end).inverse() @ mechanism.rest(target)
    yield target, Wish(RigidTransform(last.rotation if ik.use_rotation else carried.rotation, tip), ik.use_rotation)
    if pole and chain[-1].name in wishes:
        first = wishes[chain[-1].name].pose
        distance = length(mechanism.rest(pole).position - mechanism.rest(chain[0].name).position)
        position = pole_position(ik, first, last.position, tip, distance)
        yield pole, Wish(replace(mechanism.rest(pole), position=position), False)


def _on_handles(
    mechanism: Mechanism, wishes: dict[str, Wish], body: dict[str, RigidTransform], hips: str
) -> dict[str, Wish]:
    """A target that hangs from a control of its own, as under a foot roll, is moved by that control."""
    wishes = dict(wishes)
    shared = {bone.name for bone in mechanism.bone(hips).parent_recursive}
    for name in [name for name, wish in wishes.items() if name not in body and wish.position]:
        free = []
        for parent in mechanism.bone(name).parent_recursive:
            if parent.name in wishes or parent.name in shared or not parent.parent:
                break
            free.append(parent.name)
        if free and not mechanism.bone(free[-1]).constraints:
            move = wishes[name].pose @ mechanism.rest(name).inverse()
            wishes[free[-1]] = Wish(move @ mechanism.rest(free[-1]))
    return wishes


def _copy_channels(mechanism: Mechanism, body: dict[str, RigidTransform]) -> None:
    """A constraint in local spaces copies channels, whichever way its target points at rest."""
    for name in body:
        for constraint in mechanism.bone(name).constraints:
            target = bone_aimed_at(constraint)
            local = constraint.owner_space == constraint.target_space == "LOCAL"
            if local and constraint.type in COPIED and target in mechanism.bases and target not in body:
                (turns, moves), own, its = COPIED[constraint.type], mechanism.bases[name], mechanism.bases[target]
                basis = RigidTransform((own if turns else its).rotation, (own if moves else its).position)
                mechanism.set_basis(target, basis)
                if getattr(constraint, "mix_mode", "REPLACE") != "REPLACE" or getattr(constraint, "use_offset", False):
                    kept = RigidTransform((UNMOVED if turns else own).rotation, (UNMOVED if moves else own).position)
                    mechanism.set_basis(name, kept)  # it would count twice


def _is_overruled(bone: bpy.types.PoseBone) -> bool:
    """Whether keys on the bone would do nothing."""
    return any(
        each.type == "COPY_TRANSFORMS" and is_on(each) and each.influence == 1 and each.mix_mode == "REPLACE"
        for each in bone.constraints
    )
