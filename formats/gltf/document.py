"""The JSON of a glTF, GLB or VRM file, and checks of what it claims."""

import json
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ...character import RetargetError, limits

HEADER = struct.Struct("<4sIII4s")  # magic, version, the file's length, the first chunk's length and kind
COMPONENTS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}
NUMBERS_PER_VERTEX = 60  # its place, normal, weights, texture coordinates and triangles, with room for shapes and keys
Document = dict[str, Any]


def read_document(path: Path) -> Document:
    """The JSON of a text or a binary file."""
    with path.open("rb") as file:
        start = file.read(HEADER.size)
        if start.startswith(b"glTF") and len(start) == HEADER.size:
            _, version, whole, text_length, _ = HEADER.unpack(start)
            if version != 2:
                raise RetargetError(f"'{path.name}' is glTF {version}: export it as glTF 2.")
            if max(whole, text_length) > path.stat().st_size:
                raise RetargetError(f"'{path.name}' is cut off before its {whole:,} bytes: copy or export it again.")
            text = file.read(text_length)
        else:
            text = start + file.read()
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        where = f" (line {error.lineno}: {error.msg})" if isinstance(error, json.JSONDecodeError) else ""
        raise RetargetError(f"'{path.name}' is no glTF{where}: export it again.") from error
    if not isinstance(document, dict):
        raise RetargetError(f"'{path.name}' is no glTF: export it again.")
    return document


def check_document(document: Document, path: Path) -> None:
    """Refuse, before anything is allocated for it, a file that is too large or claims more than it holds."""
    with well_formed(path):
        _check_counts(document, path.name)
        _check_storage(document, path)
        _check_tree(document, path.name)


@contextmanager
def well_formed(path: Path) -> Iterator[None]:
    """For code that takes the document to be as the specification says."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError) as error:
        raise RetargetError(f"'{path.name}' has parts that are missing or malformed: export it again.") from error


def _check_counts(document: Document, name: str) -> None:
    counts = [accessor["count"] for accessor in document.get("accessors", [])]
    for skin in document.get("skins", []):
        limits.check_bones(name, len(skin["joints"]))
    parts = [part for mesh in document.get("meshes", []) for part in mesh["primitives"]]
    # The parts of a mesh may share one list of vertices.
    limits.check_vertices(name, sum(counts[i] for i in {part["attributes"].get("POSITION") for part in parts} - {None}))
    for animation in document.get("animations", []):
        limits.check_frames(name, max((counts[sampler["input"]] for sampler in animation["samplers"]), default=0))


def _check_storage(document: Document, path: Path) -> None:
    """An accessor may not claim more than is stored. One that is compressed, or all zeros, has only its claim."""
    views, allowance = document.get("bufferViews", []), NUMBERS_PER_VERTEX * limits.MOST_VERTICES
    for i, accessor in enumerate(document.get("accessors", [])):
        numbers = accessor["count"] * COMPONENTS[accessor["type"]]
        stored = views[accessor["bufferView"]]["byteLength"] if "bufferView" in accessor else numbers
        allowance -= numbers
        if not 0 <= numbers <= stored or allowance < 0:
            raise RetargetError(
                f"'{path.name}' claims {accessor['count']:,} entries in accessor {i}, which it cannot hold: "
                "export it again."
            )
    for buffer in document.get("buffers", []):
        if "uri" in buffer and not buffer["uri"].startswith("data:"):
            data = path.parent / unquote(buffer["uri"])
            if not data.is_file() or data.stat().st_size < buffer["byteLength"]:
                raise RetargetError(
                    f"'{path.name}' needs '{data.name}', which is missing or cut off: put it beside it."
                )


def _check_tree(document: Document, name: str) -> None:
    nodes = document.get("nodes", [])
    children = [child for node in nodes for child in node.get("children", [])]
    reached = list(set(range(len(nodes))) - set(children))
    if len(set(children)) == len(children):
        for node in reached:  # which grows as it is read
            reached += nodes[node].get("children", [])
    if len(reached) != len(nodes):
        raise RetargetError(f"'{name}' has a node that is its own ancestor, or has two parents: export it again.")


def side_files(path: Path) -> list[Path]:
    """The files that hold its buffers and images. What is wrong with it is for its reader to say."""
    with suppress(RetargetError, OSError, TypeError, AttributeError):
        document = read_document(path)
        uris = [each.get("uri") for kind in ("buffers", "images") for each in document.get(kind, [])]
        return [path.parent / unquote(uri) for uri in uris if uri and not uri.startswith("data:")]
    return []
