"""Puts a character into the current Blender scene."""

import bpy

from ..character.model import Character, Skeleton, Skin
from ..scene.write.bones import add_bones

Colour = tuple[float, float, float]  # linear RGB

BEECH: Colour = (0.66, 0.38, 0.16)


def add_character(character: Character, colour: Colour = BEECH) -> bpy.types.Object:
    """Add an armature, and under it a skinned mesh if the character has a skin. Returns the armature."""
    armature = add_object(character.name, bpy.data.armatures.new(character.name))
    add_bones(armature, character.skeleton)
    if character.skin is not None:
        body = add_object(f"{character.name} skin", _mesh(character.name, character.skin))
        body.data.materials.append(plain_material(character.name, colour))
        body.parent = armature
        body.modifiers.new("Armature", "ARMATURE").object = armature
        _add_weights(body, character.skeleton, character.skin)
    bpy.context.view_layer.update()
    return armature


def add_object(name: str, data: bpy.types.ID) -> bpy.types.Object:
    added = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(added)
    return added


def plain_material(name: str, colour: Colour, roughness: float = 0.45) -> bpy.types.Material:
    material = bpy.data.materials.new(name)
    material.diffuse_color = (*colour, 1)
    if material.node_tree is None:  # from Blender 5 on, a new material has its nodes
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = (*colour, 1)
    shader.inputs["Roughness"].default_value = roughness
    return material


def _mesh(name: str, skin: Skin) -> bpy.types.Mesh:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(skin.vertices.tolist(), [], skin.triangles.tolist())
    mesh.shade_smooth()
    return mesh


def _add_weights(body: bpy.types.Object, skeleton: Skeleton, skin: Skin) -> None:
    groups = [body.vertex_groups.new(name=name) for name in skeleton.names]
    used = skin.weights > 0
    for vertex, bone, weight in zip(
        *(a.tolist() for a in (used.nonzero()[0], skin.bones[used], skin.weights[used])), strict=True
    ):
        groups[bone].add([vertex], weight, "ADD")
