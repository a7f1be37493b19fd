"""Blender's own word on whether a rig takes the pose, and which constraints are in the way if it does not."""

import bpy
import numpy as np

from ...character import RetargetError
from ...geometry import quaternions as quat
from ...geometry.vectors import Ints, length
from ..borrow import TRANSFORMS
from .constraints import is_modelled
from .goals import Goals
from .kinds import RIGIFY_PREFIXES, bone_aimed_at, chain_of, in_words, is_on
from .stand_in import Channel, StandIn
from .transforms import RigidTransform

SPREAD = 3  # frames tried beside those on which a limb is most bent
MOST_END_ERROR = 0.005  # body sizes, for the hips, the hands and the feet
MOST_JOINT_ERROR = 0.025  # for the other joints
MOST_TURN_ERROR = np.radians(3)


def check_pose(
    stand_in: StandIn, channels: list[Channel], goals: Goals, wanted: dict[str, RigidTransform]
) -> list[str]:
    """Raises `RetargetError` if the trunk or a limb misses its pose. Returns warnings for lesser bones that do."""
    roles, names = goals.rig.roles, goals.names
    limbs = [bone for limb in roles.legs + roles.arms for bone in (limb.upper, limb.lower, limb.end)]
    vital = {names[bone] for bone in (roles.hips, *roles.spine, *limbs) if bone < len(names)}
    missed = _missed(stand_in, channels, goals, wanted)
    armature, name = stand_in.evaluated(), goals.rig.character.name
    scales = np.linalg.svd(goals.world[:3, :3], compute_uv=False)
    if missed and (scales.max() > 1.01 * scales.min() or np.linalg.det(goals.world) < 0):
        raise RetargetError(
            f"'{name}' is mirrored or scaled unevenly, which its constraints cannot follow: apply its scale."
        )
    if failed := [bone for bone in missed if bone in vital]:
        raise RetargetError(
            f"'{name}' has constraints that would overrule the keys ({_listed(_in_the_way(armature, failed))}): "
            "turn them off, or pick a copy that has only the deforming bones."
        )
    return [overrule_warning(name, _in_the_way(armature, missed)[0])] if missed else []


def overrule_warning(name: str, constraint: str) -> str:
    return f"'{name}' has constraints that overrule some keys, such as {constraint}: turn off any that should not."


def _missed(stand_in: StandIn, channels: list[Channel], goals: Goals, wanted: dict[str, RigidTransform]) -> list[str]:
    """Parents first. The twist of a bone between two joints is the rig's own affair."""
    roles, names = goals.rig.roles, goals.names
    ends = {roles.hips, *(limb.end for limb in roles.legs + roles.arms)}
    tips = {chain[-1] for arm in roles.arms for chain in arm.fingers.values()}
    turned = ends | {roles.head} | tips
    missed = set()
    for frame in _frames_to_try(goals):
        bones = RigidTransform.by_bone(stand_in.show(channels, frame).pose.bones, "matrix")
        for bone in goals.with_roles:
            found, goal = bones[names[bone]], wanted[names[bone]]
            near = length(found.position[0] - goal.position[frame]) / goals.body_size
            aligned = (
                bone not in turned
                or quat.angle(quat.relative(found.rotation[0], goal.rotation[frame])) < MOST_TURN_ERROR
            )
            if not (aligned and near < (MOST_END_ERROR if bone in ends else MOST_JOINT_ERROR)):
                missed.add(bone)
    return [names[bone] for bone in sorted(missed)]


def _frames_to_try(goals: Goals) -> Ints:
    positions = goals.motion.positions
    limbs = [limb.bones for limb in goals.rig.limbs if limb.bones.end < len(goals.names)]
    bent = [length(positions[:, limb.end] - positions[:, limb.upper]).argmin() for limb in limbs]
    return np.unique([*np.linspace(0, len(positions) - 1, SPREAD).astype(int), *bent])


def _in_the_way(armature: bpy.types.Object, missed: list[str]) -> list[str]:
    """In words, the constraints and drivers that act on these bones, or on what those follow: the likeliest only."""
    bones = armature.pose.bones
    solvers = [(owner, each) for owner in bones for each in owner.constraints if each.type.endswith("IK")]
    turned_by = {bone.name: owner.name for owner, each in solvers if is_on(each) for bone in chain_of(owner, each)}
    drivers = armature.animation_data.drivers if armature.animation_data else []
    driven = {curve.data_path for curve in drivers if not curve.mute}
    suspects: dict[str, int] = {}
    seen, waiting = set(), list(missed)
    while waiting:
        if (name := waiting.pop(0)) in seen or not name:
            continue
        seen.add(name)
        bone = bones[name]
        waiting += [turned_by.get(name, ""), bone.parent.name if bone.parent else ""]
        if driven & set(map(bone.path_from_id, TRANSFORMS)):
            suspects[f"a driver on '{name}'"] = 0 if name.startswith(RIGIFY_PREFIXES) else 2
        for constraint in filter(is_on, bone.constraints):
            waiting += [bone_aimed_at(constraint), bone_aimed_at(constraint, pole=True)]
            suspects[in_words(bone, constraint)] = _suspicion(bone, constraint, missed)
    return [words for words, level in suspects.items() if level == max(suspects.values())] or [f"on '{missed[0]}'"]


def _suspicion(bone: bpy.types.PoseBone, constraint: bpy.types.Constraint, missed: list[str]) -> int:
    """Most for what follows another object, then for what the keys take no account of."""
    if any(getattr(constraint, each, None) not in (None, bone.id_data) for each in ("target", "pole_target")):
        return 3
    handled = is_modelled(constraint) and not constraint.type.startswith("LIMIT_")
    if bone.name.startswith(RIGIFY_PREFIXES) and f"ORG-{missed[0][4:]}" in bone.id_data.pose.bones:
        return int(bone.name in missed)
    return 1 if handled or constraint.type == "IK" else 2


def _listed(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
