"""Taking out of a scene what a file for someone else should not tell: the user's folders, and their other work."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

import bpy

from ...versions import property_groups
from .contents import Feature, Item
from .images import file_name, pack
from .members import needed_by

INTERFACE = (bpy.types.WindowManager, bpy.types.WorkSpace, bpy.types.Screen)
# The parts of a data-block, and of those parts, that may have a path of their own.
PATH_HOLDERS = (
    *("render", "bake", "exporters", "modifiers", "bakes", "domain_settings", "point_cache", "particle_systems"),
    *("node_tree", "nodes", "packed_files", "layers", "proxy", "library_weak_reference"),
)
ONLY_REMEMBER = (bpy.types.ImagePackedFile, bpy.types.LibraryWeakReference)  # where something came from


def keep_one_scene() -> None:
    """Remove all data that the open scene does not use, and the texts that none of its objects does."""
    scene = bpy.context.scene
    scene.sequence_editor_clear()
    needed = {block for block in needed_by([scene]) if not isinstance(block, bpy.types.Text)}
    needed |= needed_by(scene.objects)
    needed -= {each for each in bpy.data.collections if not each.all_objects and each.users <= 1}
    # Rigify's panel is a text that older rigs name only by their mark.
    marks = [str(data["rig_id"]) for data in bpy.data.armatures if data in needed and data.get("rig_id")]
    needed |= {text for text in bpy.data.texts if any(f'rig_id = "{mark}"' in text.as_string() for mark in marks)}
    owned = (*INTERFACE, bpy.types.Key)  # shape keys go with their mesh
    bpy.data.batch_remove([each for each in bpy.data.user_map() if each not in needed and not isinstance(each, owned)])


def pack_files(folder: Path) -> set[Item]:
    """Pack what can be, and leave no absolute path. Returns the files that stay outside, as seen from `folder`."""
    for image in bpy.data.images:
        pack(image)
    for block in (*bpy.data.fonts, *bpy.data.sounds):
        if not block.packed_file and block.filepath != "<builtin>":
            with suppress(RuntimeError):  # it is missing, and is reported as that
                block.pack()
    outside = set()
    for block in bpy.data.user_map():
        for holder, name in _path_properties(block):
            path = getattr(holder, name)
            source = Path(bpy.path.abspath(path))
            is_read = not (isinstance(block, bpy.types.Scene | bpy.types.Collection) or _is_packed(holder))
            short = file_name(path)
            if is_read and source.exists():
                with suppress(ValueError):  # it is on another drive
                    short = os.path.relpath(source, folder)
                outside.add(Item(Feature.OUTSIDE, source.name))
            elif is_read and holder == block:
                outside.add(Item(Feature.MISSING, short))
            _overwrite(holder, name, "//" if path.endswith(("/", "\\")) and not is_read else f"//{short}")
    return outside


def _is_packed(holder: Any) -> bool:
    made_here = getattr(holder, "source", "") in {"GENERATED", "VIEWER"}
    return made_here or isinstance(holder, ONLY_REMEMBER) or bool(getattr(holder, "packed_file", None))


def _path_properties(holder: Any) -> Iterator[tuple[Any, str]]:
    """Each that is set, with what has it."""
    for each in holder.bl_rna.properties:
        name = each.identifier
        if each.type == "STRING" and each.subtype in {"FILE_PATH", "DIR_PATH"} and not each.is_readonly:
            reloads = isinstance(holder, bpy.types.Image) and name == "filepath"  # `filepath_raw` is the same path
            if getattr(holder, name) not in {"", "<builtin>"} and not reloads and name != "id_name":
                yield holder, name
        elif name in PATH_HOLDERS and each.type in {"POINTER", "COLLECTION"} and (inner := getattr(holder, name)):
            for part in inner if each.type == "COLLECTION" else [inner]:
                if not isinstance(part, bpy.types.ID) or part.is_embedded_data:
                    yield from _path_properties(part)


def _overwrite(holder: Any, name: str, path: str) -> None:
    """Blender saves a path's whole buffer, with the end of any longer path that was in it."""
    if room := holder.bl_rna.properties[name].length_max:
        setattr(holder, name, "_" * (room - 1))
    setattr(holder, name, path)


def shorten_paths_in_properties() -> None:
    """Importers and add-ons note in custom properties where things came from. Only the file's name stays."""
    bones = [bone for rig in bpy.data.objects if rig.pose for each in rig.pose.bones for bone in (each, each.bone)]
    for holder in (*(block for block in bpy.data.user_map() if not block.library), *bones):
        for group in property_groups(holder):
            _shorten_in(group)


def _shorten_in(group: Any) -> None:
    for name, value in list(group.items()):
        if isinstance(value, str) and _is_absolute(value):
            group[name] = file_name(value)
        for inner in value if isinstance(value, list) else [value]:
            if hasattr(inner, "to_dict"):
                _shorten_in(inner)


def _is_absolute(text: str) -> bool:
    """An engine's name for an asset, such as /Game/Hero, is no path of this machine."""
    if "\n" in text or text.startswith("//"):
        return False
    parts = PureWindowsPath(text).parts
    return PureWindowsPath(text).is_absolute() or (text[:1] == "/" and len(parts) > 2 and Path("/", parts[1]).is_dir())
