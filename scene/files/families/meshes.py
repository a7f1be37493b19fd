"""OBJ, STL and PLY into Blender. They hold only meshes, and state no up axis."""

import re
from pathlib import Path

import bpy

from ....character import RetargetError
from ....formats.kinds import kind_of
from ....formats.options import READ_DEFAULTS, ReadOptions
from ..export.contents import note_import

STL_HEADER, STL_TRIANGLE = 84, 50  # bytes
LONGEST_HEADER = 1 << 16  # bytes


def import_file(path: Path, options: ReadOptions = READ_DEFAULTS) -> None:
    """The importers read a file that is cut off without a word, so it is held to what it states."""
    kind, up = path.suffix.lower().removeprefix("."), options.up or kind_of(path).usual_up
    assert up
    if kind == "stl":
        _check_stl(path)
    if kind == "obj":
        note_import([], _missing_materials(path))
    stated = _ply_faces(path) if kind == "ply" else 0
    axes = {"up_axis": up.upper().replace("-", "NEGATIVE_"), "forward_axis": "NEGATIVE_Z" if "y" in up else "Y"}
    getattr(bpy.ops.wm, f"{kind}_import")(filepath=str(path), **axes)
    if (read := sum(len(mesh.polygons) for mesh in bpy.data.meshes)) < stated:
        told = f"'{path.name}' states {stated:,} faces, and only {read:,} are sound: if it has holes, export it again."
        note_import([], [told])


def _missing_materials(path: Path) -> list[str]:
    """The importer also tries the file's own name."""
    named = re.search(rb'^mtllib +"?(.+?)"?\s*$', _start_of(path), re.MULTILINE)
    name = named[1].decode(errors="replace") if named else ""
    if not name or (path.parent / name).exists() or path.with_suffix(".mtl").exists():
        return []
    return [f"'{path.name}' needs '{name}' for its materials, which is missing: put it beside it."]


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(LONGEST_HEADER)


def _check_stl(path: Path) -> None:
    data = path.read_bytes()
    binary_size = STL_HEADER + STL_TRIANGLE * int.from_bytes(data[STL_HEADER - 4 : STL_HEADER], "little")
    if len(data) < binary_size and b"endsolid" not in data[-1024:].lower():
        raise RetargetError(f"'{path.name}' is cut off, or is no STL: copy or export it again.")


def _ply_faces(path: Path) -> int:
    """How many its header states. The importer crashes on one whose lines have no line feed."""
    start = _start_of(path)
    if not re.search(rb"\nend_header\r?\n", start):
        raise RetargetError(f"'{path.name}' has no PLY header that Blender can read: export it again.")
    stated = re.search(rb"\nelement face (\d+)", start)
    return int(stated[1]) if stated else 0
