"""Which of a Rigify rig's controls move which bones. Constraints tell where they can, since users rename bones."""

import re
from dataclasses import dataclass

import bpy

from ....character import RetargetError
from ..kinds import RIGIFY_PREFIXES, bone_aimed_at


@dataclass(frozen=True)
class LimbBones:
    originals: tuple[str, ...]  # upper, lower and end: they follow the FK or the IK chain
    fk: tuple[str, ...]
    ik_upper: str  # a control; without a pole its twist turns the knee
    ik_lower: str
    ik_end: str  # the mechanism's bone that the hand or foot copies
    ik_control: str
    pole: str  # this one and the next are empty where the rig has none
    heel: str
    spin: str
    middle_tweak: str


def is_control(name: str) -> bool:
    return not name.startswith(RIGIFY_PREFIXES)


def stem(name: str) -> str:
    """The bone's name in the metarig."""
    return name if is_control(name) else name[4:]


def existing(armature: bpy.types.Object, name: str) -> str:
    return name if name in armature.pose.bones else ""


def derived(armature: bpy.types.Object, name: str, suffix: str) -> str:
    """The control that Rigify names after a bone: the suffix goes before the side and the number."""
    return existing(armature, re.sub(r"([._-][LlRr])?(\.\d+)?$", lambda end: suffix + end[0], stem(name), count=1))


def controls_for_bone(armature: bpy.types.Object, name: str) -> list[str]:
    """The controls that stand for a bone such as a shoulder, a toe or a finger's joint."""
    original = armature.pose.bones.get(f"ORG-{stem(name)}")
    copied = [each for each in _copied_by(original) if is_control(each)] if original else []
    return copied or list(filter(None, [existing(armature, stem(name))]))


def find_limb(armature: bpy.types.Object, names: list[str], rig_name: str) -> LimbBones:
    """`names` are the limb's three deforming bones."""
    bones = armature.pose.bones
    originals = [bones.get(f"ORG-{stem(name)}") for name in names]
    copied = [_copied_by(bone) if bone else [] for bone in originals]
    ik_lower = next((bones[name] for name in copied[1] if solvers(bones[name])), None)
    ik_upper = ik_lower.parent.name if ik_lower and ik_lower.parent else ""
    fk = [next((name for name in each if is_control(name) and name != ik_upper), "") for each in copied]
    ik_end = next((name for name in copied[-1] if name not in fk), "")
    above = [bones[ik_end], *bones[ik_end].parent_recursive] if ik_end else []
    handles = [bone.name for bone in above if is_control(bone.name) and bone.parent]  # the root has none
    if not (ik_lower and is_control(ik_upper) and len(fk) == 3 and all(fk) and handles):
        raise RetargetError(
            f"'{rig_name}' has no Rigify arm or leg controls for '{names[0]}': map the DEF bones of a limb that "
            "was generated as limbs.arm or limbs.leg."
        )
    rolled_by = [bone_aimed_at(each) for bone in above for each in bone.constraints if each.type == "COPY_ROTATION"]
    return LimbBones(
        tuple(f"ORG-{stem(name)}" for name in names),
        tuple(fk),
        ik_upper,
        ik_lower.name,
        ik_end,
        handles[-1],
        next(filter(None, (bone_aimed_at(each, pole=True) for each in solvers(ik_lower))), ""),
        next((name for name in rolled_by if name and is_control(name) and name not in handles), ""),
        next((name for name in handles if "_spin_ik" in name), ""),
        derived(armature, names[1], "_tweak"),
    )


def solvers(bone: bpy.types.PoseBone) -> list[bpy.types.Constraint]:
    """Its IK constraints, on or off: Rigify has one with a pole and one without."""
    return [constraint for constraint in bone.constraints if constraint.type == "IK"]


def _copied_by(bone: bpy.types.PoseBone) -> list[str]:
    return list(filter(None, (bone_aimed_at(each) for each in bone.constraints if each.type == "COPY_TRANSFORMS")))
