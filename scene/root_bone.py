"""A root bone for a skeleton that has none."""

import bpy


def add_root_bone(armature: bpy.types.Object) -> str:
    """At the object's origin and on its axes, as engines expect, and above every other bone. Returns its name."""
    armature.hide_viewport = False
    armature.hide_set(False)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    tops, size = [bone for bone in bones if bone.parent is None], max(bone.head.length for bone in bones)
    root = bones.new("root")
    root.tail, root.use_deform = (0, size / 5, 0), False
    for bone in tops:
        bone.use_connect, bone.parent = False, root
    name = str(root.name)
    bpy.ops.object.mode_set(mode="OBJECT")
    return name
