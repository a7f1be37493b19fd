"""Writing one character, with one clip, to a file of any supported kind."""

from contextlib import ExitStack
from pathlib import Path

import bpy
from mathutils import Matrix

from ...character import RetargetError
from ...formats.atomic import atomic_write
from ...formats.kinds import kind_of
from .. import borrow
from ..read.playback import refresh
from ..read.skins import attached_meshes, modified_meshes
from .families import family_of
from .opening import last_line

ANIMATED_DATA = ("objects", "armatures", "meshes", "shape_keys")


def keep_only(armature: bpy.types.Object) -> bpy.types.Object:
    """Reduce the scene to this character at rest: its parents and what it moves, and no animation.

    Returns the armature, which is a local one if it was linked.
    """
    if armature.library or armature.override_library:
        name = armature.name
        bpy.ops.object.make_local(type="ALL")
        armature = bpy.context.scene.objects[name]
    refresh(bpy.context, armature)
    armature_users = bpy.data.user_map(subset=[armature], value_types={"OBJECT"})[armature]
    kept = {armature, *armature_users, *armature.children_recursive}
    kept |= {bone.custom_shape for bone in armature.pose.bones}
    kept |= {getattr(each, "target", None) for bone in armature.pose.bones for each in bone.constraints}
    for thing in filter(None, list(kept)):
        while thing := thing.parent:
            kept.add(thing)
    bpy.data.batch_remove([thing for thing in bpy.data.objects if thing not in kept])
    for owner in (owner for kind in ANIMATED_DATA for owner in getattr(bpy.data, kind)):
        if owner.animation_data:
            owner.animation_data.use_tweak_mode = False
        for track in list(owner.animation_data.nla_tracks) if owner.animation_data else []:
            owner.animation_data.nla_tracks.remove(track)
    bpy.data.batch_remove(list(bpy.data.actions))
    armature.data.pose_position = "POSE"
    for bone in armature.pose.bones:
        bone.matrix_basis = Matrix()
    return armature


def save_character(armature: bpy.types.Object, path: Path) -> list[str]:
    """Write the scene, which may be changed by it. The file appears whole or not at all. Returns warnings."""
    converts = kind_of(path).has_meshes and not kind_of(path).is_scene
    keyed = [mesh.name for mesh in modified_meshes(armature) if converts and mesh.data.shape_keys]
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = (round(frame) for frame in armature.animation_data.action.frame_range)
    scene.frame_set(scene.frame_start)
    if not kind_of(path).is_scene:  # the shapes of a rig's controls would be written as meshes
        shapes = {bone.custom_shape for bone in armature.pose.bones} - {None, *attached_meshes(armature)}
        for bone in armature.pose.bones:
            bone.custom_shape = None
        bpy.context.view_layer.update()
        bpy.data.batch_remove(shapes)
    try:
        with atomic_write(path) as draft, ExitStack() as stack:
            for thing in (armature, *attached_meshes(armature)):  # an exporter would freeze or skip a hidden one
                if not kind_of(path).is_scene and thing.name in scene.objects:
                    stack.enter_context(borrow.evaluated(scene, thing))
            bpy.context.view_layer.update()
            family_of(path).export_file(armature, draft)
    except RuntimeError as error:
        raise RetargetError(f"Blender could not write '{path.name}' ({last_line(error)}): try another kind.") from error
    return [
        f"'{name}' loses its shape keys, as its modifiers are applied: write a .blend to keep both." for name in keyed
    ]
