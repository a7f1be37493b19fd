"""The keys that a result has on the character's shape keys, which go wherever the result goes.

They are further slots of its action. Before Blender 4.4 they are actions of their own, which are named after it.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import bpy

from ..read.properties import SHAPE_VALUE, shape_keys_of
from ..versions import HAS_SLOTS, active_curves, add_action_beside, curves_of, name_beside
from .fcurves import copy_curve


class FaceKeys(NamedTuple):
    shapes: bpy.types.Key
    action: bpy.types.Action
    slot: Any


def face_keys(action: bpy.types.Action, armature: bpy.types.Object) -> Iterator[FaceKeys]:
    for shapes in dict.fromkeys(shape_keys_of(armature).values()):
        if HAS_SLOTS:
            slots = (slot for slot in action.slots if (slot.target_id_type, slot.name_display) == ("KEY", shapes.name))
            yield from (FaceKeys(shapes, action, slot) for slot in slots)
        elif own := bpy.data.actions.get(name_beside(action, shapes)):
            yield FaceKeys(shapes, own, None)


def keep_action_of(block: bpy.types.ID) -> None:
    """Before it plays another: Blender would drop on saving an action that nothing plays."""
    action = block.animation_data and block.animation_data.action
    if action and action.users == 1 and not action.library:
        action.use_fake_user = True


def stop_face(action: bpy.types.Action, armature: bpy.types.Object) -> None:
    """Its shape keys stop playing it, and go back to rest."""
    for shapes, own, _ in face_keys(action, armature):
        if shapes.animation_data and shapes.animation_data.action == own:
            keyed = [curve.data_path for curve in active_curves(shapes) if SHAPE_VALUE.fullmatch(curve.data_path)]
            keep_action_of(shapes)
            shapes.animation_data.action = None
            for shape in (shape for shape in shapes.key_blocks if shape.path_from_id("value") in keyed):
                shape.value = 0


def copy_face(original: bpy.types.Action, armature: bpy.types.Object) -> None:
    """From another of its actions to the new one that it plays."""
    copy_keys_beside(face_keys(original, armature), armature)


def copy_keys_beside(keys: Iterable[FaceKeys], armature: bpy.types.Object) -> None:
    for shapes, own, slot in [each for each in keys if not each.shapes.library]:
        keep_action_of(shapes)
        copies = add_action_beside(armature.animation_data.action, shapes).fcurves
        for curve in curves_of(own, slot):
            copy_curve(curve, copies.new(curve.data_path, index=curve.array_index))
