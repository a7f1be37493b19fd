"""Opening and saving a .blend. Its scripts are never run."""

import errno
import os
import shutil
from pathlib import Path

import bpy

from ....formats.atomic import atomic_write
from ....formats.options import READ_DEFAULTS, ReadOptions
from ..empties import replace_by_armature

SEEK_TABLE_END = bytes.fromhex("b1ea928f")  # of Zstandard's seek table, which closes a compressed .blend


def import_file(path: Path, options: ReadOptions = READ_DEFAULTS) -> None:
    bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
    if bpy.context.object and bpy.context.object.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.file.make_paths_absolute()  # a copy that is saved elsewhere must still find its textures
    if not any(thing.type == "ARMATURE" for thing in bpy.context.scene.objects):
        replace_by_armature(bpy.context.scene)


def export_file(armature: bpy.types.Object, path: Path) -> None:
    """The whole scene, with its paths as they are."""
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=True, relative_remap=False)
    with path.open("rb") as file:  # Blender reports success even if its last writes failed
        file.seek(max(0, file.seek(0, os.SEEK_END) - len(SEEK_TABLE_END)))
        if file.read() != SEEK_TABLE_END:
            raise OSError(errno.ENOSPC, "it was cut off, as on a full disk")


def keep_backup(path: Path) -> None:
    """Copy a file that is about to be replaced to its .blend1."""
    if path.is_file():
        with atomic_write(path.with_name(f"{path.name}1")) as draft:
            shutil.copy2(path, draft)
