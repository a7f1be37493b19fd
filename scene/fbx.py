"""Importing FBX, binary or ASCII. What the file claims is checked first."""

import re
import struct
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import bpy

from ..character import RetargetError, limits
from .versions import HAS_FBX_TEXT_IMPORT

MAGIC = b"Kaydara FBX Binary"
FIRST_NODE = 27  # bytes in
OLDEST_FOR_PYTHON, FIRST_WITH_WIDE_OFFSETS = 7100, 7500  # versions of the format
ITEM_BYTES = {b"b": 1, b"c": 1, b"i": 4, b"f": 4, b"l": 8, b"d": 8}  # by the letter of an array's kind
BEST_COMPRESSION = 1040  # zlib cannot do better
TEXT_ARRAY = re.compile(rb"^[ \t]*(\w+): *\*(\d{1,30})", re.MULTILINE)
TEXT_BONE = re.compile(rb'^[ \t]*Model:[^\n]*"LimbNode"', re.MULTILINE)
BONE = b"bone"  # stands for a bone among the names of arrays

Claim = tuple[bytes, int, bool]  # an array's name, its length, and whether the file has room for that


def import_fbx(path: Path) -> None:
    data = path.read_bytes()
    binary = data.startswith(MAGIC)
    if not binary and b"FBXHeaderExtension" not in data[:65536]:
        raise RetargetError(f"'{path.name}' is no FBX: export it again.")
    version = int.from_bytes(data[FIRST_NODE - 4 : FIRST_NODE], "little") if binary else 0
    try:
        _check(_binary_claims(data, version) if binary else _text_claims(data), path.name)
    except struct.error as error:
        raise RetargetError(f"'{path.name}' is cut off or damaged: copy or export it again.") from error

    if version >= OLDEST_FOR_PYTHON:
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    elif HAS_FBX_TEXT_IMPORT:
        bpy.ops.wm.fbx_import(filepath=str(path), anim_offset=0)
    else:
        kind = f"FBX {version / 1000:.1f}" if binary else "ASCII FBX"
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


def _check(claims: Iterator[Claim], name: str) -> None:
    totals: Counter[bytes] = Counter()
    for array, count, fits in claims:
        totals[array] += count
        limits.check_bones(name, totals[BONE])
        limits.check_vertices(name, totals[b"Vertices"] // 3)
        if array == b"KeyTime":
            limits.check_frames(name, count)
        if not fits:
            shown = re.sub(r"\W", "?", array.decode("latin-1"))
            raise RetargetError(
                f"'{name}' claims {count:,} entries of {shown}, which it does not hold: export it again."
            )


def _text_claims(data: bytes) -> Iterator[Claim]:
    yield BONE, len(TEXT_BONE.findall(data)), True
    shapes = re.compile(rb"\bIndexes: *\*\d+ *\{[^}]*\}\s*Vertices:")  # a shape key's are no more vertices
    for match in TEXT_ARRAY.finditer(shapes.sub(b"\nOffsets:", data)):
        yield match[1], int(match[2]), int(match[2]) < len(data)


def _binary_claims(data: bytes, version: int) -> Iterator[Claim]:
    """Steps from node to node without unpacking any array. Raises `struct.error` where that leads out of the file."""
    header = struct.Struct("<QQQB" if version >= FIRST_WITH_WIDE_OFFSETS else "<IIIB")
    at, outer_end, in_shape = FIRST_NODE, FIRST_NODE, False
    while True:
        end, count, size, name_length = header.unpack_from(data, at)
        if not end and at >= outer_end:  # the empty node that closes the file; others close a list of children
            return
        start = at + header.size + name_length
        if end > len(data) or (end and start + size > end) or count > size:
            raise struct.error("a node is larger than what holds it")
        name, kind = data[at + header.size : start], data[start : start + 1]
        at, outer_end = start + size, max(outer_end, end)
        if name == b"Geometry":
            in_shape = data.endswith(b"Shape", start, at)
        elif name == b"Model" and data.endswith(b"LimbNode", start, at):
            yield BONE, 1, True
        elif count and kind in ITEM_BYTES:
            items, compressed = struct.unpack_from("<II", data, start + 1)
            room = size * (BEST_COMPRESSION if compressed else 1)
            yield b"Offsets" if in_shape and name == b"Vertices" else name, items, items * ITEM_BYTES[kind] <= room
