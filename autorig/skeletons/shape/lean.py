"""A figure that was saved leaning, as a scan often is, and the body space in which it stands upright."""

from dataclasses import replace

import numpy as np

from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, Z, angle_between, length, unit
from ...mesh import Mesh
from .symmetry import BodySpace, body_spaces, face_normals

LEANS = np.radians([12, 65])  # less does no harm, and more is a level body
FOOTING = 0.12  # heights: what is so near the floor may bear the body


def leaning_axis(mesh: Mesh) -> Floats | None:
    """(3,) the upward direction of its length, if that slants so that it would fall over. A stooping body would not."""
    places, areas = mesh.vertices[mesh.triangles].mean(1), length(face_normals(mesh))
    axis = np.linalg.eigh(np.cov(places.T, aweights=areas, ddof=0))[1][:, 2]
    axis *= np.copysign(1, axis[2])
    if not LEANS[0] < angle_between(axis, Z) < LEANS[1]:
        return None
    heights = mesh.vertices[:, 2]
    feet = mesh.vertices[heights < heights.min() + FOOTING * np.ptp(heights)]
    overhang = (np.average(places, 0, areas) - feet) @ unit(axis * [1, 1, 0])
    return axis if overhang.min() > 0 else None


def spaces_along(mesh: Mesh, up: Floats) -> list[BodySpace]:
    """Its two body spaces that have Z along `up`."""
    axes = quat.rotate(quat.between(Z, up), np.eye(3))
    spaces = body_spaces(Mesh(mesh.vertices @ axes.T, mesh.triangles))
    return [replace(space, axes=space.axes @ axes, origin=space.origin @ axes) for space in spaces]
