"""Checking the up axis and the unit of a mesh from a file, against the character that is to walk or sit on it."""

from dataclasses import replace

import numpy as np

from ...character import RetargetError
from ...character.wording import advice
from ...geometry.vectors import Floats, cross, length
from ...rig_template.rig import Root
from .ground.levels import HIGHEST_STEP, STEEPEST
from .ground.terrain import Terrain
from .scenery import Scenery, WorldMesh

# By the axis that was assumed: the other one, and what takes rows of vertices to where that would have put them.
OTHER_UP = {
    "y": ("z", np.array([(1, 0, 0), (0, 0, -1), (0, 1, 0)])),
    "z": ("y", np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)])),
}
# Lengths are in leg lengths.
ROWS_UNDERFOOT = np.linspace(-0.5, 0.5, 8)
ABOUT_THE_FEET = np.stack(np.meshgrid(ROWS_UNDERFOOT, ROWS_UNDERFOOT), -1).reshape(-1, 2)
CLEARLY_MORE = 0.25  # of the places underfoot, or of an area
FLOOR_GAP = 0.03  # of a seat's height
TALL, WIDE = 12.0, 150.0  # one step in centimetres is so tall, and a doorway so wide
FINEST_EDGES = 5  # per cent of a mesh's


def settled(scenery: Scenery, root: Root) -> tuple[Scenery, tuple[str, ...]]:
    """With each mesh upright, and what to tell of that. One that may be in a smaller unit is refused."""
    meshes, told = {}, []
    for use, mesh in vars(scenery).items():
        if mesh and mesh.assumed_up:
            axis, turn = OTHER_UP[mesh.assumed_up]
            other = replace(mesh, vertices=mesh.vertices @ turn, assumed_up=None)
            if (_is_better_ground if use == "ground" else _is_better_seat)(other, mesh, root):
                mesh = other
                told.append(
                    f"'{mesh.name}' was read with {axis} up, as it would otherwise lie on its side"
                    + advice("if that is wrong, name the axis with {ground_up}")
                )
        if mesh and mesh.unit_from != "user":
            _check_unit(mesh, root, WIDE if use == "ground" else 0)
        meshes[use] = mesh
    return Scenery(**meshes), tuple(told)


def _is_better_ground(mesh: WorldMesh, usual: WorldMesh, root: Root) -> bool:
    """The character stands on it. Where that does not tell, more of it can be walked on."""
    own, other = (np.isfinite(_heights_underfoot(each, root)).mean() for each in (mesh, usual))
    if abs(own - other) > CLEARLY_MORE:
        return bool(own > other)
    return _walkable_area(mesh) > (1 + CLEARLY_MORE) * _walkable_area(usual)


def _is_better_seat(mesh: WorldMesh, usual: WorldMesh, root: Root) -> bool:
    """It stands on the character's floor."""
    own, other = (
        abs(heights.min() - root.position[2]) < FLOOR_GAP * np.ptp(heights)
        for heights in (mesh.vertices[:, 2], usual.vertices[:, 2])
    )
    return bool(own and not other)


def _heights_underfoot(mesh: WorldMesh, root: Root) -> Floats:
    """Of the surface about the character's feet; -inf where none is within a step of them."""
    vertices = root.from_world(mesh.vertices)
    # Only a triangle that reaches over a row and a column of the places can hold one. That spares indexing a scan.
    cells = np.searchsorted(ROWS_UNDERFOOT, vertices[:, :2].T).astype(np.int8)[:, mesh.triangles.T]
    holding = mesh.triangles[(cells.min(1) < cells.max(1)).all(0)]
    tops = Terrain(mesh.name, vertices, holding).top(ABOUT_THE_FEET, HIGHEST_STEP)
    return np.where(tops > -HIGHEST_STEP, tops, -np.inf)


def _edges(mesh: WorldMesh) -> Floats:
    """(2, T, 3) from each triangle's first corner."""
    return mesh.vertices[mesh.triangles.T[1:]] - mesh.vertices[mesh.triangles[:, 0]]


def _walkable_area(mesh: WorldMesh) -> float:
    normals = np.abs(cross(*_edges(mesh)))
    return float(normals[length(normals[:, :2]) < STEEPEST * normals[:, 2], 2].sum()) / 2


def _check_unit(mesh: WorldMesh, root: Root, widest: float) -> None:
    """A landscape is as large as a room in centimetres, so only the user can tell them apart.

    A file that states its unit is believed, unless it is level underfoot and nothing in it is as small as a leg.
    """
    spans = np.ptp(mesh.vertices, axis=0)
    if spans[2] < TALL * root.scale or spans.max() < widest * root.scale:
        return
    if mesh.unit_from == "file":
        heights = _heights_underfoot(mesh, root)
        is_uneven = np.isfinite(heights).all() and np.ptp(heights) > 1e-3
        if is_uneven or np.percentile(length(_edges(mesh)), FINEST_EDGES) < root.scale:
            return
    x, y, z = (f"{span:.4g}" for span in spans)
    raise RetargetError(
        f"'{mesh.name}' may be in centimetres or millimetres. It is {x} by {y}, and {z} high, beside a leg of "
        f"{root.scale:.2g}" + advice("give {ground_unit} cm or mm, or 1 if it is meant to be so large")
    )
