"""Opening and saving a .blend. Its scripts are never run."""

from pathlib import Path

import bpy


def import_file(path: Path) -> None:
    bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
    if bpy.context.object and bpy.context.object.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


def export_file(armature: bpy.types.Object, path: Path) -> None:
    if bpy.data.filepath:  # the copy lies elsewhere, and must still find its textures
        bpy.ops.file.make_paths_absolute()
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=True, relative_remap=False)
