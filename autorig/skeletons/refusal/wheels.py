"""Wheels, which may be parts of their own or fused with what they carry."""

import numpy as np
from scipy.spatial import KDTree

from ....geometry.vectors import Floats, dot, length
from ...mesh import Mesh, linked_groups
from ..shape.symmetry import oriented_samples

TREAD_ZONE, TREAD_GAP = 0.006, 0.03  # diameters: what is so low touches the floor, and what is so near is one tread
WHEEL_RADII = np.geomspace(0.12, 0.55, 30)  # heights
RIM_WIDTH = 0.07  # of the radius
RIM_FACING = np.cos(np.radians(25))  # between a spoke and the normal at its end
SEEN_ARC, ARC_STEPS = np.radians(75), 10  # to each side of the floor: a mudguard may hide the rest


def count_wheels(mesh: Mesh) -> int:
    """Of a mesh in body space: the places on the floor from which its surface curves up in a large circle."""
    points, normals = oriented_samples(mesh)
    low = points[points[:, 2] < TREAD_ZONE]
    treads = linked_groups(len(low), KDTree(low).query_pairs(TREAD_GAP, output_type="ndarray"))
    return sum(_is_wheel(points, normals, low[treads == tread]) for tread in np.unique(treads))


def _is_wheel(points: Floats, normals: Floats, tread: Floats) -> bool:
    (left, back, _), (right, front, _) = tread.min(0), tread.max(0)
    over = (points[:, 0] > left - TREAD_ZONE) & (points[:, 0] < right + TREAD_ZONE)
    for radius in WHEEL_RADII * points[:, 2].max():
        spokes = points[over, 1:] - [(back + front) / 2, radius]
        faces_out = np.abs(dot(spokes, normals[over, 1:])) > RIM_FACING * radius
        on_rim = spokes[faces_out & (np.abs(length(spokes) - radius) < RIM_WIDTH * radius)]
        if np.histogram(np.arctan2(on_rim[:, 0], -on_rim[:, 1]), ARC_STEPS, (-SEEN_ARC, SEEN_ARC))[0].all():
            return True
    return False
