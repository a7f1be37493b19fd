"""Adding bones to an armature."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np

from ....character import RetargetError, Skeleton
from ....character.engine_bones import ROOT_NAME
from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, Y, Z, length
from ... import borrow


@contextmanager
def editing_bones(armature: bpy.types.Object) -> Iterator[bpy.types.ArmatureEditBones]:
    """Edit Mode, for an armature that is shown."""
    objects = bpy.context.view_layer.objects
    was_active, objects.active = objects.active, armature
    bpy.ops.object.mode_set(mode="EDIT")
    try:
        yield armature.data.edit_bones
    finally:
        bpy.ops.object.mode_set(mode="OBJECT")
        objects.active = was_active


@contextmanager
def editing_apart(context: bpy.types.Context, armature: bpy.types.Object) -> Iterator[bpy.types.ArmatureEditBones]:
    """Edit Mode in a scene of its own, so that the user's mode and selection play no part."""
    scene, mode = bpy.data.scenes.new("RigSpace"), armature.mode
    try:
        scene.collection.objects.link(armature)
        layer, own = scene.view_layers[0], dict.fromkeys(("active_object", "object", "edit_object"), armature)
        with borrow.setting(armature, "hide_viewport", False):
            layer.update()
            layer.objects.active = armature
            with context.temp_override(scene=scene, view_layer=layer, **own):
                bpy.ops.object.mode_set(mode="EDIT")
                try:
                    yield armature.data.edit_bones
                finally:
                    bpy.ops.object.mode_set(mode=mode)
    finally:
        bpy.data.scenes.remove(scene)


def add_root_bone(armature: bpy.types.Object, place: Floats) -> str:
    """Above every other bone, on the object's axes, at this place in the world. Returns its name."""
    if armature.data.library or armature.data.override_library:
        raise RetargetError(
            f"'{armature.name}' is linked, and cannot get a root bone: add one in its own file, or move the travel "
            "to the object."
        )
    head = np.linalg.solve(np.array(armature.matrix_world), [*place, 1])[:3]
    with editing_apart(bpy.context, armature) as bones:
        tops, size = [bone for bone in bones if bone.parent is None], max(bone.head.length for bone in bones)
        root = bones.new(ROOT_NAME)
        root.head, root.tail, root.use_deform = head, head + Y * size / 5, False
        for bone in tops:
            bone.use_connect, bone.parent = False, root
        return str(root.name)


def remove_bone(armature: bpy.types.Object, name: str) -> None:
    with editing_apart(bpy.context, armature) as bones:
        bones.remove(bones[name])


def add_bones(armature: bpy.types.Object, skeleton: Skeleton) -> None:
    """Give an empty armature, which is in the scene, these bones."""
    with editing_bones(armature) as edit_bones:
        place_bones(edit_bones, skeleton)


def place_bones(edit_bones: bpy.types.ArmatureEditBones, skeleton: Skeleton, connect: bool = False) -> None:
    """Those that are not there yet are made. `connect` joins each that starts at its parent's tail to that."""
    # A Blender bone points along its own Y axis, so the rotation decides where its tail goes.
    spans = length(skeleton.tails - skeleton.positions)
    shortest = 0.002 * np.ptp(skeleton.positions, axis=0).max(initial=0.1)  # Blender drops a bone of no length
    tails = skeleton.positions + quat.rotate(skeleton.rotations, np.maximum(spans, shortest)[:, None] * Y)
    for bone in edit_bones:
        bone.use_connect = False
    bones = [edit_bones.get(name) or edit_bones.new(name) for name in skeleton.names]
    for number, (bone, parent) in enumerate(zip(bones, skeleton.parents, strict=True)):
        bone.head, bone.tail = skeleton.positions[number], tails[number]
        bone.align_roll(quat.rotate(skeleton.rotations[number], Z))
        if parent >= 0:
            bone.parent = bones[parent]
            bone.use_connect = bool(connect and (bone.head - bone.parent.tail).length < shortest / 10)
