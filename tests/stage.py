"""Mannequins in a real Blender scene, and what Blender shows of them."""

import bpy
import numpy as np

from rigspace.character import Motion
from rigspace.demo.clips import walk
from rigspace.demo.mannequins import AVERAGE, mannequin
from rigspace.demo.objects import add_character
from rigspace.scene.armatures import read_skeleton
from rigspace.scene.keys import write_action
from rigspace.scene.versions import active_curves


def add(build):
    return add_character(mannequin(build))


def key(armature, build, motion, name="Walk", step=1.0):
    order = list(map(mannequin(build).skeleton.index, read_skeleton(armature).names))
    motion = Motion(motion.positions[:, order], motion.rotations[:, order], motion.fps)
    return write_action(armature, motion, 1 + step * np.arange(len(motion)), name)


def walker(build=AVERAGE, cycles=1):
    bpy.context.scene.render.fps = 30
    armature = add(build)
    key(armature, build, walk(build, cycles=cycles))
    return armature


def played(armature, frames, names=None):
    """(F, J, 4, 4) world matrices of the bones, as Blender evaluates them."""
    names = names or [bone.name for bone in armature.data.bones]
    matrices = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame), subframe=float(frame % 1))
        matrices.append([np.array(armature.matrix_world @ armature.pose.bones[name].matrix) for name in names])
    return np.array(matrices)


def joints(armature, frames, names=None):
    return played(armature, frames, names)[..., :3, 3]


def keys_of(armature):
    return {
        (curve.data_path, curve.array_index): np.array([point.co for point in curve.keyframe_points])
        for curve in active_curves(armature)
    }


def snapshot():
    """What a user would miss if it changed."""
    scene = bpy.context.scene
    bpy.context.view_layer.update()
    return {
        "frame": (scene.frame_current, scene.frame_subframe, scene.frame_start, scene.frame_end, scene.render.fps),
        "mode": bpy.context.mode,
        "active": bpy.context.view_layer.objects.active and bpy.context.view_layer.objects.active.name,
        "actions": sorted(action.name for action in bpy.data.actions),
        "objects": {
            thing.name: (
                thing.select_get(),
                thing.hide_viewport,
                np.array(thing.matrix_basis).round(6).tolist(),
                [modifier.show_viewport for modifier in thing.modifiers],
                thing.animation_data and thing.animation_data.action and thing.animation_data.action.name,
                thing.pose and [(b.rotation_mode, np.array(b.bone.matrix_local).tolist()) for b in thing.pose.bones],
            )
            for thing in bpy.data.objects
        },
    }
