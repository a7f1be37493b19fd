"""Unit `wxyz` quaternions along the last axis. Leading axes broadcast."""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from .vectors import TINY, Floats, X, cross, dot, length, perpendicular, unit

_VECTOR_PART = np.eye(4)[:, 1:].copy()
IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])
_CONJUGATE = np.diag([1.0, -1.0, -1.0, -1.0])


def identity(*shape: int) -> Floats:
    return np.tile(IDENTITY, (*shape, 1))


def inverse(rotations: Floats) -> Floats:
    return rotations @ _CONJUGATE


def multiply(*rotations: Floats) -> Floats:
    """The product, left to right: the last rotation acts first."""
    return reduce(_product, rotations)


def _product(left: Floats, right: Floats) -> Floats:
    """With one rotation for all, it is a matrix product."""
    if right.ndim == 1:
        return left @ (right @ _TABLE)
    if left.ndim == 1:
        return right @ (left @ _TABLE.swapaxes(0, 1))
    return _product_of_many(left, right)


def _product_of_many(left: Floats, right: Floats) -> Floats:
    # As pairs of complex numbers (Cayley-Dickson) a product takes 8 array operations instead of 28.
    p, q = (np.ascontiguousarray(side, np.float64).view(np.complex128) for side in (left, right))
    result = np.empty(np.broadcast(p, q).shape, np.complex128)
    # As views, b and d seem to numpy 1.26 to overlap whatever is allocated after them, and it then rounds differently.
    a, b, c, d = p[..., 0], p[..., 1].copy(), q[..., 0], q[..., 1].copy()
    result[..., 0] = a * c - b * d.conj()
    result[..., 1] = a * d + b * c.conj()
    return result.view(np.float64)


_TABLE = _product_of_many(np.eye(4)[:, None], np.eye(4))  # [i, j] is unit i times unit j


def relative(parent: Floats, child: Floats) -> Floats:
    """`child` as seen from `parent`."""
    return _product(inverse(parent), child)


def rotate(rotations: Floats, vectors: Floats) -> Floats:
    if vectors.ndim == 1:  # q v q* takes one product of many, and no other pass over the frames
        return _product(_product(rotations, np.array([0.0, *vectors])), inverse(rotations)) @ _VECTOR_PART
    if rotations.ndim == 1:
        return vectors @ rotate(rotations[None], np.eye(3))
    axis = rotations[..., 1:]
    twice = 2 * cross(axis, vectors)
    return vectors + rotations[..., :1] * twice + cross(axis, twice)


def unrotate(rotations: Floats, vectors: Floats) -> Floats:
    return rotate(inverse(rotations), vectors)


def about(axis: Floats, angle: ArrayLike) -> Floats:
    """A turn of `angle` radians about the unit `axis`."""
    half = np.asarray(angle, float) / 2
    return _joined(np.cos(half), np.sin(half), axis)


def _joined(w: Floats, factor: Floats, vector: Floats) -> Floats:
    result = np.empty((*np.broadcast(factor, vector[..., 0]).shape, 4))
    result[..., 0] = w
    for i in range(3):
        np.multiply(factor, vector[..., i], out=result[..., i + 1])
    return result


def from_rotvec(rotvecs: Floats) -> Floats:
    angles = length(rotvecs)
    return _joined(np.cos(angles / 2), np.sin(angles / 2) / np.maximum(angles, TINY), rotvecs)


def to_rotvec(rotations: Floats) -> Floats:
    """Axis times angle, the short way round."""
    w, vector = rotations[..., 0], rotations[..., 1:]
    sine = length(vector)
    return vector * (np.copysign(2, w) * np.arctan2(sine, np.abs(w)) / np.maximum(sine, TINY))[..., None]


def angle(rotations: Floats) -> Floats:
    """Radians, 0 to pi."""
    return 2 * np.arctan2(length(rotations[..., 1:]), np.abs(rotations[..., 0]))


def power(rotations: Floats, share: ArrayLike) -> Floats:
    """A share of each rotation, about the same axis."""
    return from_rotvec(to_rotvec(rotations) * np.asarray(share, float)[..., None])


def slerp(start: Floats, end: Floats, share: ArrayLike) -> Floats:
    return _product(start, power(relative(start, end), share))


def between(start: Floats, end: Floats) -> Floats:
    """The least turn that lays direction `start` on `end`; half a turn about some axis if they are opposite."""
    start, end = np.broadcast_arrays(unit(start), unit(end))
    w = 1 + dot(start, end)[..., None]
    axis = cross(start, end)
    if (w < TINY).any():
        axis = np.where(w < TINY, perpendicular(start, X), axis)
    return unit(np.concatenate([w, axis], -1))


def twist_angle(rotations: Floats, axis: Floats) -> Floats:
    """Radians, -pi to pi, of the twist about the unit `axis` in a swing-twist split."""
    w = rotations[..., 0]
    return 2 * np.arctan2(np.copysign(1, w) * dot(rotations[..., 1:], axis), np.abs(w))


def to_matrix(rotations: Floats) -> Floats:
    w, x, y, z = (rotations[..., i] for i in range(4))
    result = np.empty((*rotations.shape[:-1], 3, 3))
    xx, yy, zz, xy, xz, yz, wx, wy, wz = x * x, y * y, z * z, x * y, x * z, y * z, w * x, w * y, w * z
    result[..., 0, 0], result[..., 0, 1], result[..., 0, 2] = 0.5 - yy - zz, xy - wz, xz + wy
    result[..., 1, 0], result[..., 1, 1], result[..., 1, 2] = xy + wz, 0.5 - xx - zz, yz - wx
    result[..., 2, 0], result[..., 2, 1], result[..., 2, 2] = xz - wy, yz + wx, 0.5 - xx - yy
    result *= 2
    return result


def from_matrix(matrices: Floats) -> Floats:
    """Quaternions of (..., 3, 3) rotation matrices."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(matrices, (-2, -1), (0, 1))
    # Each row is the quaternion times one of its own components; the largest component is the safe one.
    rows = np.array(
        [
            [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
            [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
            [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
            [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
        ]
    )
    best = np.einsum("ii...->i...", rows).argmax(0)
    return unit(np.moveaxis(np.take_along_axis(rows, best[None, None], 0)[0], 0, -1))


def from_axes(x_hint: Floats, z_axis: Floats) -> Floats:
    """The frame whose Z lies along `z_axis` and whose X is as near `x_hint` as that allows."""
    z = unit(z_axis)
    x = perpendicular(z, x_hint)
    x, z = np.broadcast_arrays(x, z)
    return from_matrix(np.stack([x, cross(z, x), z], -1))


def continuous(rotations: Floats) -> Floats:
    """The same (F, ..., 4) rotations, signed so that none flips from one frame to the next."""
    steps = np.concatenate([rotations[:1, ..., 0], dot(rotations[1:], rotations[:-1])])
    return rotations * np.cumprod(np.where(steps < 0, -1.0, 1.0), axis=0)[..., None]
