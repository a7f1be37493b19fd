"""A robot's motion as a .blend."""

from pathlib import Path

import bpy

from ....formats.gltf.document import read_document
from ....scene.files.families import blend
from ....scene.files.opening import empty_scene
from ....scene.read.timing import set_scene_fps


def robot_as_blend(glb: Path, output: Path, fps: float) -> None:
    """From the GLB that shows it. It replaces the open scene."""
    empty_scene()
    scene, document = bpy.context.scene, read_document(glb)
    set_scene_fps(scene, fps)
    bpy.ops.import_scene.gltf(
        filepath=str(glb), disable_bone_shape=True, guess_original_bind_pose=False, import_shading="FLAT"
    )
    [seconds] = document["accessors"][document["animations"][0]["samplers"][0]["input"]]["max"]
    scene.frame_start, scene.frame_end, scene.frame_current = 0, round(seconds * fps), 0
    blend.export_file(next(each for each in scene.objects if each.type == "ARMATURE"), output)
