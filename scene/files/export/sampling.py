"""What constraints, drivers and keys make of a character on each frame of its clip."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass

import bpy
import numpy as np

from ....geometry.vectors import Floats
from ... import borrow
from ...read.armatures import read_matrices
from ...read.influences import drivers_of, is_steered
from ...versions import active_curves
from .members import Members
from .weights import follows_by_modifier, skin_modifiers


@dataclass(frozen=True)
class SampledClip:
    """Only of what an exporter could not read from plain keys."""

    poses: dict[bpy.types.Object, Floats]  # by armature: (F, J, 4, 4) of the bones that were asked for, in its space
    places: dict[bpy.types.Object, Floats]  # (F, 4, 4) in the world
    shapes: dict[bpy.types.Object, Floats]  # (F, K) the value of each shape key after the basis


def clip_range() -> Floats:
    scene = bpy.context.scene
    return np.arange(scene.frame_start, scene.frame_end + 1, dtype=float)


def sample_clip(members: Members, bones: dict[bpy.types.Object, list[str]]) -> SampledClip:
    """`bones` names those that are written, for each armature."""
    frames, meshes = clip_range(), members.of_type("MESH")
    posed_freely = any(map(follows_by_modifier, members.written))  # to find their weights
    rigs = [rig for rig in bones if posed_freely or not _plays_plain_keys(rig)]
    moved = [thing for thing in members.written if _is_moved_by_more_than_keys(thing, members)]
    shaped = [mesh for mesh in meshes if mesh.data.shape_keys and mesh.data.shape_keys.animation_data]
    samples = SampledClip(
        {rig: np.empty((len(frames), len(bones[rig]), 4, 4), np.float32) for rig in rigs},
        {thing: np.empty((len(frames), 4, 4)) for thing in moved},
        {mesh: np.empty((len(frames), len(mesh.data.shape_keys.key_blocks) - 1)) for mesh in shaped},
    )
    if not (rigs or moved or shaped):
        return samples
    order = {rig: [rig.pose.bones.find(name) for name in bones[rig]] for rig in rigs}
    with ExitStack() as stack:
        for modifier in _idle_modifiers(meshes, members):  # deforming the skin would take most of the time
            stack.enter_context(borrow.setting(modifier, "show_viewport", False))
        for i, frame in enumerate(frames):
            bpy.context.scene.frame_set(int(frame))
            for rig, poses in samples.poses.items():
                poses[i] = read_matrices(rig.pose.bones, "matrix")[order[rig]]
            for thing, places in samples.places.items():
                places[i] = thing.matrix_world
            for mesh, values in samples.shapes.items():
                values[i] = [0 if key.mute else key.value for key in mesh.data.shape_keys.key_blocks[1:]]
    bpy.context.scene.frame_set(int(frames[0]))
    return samples


def _plays_plain_keys(rig: bpy.types.Object) -> bool:
    """Whether each bone's curves are already its place in its parent, as glTF wants it."""
    data = rig.animation_data
    mixes = data and (data.nla_tracks or data.action_influence != 1 or data.action_blend_type != "REPLACE")
    return (
        not (mixes or is_steered(rig) or drivers_of(rig.data))
        and not any(curve.modifiers for curve in active_curves(rig))
        and all(bone.rotation_mode == "QUATERNION" for bone in rig.pose.bones)
        and all(b.use_inherit_rotation and b.use_local_location and b.inherit_scale == "FULL" for b in rig.data.bones)
    )


def _is_moved_by_more_than_keys(thing: bpy.types.Object, members: Members) -> bool:
    if skin_modifiers(thing) or follows_by_modifier(thing):
        return False
    drivers = thing.animation_data.drivers if thing.animation_data else []
    driven = any(curve.data_path.startswith(("location", "rotation_", "scale", "delta_")) for curve in drivers)
    loses_parent = thing.parent and (thing.parent not in members.written or thing.parent_type.startswith("VERTEX"))
    return bool(thing.constraints or driven or loses_parent)


def _idle_modifiers(meshes: list[bpy.types.Object], members: Members) -> Iterator[bpy.types.Modifier]:
    """All of them, unless some object or bone may be held to a mesh's surface."""
    things = bpy.context.scene.objects
    holders = [*things, *(bone for rig in members.of_type("ARMATURE") for bone in rig.pose.bones)]
    held_to = {getattr(constraint, "target", None) for holder in holders for constraint in holder.constraints}
    held_to |= {thing.parent for thing in things if thing.parent_type.startswith("VERTEX")}
    if not any(thing and thing.type == "MESH" for thing in held_to):
        for mesh in meshes:
            yield from mesh.modifiers
