"""Custom properties, put where the exporters look for them, and their animation, which both exporters leave out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ....geometry.vectors import Floats
from ...read.curves import sample
from ...versions import active_curves
from .contents import Feature, Item
from .members import Members
from .nodes import materials_of
from .sampling import clip_range

OWN_PREFIX = "rigspace"
BLENDERS_OWN = {"cycles", "cycles_visibility", "cycles_curves", "glTF2ExportSettings", "_RNA_UI"}


@dataclass(frozen=True, eq=False)
class PropertyKeys:
    node: str  # the name of a bone or an object
    name: str
    values: Floats  # (F, N), on each frame of the clip


def gather_properties(members: Members) -> set[Item]:
    """A file has one node for a bone and its pose bone, and one for an armature and its object. Returns them all."""
    holders = [*members.written, *(mesh.data for mesh in members.of_type("MESH")), *materials_of(members.written)]
    for rig in members.of_type("ARMATURE"):
        _share(rig.data, rig)
        for bone in rig.pose.bones:
            _share(bone.bone, bone)
            holders += [bone, bone.bone]
    for holder in [*holders, *(rig.data for rig in members.of_type("ARMATURE")), bpy.context.scene]:
        for name in [name for name, value in holder.items() if not _is_data(holder, name, value)]:
            del holder[name]
    return {Item(Feature.PROPERTY, name) for holder in holders for name, _ in holder.items()}


def _share(data: Any, user: Any) -> None:
    for name, value in [*data.items(), *user.items()]:
        for holder in (data, user):
            if _is_data(holder, name, value) and name not in holder:
                holder[name] = value


def _is_data(holder: Any, name: str, value: Any) -> bool:
    """Not an add-on's settings, nor a pointer to something that stays behind."""
    is_setting = name in BLENDERS_OWN or name.startswith(OWN_PREFIX)
    is_setting |= name in holder.bl_rna.properties and holder.bl_rna.properties[name].is_runtime
    return not (is_setting or value is None or isinstance(value, bpy.types.ID))


def animated_properties(things: list[bpy.types.Object]) -> Iterator[PropertyKeys]:
    """Of these objects and their bones."""
    frames = clip_range()
    for thing in things:
        curves = {(curve.data_path, curve.array_index): curve for curve in active_curves(thing)}
        for holder in (thing, *(thing.pose.bones if thing.pose else ())):
            for name, value in holder.items():
                start = "" if holder == thing else holder.path_from_id()
                path = f'{start}["{bpy.utils.escape_identifier(name)}"]'
                size = len(value) if hasattr(value, "to_list") else 1
                if keyed := {i: curves[path, i] for i in range(size) if (path, i) in curves}:
                    values = np.tile(np.array(value, float), (len(frames), 1))
                    for i, curve in keyed.items():
                        values[:, i] = sample(curve, frames)
                    yield PropertyKeys(holder.name, name, values)
