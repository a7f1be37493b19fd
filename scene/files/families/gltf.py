"""glTF, GLB and VRM into Blender, and GLB out of it. What the importer misplaces is mended."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

from ....character.clip import Properties, Property
from ....formats.gltf.cast import find_characters
from ....formats.gltf.document import Document, check_document, read_document
from ....formats.gltf.for_blender import fit_for_blender
from ....formats.gltf.output.channels import VISIBLE
from ....formats.gltf.output.packing import GlbBuilder
from ....formats.gltf.sampling import POINTER
from ....formats.gltf.skeleton import node_name, to_xyzw
from ....formats.gltf.storage import open_gltf
from ....formats.options import READ_DEFAULTS, ReadOptions
from ....geometry.vectors import Floats
from ...bones.bone_maps import keep_vrm_roles
from ...read.timing import set_scene_fps
from ..clips.animations import Placing, WrittenNodes
from ..export.contents import Feature, Item, note_import, textures_named
from ..export.images import to_png
from ..export.material_keys import InputKeys
from ..export.materials import wire_for_gltf
from ..export.nodes import images_of, materials_of, used_nodes

IMPORT_FPS = 30  # glTF has no frame rate: its keys are in seconds
COPYRIGHT = "copyright"  # a custom property of an armature, which every kind with meshes can hold
VRM_LICENCE = "vrm_licence"  # and another, with the JSON of a VRM's authors and terms of use
# These say how data is stored, or become objects and nodes that every exporter writes.
IMPORTED_EXTENSIONS = (
    *("KHR_draco_mesh_compression", "KHR_mesh_quantization", "EXT_meshopt_compression", "KHR_meshopt_compression"),
    *("KHR_texture_basisu", "EXT_texture_webp", "KHR_texture_transform", "KHR_materials_emissive_strength"),
    *("KHR_lights_punctual", "EXT_mesh_gpu_instancing", POINTER),
)
VRM_PARTS = {
    "humanoid table": ("humanoid",),
    "expressions": ("blendShapeMaster", "expressions"),
    "gaze and first-person settings": ("firstPerson", "lookAt"),
    "spring bones": ("secondaryAnimation", "VRMC_springBone"),
    "MToon shading": ("materialProperties", "VRMC_materials_mtoon"),
    "constraints": ("VRMC_node_constraint",),
}


def import_file(path: Path, options: ReadOptions = READ_DEFAULTS) -> None:
    document = read_document(path)
    check_document(document, path)
    set_scene_fps(bpy.context.scene, IMPORT_FPS)
    with tempfile.TemporaryDirectory() as folder:
        readable, warnings = fit_for_blender(path, Path(folder, f"{path.stem}.glb"), to_png)
        bpy.ops.import_scene.gltf(filepath=str(readable), disable_bone_shape=True, guess_original_bind_pose=False)
    for armature in bpy.data.armatures:  # which also tells that its rest pose is no guess of the importer's
        armature.relation_line_position = "TAIL"
    _mend_bone_children()
    keep_vrm_roles(document)
    terms = _vrm_of(document).get("meta")
    notices = {
        COPYRIGHT: document.get("asset", {}).get("copyright"),
        VRM_LICENCE: terms and json.dumps(terms, ensure_ascii=False),
    }
    for armature in (thing for thing in bpy.data.objects if thing.type == "ARMATURE"):
        for name, text in notices.items():
            if text:
                armature[name] = str(text)
    note_import(_extensions(document), warnings)


def _mend_bone_children() -> None:
    """What hangs from a bone hangs from its tail. The importer allows for that, but then divides the bone's length by
    the armature's scale, which shifts every such object along its bone."""
    for thing in bpy.data.objects:
        if thing.parent and thing.parent_type == "BONE":
            missing = thing.parent.data.bones[thing.parent_bone].length * (max(thing.parent.scale) - 1)
            thing.matrix_parent_inverse = Matrix.Translation((0, missing, 0))


def _extensions(document: Document) -> Iterator[Item]:
    """What its extensions hold beyond the meshes and the bones."""
    at_top = document.get("extensions", {})
    names = {*document.get("extensionsUsed", []), *at_top}.difference(IMPORTED_EXTENSIONS)
    sections = {name for name, value in _vrm_of(document).items() if _says_something(value)}
    for words, marks in VRM_PARTS.items():
        if (names | sections).intersection(marks):
            yield Item(Feature.VRM, words)
    for name in names.difference(["VRM", "VRMC_vrm"], *VRM_PARTS.values()):
        yield Item(Feature.MATERIAL_EXTENSION if name.startswith("KHR_materials_") else Feature.EXTENSION, name)


def _vrm_of(document: Document) -> Document:
    at_top = document.get("extensions", {})
    vrm = at_top.get("VRMC_vrm") or at_top.get("VRM")
    return vrm if isinstance(vrm, dict) else {}


def _says_something(value: object) -> bool:
    """Writers of VRM leave empty lists for what a character lacks."""
    return any(map(_says_something, value.values())) if isinstance(value, dict) else bool(value)


def export_file(armature: bpy.types.Object, path: Path) -> None:
    things = bpy.context.selected_objects
    materials = materials_of(things)
    wire_for_gltf(things)
    for image in images_of(materials):
        if image.packed_file and image.source != "TILED":
            # On Windows the exporter takes `//skin.png` for a server, and so finds no file to name the image after.
            image.filepath_raw = image.filepath_raw.removeprefix("//")
    _scale_by_a_parent(armature)
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB",
        use_active_scene=True,
        use_selection=True,
        export_animations=False,
        export_all_influences=True,
        export_tangents=any(node.type == "NORMAL_MAP" for each in materials for node in used_nodes(each)),
        export_extras=True,
        export_cameras=True,
        export_lights=True,
        export_copyright=str(armature.get(COPYRIGHT, "")),
    )
    _lift_skinned_meshes(path)


def _lift_skinned_meshes(path: Path) -> None:
    """Only its joints move a skinned mesh, so glTF wants its node at the top. One that carries others has to stay."""
    glb = GlbBuilder(open_gltf(path))
    nodes, tops = glb.document["nodes"], glb.document["scenes"][glb.document.get("scene", 0)]["nodes"]
    skinned = [number for number, node in enumerate(nodes) if "skin" in node and "children" not in node]
    for node in nodes:
        if children := [child for child in node.pop("children", []) if child not in skinned]:
            node["children"] = children
    for number in skinned:
        for part in ("translation", "rotation", "scale", "matrix"):
            nodes[number].pop(part, None)
    tops += [number for number in skinned if number not in tops]
    glb.write(lifted := path.with_name(f"lifted {path.name}"))
    lifted.replace(path)


def written_nodes(armature: bpy.types.Object, path: Path) -> WrittenNodes:
    gltf = open_gltf(path)
    bones, nodes = find_characters(gltf)[0], gltf.all("nodes")

    def placing_keys(node: int, placing: Placing) -> Properties:
        rotations = None if placing.rotations is None else to_xyzw(placing.rotations)
        parts = {"translation": placing.translations, "rotation": rotations, "scale": placing.scales}
        return {Property("gltf", "", f"/nodes/{node}/{part}"): each for part, each in parts.items() if each is not None}

    def custom_keys(node: int, name: str, values: Floats) -> Properties:
        fits = name in nodes[node].get("extras", {}) and values.shape[1] <= 4
        return {Property("gltf", "", f"/nodes/{node}/extras/{_escaped(name)}"): values} if fits else {}

    def visibility_key(node: int) -> Property:
        return Property("gltf", "", f"/nodes/{node}{VISIBLE}")

    names = [node_name(gltf, node) for node in range(len(nodes))]
    skeleton = dict(zip(bones.nodes.tolist(), bones.names, strict=True))
    return WrittenNodes(
        bones.tree,
        names,
        skeleton,
        1.0,
        placing_keys,
        custom_keys,
        visibility_key,
        partial(_material_keys, gltf.document),
        bones.name,
    )


def _material_keys(document: Document, name: str, inputs: InputKeys) -> Properties:
    found: Properties = {}
    for number, material in enumerate(document.get("materials", [])):
        if material.get("name") != name:
            continue
        factors = {f"{each.lower()}Factor": inputs[each] for each in ("Roughness", "Metallic") if each in inputs}
        if given := [inputs[each] for each in ("Base Color", "Alpha") if each in inputs]:
            stated = material.get("pbrMetallicRoughness", {}).get("baseColorFactor", [1.0] * 4)
            held = np.tile(stated, (len(given[0]), 1))
            colour, alpha = inputs.get("Base Color", held[:, :3]), inputs.get("Alpha", held[:, 3:])
            factors["baseColorFactor"] = np.hstack([colour, alpha])
        values = {f"pbrMetallicRoughness/{factor}": np.clip(table, 0, 1) for factor, table in factors.items()}
        if "Emission Color" in inputs:
            values["emissiveFactor"] = np.clip(inputs["Emission Color"], 0, 1)
            strength = np.maximum(inputs["Emission Strength"], 0)
            values["extensions/KHR_materials_emissive_strength/emissiveStrength"] = strength
        found |= {Property("gltf", "", f"/materials/{number}/{path}"): table for path, table in values.items()}
    return found


def _escaped(name: str) -> str:
    """For a JSON pointer."""
    return name.replace("~", "~0").replace("/", "~1")


def _scale_by_a_parent(armature: bpy.types.Object) -> None:
    """Blender's importer misplaces what hangs from the bones of a scaled armature, but not under a scaled parent."""
    if abs(max(armature.scale) - 1) < 1e-5 or not any(child.parent_type == "BONE" for child in armature.children):
        return
    holder = bpy.data.objects.new(f"{armature.name} scale", None)
    bpy.context.scene.collection.objects.link(holder)
    holder.select_set(True)
    holder.parent = armature.parent
    holder.matrix_world = armature.matrix_world
    armature.parent, armature.parent_type = holder, "OBJECT"
    armature.matrix_parent_inverse = armature.matrix_basis = Matrix()
    bpy.context.view_layer.update()


def file_contents(path: Path) -> set[Item]:
    document = read_document(path)
    nodes, meshes = document.get("nodes", []), document.get("meshes", [])
    items = {*_extensions(document), *textures_named(image.get("name", "") for image in document.get("images", []))}
    items |= {Item(Feature.MESH, node["name"]) for node in nodes if "mesh" in node}
    items |= {
        Item(Feature.SHAPE_KEY, name) for mesh in meshes for name in mesh.get("extras", {}).get("targetNames", [])
    }
    extras = {name for each in (*nodes, *meshes, *document.get("materials", [])) for name in each.get("extras", {})}
    targets = [channel["target"] for clip in document.get("animations", []) for channel in clip["channels"]]
    animated = {each["extensions"][POINTER]["pointer"].rpartition("/")[2] for each in targets if "extensions" in each}
    items |= {Item(Feature.PROPERTY_KEYS, name) for name in extras if _escaped(name) in animated}
    return items | {Item(Feature.PROPERTY, name) for name in extras}
