"""Weak evidence from a surface: of which end is its front, and of whether it was grown or made."""

import numpy as np

from ....geometry.vectors import Floats, length, unit
from ...mesh import Mesh
from .symmetry import face_normals, oriented_samples

STRAIGHT_SIDE = np.sin(np.radians(1.7))  # how far a face may slope along an axis
MACHINED_SHARE = 0.55  # of the surface: a living trunk has up to a third


def weighed(*cues: tuple[float | np.floating, float, float]) -> float:
    """The sum of signed cues, each given with the size at which it is clear and with its weight."""
    return float(sum(weight * np.clip(cue / clear, -1, 1) for cue, clear, weight in cues))


def surface_folds(mesh: Mesh) -> tuple[Floats, Floats]:
    """(T, 3) the middle of each triangle, and (T,) how sharply the surface bends there: much at eyes and teeth."""
    normals, corners = face_normals(mesh), mesh.triangles.ravel()
    means = np.stack([np.bincount(corners, each.repeat(3), len(mesh.vertices)) for each in normals.T], 1, dtype=float)
    cosines = np.abs((unit(means)[mesh.triangles] * unit(normals)[:, None]).sum(2))
    return mesh.vertices[mesh.triangles].mean(1), (np.arccos(np.minimum(cosines, 1)) ** 2).sum(1)


def is_machined(mesh: Mesh, line: Floats, radii: Floats) -> bool:
    """Whether the surface round a trunk's line mostly runs straight along an axis, as a box's or a pipe's does."""
    points, normals = oriented_samples(mesh, 3000)
    thick = radii >= 0.4 * radii.max()
    near = (length(points[:, None] - line[thick]) < 2 * radii[thick]).any(1)
    return bool((np.abs(normals[near]) < STRAIGHT_SIDE).any(1).sum() > MACHINED_SHARE * near.sum())
