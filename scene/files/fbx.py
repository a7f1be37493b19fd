"""FBX into Blender, binary or ASCII, and binary FBX out of it."""

from pathlib import Path

import bpy

from ...character import RetargetError
from ...formats.fbx.checks import check_fbx
from ...formats.fbx.reading import fit_for_blender
from ..versions import HAS_FBX_TEXT_IMPORT

OLDEST_FOR_PYTHON = 7100  # the version of the format that Blender's Python importer needs


def import_file(path: Path) -> None:
    with fit_for_blender(path, as_binary=not HAS_FBX_TEXT_IMPORT) as fit:
        _import_as_it_is(fit)


def _import_as_it_is(path: Path) -> None:
    version = check_fbx(path)
    if version is not None and version >= OLDEST_FOR_PYTHON:
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    elif HAS_FBX_TEXT_IMPORT:
        bpy.ops.wm.fbx_import(filepath=str(path), anim_offset=0)
    else:
        kind = "ASCII FBX" if version is None else f"FBX {version / 1000:.1f}"
        raise RetargetError(f"'{path.name}' is {kind}, which needs Blender 4.5 or later: or export binary FBX 7.")
    _mend_invisible_materials()


def _mend_invisible_materials() -> None:
    """Writers disagree on what FBX's transparency factor means, and for some the importer makes everything clear."""
    nodes = [node for material in bpy.data.materials if material.node_tree for node in material.node_tree.nodes]
    alphas = [node.inputs["Alpha"] for node in nodes if node.type == "BSDF_PRINCIPLED"]
    plain = [alpha for alpha in alphas if not alpha.is_linked]
    if not any(alpha.default_value for alpha in plain):
        for alpha in plain:
            alpha.default_value = 1


def export_file(armature: bpy.types.Object, path: Path) -> None:
    bpy.context.scene.name = armature.animation_data.action.name  # the take is named after the scene
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=1e-6,  # at 0, every still object and shape key gets an action too
        path_mode="COPY",
        embed_textures=True,
    )
