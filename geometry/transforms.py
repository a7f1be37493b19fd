"""Matrices that may scale, shear or mirror, and the rotations in them."""

import numpy as np

from . import quaternions as quat
from .vectors import Floats, cross, length, perpendicular, unit


def rotation_of(matrices: Floats) -> Floats:
    """The rotation in matrices that may also scale, shear or mirror."""
    basis = matrices[..., :3, :3]
    mirrored = np.einsum("...i,...i", cross(basis[..., 0], basis[..., 1]), basis[..., 2]) < 0
    sign = np.where(mirrored, -1.0, 1.0)[..., None]
    y = unit(basis[..., 1]) * sign
    x = perpendicular(y, unit(basis[..., 0]) * sign)
    return quat.from_matrix(np.stack([x, y, cross(x, y)], -1))


def composed(translations: Floats, rotations: Floats, scales: Floats) -> Floats:
    """(..., 4, 4) matrices that scale, then rotate, then translate. Leading axes broadcast."""
    linear = quat.to_matrix(rotations) * scales[..., None, :]
    matrices = np.zeros((*np.broadcast_shapes(linear.shape[:-2], translations.shape[:-1]), 4, 4))
    matrices[..., :3, :3], matrices[..., :3, 3], matrices[..., 3, 3] = linear, translations, 1
    return matrices


def decomposed(matrices: Floats) -> tuple[Floats, Floats, Floats]:
    """The inverse of `composed`, less any shear. A mirror comes out as three negative scales."""
    linear = matrices[..., :3, :3]
    signs = np.where(np.linalg.det(linear) < 0, -1.0, 1.0)
    return matrices[..., :3, 3], rotation_of(matrices), length(linear.swapaxes(-1, -2)) * signs[..., None]
