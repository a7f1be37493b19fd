"""Adding bones to an armature."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np

from ...character import Skeleton
from ...geometry import quaternions as quat
from ...geometry.vectors import Y, Z, length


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


def add_root_bone(armature: bpy.types.Object, drop: float = 0.0) -> str:
    """Above every other bone, on the object's axes, and `drop` below its origin in the world. Returns its name."""
    head = np.linalg.solve(np.array(armature.matrix_world)[:3, :3], -Z * drop)
    armature.hide_viewport = False
    armature.hide_set(False)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    tops, size = [bone for bone in bones if bone.parent is None], max(bone.head.length for bone in bones)
    root = bones.new("root")
    root.head, root.tail, root.use_deform = head, head + Y * size / 5, False
    for bone in tops:
        bone.use_connect, bone.parent = False, root
    name = str(root.name)
    bpy.ops.object.mode_set(mode="OBJECT")
    return name


def add_bones(armature: bpy.types.Object, skeleton: Skeleton) -> None:
    """Give an empty armature, which is in the scene, these bones."""
    # A Blender bone points along its own Y axis, so the rotation decides where its tail goes.
    spans = length(skeleton.tails - skeleton.positions)
    shortest = 0.002 * np.ptp(skeleton.positions, axis=0).max(initial=0.1)  # Blender drops a bone of no length
    tails = skeleton.positions + quat.rotate(skeleton.rotations, np.maximum(spans, shortest)[:, None] * Y)
    with editing_bones(armature) as edit_bones:
        bones = [edit_bones.new(name) for name in skeleton.names]
        for number, (bone, parent) in enumerate(zip(bones, skeleton.parents, strict=True)):
            bone.head, bone.tail = skeleton.positions[number], tails[number]
            bone.align_roll(quat.rotate(skeleton.rotations[number], Z))
            if parent >= 0:
                bone.parent = bones[parent]
