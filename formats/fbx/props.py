"""Props as nodes of a target's FBX file, and their keys. Each is made from its glTF model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...geometry.transforms import composed, decomposed
from ...geometry.vectors import Floats, Ints, unit
from ..animation import Animation
from ..carried import PropTrack, prop_tracks
from ..gltf.character import shaped_vertices
from ..gltf.primitives import Primitive
from ..gltf.skeleton import read_tree, shown_meshes
from ..gltf.storage import Gltf, gltf_in
from .document.elements import NAME_END, Element, array_element, property_element
from .document.objects import SCENE_ID, ObjectGraph, id_of, name_of
from .nodes.rest_pose import BindPose
from .nodes.transforms import ALONG_PARENTS_AXES, ROTATION, SCALING, TRANSLATION, LocalPose, NodeTransform
from .nodes.tree import ModelTree, make_subclass
from .takes.stacks import AnimatedProperty, take_label

TEXTURE_SLOTS = {
    "baseColorTexture": b"DiffuseColor",
    "normalTexture": b"NormalMap",
    "emissiveTexture": b"EmissiveColor",
}
PICTURE_SUFFIXES = {"image/png": ".png", "image/jpeg": ".jpg"}


def add_fbx_props(
    tree: ModelTree, nodes: dict[int, int], bind: BindPose, animations: Sequence[Animation]
) -> list[list[AnimatedProperty]]:
    """Each clip's keys. `nodes` has each bone's. As in a GLB, a prop that never leaves its hand hangs from it."""
    graph, names = tree.graph, animations[0].skeleton.names
    bone_of, keys = {node: names[bone] for bone, node in nodes.items()}, [list[AnimatedProperty]() for _ in animations]
    own = {tree.name(node): node for node in tree.parents if node not in bone_of}
    for track in prop_tracks(animations):
        node = own.get(take_label(track.prop.name), SCENE_ID)
        above = list(tree.above(node))
        holder = next((each for each in above if each in bone_of), SCENE_ID)
        if is_new := node == SCENE_ID or (holder == SCENE_ID and not track.is_own):
            holder = nodes[names.index(track.bone)] if track.bone in names else SCENE_ID
            model, between = _model(graph, track), []
            graph.connect(model, SCENE_ID if holder == SCENE_ID else _socket(graph, model, holder))
        elif track.is_own:
            model, between = graph.by_id[node], above[: above.index(holder)]
        else:  # the target has it already
            continue
        parent = np.eye(4)
        parent[:3, :3] = tree.to_world if holder == SCENE_ID else bind.axes(holder)
        if holder != SCENE_ID:
            parent[:3, 3] = bind.turn @ bind.worlds[holder].position + bind.shift
        for each in reversed(between):
            parent = parent @ composed(*tree.transforms[each].default)
        for clip_keys, (matrices, shown) in zip(keys, track.seen_from(bone_of.get(holder)), strict=True):
            for name, table in _channels(NodeTransform(graph, model), np.linalg.solve(parent, matrices), shown).items():
                if is_new and shown.any() and name not in model.properties:
                    model.set_property(property_element(name, name, "DDD", *table[shown.argmax()], flags=b"A"))
                clip_keys.append(AnimatedProperty(model, name, table))
    return keys


def _channels(transform: NodeTransform, matrices: Floats, shown: Floats) -> dict[bytes, Floats]:
    pose = LocalPose(*decomposed(matrices))
    return {
        TRANSLATION: transform.translations_for(pose),
        ROTATION: transform.angles_for(pose.rotation),
        SCALING: pose.scale * shown[:, None],
    }


def _socket(graph: ObjectGraph, model: Element, bone: int) -> int:
    """A Null for it to hang from. Blender's importer drops the keys of a mesh that hangs from a bone itself."""
    name = name_of(model) + b" socket" + NAME_END + b"Model"
    socket = graph.add(b"Model", name, b"Null", [Element(b"Version", "I", [232])])
    socket.set_property(property_element(b"InheritType", b"enum", "I", ALONG_PARENTS_AXES))
    make_subclass(graph, socket, b"Null")
    graph.connect(socket, bone)
    return id_of(socket)


def _model(graph: ObjectGraph, track: PropTrack) -> Element:
    """All its meshes as one."""
    gltf, name = gltf_in(track.prop.model), take_label(track.prop.name)
    model = graph.add(b"Model", name + NAME_END + b"Model", b"Mesh", [Element(b"Version", "I", [232])])
    model.set_property(property_element(b"InheritType", b"enum", "I", ALONG_PARENTS_AXES))
    model.set_property(property_element(b"DefaultAttributeIndex", b"int", "I", 0))
    tree, pieces, materials, count = read_tree(gltf), [], list[int](), 0
    worlds = tree.in_world()
    for node in shown_meshes(gltf, tree):
        mesh, linear = gltf.all("meshes")[gltf.all("nodes")[node]["mesh"]], worlds[node, :3, :3]
        for primitive in (Primitive(gltf, each) for each in mesh["primitives"] if "POSITION" in each["attributes"]):
            vertices = shaped_vertices(gltf, primitive, mesh.get("weights", [])) @ linear.T + worlds[node, :3, 3]
            faces, stated = (
                primitive.triangles(len(vertices))[:, :: int(np.copysign(1, np.linalg.det(linear)))],
                primitive.record,
            )
            a, b, c = vertices[faces.T]
            normals = np.cross(b - a, c - a).repeat(3, 0)
            if "NORMAL" in stated["attributes"]:
                normals = primitive.attribute("NORMAL")[faces.ravel()] @ np.linalg.pinv(linear)
            places = primitive.attribute("TEXCOORD_0") if "TEXCOORD_0" in stated["attributes"] else 0 * vertices[:, :2]
            materials += [each for each in [stated.get("material", -1)] if each not in materials]
            slots = np.full(len(faces), materials.index(stated.get("material", -1)))
            pieces.append((vertices, faces + count, unit(normals), places * [1, -1] + [0, 1], slots))
            count += len(vertices)
    graph.connect(_geometry(graph, name, *map(np.concatenate, zip(*pieces, strict=True))), id_of(model))
    for material in materials:
        graph.connect(
            _material(graph, gltf, gltf.all("materials")[material] if material >= 0 else {}, name), id_of(model)
        )
    return model


def _geometry(
    graph: ObjectGraph, name: bytes, vertices: Floats, faces: Ints, normals: Floats, places: Floats, slots: Ints
) -> Element:
    def layer(kind: bytes, mapping: bytes, reference: bytes, *arrays: Element) -> Element:
        header = {
            b"Name": b"UVMap" * (kind == b"UV"),
            b"MappingInformationType": mapping,
            b"ReferenceInformationType": reference,
        }
        children = [Element(b"Version", "I", [101]), *(Element(key, "S", [value]) for key, value in header.items())]
        return Element(b"LayerElement" + kind, "I", [0], [*children, *arrays])

    layers = [
        layer(b"Normal", b"ByPolygonVertex", b"Direct", array_element(b"Normals", "d", normals)),
        layer(
            b"UV",
            b"ByPolygonVertex",
            b"IndexToDirect",
            array_element(b"UV", "d", places),
            array_element(b"UVIndex", "i", faces),
        ),
        layer(b"Material", b"ByPolygon", b"IndexToDirect", array_element(b"Materials", "i", slots)),
    ]
    entries = [
        Element(b"LayerElement", children=[Element(b"Type", "S", [each.name]), Element(b"TypedIndex", "I", [0])])
        for each in layers
    ]
    children = [
        Element(b"GeometryVersion", "I", [124]),
        array_element(b"Vertices", "d", vertices),
        array_element(b"PolygonVertexIndex", "i", faces ^ [0, 0, -1]),  # a face's last corner has its bits flipped
        *layers,
        Element(b"Layer", "I", [0], [Element(b"Version", "I", [100]), *entries]),
    ]
    return graph.add(b"Geometry", name + NAME_END + b"Geometry", b"Mesh", children)


def _material(graph: ObjectGraph, gltf: Gltf, record: dict[str, Any], prop: bytes) -> Element:
    """With the properties that Blender's exporter would give it."""
    surface, name = record | record.get("pbrMetallicRoughness", {}), take_label(record.get("name", "")) or prop
    header = [Element(b"Version", "I", [102]), Element(b"ShadingModel", "S", [b"Phong"])]
    material = graph.add(b"Material", name + NAME_END + b"Material", b"", header)
    colours = {
        b"DiffuseColor": surface.get("baseColorFactor", [1] * 3),
        b"EmissiveColor": surface.get("emissiveFactor", [0] * 3),
    }
    for key, colour in colours.items():
        material.set_property(property_element(key, b"Color", "DDD", *map(float, colour[:3]), flags=b"A"))
    shininess = 100.0 * (1 - surface.get("roughnessFactor", 1)) ** 2
    amounts = {
        b"ReflectionFactor": surface.get("metallicFactor", int(bool(record))),
        b"Shininess": shininess,
        b"ShininessExponent": shininess,
    }
    for key, amount in amounts.items():
        material.set_property(property_element(key, b"Number", "D", float(amount), flags=b"A"))
    for slot, key in TEXTURE_SLOTS.items():
        source = gltf.all("textures")[surface[slot]["index"]].get("source") if slot in surface else None
        image = {} if source is None else gltf.all("images")[source]
        kind = image.get("mimeType") or image.get("uri", "").removeprefix("data:").partition(";")[0]
        if kind in PICTURE_SUFFIXES:
            data = gltf.view(image["bufferView"]) if "bufferView" in image else gltf.linked(image["uri"])
            graph.connect(
                _texture(graph, f"prop_{id_of(material)}_{source}{PICTURE_SUFFIXES[kind]}".encode(), bytes(data)),
                id_of(material),
                key,
            )
    return material


def _texture(graph: ObjectGraph, file: bytes, data: bytes) -> Element:
    def named(kind: bytes, spelling: bytes) -> list[Element]:
        return [
            Element(key, "S", [value])
            for key, value in {b"Type": kind, spelling: file, b"RelativeFilename": file}.items()
        ]

    video = graph.add(
        b"Video", file + NAME_END + b"Video", b"Clip", [*named(b"Clip", b"Filename"), Element(b"Content", "R", [data])]
    )
    texture = graph.add(b"Texture", file + NAME_END + b"Texture", b"", named(b"TextureVideoClip", b"FileName"))
    graph.connect(video, id_of(texture))
    return texture
