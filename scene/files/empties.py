"""A body whose joints are empties, as an armature."""

from collections import defaultdict

import bpy
import numpy as np

from ...character import Skeleton
from ...character.names import distinct_names
from ...formats.figures import figure_joints
from ...geometry import quaternions as quat
from ...geometry.transforms import rotation_of
from ...geometry.vectors import Y
from ..read.characters import read_clip
from ..read.timing import clip_frames, is_animated
from ..write.keys import write_action
from ..write.rigs.bones import add_bones

EMPTY_LENGTH = 0.05  # of the skeleton's size: an empty has none


def replace_by_armature(scene: bpy.types.Scene) -> None:
    """The scene's empties, if they make up a body. What hangs on them then hangs on the bones, which play their clip.

    The pose that they have now becomes the rest pose.
    """
    children = defaultdict(list)
    for thing in (thing for thing in scene.objects if thing.type == "EMPTY"):
        children[thing.parent if thing.parent and thing.parent.type == "EMPTY" else None].append(thing)
    if not (joints := figure_joints(children, None)):
        return
    bpy.context.view_layer.update()
    armature = bpy.data.objects.new("Armature", bpy.data.armatures.new("Armature"))
    scene.collection.objects.link(armature)
    skeleton = _skeleton_of(joints)
    add_bones(armature, skeleton)
    bones = {joint: armature.pose.bones[name] for joint, name in zip(joints, skeleton.names, strict=True)}
    carried = {
        thing: thing.matrix_world.copy() for thing in scene.objects if thing.parent in bones and thing not in bones
    }
    _take_clip(armature, bones)

    for thing, world in carried.items():
        bone = bones[thing.parent].bone
        thing.parent, thing.parent_type, thing.parent_bone = armature, "BONE", bone.name
        tail = bone.matrix_local.copy()
        tail.translation = bone.tail_local
        thing.matrix_parent_inverse = tail.inverted() @ world @ thing.matrix_basis.inverted_safe()
    bpy.data.batch_remove(joints)


def _skeleton_of(joints: list[bpy.types.Object]) -> Skeleton:
    worlds, numbers = np.array([joint.matrix_world for joint in joints]), {joint: i for i, joint in enumerate(joints)}
    positions, rotations = worlds[:, :3, 3], rotation_of(worlds)
    tails = positions + quat.rotate(rotations, Y) * EMPTY_LENGTH * np.ptp(positions, axis=0).max()
    parents = np.array([numbers.get(joint.parent, -1) for joint in joints])
    return Skeleton(distinct_names(joint.name for joint in joints), parents, positions, rotations, tails)


def _take_clip(armature: bpy.types.Object, bones: dict[bpy.types.Object, bpy.types.PoseBone]) -> None:
    """It is named after the file, as each empty has an action of its own."""
    for joint, bone in bones.items():
        bone.constraints.new("COPY_LOCATION").target = joint
        bone.constraints.new("COPY_ROTATION").target = joint
    clip = read_clip(bpy.context, armature, clip_frames(armature)) if is_animated(armature) else None
    for bone in bones.values():
        for constraint in list(bone.constraints):
            bone.constraints.remove(constraint)
    if clip:
        write_action(armature, clip.motion, clip.frames, bpy.path.display_name_from_filepath(bpy.data.filepath))
