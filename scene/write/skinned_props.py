"""The object that a skinned prop would be, were it not a part of its character's skin."""

import bmesh
import bpy
import numpy as np

from ...character.props import Prop
from ..read.skins import armature_of, rest_shape


def cut_out(prop: Prop) -> bpy.types.Object:
    """With a mesh of its own, on the origin and in no collection."""
    assert prop.piece
    original = bpy.data.objects[prop.piece.mesh]
    with rest_shape(bpy.context, original, armature_of(original)) as data:
        editable = bmesh.new()
        editable.from_mesh(data)
    try:
        vertices, kept = list(editable.verts), prop.piece.vertices.tolist()
        for number, place in zip(kept, prop.piece.places.tolist(), strict=True):
            vertices[number].co = place
        others = np.setdiff1d(np.arange(len(vertices)), kept).tolist()
        bmesh.ops.delete(editable, geom=[vertices[number] for number in others], context="VERTS")
        if original.matrix_world.is_negative:
            bmesh.ops.reverse_faces(editable, faces=editable.faces[:])
        for layers in (editable.verts.layers.shape, editable.verts.layers.deform):
            for layer in layers.values():
                layers.remove(layer)
        mesh, used = bpy.data.meshes.new(prop.name), sorted({face.material_index for face in editable.faces})
        for face in editable.faces:
            face.material_index = used.index(face.material_index)
        editable.to_mesh(mesh)
    finally:
        editable.free()
    for slot in (each for number, each in enumerate(original.material_slots) if number in used):
        mesh.materials.append(slot.material)
    return bpy.data.objects.new(prop.name, mesh)
