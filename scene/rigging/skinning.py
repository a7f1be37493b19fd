"""Making meshes follow an armature. Each change that a new rig makes leaves its way back in `undo`."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack

import bpy
from mathutils import Matrix

from ...character import Character
from ...geometry.vectors import Ints
from ..read.playing.influences import ancestors
from ..write.rigs.characters import add_weights
from .meshes import SceneSurface, skinning_slot


def skin_meshes(
    surface: SceneSurface, character: Character, armature: bpy.types.Object, is_new: bool, undo: ExitStack
) -> list[str]:
    """The character's skin has the surface's vertices. Returns what to tell the user.

    A vertex group that has the name of a deforming bone is its weights, unless the armature `is_new`.
    """
    deforming, told = [bone.name for bone in armature.data.bones if bone.use_deform], list[str]()
    for thing, rows in surface.rows.items():
        if thing.data.users - thing.data.use_fake_user > 1:
            _give_own_data(thing, undo)
            told.append(f"'{thing.name}' shared its mesh, and now has a copy, as its weights are its own.")
        if is_new:
            told += _set_groups_aside(thing, deforming, undo)
        _write_weights(thing, character, rows, deforming, undo)
        _add_modifier(thing, armature, undo)
        if thing.parent not in surface.rows:
            _hang_from(thing, armature, undo)
        if is_mirrored(thing) and all(bpy.utils.flip_name(name) == name for name in deforming):
            told.append(
                f"The Mirror modifier of '{thing.name}' cannot tell left bones from right by their names, so both "
                "halves follow one side: apply it and bind again, or end the names in .L and .R."
            )
    return told


def is_mirrored(thing: bpy.types.Object) -> bool:
    return any(modifier.type == "MIRROR" for modifier in thing.modifiers[: skinning_slot(thing)])


def _change(owner: object, name: str, value: object, undo: ExitStack) -> None:
    undo.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)


def _give_own_data(thing: bpy.types.Object, undo: ExitStack) -> None:
    own = thing.data.copy()
    undo.callback(bpy.data.meshes.remove, own)
    _change(thing, "data", own, undo)


def _set_groups_aside(thing: bpy.types.Object, names: Collection[str], undo: ExitStack) -> Iterator[str]:
    """Blender leaves what uses a group with the old name, so that is changed too."""
    users = [*thing.modifiers, *(thing.data.shape_keys.key_blocks if thing.data.shape_keys else ())]
    groups = {group.name: group for group in thing.vertex_groups if group.name in names}
    for old, group in groups.items():
        _change(group, "name", f"{old}.old", undo)
        for user in users:
            for field in (each.identifier for each in user.bl_rna.properties):
                if "vertex_group" in field and getattr(user, field) == old:
                    _change(user, field, group.name, undo)
    if groups:
        yield f"Vertex groups of '{thing.name}' that had a new bone's name, such as '{min(groups)}', now end in .old."


def _write_weights(
    thing: bpy.types.Object, character: Character, rows: Ints, deforming: Sequence[str], undo: ExitStack
) -> None:
    """Every deforming bone gets a group: a Mirror modifier swaps sides only between groups that exist."""
    assert character.skin
    groups, every = thing.vertex_groups, list(range(len(rows)))
    active = groups.active_index
    for name in deforming:
        if name in groups:
            groups[name].remove(every)
        else:
            undo.callback(groups.remove, groups.new(name=name))
    groups.active_index = max(active, 0)
    add_weights(thing, character.skeleton.names, character.skin.bones[rows], character.skin.weights[rows])
    thing.data.update()


def _add_modifier(thing: bpy.types.Object, armature: bpy.types.Object, undo: ExitStack) -> None:
    slot = skinning_slot(thing)
    if slot == len(thing.modifiers) or thing.modifiers[slot].type != "ARMATURE":
        added = thing.modifiers.new("Armature", "ARMATURE")
        undo.callback(thing.modifiers.remove, added)
        thing.modifiers.move(thing.modifiers.find(added.name), slot)
    _change(thing.modifiers[slot], "object", armature, undo)
    _change(thing.modifiers[slot], "use_vertex_groups", True, undo)


def _hang_from(thing: bpy.types.Object, armature: bpy.types.Object, undo: ExitStack) -> None:
    """It stays where it is, and keeps its own location, rotation and scale."""
    is_plain = thing.parent_type == "OBJECT"
    if (thing.parent == armature and is_plain) or thing in ancestors(armature):
        return
    above = thing.parent.matrix_world @ thing.matrix_parent_inverse if thing.parent else Matrix()
    above = above if is_plain else thing.matrix_world @ thing.matrix_basis.inverted_safe()
    undo.callback(setattr, thing, "matrix_parent_inverse", thing.matrix_parent_inverse.copy())
    _change(thing, "parent_type", "OBJECT", undo)
    _change(thing, "parent", armature, undo)
    thing.matrix_parent_inverse = armature.matrix_world.inverted_safe() @ above
