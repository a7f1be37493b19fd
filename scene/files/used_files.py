"""The other files that an open file draws on, such as its textures and its linked libraries."""

import os
from contextlib import suppress
from pathlib import Path

import bpy

from ...formats.kinds import kind_of


def used_files(path: Path) -> list[str]:
    """Of the file that was just opened, missing ones too. What would move with it is given from its folder.

    A kind that lists its `side_files` needs no Blender for that, and gets none here.
    """
    kind = kind_of(path)
    if kind.side_files or not kind.has_meshes:
        return []
    places = set()
    for written, absolute in zip(bpy.utils.blend_paths(), bpy.utils.blend_paths(absolute=True), strict=True):
        place = absolute
        if written.startswith("//") or not kind.is_scene:  # an importer looks beside the file first
            with suppress(ValueError):  # on another drive
                place = os.path.relpath(absolute, path.absolute().parent)
        places.add(Path(place).as_posix())
    return sorted(places)
