"""Where in a body an arm may lie: along a ridge of its depth, or on the axis of a round stretch of its surface."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from .....geometry.vectors import Bools, Floats, length, ramp
from ....mesh import Mesh
from ...shape.solid import Solid
from ...shape.symmetry import face_normals, oriented_samples
from ..slices import BodyColumns

RIDGE_WIDTH, AIR_REACH = 0.009, 0.03  # heights, over which the depth and the air around are smoothed
VOTED_RADII = (0.025, 0.038, 0.057)  # heights
AXIS_WIDTH = 0.3  # of a radius
ROUND_SURFACE = (0.3, 0.8)  # of a tube's votes: from what two flat sides give, to where it is sure
RIDGE_CORE, AXIS_CORE = 0.9, 0.5  # of the radius of the trunk or a leg: what lies deeper is their own
AIR_WORTH, CORE_WORTH, OUTSIDE_WORTH = 0.5, -0.2, -1.0  # against 1 for the axis of a free limb


@dataclass(frozen=True, eq=False)
class Ridges:
    """Grids like the solid's."""

    solid: Solid
    strength: Floats  # about 1 on the axis of a limb, less where it is fused with the trunk, and 0 off it
    worth: Floats  # for a bone to lie there


def find_ridges(mesh: Mesh, solid: Solid, columns: BodyColumns) -> Ridges:
    inside, voxels = solid.interior.inside, solid.height / solid.spacing
    core = _in_columns(solid, columns, RIDGE_CORE)
    ridge = np.where(core, 0, _depth_ridges(solid))
    axis = np.where(_in_columns(solid, columns, AXIS_CORE), 0, _surface_axes(mesh, solid))
    air = 1 - ndimage.gaussian_filter(inside.astype(np.float32), AIR_REACH * voxels, truncate=2)[inside]

    strength, worth = np.zeros(inside.shape), np.full(inside.shape, OUTSIDE_WORTH)
    strength[inside] = np.maximum(ridge, axis)
    seen = np.minimum(ridge + axis, 1)
    worth[inside] = seen + np.where(core, CORE_WORTH * (1 - axis), AIR_WORTH * np.minimum(air, 0.5))
    return Ridges(solid, strength, (worth + ndimage.maximum_filter(worth, 3)) / 2)


def _in_columns(solid: Solid, columns: BodyColumns, share: float) -> Bools:
    """(N,) the voxels within that share of the radius of the trunk or of a leg."""
    within, heights = np.zeros(len(solid.points), bool), solid.points[:, 2]
    for column in (columns.trunk, *columns.legs):
        x, y, radii = (np.interp(heights, column.heights, each, 0, 0) for each in (*column.centres.T[:2], column.radii))
        within |= np.hypot(solid.points[:, 0] - x, solid.points[:, 1] - y) < share * radii
    return within


def _depth_ridges(solid: Solid) -> Floats:
    """(N,) from 0 to 1: how steeply the depth falls off in two directions."""
    inside, depth = solid.interior.inside, solid.interior.depth / solid.spacing
    width = max(RIDGE_WIDTH * solid.height / solid.spacing, 1.0)
    slopes = np.gradient(ndimage.gaussian_filter(depth, width))
    hessians = np.stack([np.stack([each[inside] for each in np.gradient(slope)], 1) for slope in slopes], 1)
    bends = np.maximum(-np.linalg.eigvalsh(hessians)[:, :2], 0)
    blurred_away = np.clip(ndimage.maximum_filter(depth, 5)[inside] / (2.5 * width), 0.4, 1)  # of a slim wrist's ridge
    return np.minimum(3 * width * np.sqrt(bends.prod(1)) / blurred_away, 1)


def _surface_axes(mesh: Mesh, solid: Solid) -> Floats:
    """(N,) from 0 to 1. Each point of the surface votes for the places one radius away along its normal.

    The votes of a tube meet on its axis, even if it is sunk in the trunk, where the depth shows nothing of it.
    """
    interior, (points, normals) = solid.interior, oriented_samples(mesh)
    density = length(face_normals(mesh)).sum() / len(points) / solid.spacing**3
    strongest = np.zeros(len(solid.points))
    for radius in np.multiply(VOTED_RADII, solid.height):
        places = np.vstack([points + radius * normals, points - radius * normals])  # a face may be wound either way
        votes = np.zeros(interior.inside.shape, np.float32)
        np.add.at(votes, tuple(interior.cells(places[interior.contains(places)]).T), 1)
        width = max(AXIS_WIDTH * radius, 0.7 * solid.spacing)
        blurred = ndimage.gaussian_filter(votes, width / solid.spacing, truncate=2.5)[interior.inside]
        of_a_tube = radius / width**2
        strongest = np.maximum(strongest, density * blurred / of_a_tube * (solid.depths > radius / 2))
    return ramp(strongest, *ROUND_SURFACE)
