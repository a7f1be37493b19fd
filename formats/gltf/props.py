"""The objects of a glTF file that its character may carry."""

from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy.linalg import orthogonal_procrustes

from ...character import Clip, Skin
from ...character.names import distinct_names
from ...character.props import Prop, within_grasp
from ...character.skin.held import skinned_objects
from ...character.skin.skins import FEWEST_RIGID_PARTS
from ...geometry.vectors import Floats, Ints, unit
from .character import shaped_vertices, skin_pieces
from .output.grafting import Graft, blank_glb, top_nodes
from .output.packing import GlbBuilder
from .primitives import Primitive
from .sampling import SAME_TIME, Samplers, all_sampled, in_parents, samplers_of
from .skeleton import NodeSkeleton, node_name, shown_meshes
from .storage import Gltf

OWN_PLACE = ("translation", "rotation", "scale", "matrix")

_models: WeakKeyDictionary[Gltf, dict[int | str, bytes]] = WeakKeyDictionary()  # the clips of a file share them
_pieces: WeakKeyDictionary[NodeSkeleton, list[tuple[str, Primitive, Skin]]] = WeakKeyDictionary()


def read_props(gltf: Gltf, bones: NodeSkeleton, samplers: Samplers, times: Floats, clip: Clip) -> tuple[Prop, ...]:
    """Each is a node that hangs from a bone or is animated, with all below it, or a piece of the skin."""
    objects = skinned_objects(clip, lambda: [(name, skin) for name, _, skin in _skin_pieces(gltf, bones)])
    tops = {}
    if any("mesh" in node and "skin" not in node for node in gltf.all("nodes")):
        tops = _objects(gltf, bones, samplers | _played_beside(gltf, bones, samplers, times), times)
    top_of = {prop: top for (prop, _, _), top in tops.items()}
    return tuple(
        replace(prop, model=_model(gltf, top_of[prop]) if prop in top_of else _cut_out(gltf, bones, prop))
        for prop in within_grasp(clip.character, clip.motion, [*objects, *tops])
    )


def _played_beside(gltf: Gltf, bones: NodeSkeleton, samplers: Samplers, times: Floats) -> Samplers:
    """Blender gives each object an animation of its own. It goes with the only clip, or with one that ends with it."""
    of_body = {node for bone in bones.nodes.tolist() for node in (bone, *bones.tree.above(bone))}
    animations, found = [samplers_of(each) for each in gltf.all("animations")], Samplers()
    of_objects = [each for each in animations if of_body.isdisjoint(_moved(each))]
    for own in (each for each in of_objects if each and _moved(each).isdisjoint(_moved(samplers))):
        end = max(gltf.key_times(index).max() for index in {each["input"] for each in own.values()})
        if len(animations) - len(of_objects) == 1 or abs(end - times[-1]) < SAME_TIME:
            found = own | found
    return found


def _moved(samplers: Samplers) -> set[int]:
    return {target.node for target in samplers if target.path in OWN_PLACE}


def _objects(gltf: Gltf, bones: NodeSkeleton, samplers: Samplers, times: Floats) -> dict[tuple[Prop, int, bool], int]:
    """As `within_grasp` takes them, each with its top node."""
    animated = _moved(samplers)
    tree, nodes, bone_of = bones.tree, gltf.all("nodes"), {node: bone for bone, node in enumerate(bones.nodes.tolist())}
    shown, joints = shown_meshes(gltf, tree), {joint for skin in gltf.all("skins") for joint in skin["joints"]}
    of_rigs = joints | bone_of.keys()
    of_rigs |= {above for node in of_rigs for above in tree.above(node)}
    meshes: dict[int, list[int]] = {}  # by the top of each object
    for node in (node for node in shown if "skin" not in nodes[node] and node not in of_rigs):
        chain = [each for each in (node, *tree.above(node)) if each not in of_rigs]
        holder = int(tree.parents[chain[-1]])
        moved = [each for each in chain if each in animated]
        if holder in bone_of or (moved and holder not in joints):
            # What only holds it, such as a socket, is no part of it.
            top = next(each for each in reversed(chain) if "mesh" in nodes[each] or len(nodes[each]["children"]) > 1)
            meshes.setdefault(top if holder in bone_of else moved[0], []).append(node)
    for top in list(meshes):  # a moving part of one, such as a lid, is not another
        if (whole := next((each for each in reversed(tree.above(top)) if each in meshes), None)) is not None:
            meshes[whole] += meshes.pop(top)
    holders = {top: next((bone_of[each] for each in tree.above(top) if each in bone_of), -1) for top in meshes}
    is_skinned = any(nodes[node].get("skin") in bones.skins for node in shown)
    are_skin = not is_skinned or len(set(holders.values()) - {-1}) >= FEWEST_RIGID_PARTS

    worlds: dict[int, Floats] = {-1: tree.to_world}

    def world(node: int) -> Floats:
        chain = [each for each in reversed([node, *tree.above(node)]) if each not in worlds]
        values = all_sampled(gltf, {target: each for target, each in samplers.items() if target.node in chain}, times)
        for each, own in zip(chain, in_parents(tree, chain, values, range(len(times))), strict=True):
            worlds[each] = worlds[int(tree.parents[each])] @ own
        return worlds[node]

    objects = {}
    for top, own in meshes.items():
        prop = Prop.from_mesh(node_name(gltf, top), *_mesh(gltf, bones, top, own), world(top) @ tree.to_world.T)
        objects[prop, holders[top], are_skin and holders[top] >= 0] = top
    return objects


def _mesh(gltf: Gltf, bones: NodeSkeleton, top: int, meshes: list[int]) -> tuple[Floats, np.ndarray]:
    """In the space of the top node, with Z up."""
    tree, vertices, triangles, count = bones.tree, [np.zeros((0, 3))], [np.zeros((0, 3), int)], 0
    for node in meshes:
        chain, placed = [node, *tree.above(node)], tree.to_world
        for each in reversed(chain[: chain.index(top)]):
            placed = placed @ tree.matrices[each]
        mesh = gltf.all("meshes")[gltf.all("nodes")[node]["mesh"]]
        for primitive in (Primitive(gltf, each) for each in mesh["primitives"] if "POSITION" in each["attributes"]):
            own = shaped_vertices(gltf, primitive, mesh.get("weights", []))
            vertices.append(own @ placed[:3, :3].T + placed[:3, 3])
            triangles.append(primitive.triangles(len(own)) + count)
            count += len(own)
    return np.concatenate(vertices), np.concatenate(triangles)


def _model(gltf: Gltf, top: int) -> bytes:
    if top not in (known := _models.setdefault(gltf, {})):
        nodes = list(gltf.all("nodes"))
        nodes[top] = {key: value for key, value in nodes[top].items() if key not in OWN_PLACE}
        graft = Graft(_to_copy_from(gltf, nodes), glb := blank_glb(gltf))
        top_nodes(glb.document).append(graft.number("nodes", top))
        graft.declare_storage()
        known[top] = b"".join(glb.chunks())
    return known[top]


def _to_copy_from(gltf: Gltf, nodes: list[dict[str, Any]]) -> GlbBuilder:
    source = GlbBuilder(replace(gltf, document={"images": gltf.all("images")}))
    source.gltf = gltf  # only its images are copied, as the clips of a library make a document large
    source.document = gltf.document | source.document | {"nodes": nodes, "bufferViews": list(gltf.all("bufferViews"))}
    source.embed_images()
    return source


def _skin_pieces(gltf: Gltf, bones: NodeSkeleton) -> list[tuple[str, Primitive, Skin]]:
    """Each with the name of its node, if that is skinned."""
    if bones not in _pieces:
        pieces = skin_pieces(gltf, bones, bones.rest())
        nodes = list(dict.fromkeys(node for node, _, _ in pieces if "skin" in gltf.all("nodes")[node]))
        names = dict(zip(nodes, distinct_names(node_name(gltf, node) for node in nodes), strict=True))
        _pieces[bones] = [(names.get(node, ""), primitive, skin) for node, primitive, skin in pieces]
    return _pieces[bones]


def _cut_out(gltf: Gltf, bones: NodeSkeleton, prop: Prop) -> bytes:
    """The model of a skinned one."""
    assert prop.piece
    if prop.name not in (known := _models.setdefault(gltf, {})):
        graft = Graft(_to_copy_from(gltf, []), glb := blank_glb(gltf))
        primitives, start, vertices = [], 0, prop.piece.vertices
        for primitive, skin in (each[1:] for each in _skin_pieces(gltf, bones) if each[0] == prop.piece.mesh):
            if (own := (start <= vertices) & (vertices < start + len(skin.vertices))).any():
                places = prop.piece.places[own] @ bones.tree.to_world[:3, :3]
                record = _rigid_primitive(glb, primitive, skin, vertices[own] - start, places)
                if "material" in primitive.record:
                    record["material"] = graft.number("materials", primitive.record["material"])
                primitives.append(record)
            start += len(skin.vertices)
        glb.document |= {"nodes": [{"name": prop.name, "mesh": 0}], "meshes": [{"primitives": primitives}]}
        top_nodes(glb.document).append(0)
        known[prop.name] = b"".join(glb.chunks())
    return known[prop.name]


def _rigid_primitive(glb: GlbBuilder, primitive: Primitive, skin: Skin, kept: Ints, places: Floats) -> dict[str, Any]:
    """Of some vertices of the `skin` that a primitive has given, at other (V, 3) places."""
    stored = primitive.attribute("POSITION")
    rows = np.unique(primitive.triangles(len(stored)))[kept]
    turn, _ = orthogonal_procrustes(stored[rows] - stored[rows].mean(0), places - places.mean(0))
    attributes = {"POSITION": places}
    for name in primitive.record["attributes"]:
        if name.startswith(("TEXCOORD_", "COLOR_")):
            attributes[name] = primitive.attribute(name)[rows]
        elif name in ("NORMAL", "TANGENT"):
            values = primitive.attribute(name)[rows]
            attributes[name] = np.hstack([unit(values[:, :3] @ turn), values[:, 3:]])
    faces = skin.triangles[np.isin(skin.triangles, kept).all(1)]
    return {
        "attributes": {name: glb.add_attribute(values.astype("<f4")) for name, values in attributes.items()},
        "indices": glb.add_indices(np.searchsorted(kept, faces)),
    }
