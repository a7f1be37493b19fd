"""Putting a character that is only arrays into the current scene."""

from collections.abc import Sequence

import bpy

from ....character import Character, Skin
from ....geometry.vectors import Floats, Ints
from .bones import add_bones


def add_armature_and_skin(character: Character, name: str) -> bpy.types.Object:
    """Returns the armature. If the character has a skin, that is its only child."""
    armature = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(armature)
    add_bones(armature, character.skeleton)
    if character.skin is not None:
        body = bpy.data.objects.new(f"{name} skin", mesh_of(name, character.skin))
        bpy.context.scene.collection.objects.link(body)
        body.parent = armature
        body.modifiers.new("Armature", "ARMATURE").object = armature
        for bone in character.skeleton.names:
            body.vertex_groups.new(name=bone)
        add_weights(body, character.skeleton.names, character.skin.bones, character.skin.weights)
    bpy.context.view_layer.update()
    return armature


def mesh_of(name: str, skin: Skin) -> bpy.types.Mesh:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(skin.vertices.tolist(), [], skin.triangles.tolist())
    mesh.shade_smooth()
    return mesh


def add_weights(body: bpy.types.Object, names: Sequence[str], bones: Ints, weights: Floats) -> None:
    """Into the vertex groups of these names, from (V, K) arrays."""
    groups, used = [body.vertex_groups.get(name) for name in names], weights > 0
    entries = (each.tolist() for each in (used.nonzero()[0], bones[used], weights[used]))
    for vertex, bone, weight in zip(*entries, strict=True):
        groups[bone].add([vertex], weight, "ADD")
