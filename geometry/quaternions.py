"""Unit `wxyz` quaternions along the last axis. Leading axes broadcast."""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from .matrices import along_rows, times
from .vectors import FEW_NUMBERS, TINY, Floats, X, cos_and_sin, cross, dot, length, perpendicular, unit

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])
_CONJUGATE = np.array([1.0, -1.0, -1.0, -1.0])


def _hamilton(p: Floats, q: Floats) -> Floats:
    return np.array([p[0] * q[0] - p[1:] @ q[1:], *(p[0] * q[1:] + q[0] * p[1:] + np.cross(p[1:], q[1:]))])


_TABLE = np.array([[_hamilton(p, q) for q in np.eye(4)] for p in np.eye(4)])  # [i, j] is unit i times unit j
_AS_LEFT, _AS_RIGHT = _TABLE.reshape(4, 16), _TABLE.swapaxes(0, 1).reshape(4, 16)
_LEFT, _RIGHT = np.divmod(np.arange(16), 4)  # the units of each entry of that table
_FIRST, _SECOND = np.array([(i, i + apart) for apart in range(4) for i in range(4 - apart)]).T


def _matrix_form() -> Floats:
    """(10, 3, 3) the share in q's matrix of each product of two of its components: q v q* for each axis v."""
    terms = np.einsum("ivk,kjr,j->ijrv", _TABLE[:, 1:], _TABLE[..., 1:], _CONJUGATE)
    return terms[_FIRST, _SECOND] + terms[_SECOND, _FIRST] * (_FIRST != _SECOND)[:, None, None]


_MATRIX = _matrix_form()
_COLUMNS = _MATRIX.T.reshape(9, 10)  # the same, column by column


def _square_form() -> Floats:
    """(9, 16) the other way: the share of each entry of q's matrix in four times q times q, less the identity."""
    shares = np.zeros((3, 3, 4, 4))
    shares[..., _FIRST, _SECOND] = shares[..., _SECOND, _FIRST] = np.sign(_MATRIX).transpose(1, 2, 0)
    return shares.reshape(9, 16)


_SQUARE = _square_form()


def _pairwise(rotations: Floats) -> Floats:
    """(N, 10) the products of two components, in the order of `_FIRST` and `_SECOND`."""
    parts = np.ascontiguousarray(rotations.reshape(-1, 4).T)
    if parts.size < FEW_NUMBERS:
        return (parts.take(_FIRST, 0) * parts.take(_SECOND, 0)).T
    products = np.empty((10, parts.shape[1]))
    np.multiply(parts, parts, products[:4])
    np.multiply(parts[:3], parts[1:], products[4:7])
    np.multiply(parts[:2], parts[2:], products[7:9])
    np.multiply(parts[0], parts[3], products[9])
    return products.T


def identity(*shape: int) -> Floats:
    return np.tile(IDENTITY, (*shape, 1))


def inverse(rotations: Floats) -> Floats:
    if rotations.size < FEW_NUMBERS:
        return rotations * _CONJUGATE
    result = np.negative(rotations, dtype=float)
    result[..., 0] = rotations[..., 0]
    return result


def multiply(*rotations: Floats) -> Floats:
    """The product, left to right: the last rotation acts first."""
    return reduce(_product, rotations)


def _product(left: Floats, right: Floats) -> Floats:
    """With one rotation for all, or only a few, it is a matrix product. Else each is two complex numbers, a + bj."""
    if right.ndim == 1:
        return times(left, right.dot(_AS_RIGHT).reshape(4, 4))
    if left.ndim == 1:
        return times(right, left.dot(_AS_LEFT).reshape(4, 4))
    if left.size < FEW_NUMBERS and left.shape == right.shape:
        return times(left.take(_LEFT, -1) * right.take(_RIGHT, -1), _TABLE.reshape(16, 4))
    first, second = np.ascontiguousarray(left, float).view(complex), np.ascontiguousarray(right, float).view(complex)
    result = np.empty(first.shape if first.shape == second.shape else np.broadcast(first, second).shape, complex)
    a, b, conjugates = first[..., 0], first[..., 1], second.conj()
    # The spare rows keep the terms away from their factors in memory, for the reason that `arctangent` gives.
    terms = np.empty((4, *result.shape[:-1]), complex)
    one, other = terms[1], terms[2]
    np.subtract(np.multiply(a, second[..., 0], one), np.multiply(b, conjugates[..., 1], other), result[..., 0])
    np.add(np.multiply(a, second[..., 1], one), np.multiply(b, conjugates[..., 0], other), result[..., 1])
    return result.view(float)


def product_matrices(left: Floats, right: Floats) -> Floats:
    """(..., 4, 4) for any rotations `q`, `times(q, matrix)` is `multiply(left, q, right)`."""
    return multiply(left[..., None, :], np.eye(4), right[..., None, :])


def relative(parent: Floats, child: Floats) -> Floats:
    """`child` as seen from `parent`."""
    return _product(inverse(parent), child)


def rotate(rotations: Floats, vectors: Floats) -> Floats:
    if vectors.ndim == 1:
        mix = _MATRIX.reshape(30, 3).dot(vectors).reshape(10, 3)
        return times(_pairwise(rotations), mix).reshape(*rotations.shape[:-1], 3)
    if rotations.ndim == 1:
        return times(vectors, to_matrix(rotations).T)
    axis = rotations[..., 1:]
    twice = 2 * cross(axis, vectors)
    return vectors + rotations[..., :1] * twice + cross(axis, twice)


def unrotate(rotations: Floats, vectors: Floats) -> Floats:
    return rotate(inverse(rotations), vectors)


def about(axis: Floats, angle: ArrayLike) -> Floats:
    """A turn of `angle` radians about the unit `axis`."""
    halves = cos_and_sin(np.asarray(angle, float) / 2)
    if axis.ndim > 1:
        return _joined(*halves, axis)
    units = np.array([[1.0, 0.0, 0.0, 0.0], [0.0, *axis.tolist()]])
    return times(np.array(halves).reshape(2, -1).T, units).reshape(*halves[0].shape, 4)


def _joined(w: Floats, factor: Floats, vector: Floats) -> Floats:
    result = np.empty((*np.broadcast(factor, vector[..., 0]).shape, 4))
    result[..., 0] = w
    for i in range(3):
        np.multiply(factor, vector[..., i], out=result[..., i + 1])
    return result


def from_rotvec(rotvecs: Floats) -> Floats:
    angles = length(rotvecs)
    cosine, sine = cos_and_sin(angles / 2)
    return _joined(cosine, sine / np.maximum(angles, TINY), rotvecs)


def to_rotvec(rotations: Floats) -> Floats:
    """Axis times angle, the short way round."""
    w, vector = rotations[..., 0], rotations[..., 1:]
    sine = length(vector)
    return vector * (np.copysign(2, w) * np.arctan2(sine, np.abs(w)) / np.maximum(sine, TINY))[..., None]


def spin_axes(rotvecs: Floats) -> Floats:
    """(..., 3, 3) rows: the spin that a change in each component gives. It is SO(3)'s left Jacobian, transposed."""
    angles = np.maximum(length(rotvecs), 1e-4)[..., None, None]
    once = cross(rotvecs[..., None, :], np.eye(3))
    twice = cross(rotvecs[..., None, :], once)
    return np.eye(3) + (1 - np.cos(angles)) / angles**2 * once + (angles - np.sin(angles)) / angles**3 * twice


def angle(rotations: Floats) -> Floats:
    """Radians, 0 to pi."""
    return 2 * np.arctan2(length(rotations[..., 1:]), np.abs(rotations[..., 0]))


def power(rotations: Floats, share: ArrayLike) -> Floats:
    """A share of each rotation, about the same axis."""
    w, vector = rotations[..., 0], rotations[..., 1:]
    sine = length(vector)
    new_cosine, new_sine = cos_and_sin(np.copysign(np.arctan2(sine, np.abs(w)), w) * share)
    return _joined(new_cosine, new_sine / np.maximum(sine, TINY), vector)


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
    return times(_pairwise(rotations), _MATRIX.reshape(10, 9)).reshape(*rotations.shape[:-1], 3, 3)


def to_transform(rotations: Floats, pivot: Floats) -> Floats:
    """(4, 3, F) the columns of the transforms that take the (3,) `pivot` to the origin, and then turn by (F, 4)."""
    mix = np.concatenate([_COLUMNS, -pivot.dot(_COLUMNS.reshape(3, 30)).reshape(3, 10)])
    return along_rows(mix, _pairwise(rotations).T).reshape(4, 3, -1)


def from_matrix(matrices: Floats) -> Floats:
    """Quaternions of (..., 3, 3) rotation matrices."""
    # Each row of q times q is the quaternion times one of its own components; the largest component is the safe one.
    squares = times(matrices.reshape(-1, 9), _SQUARE)
    squares[:, ::5] += 1.0
    best = squares[:, ::5].argmax(1) + np.arange(0, 4 * len(squares), 4)
    return unit(squares.reshape(-1, 4).take(best, 0)).reshape(*matrices.shape[:-2], 4)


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
