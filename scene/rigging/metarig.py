"""A biped's skeleton as Rigify's own human metarig, less the bones that it has no use for."""

from importlib import import_module

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...character import Character, RetargetError, Skeleton
from ...character.model import main_bones
from ...character.role_names import SIDES
from ...geometry.vectors import Floats
from ..write.rigs.bones import editing_apart, place_bones

LEAST_LIMB_BEND = 0.01  # of a limb's length: Rigify takes the way that an elbow or a knee bends from the rest pose


def enable_rigify(context: bpy.types.Context) -> list[str]:
    """Returns what to tell the user."""
    if "rigify" in context.preferences.addons:
        return []
    try:
        bpy.ops.preferences.addon_enable(module="rigify")
    except RuntimeError as error:
        raise RetargetError("Rigify cannot be enabled in this Blender: pick other bone names.") from error
    return ["The Rigify add-on was off, and is now enabled."]


def has_its_names(skeleton: Skeleton) -> bool:
    """Only a biped's bones get them."""
    return {"spine.006", "upper_arm.L", "thigh.L"}.issubset(skeleton.names)


def heading_of(skeleton: Skeleton) -> Matrix:
    """Rigify wants a character that faces -Y, so the metarig's object is turned by this."""
    x, y, _ = skeleton.positions[skeleton.index("thigh.L")] - skeleton.positions[skeleton.index("thigh.R")]
    return Matrix.Rotation(np.arctan2(y, x), 4, "Z")


def build_metarig(context: bpy.types.Context, armature: bpy.types.Object, character: Character) -> None:
    """The armature is empty. The character is in its space, and has Rigify's names."""
    skeleton = character.skeleton
    with editing_apart(context, armature):
        import_module("rigify.metarigs.human").create(armature)
    with editing_apart(context, armature) as bones:
        for bone in [bone for bone in bones if bone.name not in skeleton.names and not bone.name.startswith("heel")]:
            bones.remove(bone)
        others = [name for name in skeleton.names if name not in bones]
        place_bones(bones, skeleton, connect=True)
        for name in ("spine.004", *(f"{part}.{side}" for part in ("upper_arm", "thigh") for side in SIDES)):
            bones[name].use_connect = False  # each starts a chain of its own
        for side in SIDES:
            _bend(bones[f"upper_arm.{side}"], bones[f"forearm.{side}"], Vector((0, 1, 0)))
            _bend(bones[f"thigh.{side}"], bones[f"shin.{side}"], Vector((0, -1, 0)))
            heel = bones[f"heel.02.{side}"]
            (heel.head, heel.tail), heel.use_deform = _heel(character, side), False
    for bone in armature.pose.bones:
        if bone.name in others:
            bone.rigify_type = "basic.super_copy"
            armature.data.collections_all["Torso"].assign(bone)
        elif bone.rigify_type == "limbs.super_finger":
            bone.rigify_parameters.primary_rotation_axis = "X"
    for collection in armature.data.collections_all:
        if collection.name.startswith("Face"):
            collection.rigify_ui_row = 0


def _bend(upper: bpy.types.EditBone, lower: bpy.types.EditBone, way: Vector) -> None:
    """Move the joint between them, if the limb is straight or bends a little the wrong way."""
    span = lower.tail - upper.head
    aside = lower.head - upper.head - (lower.head - upper.head).project(span)
    way, least = (way - way.project(span)).normalized(), LEAST_LIMB_BEND * span.length
    if aside.length < 5 * least and aside.dot(way) < max(least, 0.7 * aside.length):
        upper.tail = lower.head = lower.head - aside + least * way


def _heel(character: Character, side: str) -> Floats:
    """(2, 3) the inner and the outer end of the edge that the foot rolls back on."""
    assert character.skin
    foot = character.skeleton.index(f"foot.{side}")
    ankle, ball = character.skeleton.positions[foot], character.skeleton.tails[foot]
    points = np.vstack([character.skin.vertices[main_bones(character.skin) == foot], ankle, ball])
    half = max(np.ptp(points[:, 0]), np.linalg.norm(ball - ankle) / 2) / 2 * (1 if side == "L" else -1)
    return np.array([[ankle[0] + each, points[:, 1].max(), points[:, 2].min()] for each in (-half, half)])
