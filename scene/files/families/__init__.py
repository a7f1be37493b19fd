"""One module for each family of `formats.kinds`, which takes its files into Blender and out again."""

import importlib
from pathlib import Path
from typing import Protocol, cast

import bpy

from ....formats.kinds import kind_of
from ....formats.options import ReadOptions
from ..clips.animations import WrittenNodes
from ..export.contents import Item


class Family(Protocol):
    """What each such module has."""

    def import_file(self, path: Path, options: ReadOptions) -> None:
        """Into the scene, which is empty."""


class Converter(Family, Protocol):
    """A family whose files hold meshes. Blender writes the character, and our own writer adds the clips."""

    def export_file(self, armature: bpy.types.Object, path: Path) -> None:
        """The selected objects, which `export.flattening` has made plain and put at rest. It may change them."""

    def written_nodes(self, armature: bpy.types.Object, path: Path) -> WrittenNodes:
        """Of the file that it has just written."""

    def file_contents(self, path: Path) -> set[Item]:
        """Of that file, with its clips."""


def converter_of(path: Path) -> Converter:
    return cast(Converter, family_of(path))


def family_of(path: Path) -> Family:
    return cast(Family, importlib.import_module(f".{kind_of(path).family}", __package__))
