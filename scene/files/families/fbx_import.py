"""FBX into Blender, with what its importers get wrong put right."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import bpy
import numpy as np

from ....character import RetargetError
from ....character.clip import UNSCALED
from ....formats.fbx.document.checks import check_fbx
from ....formats.fbx.document.objects import ObjectGraph, id_of, name_of
from ....formats.fbx.for_blender.copy import fit_for_blender
from ....formats.fbx.nodes.matching import BlenderNames
from ....formats.fbx.nodes.transforms import ALONG_PARENTS_AXES, COMPENSATED
from ....formats.fbx.nodes.tree import ModelTree
from ....formats.fbx.textures import ImageFile, find_images
from ....formats.options import READ_DEFAULTS, ReadOptions
from ...read.curves import read_keys
from ...versions import HAS_NEWER_FBX_IMPORTER, all_curves
from ...write.fcurves import retime_actions
from ...write.rigs.bones import editing_bones
from ..clips.fbx_names import name_actions
from ..export.contents import Feature, Item, note_import
from ..export.images import file_name
from ..export.materials import link_texture
from ..export.nodes import images_of, materials_of

OLDEST_FOR_PYTHON = 7100  # the version of the format that Blender's older importer needs
LEAST_KEYED_SHIFT = 1e-5  # of the skeleton's size
NAMED_PATH = re.compile(r'((?:pose\.bones|key_blocks)\[")(.*)("\]\.\w+)', re.DOTALL)
# Inputs of the Principled BSDF, by what the materials of Maya, 3ds Max and Arnold call them.
INPUT_PATTERNS = {
    "Base Color": r"diffuse(color)?$|base_?color|tex_color",
    "Normal": r"normal|norm_map",
    "Roughness": r"(\||tex_|specular)roughness",
    "Metallic": r"metal",
    "Emission Color": r"emissive|emissioncolor|emit_color",
}


def import_file(path: Path, options: ReadOptions = READ_DEFAULTS) -> None:
    with fit_for_blender(path, is_older_importer=not HAS_NEWER_FBX_IMPORTER) as fit:
        if HAS_NEWER_FBX_IMPORTER:
            _import_by_newer(fit.path)
        else:
            _import_by_older(fit.path)
    if fit.tree:
        name_actions(fit.tree.graph, _rigs())
    _mend_connections()
    _mend_invisible_materials()
    if fit.tree:
        _mend_inherited_scales(fit.tree)
        _link_unused_images(fit.tree.graph, path)


def _import_by_newer(path: Path) -> None:
    bpy.ops.wm.fbx_import(filepath=str(path), anim_offset=0)
    for curve in _curves():  # it puts a name into a path as it is, with any quotes
        named = NAMED_PATH.fullmatch(curve.data_path)
        if named and (escaped := bpy.utils.escape_identifier(named[2])) != named[2]:
            curve.data_path = named[1] + escaped + named[3]


def _import_by_older(path: Path) -> None:
    version = check_fbx(path)
    if version is None or version < OLDEST_FOR_PYTHON:
        kind = "ASCII FBX" if version is None else f"FBX {version / 1000:.1f}"
        raise RetargetError(f"'{path.name}' is {kind}, which needs Blender 4.5 or later: or export binary FBX 7.")
    bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    # It places keys by the rounded rate, and then sets the true one: 29.97 would play at 29.94.
    if (base := bpy.context.scene.render.fps_base) != 1:
        retime_actions(1 / base)


def _curves() -> Iterator[bpy.types.FCurve]:
    return (curve for action in bpy.data.actions for curve in all_curves(action))


def _rigs() -> list[bpy.types.Object]:
    return [thing for thing in bpy.context.scene.objects if thing.type == "ARMATURE"]


def _farthest_keys(channel: str, at_rest: float) -> dict[str, float]:
    """By data path, how far that channel's keys stray in any action."""
    found: dict[str, float] = defaultdict(float)
    for curve in _curves():
        if (path := curve.data_path).endswith(channel):
            found[path] = max(found[path], np.abs(read_keys(curve)[:, 1] - at_rest).max(initial=0))
    return found


def _mend_connections() -> None:
    """The importers connect each bone that rests on its parent's tail, and Blender then ignores its location keys."""
    shifts = _farthest_keys(".location", 0)
    for rig in [rig for rig in _rigs() if rig.visible_get()]:
        connected = [bone for bone in rig.pose.bones if bone.bone.use_connect]
        least = LEAST_KEYED_SHIFT * max((bone.tail_local.length for bone in rig.data.bones), default=0)
        if moving := [bone.name for bone in connected if shifts[bone.path_from_id("location")] > least]:
            with editing_bones(rig) as bones:
                for name in moving:
                    bones[name].use_connect = False


def _mend_inherited_scales(tree: ModelTree) -> None:
    """Below a bone that a take scales, each inherits as the file says. All others inherit in full, which is the same
    for them, and far quicker to play."""
    unusual = [node for node in tree.parents if tree.transforms[node].inherit_type != ALONG_PARENTS_AXES]
    if not unusual:
        return
    nodes, stretches = BlenderNames((node, tree.name(node)) for node in unusual), _farthest_keys(".scale", 1)
    for rig in _rigs():
        scaled, below_scaled = set(), set()
        for bone in rig.data.bones:
            posed, parent = rig.pose.bones[bone.name], bone.parent and bone.parent.name
            if max(stretches[posed.path_from_id("scale")], *(abs(each - 1) for each in posed.scale)) > UNSCALED:
                scaled.add(bone.name)
            if parent in scaled or parent in below_scaled:
                below_scaled.add(bone.name)
            types = [tree.transforms[node].inherit_type for node in nodes.find(bone.name)]
            if bone.name not in below_scaled or not types:
                bone.inherit_scale = "FULL"
            else:
                bone.inherit_scale = "NONE" if types[0] == COMPENSATED and parent in scaled else "ALIGNED"


def _mend_invisible_materials() -> None:
    """Writers disagree on what FBX's transparency factor means, and for some the importer makes everything clear."""
    nodes = [node for material in bpy.data.materials if material.node_tree for node in material.node_tree.nodes]
    alphas = [node.inputs["Alpha"] for node in nodes if node.type == "BSDF_PRINCIPLED"]
    plain = [alpha for alpha in alphas if not alpha.is_linked]
    if not any(alpha.default_value for alpha in plain):
        for alpha in plain:
            alpha.default_value = 1


def _link_unused_images(graph: ObjectGraph, path: Path) -> None:
    """The importers link only those in the slots that they know. What no input takes is noted, for a warning."""

    def unused(files: list[ImageFile]) -> list[ImageFile]:
        used = {file_name(image.filepath) for image in images_of(materials_of(bpy.data.objects))}
        return [file for file in files if file.name not in used]

    files = unused(find_images(graph, path))
    by_user = {user: file for file in files for user in file.users}
    for source, owner, slot in graph.property_links() if files else ():
        material = (
            bpy.data.materials.get(name_of(owner).decode(errors="replace")) if owner.name == b"Material" else None
        )
        inputs = [name for name, words in INPUT_PATTERNS.items() if re.search(words.encode(), slot, re.IGNORECASE)]
        texture = next(iter(graph.sources(id_of(source), b"Texture")), source)
        if material and inputs and texture in by_user:
            link_texture(material, inputs[0], _image_of(by_user[texture], path))
    if files := unused(files):
        note_import(Item(Feature.TEXTURE, Path(file.name).stem) for file in files)


def _image_of(file: ImageFile, path: Path) -> bpy.types.Image:
    if loaded := next((image for image in bpy.data.images if file_name(image.filepath) == file.name), None):
        return loaded
    image = bpy.data.images.new(file.name, 1, 1)
    image.filepath_raw = str(file.found or path.parent / file.name)
    if file.content:
        image.pack(data=file.content, data_len=len(file.content))
    image.source = "FILE"
    return image
