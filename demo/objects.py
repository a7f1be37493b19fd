"""Puts a character into the current Blender scene."""

import bpy

from ..character.model import Character
from ..retarget import WorldMesh
from ..scene.write.rigs.characters import add_armature_and_skin, mesh_of

Colour = tuple[float, float, float]  # linear RGB

BEECH: Colour = (0.66, 0.38, 0.16)
SLATE: Colour = (0.3, 0.32, 0.36)


def add_character(character: Character, colour: Colour = BEECH) -> bpy.types.Object:
    """Add an armature, and under it a skinned mesh if the character has a skin. Returns the armature."""
    armature = add_armature_and_skin(character, character.name)
    for body in armature.children:
        body.data.materials.append(plain_material(character.name, colour))
    return armature


def add_bare_mesh(character: Character, colour: Colour = BEECH) -> bpy.types.Object:
    """Only the surface of its skin."""
    assert character.skin
    body = add_object(character.name, mesh_of(character.name, character.skin))
    body.data.materials.append(plain_material(character.name, colour))
    return body


def add_world_mesh(mesh: WorldMesh, colour: Colour = SLATE) -> bpy.types.Object:
    data = bpy.data.meshes.new(mesh.name)
    data.from_pydata(mesh.vertices.tolist(), [], mesh.triangles.tolist())
    data.shade_flat()
    data.materials.append(plain_material(mesh.name, colour, roughness=0.9))
    return add_object(mesh.name, data)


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
