"""BVH into Blender, by our own reader, and out of it."""

from math import pi
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

from ...character import RetargetError
from ...formats.bvh.reading import read_bvh
from ..read.timing import set_scene_fps
from ..versions import active_curves
from ..write.bones import add_bones
from ..write.fcurves import scale_keys
from ..write.keys import write_action
from ..write.travel import travel_curves


def import_file(path: Path) -> None:
    """Each bone keeps the order of its rotation channels, so that a BVH written from it has that too."""
    content = read_bvh(path)
    skeleton, motion = content.skeleton, content.motion
    armature = bpy.data.objects.new(path.stem, bpy.data.armatures.new(path.stem))
    bpy.context.scene.collection.objects.link(armature)
    add_bones(armature, skeleton)
    for name, order in zip(skeleton.names, content.rotation_orders, strict=True):
        armature.pose.bones[name].rotation_mode = order
    if len(motion):
        set_scene_fps(bpy.context.scene, motion.fps)
        write_action(armature, motion, 1.0 + np.arange(len(motion)), path.stem)


def export_file(armature: bpy.types.Object, path: Path) -> None:
    """The exporter ignores the object's transform and turns nothing, so the Y-up world goes into the bones."""
    if travel_curves(armature):
        raise RetargetError("A .bvh file cannot hold an object's travel: move it to a bone, or write another kind.")
    to_file = Matrix.Rotation(-pi / 2, 4, "X") @ armature.matrix_world
    armature.data.transform(to_file)
    armature.data.update_tag()
    locations = [curve for curve in active_curves(armature) if curve.data_path.endswith(".location")]
    scale_keys(locations, (1, to_file.median_scale))
    bpy.context.view_layer.objects.active = armature
    bpy.context.view_layer.update()
    scene = bpy.context.scene
    bpy.ops.export_anim.bvh(filepath=str(path), frame_start=scene.frame_start, frame_end=scene.frame_end)
