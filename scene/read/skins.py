"""The meshes that an armature moves, as one `Skin`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import bmesh
import bpy
import numpy as np

from ...character import Skin, limits
from ...character.skin.skins import FEWEST_RIGID_PARTS, MOST_BONES_PER_VERTEX, join_skins
from ...geometry.matrices import times
from ...geometry.vectors import Bools, Floats, Ints
from .. import borrow
from .bones import read_matrices
from .playing.influences import ancestors
from .rest_pose import rest_bases, rest_matrices

# The modifiers by which bones can move a mesh.
FOLLOWING = {"ARMATURE", "SURFACE_DEFORM", "MESH_DEFORM", "LATTICE", "HOOK", "CURVE", "SHRINKWRAP", "WARP"}

PROP_COPY = "rigspace_prop"  # a custom property of a prop that a retarget has given to a target


def read_skin(context: bpy.types.Context, armature: bpy.types.Object, world: Floats | None = None) -> Skin | None:
    """The body in the rest pose, placed as `read_skeleton` places it. None if the armature moves no mesh."""
    skin = join_skins([piece for _, piece in skin_pieces(context, armature, world)])
    if skin and rest_bases(armature) is not None:
        placed = np.array(armature.matrix_world) if world is None else world
        own = placed @ read_matrices(armature.data.bones, "matrix_local")
        return _deformed(skin, placed @ rest_matrices(armature) @ np.linalg.inv(own))
    return skin


def skin_pieces(
    context: bpy.types.Context, armature: bpy.types.Object, world: Floats | None = None
) -> list[tuple[str, Skin]]:
    """Each mesh of the skin, with its name if it is skinned."""
    index = {bone.name: i for i, bone in enumerate(armature.data.bones)}
    now = np.array(armature.matrix_world)
    to_world = np.eye(4) if world is None else world @ np.linalg.inv(now)
    meshes = [mesh for mesh in attached_meshes(armature) if mesh.name in context.scene.objects]
    meshes = [mesh for mesh in meshes if not mesh.hide_render] or meshes
    skinned = [mesh for mesh in meshes if is_skinned(mesh, armature)]
    rigid = [
        mesh
        for mesh in meshes
        if mesh not in skinned and not any(PROP_COPY in each for each in (mesh, *ancestors(mesh)))
    ]
    if skinned and len({_parent_bone(mesh, armature) for mesh in rigid}) < FEWEST_RIGID_PARTS:
        rigid = []

    limits.check_vertices(armature.name, sum(len(mesh.data.vertices) for mesh in skinned + rigid))
    pieces: list[Skin] = []
    for mesh in skinned + rigid:
        carrier, placed = _parent_bone(mesh, armature), to_world @ rest_placement(mesh, armature)
        with rest_shape(context, mesh, armature) as data:
            limits.check_vertices(armature.name, len(data.vertices) + sum(len(piece.vertices) for piece in pieces))
            vertices, triangles = placed_geometry(data, placed)
            bones, weights = _weights(data, _bones_of_groups(mesh, armature, index), index.get(carrier, -1))
        pieces.append(Skin(vertices, triangles, bones, weights))
    return list(zip([mesh.name for mesh in skinned] + [""] * len(rigid), pieces, strict=True))


def _deformed(skin: Skin, moves: Floats) -> Skin:
    """By each bone's (J, 4, 4) transform."""
    points, vertices = np.column_stack([skin.vertices, np.ones(len(skin.vertices))]), np.zeros_like(skin.vertices)
    for bones, weights in zip(skin.bones.T, skin.weights.T, strict=True):
        vertices += weights[:, None] * np.einsum("vij,vj->vi", moves[bones, :3], points)
    return replace(skin, vertices=vertices)


def attached_meshes(armature: bpy.types.Object) -> list[bpy.types.Object]:
    """The meshes that the armature deforms or carries on a bone, by name."""
    meshes = [thing for thing in bpy.data.objects if thing.type == "MESH"]
    found = [mesh for mesh in meshes if is_skinned(mesh, armature) or _parent_bone(mesh, armature)]
    return sorted(found, key=lambda mesh: mesh.name)


def armature_of(thing: bpy.types.Object) -> bpy.types.Object | None:
    """The one that deforms it, or carries it on a bone."""
    deforming = (each.object for each in thing.modifiers if each.type == "ARMATURE" and each.object)
    carrying = (each.parent for each in (thing, *ancestors(thing)) if each.parent_type in ("BONE", "ARMATURE"))
    return next(filter(None, (*deforming, *carrying)), None)


def is_bare(thing: bpy.types.Object | None) -> bool:
    return thing is not None and thing.type == "MESH" and armature_of(thing) is None


def weighted_vertices(mesh: bpy.types.Object, armature: bpy.types.Object) -> Bools:
    """(V,) before its modifiers."""
    index = {bone.name: i for i, bone in enumerate(armature.data.bones)}
    return _weights(mesh.data, _bones_of_groups(mesh, armature, index), -1)[1][:, 0] > 0


def envelope_weights(mesh: bpy.types.Object, armature: bpy.types.Object, vertex: int) -> dict[str, float]:
    """By bone, what moves a vertex that has no weights: with Bone Envelopes on too, Blender falls back on those."""
    if not any(modifier.use_bone_envelopes for modifier in _armature_modifiers(mesh, armature)):
        return {}
    place = armature.matrix_world.inverted_safe() @ mesh.matrix_world @ mesh.data.vertices[vertex].co
    shares = {
        bone.name: bone.evaluate_envelope(place) * bone.envelope_weight
        for bone in armature.data.bones
        if bone.use_deform
    }
    return {name: share / sum(shares.values()) for name, share in shares.items() if share > 0}


def is_skinned(mesh: bpy.types.Object, armature: bpy.types.Object) -> bool:
    by_parent = mesh.parent == armature and mesh.parent_type == "ARMATURE"
    return by_parent or bool(_armature_modifiers(mesh, armature))


def _armature_modifiers(mesh: bpy.types.Object, armature: bpy.types.Object) -> list[bpy.types.Modifier]:
    return [modifier for modifier in mesh.modifiers if modifier.type == "ARMATURE" and modifier.object == armature]


def _bones_of_groups(mesh: bpy.types.Object, armature: bpy.types.Object, index: dict[str, int]) -> Ints:
    """Each vertex group's bone, or -1. Groups that Blender does not deform by may hold anything."""
    modifiers = _armature_modifiers(mesh, armature)
    if not is_skinned(mesh, armature) or (modifiers and not any(each.use_vertex_groups for each in modifiers)):
        return np.zeros(0, np.int64)
    deforming = {bone.name for bone in armature.data.bones if bone.use_deform}
    return np.array([index[group.name] if group.name in deforming else -1 for group in mesh.vertex_groups], np.int64)


def _parent_bone(thing: bpy.types.Object, armature: bpy.types.Object) -> str:
    while thing.parent and thing.parent != armature:
        thing = thing.parent
    hangs = thing.parent and thing.parent_type == "BONE" and thing.parent_bone in armature.data.bones
    return thing.parent_bone if hangs else ""


def rest_placement(mesh: bpy.types.Object, armature: bpy.types.Object) -> Floats:
    """Its (4, 4) matrix in the world, with any bone that it hangs from back in the rest pose."""
    now = np.array(mesh.matrix_world)
    if not (bone := _parent_bone(mesh, armature)):
        return now
    world = np.array(armature.matrix_world)
    posed = world @ np.array(armature.pose.bones[bone].matrix)
    return world @ np.array(armature.data.bones[bone].matrix_local) @ np.linalg.pinv(posed) @ now


@contextmanager
def rest_shape(
    context: bpy.types.Context, mesh: bpy.types.Object, armature: bpy.types.Object
) -> Iterator[bpy.types.Mesh]:
    """The mesh as it is seen, mirrored, subdivided or shaped by keys, but not posed."""
    keys = mesh.data.shape_keys.key_blocks[1:] if mesh.data.shape_keys else []
    modifiers = [modifier for modifier in mesh.modifiers if modifier.show_viewport]
    if not any(key.value for key in keys) and all(modifier.type == "ARMATURE" for modifier in modifiers):
        yield mesh.data
        return
    with ExitStack() as stack:
        stack.callback(context.view_layer.update)
        stack.enter_context(borrow.evaluated(context.scene, mesh))
        for modifier in modifiers:
            if modifier.type == "ARMATURE" and modifier.object == armature:
                stack.enter_context(borrow.setting(modifier, "show_viewport", False))
        graph = context.evaluated_depsgraph_get()
        evaluated = mesh.evaluated_get(graph)
        stack.callback(evaluated.to_mesh_clear)
        yield evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=graph)


def placed_geometry(data: bpy.types.Mesh, world: Floats) -> tuple[Floats, Ints]:
    vertices = np.empty(len(data.vertices) * 3, np.float32)
    data.vertices.foreach_get("co", vertices)
    placed = times(vertices.reshape(-1, 3).astype(float), world[:3, :3].T) + world[:3, 3]
    winding = -1 if np.linalg.det(world) < 0 else 1
    return placed, _triangles(data)[:, ::winding].astype(int)


def _triangles(data: bpy.types.Mesh) -> np.ndarray:
    """(T, 3) vertices. Blender copies loops and attributes whole, but looks up a triangle's vertices one by one."""
    loops, of_loop = np.empty(len(data.loop_triangles) * 3, np.uint32), np.empty(len(data.loops), np.int32)
    data.loop_triangles.foreach_get("loops", loops)
    if corners := data.attributes.get(".corner_vert"):
        corners.data.foreach_get("value", of_loop)
    else:
        data.loops.foreach_get("vertex_index", of_loop)
    return of_loop[loops].reshape(-1, 3)


def _weights(data: bpy.types.Mesh, bone_of_group: Ints, carrier: int) -> tuple[Ints, Floats]:
    """Each vertex's heaviest bones. One that has none goes to `carrier`, or gets no weight if that is -1."""
    count = len(data.vertices)
    vertex, group, weight = _group_entries(data) if len(bone_of_group) else np.zeros((3, 0), np.int64)
    bone = np.append(bone_of_group, -1)[np.minimum(group, len(bone_of_group))]
    order = np.argsort(2 * vertex - weight, kind="stable")
    order = order[(bone[order] >= 0) & (weight[order] > 0)]
    vertex = vertex[order]
    rank = np.arange(len(vertex)) - np.searchsorted(vertex, np.arange(count))[vertex]
    kept = rank < MOST_BONES_PER_VERTEX

    bones, weights = np.zeros((count, MOST_BONES_PER_VERTEX), np.int64), np.zeros((count, MOST_BONES_PER_VERTEX))
    bones[vertex[kept], rank[kept]], weights[vertex[kept], rank[kept]] = bone[order][kept], weight[order][kept]
    if carrier >= 0:
        unbound = weights[:, 0] == 0
        bones[unbound, 0], weights[unbound, 0] = carrier, 1
    return bones, weights


def _group_entries(data: bpy.types.Mesh) -> tuple[Ints, Ints, Floats]:
    """(N,) the vertex, group and weight of every entry. Blender has no bulk access; bmesh is the quickest loop."""
    # Flat lists of numbers: a list or a tuple for each vertex would keep the garbage collector busy.
    groups: list[int] = []
    weights: list[float] = []
    ends = [0]
    editable = bmesh.new()
    try:
        editable.from_mesh(data, face_normals=False, vertex_normals=False)
        layer = editable.verts.layers.deform.active
        for vertex in editable.verts if layer else ():
            entries = vertex[layer]
            groups += entries.keys()
            weights += entries.values()
            ends.append(len(groups))
    finally:
        editable.free()
    vertices = np.repeat(np.arange(len(ends) - 1), np.diff(ends))
    return vertices, np.fromiter(groups, np.int64, len(groups)), np.fromiter(weights, float, len(weights))
