"""Turning a character into what GLB and FBX hold: plain bones, skinned meshes, shape keys and keys."""

from contextlib import ExitStack

import bpy
import numpy as np
from scipy.spatial import KDTree

from ....geometry.vectors import Floats, length
from ... import borrow
from . import baking, hierarchy, modifiers, weights
from .members import GEOMETRY, Members
from .sampling import clip_range, sample_clip

FRAMES_COMPARED = 5
SAME_VERTEX = 1e-4  # metres
MOST_DRIFT = 0.01  # of the character's size


def flatten(armature: bpy.types.Object, members: Members) -> list[str]:
    """Returns a warning for each mesh that no longer moves as it did."""
    for thing in bpy.context.scene.objects:  # Blender does not move what is disabled
        _enable(thing)
    meshes = members.of_type("MESH")
    for mesh in meshes:
        _make_skinning_a_modifier(mesh)
    before = _over_clip(meshes)
    bones = {rig: hierarchy.written_bones(rig) for rig in members.of_type("ARMATURE")}
    samples = sample_clip(members, {rig: list(parents) for rig, parents in bones.items()})

    for rig in samples.poses:
        baking.stop_playing(rig, _pose_paths(rig, bones[rig]))
        hierarchy.make_plain(rig, bones[rig])
    for mesh in meshes:
        _free_shape_keys(mesh)
    _apply_modifiers(armature, members)

    for rig, poses in samples.poses.items():
        baking.key_bones(rig, list(bones[rig]), poses)
    for thing, places in samples.places.items():
        baking.key_object(thing, places)
    for mesh, values in samples.shapes.items():
        baking.key_shapes(mesh, values)
    return _drift_warnings(before, _over_clip(meshes))


def _enable(thing: bpy.types.Object) -> None:
    thing.hide_viewport = thing.hide_select = False
    if thing.name not in bpy.context.scene.collection.objects:
        bpy.context.scene.collection.objects.link(thing)
    thing.hide_set(False)


def _make_skinning_a_modifier(mesh: bpy.types.Object) -> None:
    if mesh.parent and mesh.parent_type == "ARMATURE":
        mesh.parent_type, mesh.modifiers.new("Armature", "ARMATURE").object = "OBJECT", mesh.parent
        mesh.modifiers.move(len(mesh.modifiers) - 1, 0)
    for modifier in weights.skin_modifiers(mesh):
        modifier.show_viewport |= modifier.show_render


def _pose_paths(rig: bpy.types.Object, written: hierarchy.Parents) -> tuple[str, ...]:
    """How the data paths start of all that baking replaces. The custom properties of written bones keep their keys."""
    return tuple(bone.path_from_id() + ("." if bone.name in written else "") for bone in rig.pose.bones)


def _free_shape_keys(mesh: bpy.types.Object) -> None:
    if keys := mesh.data.shape_keys:
        keys.animation_data_clear()
        for key in keys.key_blocks:
            key.value, key.mute = 0 if key.mute else key.value, False  # the glTF exporter leaves out a muted one


def _apply_modifiers(armature: bpy.types.Object, members: Members) -> None:
    """All are read before any is changed, as one mesh may be bound to another."""
    things = members.of_type(*GEOMETRY)
    bpy.context.view_layer.update()
    measured = {each: weights.measure_weights(each, armature) for each in things if weights.follows_by_modifier(each)}
    with ExitStack() as stack:
        for rig in members.of_type("ARMATURE"):
            stack.enter_context(borrow.setting(rig.data, "pose_position", "REST"))
        frozen = {thing: modifiers.freeze(thing) for thing in things if modifiers.needs_freezing(thing)}
        for thing in things:
            if thing.type != "MESH":
                if not measured.get(thing):
                    continue
                _make_mesh(thing)
            if thing in frozen:
                modifiers.replace_mesh(thing, frozen[thing])
            _tidy_skinning(thing)
            if measured.get(thing):
                weights.bind(thing, armature, measured[thing])


def _make_mesh(curve: bpy.types.Object) -> None:
    for thing in bpy.context.view_layer.objects:
        thing.select_set(thing == curve)
    bpy.context.view_layer.objects.active = curve
    bpy.ops.object.convert(target="MESH")


def _tidy_skinning(mesh: bpy.types.Object) -> None:
    """Leave one Armature modifier, with the weights that Blender uses.

    One that binds nothing goes too: with it, the glTF exporter writes no skin, and the bones become plain nodes.
    """
    kept = weights.skin_modifiers(mesh)[:1]
    for modifier in [modifier for modifier in mesh.modifiers if modifier not in kept]:
        mesh.modifiers.remove(modifier)
    for modifier in kept:
        modifier.use_deform_preserve_volume, modifier.vertex_group, modifier.show_viewport = False, "", True
        bones = modifier.object.data.bones
        for group in [group for group in mesh.vertex_groups if group.name in bones]:
            if not bones[group.name].use_deform:
                mesh.vertex_groups.remove(group)


def _over_clip(meshes: list[bpy.types.Object]) -> dict[str, list[Floats]]:
    """Each mesh's (V, 3) vertices on a few frames. It ends on the first."""
    frames = clip_range()
    seen: dict[str, list[Floats]] = {mesh.name: [] for mesh in meshes}
    for frame in np.linspace(frames[-1], frames[0], FRAMES_COMPARED).round():
        bpy.context.scene.frame_set(int(frame))
        for mesh in meshes:
            seen[mesh.name].append(weights.shown_vertices(mesh).astype(np.float32))
    return seen


def _drift_warnings(before: dict[str, list[Floats]], after: dict[str, list[Floats]]) -> list[str]:
    first = [shapes[-1] for shapes in before.values() if len(shapes[-1])]
    size = np.ptp(np.concatenate(first), axis=0).max() if first else 0
    warnings = []
    for name, shapes in before.items():
        drift = max(_drift(old, new) for old, new in zip(shapes, after[name], strict=True))
        if size and drift > MOST_DRIFT * size:
            warnings.append(
                f"'{name}' bends differently in this kind of file, by up to {drift / size:.1%} of the character's "
                "size, as it holds only plain skin weights: write a .blend to keep bendy bones, Preserve Volume and "
                "modifiers."
            )
    return warnings


def _drift(old: Floats, new: Floats) -> float:
    """How far a vertex is from the nearest of the old ones, as a modifier may number them anew on each frame."""
    if old.shape == new.shape:
        new = new[length(old - new) > SAME_VERTEX]
    return float(KDTree(old).query(new)[0].max()) if len(old) and len(new) else 0.0
