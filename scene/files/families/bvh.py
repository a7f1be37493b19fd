"""BVH into Blender and out of it, by our own reader and writer."""

from pathlib import Path

import bpy
import numpy as np

from ....formats.bvh.reading import read_bvh
from ....formats.options import ReadOptions
from ...read.timing import set_scene_fps
from ...write.keys import write_action
from ...write.properties import before_scales, key_properties
from ...write.rigs.bones import add_bones


def import_file(path: Path, options: ReadOptions) -> None:
    """Each bone keeps the order of its rotation channels as its rotation mode."""
    content = read_bvh(path, options.encoding)
    skeleton, motion = content.skeleton, content.motion
    armature = bpy.data.objects.new(path.stem, bpy.data.armatures.new(path.stem))
    bpy.context.scene.collection.objects.link(armature)
    add_bones(armature, skeleton)
    for name, order in zip(skeleton.names, content.rotation_orders, strict=True):
        armature.pose.bones[name].rotation_mode = order
    if len(motion):
        set_scene_fps(bpy.context.scene, motion.fps)
        frames = 1.0 + np.arange(len(motion))
        write_action(armature, before_scales(armature, skeleton, motion, content.scales), frames, path.stem)
        key_properties(armature, content.scales, frames)
