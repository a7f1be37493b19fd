"""A glTF file's character in its rest pose, as a viewer would show it in that pose."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...character import Character, RetargetError, Skin, limits
from ...character.bone_maps.foreign import vrm_nodes
from ...character.engine_bones import with_object
from ...character.parts import dressed
from ...character.roles.findings import with_file_roles
from ...character.skin.skins import FEWEST_RIGID_PARTS, MOST_BONES_PER_VERTEX, join_skins
from ...geometry.matrices import times
from ...geometry.vectors import TINY, Floats
from .faces import read_face
from .primitives import Primitive
from .skeleton import NodeSkeleton, inverse_binds, node_name, shown_meshes
from .storage import Gltf


def read_gltf_character(gltf: Gltf, bones: NodeSkeleton, placed: Mapping[int, Floats] | None = None) -> Character:
    """`placed` has the matrices of the nodes above the bones that a clip moves."""
    rest = bones.rest(placed)
    if (np.linalg.matrix_rank(rest[bones.nodes[0], :3, :3])) < 3:
        raise RetargetError(f"'{gltf.path.name}' is scaled to nothing: give it a scale above zero.")
    character = Character(gltf.path.name, bones.skeleton(rest), read_skin(gltf, bones, rest), face=read_face(gltf))
    if bones.armature >= 0:
        character = with_object(character, node_name(gltf, bones.armature), rest[bones.armature])
    character = replace(character, armature=bones.name, warnings=bones.warnings)
    if bones.parts:
        move = rest[bones.nodes[0]] @ np.linalg.inv(bones.rest()[bones.nodes[0]])
        character = dressed(character, [(part, read_skin(gltf, own, move @ own.rest())) for part, own in bones.parts])
    name_of = dict(zip(bones.nodes.tolist(), bones.names, strict=True))
    stated = vrm_nodes(gltf.document).items()
    return with_file_roles(character, {role: tuple(name_of.get(node, "?") for node in nodes) for role, nodes in stated})


def read_skin(gltf: Gltf, bones: NodeSkeleton, rest: Floats) -> Skin | None:
    return join_skins([piece for _, _, piece in skin_pieces(gltf, bones, rest)])


def skin_pieces(gltf: Gltf, bones: NodeSkeleton, rest: Floats) -> list[tuple[int, Primitive, Skin]]:
    """Each with its node. It has only the vertices that its primitive's faces use."""
    nodes, bone_of = gltf.all("nodes"), {node: bone for bone, node in enumerate(bones.nodes.tolist())}
    meshes = shown_meshes(gltf, bones.tree)
    skinned = [node for node in meshes if nodes[node].get("skin") in bones.skins]
    carriers = {
        node: next((bone_of[each] for each in (node, *bones.tree.above(node)) if each in bone_of), -1)
        for node in meshes
        if "skin" not in nodes[node]
    }
    rigid = [node for node, carrier in carriers.items() if carrier >= 0]
    if skinned and len({carriers[node] for node in rigid}) < FEWEST_RIGID_PARTS:
        rigid = []
    pieces: list[tuple[int, Primitive, Skin]] = []
    for node in skinned + rigid:
        mesh = gltf.all("meshes")[nodes[node]["mesh"]]
        for primitive in (Primitive(gltf, each) for each in mesh["primitives"] if "POSITION" in each["attributes"]):
            vertices = shaped_vertices(gltf, primitive, nodes[node].get("weights", mesh.get("weights", [])))
            if node in skinned:
                piece = _skinned(gltf, primitive, vertices, nodes[node]["skin"], rest, bone_of)
            else:
                piece = _carried(primitive, vertices, rest[node], carriers[node])
            pieces.append((node, primitive, _with_faces_only(piece)))
            limits.check_vertices(gltf.path.name, sum(len(each.vertices) for _, _, each in pieces))
    return pieces


def shaped_vertices(gltf: Gltf, primitive: Primitive, weights: list[float]) -> Floats:
    """(V, 3) with the morph targets at their default weights."""
    vertices = primitive.attribute("POSITION")
    for target, weight in zip(primitive.record.get("targets", []), weights, strict=False):
        if weight and "POSITION" in target:
            vertices = vertices + weight * gltf.floats(target["POSITION"])
    return vertices


def _skinned(
    gltf: Gltf, primitive: Primitive, vertices: Floats, skin: int, rest: Floats, bone_of: dict[int, int]
) -> Skin:
    joints, count = gltf.all("skins")[skin]["joints"], len(vertices)
    sets = [name.removeprefix("JOINTS_") for name in primitive.record["attributes"] if name.startswith("JOINTS_")]
    spare = np.zeros((count, MOST_BONES_PER_VERTEX))
    slots = np.hstack([*(primitive.attribute(f"JOINTS_{each}") for each in sets), spare]).astype(np.int64)
    weights = np.maximum(np.hstack([*(primitive.attribute(f"WEIGHTS_{each}") for each in sets), spare]), 0)
    slots[weights == 0] = 0
    weights /= np.maximum(weights.sum(1, keepdims=True), TINY)
    matrices = (rest[joints] @ inverse_binds(gltf, skin))[:, :3]
    homogeneous, placed = np.column_stack([vertices, np.ones(count)]), np.zeros((count, 3))
    for column in np.flatnonzero(weights.any(0)):
        placed += weights[:, column, None] * np.einsum("vij,vj->vi", matrices[slots[:, column]], homogeneous)
    heaviest = np.argsort(-weights, axis=1, kind="stable")[:, :MOST_BONES_PER_VERTEX]
    slots, weights = (np.take_along_axis(each, heaviest, 1) for each in (slots, weights))
    bones = np.where(weights > 0, np.array([bone_of.get(joint, 0) for joint in joints])[slots], 0)
    mirrored = np.median(np.linalg.det(matrices[..., :3])) < 0
    return Skin(placed, primitive.triangles(count)[:, :: -1 if mirrored else 1], bones, weights)


def _carried(primitive: Primitive, vertices: Floats, world: Floats, bone: int) -> Skin:
    weights = np.zeros((len(vertices), MOST_BONES_PER_VERTEX))
    weights[:, 0] = 1
    triangles = primitive.triangles(len(vertices))[:, :: -1 if np.linalg.det(world) < 0 else 1]
    return Skin(times(vertices, world[:3, :3].T) + world[:3, 3], triangles, (weights * bone).astype(np.int64), weights)


def _with_faces_only(piece: Skin) -> Skin:
    """The parts of a mesh may share one list of vertices."""
    used = np.zeros(len(piece.vertices), bool)
    used[piece.triangles] = True
    return Skin(piece.vertices[used], (np.cumsum(used) - 1)[piece.triangles], piece.bones[used], piece.weights[used])
