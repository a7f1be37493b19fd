"""A blueprint made into an armature object."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Quaternion, Vector

from ..write.rigs.bones import editing_apart
from .blueprint.model import COLLECTIONS, DETAIL, MECHANISM, Blueprint, RigBone
from .links import PART
from .shapes import Shape, shapes_of

LEFT_COLOUR, RIGHT_COLOUR, CENTRE_COLOUR, ROOT_COLOUR = (
    (0.3, 0.7, 1.0),
    (1.0, 0.35, 0.35),
    (1.0, 0.95, 0.2),
    (0.85, 0.6, 1.0),
)
DETAIL_COLOUR, SELECTED_COLOUR, ACTIVE_COLOUR = (0.4, 0.9, 0.5), (0.7, 1.0, 1.0), (1.0, 1.0, 1.0)
WIRE_WIDTH = 2.0  # pixels
TARGET_OF = {"subtarget": "target", "pole_subtarget": "pole_target", "space_subtarget": "space_object"}


def fill_armature(context: bpy.types.Context, rig: bpy.types.Object, blueprint: Blueprint) -> None:
    """Give an empty armature, which is in no scene yet, its bones. It is put at the origin of rig space, unscaled."""
    root = blueprint.rig.root
    rig.location, rig.rotation_euler = root.position, Quaternion(root.rotation).to_euler()
    for name in COLLECTIONS:
        rig.data.collections.new(name).is_visible = name not in (DETAIL, MECHANISM)
    with editing_apart(context, rig):
        for bone in blueprint.bones.values():
            _add_bone(rig.data, bone, root.scale)
    for bone in blueprint.bones.values():
        _set_up(rig, bone)

    made: dict[Shape, bpy.types.Object] = {}
    for name, shape in shapes_of(blueprint).items():
        if shape not in made:
            made[shape] = _wire_object(f"WGT-{name}", shape, root.scale)
        bone = rig.pose.bones[name]
        bone.custom_shape, bone.use_custom_shape_bone_size = made[shape], False
        bone.custom_shape_transform = rig.pose.bones.get(shape.drawn_on)
        bone.custom_shape_wire_width = WIRE_WIDTH if blueprint.bones[name].free else 1.0
        bone.bone.show_wire = True
    rig.display_type, rig.show_in_front = "WIRE", True  # a hat or a shield may cover what clears the skin


def _add_bone(data: bpy.types.Armature, bone: RigBone, scale: float) -> None:
    edit = data.edit_bones.new(bone.name)
    edit.tail = (0, bone.length * scale, 0)
    edit.matrix = Matrix.LocRotScale(Vector(bone.head * scale), Quaternion(bone.axes), None)
    edit.parent, edit.use_deform = data.edit_bones.get(bone.parent), False
    edit.select = edit.select_head = edit.select_tail = False
    _assign(edit, bone.settings)
    data.collections[bone.collection].assign(edit)


def _set_up(rig: bpy.types.Object, bone: RigBone) -> None:
    posed = rig.pose.bones[bone.name]
    posed.rotation_mode = "XYZ" if "rotation_euler" in bone.free else "QUATERNION"
    turning = bone.free.get("rotation_euler") or bone.free.get("rotation_quaternion", ())
    posed.lock_location = [axis not in bone.free.get("location", ()) for axis in range(3)]
    posed.lock_rotation, posed.lock_rotation_w = [axis not in turning for axis in range(3)], not turning
    posed.lock_scale = [axis not in bone.free.get("scale", ()) for axis in range(3)]
    _assign(posed, bone.pose_settings)
    for settings in bone.constraints:
        constraint = posed.constraints.new(settings["type"])
        _assign(constraint, {target: rig for key, target in TARGET_OF.items() if key in settings})
        _assign(constraint, {key: value for key, value in settings.items() if key != "type"})
    if bone.collection != MECHANISM:
        sided = {".L": LEFT_COLOUR, ".R": RIGHT_COLOUR}.get(bone.name[-2:], CENTRE_COLOUR)
        posed.bone.color.palette = "CUSTOM"
        colours = posed.bone.color.custom
        colours.normal = {DETAIL: DETAIL_COLOUR, "Root": ROOT_COLOUR}.get(bone.collection, sided)
        colours.select, colours.active = SELECTED_COLOUR, ACTIVE_COLOUR


def _assign(owner: Any, settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        setattr(owner, name, value)


def _wire_object(name: str, shape: Shape, scale: float) -> bpy.types.Object:
    """It is in no collection, so it is neither rendered nor exported, and lasts as long as a bone uses it."""
    mesh = bpy.data.meshes.new(name)
    thing = bpy.data.objects.new(name, mesh)
    mesh[PART] = thing[PART] = True
    ends = np.cumsum([len(line) for line in shape.lines])
    edges = [(i, i + 1) for i in range(ends[-1]) if i + 1 not in ends]
    mesh.from_pydata((np.vstack(shape.lines) * scale).tolist(), edges, [])
    return thing
