"""Puts a character into the current Blender scene."""

import bpy
import numpy as np

from ..character.model import Character, Skeleton, Skin
from ..geometry import quaternions as quat
from ..geometry.vectors import Y, Z, length

Colour = tuple[float, float, float]  # linear RGB

BEECH: Colour = (0.66, 0.38, 0.16)


def add_character(character: Character, colour: Colour = BEECH) -> bpy.types.Object:
    """Add an armature, and under it a skinned mesh if the character has a skin. Returns the armature."""
    armature = add_object(character.name, bpy.data.armatures.new(character.name))
    _add_bones(armature, character.skeleton)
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


def _add_bones(armature: bpy.types.Object, skeleton: Skeleton) -> None:
    # A Blender bone points along its own Y axis, so the rotation decides where its tail goes.
    spans = length(skeleton.tails - skeleton.positions)
    spans = np.maximum(spans, 0.002 * np.ptp(skeleton.positions, axis=0).max(initial=0.1))
    tails = skeleton.positions + quat.rotate(skeleton.rotations, spans[:, None] * Y)
    objects = bpy.context.view_layer.objects
    was_active, objects.active = objects.active, armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones = [armature.data.edit_bones.new(name) for name in skeleton.names]
    for number, bone in enumerate(bones):
        bone.head, bone.tail = skeleton.positions[number], tails[number]
        bone.align_roll(quat.rotate(skeleton.rotations[number], Z))
        if skeleton.parents[number] >= 0:
            bone.parent = bones[skeleton.parents[number]]
    bpy.ops.object.mode_set(mode="OBJECT")
    objects.active = was_active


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
