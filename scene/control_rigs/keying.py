"""A retarget's result as a new action, on whatever moves the target's bones."""

from dataclasses import dataclass

import bpy
import numpy as np

from ...character import Character
from ...geometry.vectors import Floats
from ...retarget.result import Result
from ...rig_template.fit import fit_rig
from ..write.keys import write_action, write_channels
from .channels import is_locked_still, switches, transforms
from .check import check_pose, overrule_warning
from .constrained import pose_constrained
from .goals import Goals
from .kinds import RigKind, held_bones, rig_kind
from .rigify.posing import FREE_SWITCHES, pose_rigify
from .stand_in import Channel, stand_in_for


@dataclass(frozen=True)
class Keyed:
    action: bpy.types.Action
    warnings: tuple[str, ...]  # on constraints that overrule lesser bones, such as a finger's


def key_target(armature: bpy.types.Object, character: Character, result: Result, frames: Floats, name: str) -> Keyed:
    """Key the result on `frames`, and make the armature play it. It must not be in Edit Mode.

    Where constraints hold the body, the keys go on the controls. They are first tried on a copy of the rig, so a
    `RetargetError`, which names the constraints in the way, leaves nothing changed.
    """
    kind, held = rig_kind(armature), held_bones(armature)
    if kind is not RigKind.PLAIN:
        goals = Goals.of(armature, fit_rig(character), result.motion)
        if any(goals.names[bone] in held for bone in goals.with_roles):
            channels, warnings = _control_channels(armature, kind, goals, result)
            on_bones = ((armature.pose.bones[bone], channel, values) for bone, channel, values in channels)
            return Keyed(write_channels(armature, on_bones, frames, name), tuple(warnings))
    keyed = [character.skeleton.names[bone] for bone in np.flatnonzero(result.keyed)]
    overruled = [held[bone][0] for bone in keyed if bone in held]
    warnings = [overrule_warning(character.name, constraint) for constraint in overruled[:1]]
    return Keyed(write_action(armature, result.motion, frames, name, result.keyed), tuple(warnings))


def _control_channels(
    armature: bpy.types.Object, kind: RigKind, goals: Goals, result: Result
) -> tuple[list[Channel], list[str]]:
    with stand_in_for(armature) as stand_in:
        if kind is RigKind.RIGIFY:
            mechanism, warnings = pose_rigify(stand_in, goals)
            wanted = {goals.names[bone]: goals.pose(bone) for bone in goals.with_roles}
        else:
            mechanism, wanted = pose_constrained(stand_in, goals, result.keyed)
            warnings = []
        controls = [name for name in goals.names if name in mechanism.bases]
        channels = [*transforms(mechanism, controls), *switches(mechanism, FREE_SWITCHES)]
        warnings += check_pose(stand_in, channels, goals, wanted)
    return [channel for channel in channels if not is_locked_still(armature, channel)], warnings
