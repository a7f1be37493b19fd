"""FBX into Blender, binary or ASCII, and binary FBX out of it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import bpy
import numpy as np

from ....character.clip import Properties, Property
from ....formats.animation import NodeTree
from ....formats.fbx.document import binary
from ....formats.fbx.document.elements import Element
from ....formats.fbx.document.objects import SCENE_ID, ObjectGraph, name_of
from ....formats.fbx.nodes.transforms import ROTATION, SCALING, TRANSLATION
from ....formats.fbx.nodes.tree import ModelTree
from ....formats.fbx.reading import read_fbx
from ....formats.fbx.takes.properties import VISIBILITY, key_for
from ....formats.fbx.textures import remove_absolute_paths
from ....geometry.vectors import Floats
from ..clips.animations import Placing, WrittenNodes
from ..export.contents import Feature, Item, textures_named
from ..export.images import file_name
from ..export.material_keys import InputKeys
from ..export.materials import wire_for_fbx
from .fbx_import import import_file as import_file

FBX_PROPERTIES = {
    "Base Color": b"DiffuseColor",
    "Metallic": b"ReflectionFactor",
    "Emission Color": b"EmissiveColor",
    "Emission Strength": b"EmissiveFactor",
}


def _property_links(graph: ObjectGraph) -> Iterator[tuple[Element, Element, str]]:
    """With the properties' names as text."""
    return ((source, owner, name.decode(errors="replace")) for source, owner, name in graph.property_links())


def _name(thing: Element) -> str:
    return name_of(thing).decode(errors="replace")


def _file_of(thing: Element) -> str:
    """Of a texture or a video."""
    path = thing.find(b"RelativeFilename").text() or thing.find(b"FileName").text()
    return file_name(path.decode(errors="replace"))


def export_file(armature: bpy.types.Object, path: Path) -> None:
    wire_for_fbx(bpy.context.selected_objects)
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        use_selection=True,
        use_custom_props=True,
        add_leaf_bones=False,
        bake_anim=False,
        mesh_smooth_type="FACE",  # Unreal warns of a mesh without smoothing groups
        path_mode="COPY",
        embed_textures=True,
    )
    _finish(path)


def _finish(path: Path) -> None:
    """What the exporter has no option for."""
    file = read_fbx(path)
    graph = ObjectGraph(file.root)
    with_paths = [file.root.find(b"FBXHeaderExtension"), *graph.of_class(b"Texture"), *graph.of_class(b"Video")]
    remove_absolute_paths(Element(b"", children=with_paths))
    for link in file.root.find(b"Connections").children:
        if link.text(3) == b"EmissiveFactor":  # where `wire_for_fbx` puts an occlusion texture
            link.values[3] = b"AmbientColor"
    path.write_bytes(binary.encode(file))


def written_nodes(armature: bpy.types.Object, path: Path) -> WrittenNodes:
    """The exporter uses no pivots, so a node's own transform is all there is to it."""
    models = ModelTree(ObjectGraph(read_fbx(path, hollow=(b"Geometry", b"Video")).root))
    ids, units = list(models.parents), bpy.context.scene.unit_settings
    number = {SCENE_ID: -1} | {each: node for node, each in enumerate(ids)}
    names = [_name(models.graph.by_id[each]) for each in ids]
    to_world = np.eye(4)
    to_world[:3, :3] = models.to_world
    places, turns, scales = map(np.array, zip(*(models.transforms[each].default for each in ids), strict=True))
    tree = NodeTree(np.array([number[models.parents[each]] for each in ids]), places, turns, scales, to_world)
    limbs = [node for node, each in enumerate(ids) if models.is_limb(each)]
    holders = {node: next(above for above in tree.above(node) if above not in limbs) for node in limbs}

    def placing_keys(node: int, placing: Placing) -> Properties:
        angles = None if placing.rotations is None else models.transforms[ids[node]].angles_for(placing.rotations)
        parts = {TRANSLATION: placing.translations, ROTATION: angles, SCALING: placing.scales}
        return {key_for(models.graph.by_id[ids[node]], part): each for part, each in parts.items() if each is not None}

    def custom_keys(node: int, name: str, values: Floats) -> Properties:
        model = models.graph.by_id[ids[node]]
        fits = name.encode() in model.properties and values.shape[1] in (1, 3)
        return {key_for(model, name.encode()): values} if fits else {}

    def visibility_key(node: int) -> Property:
        return key_for(models.graph.by_id[ids[node]], VISIBILITY)

    bones = {node: names[node] for node in limbs if names[holders[node]] == armature.name}
    unit = 1.0 if units.system == "NONE" else units.scale_length
    return WrittenNodes(
        tree,
        names,
        bones,
        unit,
        placing_keys,
        custom_keys,
        visibility_key,
        partial(_material_keys, models.graph),
        armature.name,
    )


def _material_keys(graph: ObjectGraph, name: str, inputs: InputKeys) -> Properties:
    """On the properties that the exporter writes these inputs to."""
    values: dict[bytes, Floats] = {
        FBX_PROPERTIES[each]: table for each, table in inputs.items() if each in FBX_PROPERTIES
    }
    if "Alpha" in inputs:
        values[b"TransparencyFactor"] = 1.0 - inputs["Alpha"]
    if "Roughness" in inputs:
        values[b"ShininessExponent"] = 100 * np.square(1.0 - inputs["Roughness"])
    materials = [material for material in graph.of_class(b"Material") if _name(material) == name]
    return {key_for(material, each): table for material in materials for each, table in values.items()}


def file_contents(path: Path) -> set[Item]:
    graph = ObjectGraph(read_fbx(path).root)
    videos = [video for video in graph.of_class(b"Video") if video.find(b"Content").text()]
    items = textures_named(Path(_file_of(video)).stem for video in videos)
    items |= {Item(Feature.MESH, _name(model)) for model in graph.of_class(b"Model", b"Mesh")}
    items |= {Item(Feature.SHAPE_KEY, _name(shape)) for shape in graph.of_class(b"Geometry", b"Shape")}
    custom = [name for thing in graph.by_id.values() for name, each in thing.properties.items() if b"U" in each.text(3)]
    items |= {Item(Feature.PROPERTY, name.decode()) for name in custom}
    animated = [name for source, _, name in _property_links(graph) if source.name == b"AnimationCurveNode"]
    return items | {Item(Feature.PROPERTY_KEYS, name) for name in animated}
