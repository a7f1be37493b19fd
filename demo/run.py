"""The demo: one walk, retargeted onto two other bodies."""

from pathlib import Path

import bpy
import numpy as np

from ..character.model import Motion
from ..geometry import quaternions as quat
from ..geometry.vectors import X, Y, Z
from ..scene import retarget_action
from ..scene.armatures import read_skeleton
from ..scene.files import empty_scene
from ..scene.keys import write_action
from .clips import walk
from .mannequins import AVERAGE, SHORT_WIDE, TALL_THIN, Build, bone_names, mannequin
from .objects import BEECH, add_character
from .picture import add_caption, render, set_stage

FPS = 30
CAST = {AVERAGE: BEECH, SHORT_WIDE: (0.62, 0.12, 0.07), TALL_THIN: (0.04, 0.25, 0.40)}  # the source comes first
SPACING = 1.9  # metres between the walkers
HEADING = np.radians(74)  # away from the camera's line: enough to show the feet in profile


def run_demo(folder: Path) -> list[Path]:
    """Replace the scene with the demo, and write `demo.blend` and `demo.png` into `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    blend, picture = folder / "demo.blend", folder / "demo.png"
    empty_scene()
    scene = bpy.context.scene
    armatures = [add_character(mannequin(build), colour) for build, colour in CAST.items()]
    source, *targets = armatures
    frames = len(key_walk(source, AVERAGE))
    for target in targets:
        retarget_action(bpy.context, source, target)

    scene.frame_set(1 + frames // 2)  # a heel strike of the leg nearer the camera
    places = SPACING * np.array([-1.0, 0.0, 1.0])
    for armature, build, place in zip(armatures, CAST, places, strict=True):
        _line_up(armature, build, place)
    set_stage(scene)
    blend.unlink(missing_ok=True)  # or Blender would keep it as demo.blend1
    bpy.ops.wm.save_as_mainfile(filepath=str(blend.resolve()), compress=True, copy=True)

    for armature, place in zip(armatures, places, strict=True):
        role = "Source" if armature is source else "Retargeted"
        add_caption(place, role, f"{armature.name}, {len(armature.data.bones)} bones")
    render(scene, picture)
    return [blend, picture]


def key_walk(armature: bpy.types.Object, build: Build) -> Motion:
    """Key the walk from frame 1 on a mannequin that stands at the origin, and set the scene to play it."""
    motion, skeleton = walk(build, FPS), mannequin(build).skeleton
    scene = bpy.context.scene
    scene.render.fps, scene.frame_start, scene.frame_end = FPS, 1, len(motion)
    order = [skeleton.index(name) for name in read_skeleton(armature).names]
    motion = Motion(motion.positions[:, order], motion.rotations[:, order], FPS)
    write_action(armature, motion, np.arange(1, len(motion) + 1, dtype=np.float64), "Walk")
    return motion


def _line_up(armature: bpy.types.Object, build: Build, place: float) -> None:
    """Turn a walker, and move it so that its hips are over x = `place` in the current frame."""
    travel = armature.pose.bones[bone_names(build)["hips"]].head.y * Y
    armature.rotation_euler = HEADING * Z
    armature.location = place * X - quat.rotate(quat.about(Z, HEADING), travel)
