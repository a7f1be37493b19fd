"""The props of a file that Blender has opened, each with a model that needs the scene no longer."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy

from ...character.props import Prop
from ..write.props import copy_of, remove_props
from .export.materials import wire_for_gltf

MOST_MODELS = 16
_models: dict[tuple[int, str], bytes] = {}  # a file's clips share their props


def with_model(prop: Prop) -> Prop:
    key = bpy.data.objects[prop.piece.mesh if prop.piece else prop.name].session_uid, prop.name
    if key not in _models:
        if len(_models) >= MOST_MODELS:
            _models.clear()
        _models[key] = _model(copy_of(prop))
    return replace(prop, model=_models[key])


def _model(top: bpy.types.Object) -> bytes:
    things = [each for each in (top, *top.children_recursive) if each == top or not each.hide_render]
    for thing in things:
        bpy.context.scene.collection.objects.link(thing)
    bpy.context.view_layer.update()
    for thing in bpy.context.view_layer.objects:
        thing.select_set(thing in things)
    try:
        wire_for_gltf(things)
        with TemporaryDirectory() as folder:
            path = Path(folder, "prop.glb")
            how = {"use_active_scene": True, "use_selection": True, "export_apply": True, "export_animations": False}
            bpy.ops.export_scene.gltf(filepath=str(path), export_format="GLB", **how)
            return path.read_bytes()
    finally:
        remove_props([top])
