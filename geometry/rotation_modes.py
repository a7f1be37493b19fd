"""Rotations as Euler or axis-angle channels that can be keyed and interpolated without flips."""

from functools import reduce

import numpy as np

from . import quaternions as quat
from .vectors import Floats, Y, arctangent, dot, length, unit, wrapped


def from_euler(angles: Floats, order: str) -> Floats:
    """Quaternions of (..., 3) angles about X, Y and Z, applied in `order`, such as "ZXY", about fixed axes."""
    axes = ["XYZ".index(letter) for letter in reversed(order)]
    return reduce(quat.multiply, [quat.about(np.eye(3)[axis], angles[..., axis]) for axis in axes])


def to_euler(rotations: Floats, order: str) -> Floats:
    """(F, 3) angles about X, Y and Z for (F, 4) rotations, each frame as near the one before as it can be."""
    i, j, k = ("XYZ".index(letter) for letter in order)
    sign = 1 if (j - i) % 3 == 1 else -1
    matrix = quat.to_matrix(rotations)
    cosine = np.hypot(matrix[:, i, i], matrix[:, j, i])
    last = arctangent(sign * matrix[:, j, i], matrix[:, i, i])
    # In gimbal lock the last angle is free, so it keeps the value that it had; the first angle makes up for it.
    last = _hold_where_undefined(last, cosine > 1e-6, np.zeros(()))
    rest = quat.to_matrix(quat.multiply(quat.about(np.eye(3)[k], -last), rotations))
    first = arctangent(-sign * rest[:, j, k], rest[:, j, j])
    one = np.stack([first, arctangent(-sign * matrix[:, k, i], cosine), last], -1)
    other = one * [1, -1, 1] + np.pi  # the same rotation

    swaps = _distance(other[1:], one[:-1]) < _distance(one[1:], one[:-1])
    starts_swapped = _distance(other[:1], np.zeros(3)) < _distance(one[:1], np.zeros(3))
    swapped = np.cumsum(np.concatenate([starts_swapped, swaps])) % 2 == 1
    angles = np.empty_like(one)
    angles[:, [i, j, k]] = np.unwrap(wrapped(np.where(swapped[:, None], other, one)), axis=0)
    return angles


def from_axis_angle(channels: Floats) -> Floats:
    """Quaternions of (..., 4) values: the angle, then an axis of any length."""
    return quat.from_rotvec(unit(channels[..., 1:]) * channels[..., :1])


def to_axis_angle(rotations: Floats) -> Floats:
    """(F, 4) angles and axes. The angle changes sign, or passes a full turn, rather than let the axis flip."""
    rotations = quat.continuous(rotations)
    vector = rotations[:, 1:]
    axis = _hold_where_undefined(unit(vector), length(vector) > 1e-7, Y)
    flips = np.concatenate([[1.0], np.where(dot(axis[1:], axis[:-1]) < 0, -1.0, 1.0)])
    axis = axis * np.cumprod(flips)[:, None]
    angle = 2 * np.unwrap(arctangent(dot(vector, axis), rotations[:, 0]))
    return np.column_stack([angle, axis])


def _hold_where_undefined(values: Floats, defined: np.ndarray, default: Floats) -> Floats:
    if not defined.any():
        return np.broadcast_to(default, values.shape).copy()
    return values[np.maximum.accumulate(np.where(defined, np.arange(len(values)), defined.argmax()))]


def _distance(a: Floats, b: Floats) -> Floats:
    return np.abs(wrapped(a - b)).sum(-1)
