"""Closed surfaces drawn through a row of cross-sections."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator

from ..geometry.vectors import Floats, Ints, cross, dot

Section = tuple[float, ...]
Loft = tuple[Floats, Ints]  # (V, 3) vertices and (T, 3) triangles


def loft(sections: Sequence[Section] | Floats, axes: ArrayLike, outline: Floats, steps: int = 2) -> Loft:
    """A capped tube with outward normals.

    Each row of `sections` is (position along, centre u, centre v, radius u, radius v), in the frame whose rows are
    the three `axes`. Each gap is cut into `steps`, on a curve that never overshoots the sections.
    """
    rows = np.asarray(sections, float)
    rows = PchipInterpolator(np.arange(len(rows)), rows)(np.linspace(0, len(rows) - 1, (len(rows) - 1) * steps + 1))
    across = rows[:, None, 1:3] + rows[:, None, 3:5] * outline
    along = np.broadcast_to(rows[:, None, :1], (*across.shape[:2], 1))
    points = np.concatenate([np.concatenate([along, across], -1).reshape(-1, 3), rows[[0, -1], :3]])
    return _facing_out(points @ np.asarray(axes), _tube_triangles(len(rows), len(outline)))


def oval(count: int, squareness: float = 2.0) -> Floats:
    """(count, 2) points round a unit superellipse."""
    angles = 2 * np.pi * np.arange(count) / count
    circle = np.stack([np.cos(angles), np.sin(angles)], -1)
    return circle / (np.abs(circle) ** squareness).sum(-1, keepdims=True) ** (1 / squareness)


def arch(count: int) -> Floats:
    """An outline like `oval`, standing on a flat base at v = -1."""
    u, v = oval(count, 2.6).T
    return np.stack([u, np.maximum(1.45 * (v - 1) + 1, -1)], -1)


def dome(section: Section, height: float) -> list[Section]:
    """Sections that round off a tube beyond `section`, in order of position; `height` is negative at the start."""
    along, u, v, radius_u, radius_v = section
    angles = np.radians([42, 84] if height > 0 else [84, 42])
    return [(along + height * np.sin(a), u, v, radius_u * np.cos(a), radius_v * np.cos(a)) for a in angles]


def _tube_triangles(rings: int, around: int) -> Ints:
    here = np.arange(rings * around).reshape(rings, around)
    beside = np.roll(here, -1, 1)
    start, end = np.full(around, rings * around), np.full(around, rings * around + 1)
    corners = [
        (here[:-1], beside[:-1], beside[1:]),
        (here[:-1], beside[1:], here[1:]),
        (start, beside[0], here[0]),
        (end, here[-1], beside[-1]),
    ]
    return np.concatenate([np.stack(three, -1).reshape(-1, 3) for three in corners]).astype(np.int64)


def _facing_out(vertices: Floats, triangles: Ints) -> Loft:
    a, b, c = vertices[triangles.T]
    return vertices, triangles if dot(a, cross(b, c)).sum() > 0 else triangles[:, ::-1]
