"""Shapes that no body has, each with the sentence that says so."""

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from ....character.errors import RetargetError
from ....geometry import quaternions as quat
from ...mesh import Mesh
from ..shape.solid import Solid
from ..shape.symmetry import face_normals, surface_samples

THINNEST_BODY = 0.02  # its thickness over its length
FULLEST_BODY = 0.9  # of its convex hull
SLENDER_BODY = 12.0  # radii: a body with no limbs is longer, as a snake or a worm is
ODD_TURN = np.radians(67)  # brings no arm of an octopus or a starfish onto another
TURNED_GAP, TURNED_SHARE = 0.015, 0.96  # diameters; and of the surface, which that turn leaves so near to itself


def no_body(reason: str) -> RetargetError:
    return RetargetError(
        f"The mesh does not look like a body: {reason}. Give the mesh of a whole character or animal with its limbs "
        "clear of its trunk, or make its skeleton yourself and bind the mesh to that."
    )


def check_surface(mesh: Mesh) -> None:
    if not len(mesh.triangles) or not np.isfinite(mesh.vertices).all() or not face_normals(mesh).any():
        raise RetargetError("The mesh has no surface. Give a mesh with faces, whose vertices are all at real places.")
    samples = surface_samples(mesh, 2000)
    spreads = np.linalg.svd(samples - samples.mean(0), compute_uv=False)
    if spreads[2] < THINNEST_BODY * spreads[1] or spreads[1] < 1e-3 * spreads[0]:
        raise no_body("it is flat")


def check_solid(solid: Solid) -> None:
    if len(solid.points) < 100 or solid.depths.max() < 1.2 * solid.spacing:
        raise no_body("it is thin everywhere, and has no trunk")
    is_slender = np.ptp(solid.points[:, :2], axis=0).max() > 2 * SLENDER_BODY * solid.depths.max()  # as a worm is
    if not is_slender and len(solid.points) * solid.spacing**3 > FULLEST_BODY * ConvexHull(solid.points).volume:
        raise no_body("it is one lump, with no limbs")


def check_not_turned(mesh: Mesh) -> None:
    """Of a mesh in body space. A worm is as round as a vase or a wheel is, but lies down and is slender."""
    samples = surface_samples(mesh)
    samples -= (samples.min(0) + samples.max(0)) / 2
    surface, sides = KDTree(samples), np.ptp(samples, axis=0)
    for axis in np.eye(3):
        if axis[2] or sides @ axis < SLENDER_BODY * sides.min() / 2:
            turned = quat.rotate(quat.about(axis, ODD_TURN), samples[:1000])
            if np.isfinite(surface.query(turned, distance_upper_bound=TURNED_GAP)[0]).mean() > TURNED_SHARE:
                raise no_body("it is the same all round, like a vase or a wheel")
