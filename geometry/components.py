"""Vectors along the first axis. For tens of thousands of them, numpy is several times quicker that way round."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Components = NDArray[np.floating[Any]]  # (3, ...), in single or double precision


def dot(a: Components, b: Components) -> Components:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def length(vectors: Components) -> Components:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Components) -> Components:
    """A zero vector stays zero."""
    return vectors / np.maximum(length(vectors), 1e-12)


def cross(a: Components, b: Components) -> Components:
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def combined(columns: Components, vectors: Components) -> Components:
    """Matrices, given as their (3, 3, ...) columns, times vectors."""
    return columns[0] * vectors[0] + columns[1] * vectors[1] + columns[2] * vectors[2]
