"""A robot's mesh files as bytes that MuJoCo reads. What it does not read itself becomes an OBJ."""

import io
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...character import RetargetError, limits
from ...geometry.vectors import Floats

STL_FACE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
STL_START = 84  # bytes
MOST_STL_FACES = 200_000  # that MuJoCo reads
NO_ROBOT_EXTRA = 'A robot needs the robot extra: in a clone of RigSpace, run pip install ".[robot]".'
# By a COLLADA file's up axis, the turn of its points that has Z up.
TO_Z_UP = {"X_UP": [[0, 0, 1], [-1, 0, 0], [0, -1, 0]], "Y_UP": [[1, 0, 0], [0, 0, 1], [0, -1, 0]]}


class MeshFile(NamedTuple):
    ending: str
    content: bytes
    upright: bytes | None = None  # turned by its up axis, if it has one other than Z


def read_mesh(path: Path) -> MeshFile:
    try:
        ending, content = path.suffix.lower(), path.read_bytes()
    except OSError as error:
        raise RetargetError(f"'{path}' cannot be read ({error.strerror}): check that you may open it.") from error
    if content.startswith(b"version https://git-lfs"):
        raise RetargetError(f"'{path}' is only a Git LFS pointer to a mesh: run `git lfs pull` in its repository.")
    if ending == ".dae":
        corners, up = _collada_corners(path, content)
        return MeshFile(".obj", _as_obj(path, corners), _as_obj(path, corners @ TO_Z_UP[up]) if up in TO_Z_UP else None)
    if ending != ".stl":
        return MeshFile(ending, content)
    faces = int.from_bytes(content[STL_START - 4 : STL_START], "little")
    if len(content) != STL_START + faces * STL_FACE.itemsize:
        return MeshFile(".obj", _as_obj(path, _text_stl_corners(content)))
    if faces > MOST_STL_FACES:
        return MeshFile(
            ".obj", _as_obj(path, np.frombuffer(content, STL_FACE, offset=STL_START)["corners"].astype(float))
        )
    return MeshFile(ending, content)


def _text_stl_corners(content: bytes) -> Floats:
    try:
        return np.array(re.findall(rb"vertex\s+(\S+)\s+(\S+)\s+(\S+)", content), float).reshape(-1, 3, 3)
    except ValueError:
        return np.zeros((0, 3, 3))


def _collada_corners(path: Path, content: bytes) -> tuple[Floats, str]:
    """In metres, and the up axis that the file states."""
    try:
        import collada
    except ImportError as error:
        raise RetargetError(NO_ROBOT_EXTRA) from error
    try:
        # Materials and textures are often broken, and are not needed.
        file = collada.Collada(io.BytesIO(content), ignore=[collada.DaeError])
        parts = [part for geometry in file.scene.objects("geometry") for part in geometry.primitives()]
        parts = [part.triangleset() if hasattr(part, "triangleset") else part for part in parts if len(part)]
        corners = [part.vertex[part.vertex_index] for part in parts if part.vertex_index.shape[1:] == (3,)]
    except (collada.DaeError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise RetargetError(f"'{path}' is no COLLADA mesh that can be read: export it again, or as an STL.") from error
    return np.concatenate([np.zeros((0, 3, 3)), *corners]) * (file.assetInfo.unitmeter or 1), file.assetInfo.upaxis


def _as_obj(path: Path, corners: Floats) -> bytes:
    """From the (T, 3, 3) corners of triangles."""
    if not len(corners):
        raise RetargetError(f"'{path}' holds no mesh, or is cut off: copy or export it again.")
    limits.check_vertices(path.name, len(corners))
    rows = np.ascontiguousarray(corners.reshape(-1, 3), np.float32)
    _, firsts, numbers = np.unique(rows.view("V12").ravel(), return_index=True, return_inverse=True)
    vertices = b"v %.8g %.8g %.8g\n" * len(firsts) % tuple(rows[firsts].ravel().tolist())
    return vertices + b"f %d %d %d\n" * len(corners) % tuple((numbers + 1).tolist())
