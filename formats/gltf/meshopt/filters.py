"""The filters, which store an attribute in a form that compresses better. The format allows results one unit off."""

import numpy as np
from numpy.typing import NDArray


def unfiltered(elements: NDArray[np.uint8], name: str) -> NDArray[np.generic]:
    """(N, stride) bytes as the numbers that they stand for, in as many bytes."""
    stride = elements.shape[1]
    match name, stride:
        case "NONE", _:
            return elements
        case "OCTAHEDRAL", 4 | 8:
            return _unit_vectors(elements.view(f"<i{stride // 4}"))
        case "QUATERNION", 8:
            return _quaternions(elements.view("<i2"))
        case "EXPONENTIAL", _:
            return _floats(elements.view("<i4"))
        case "COLOR", 4 | 8:
            return _colors(elements.view(f"<u{stride // 4}"))
    raise ValueError(f"meshopt has no filter {name!r} for elements of {stride} bytes")


def _unit_vectors(stored: NDArray[np.integer]) -> NDArray[np.integer]:
    """Each row holds a point on the unfolded octahedron, the number that stands for 1, and a value that is kept."""
    # Unused elements, such as those of a morph target that moves nothing, may be all zeros.
    xy = stored[:, :2] / np.maximum(stored[:, 2:3], 1)
    z = 1 - np.abs(xy).sum(axis=1, keepdims=True)
    xy -= np.copysign(np.minimum(z, 0), xy)
    vectors = np.hstack([xy, z])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.hstack([_normalized(vectors, stored.dtype), stored[:, 3:]])


def _quaternions(stored: NDArray[np.integer]) -> NDArray[np.integer]:
    """Each row holds the three smallest components times √2, then the number for 1 with the place of the largest."""
    one, place_of_largest = stored[:, 3:] | 3, stored[:, 3:] & 3
    smallest = stored[:, :3] / one / np.sqrt(2)
    largest = np.sqrt(np.maximum(1 - (smallest * smallest).sum(axis=1, keepdims=True), 0))
    from_largest = np.hstack([largest, smallest])
    quaternions = np.take_along_axis(from_largest, (np.arange(4) - place_of_largest) % 4, axis=1)
    return _normalized(quaternions, stored.dtype)


def _floats(stored: NDArray[np.integer]) -> NDArray[np.float32]:
    """Each number has a signed exponent in its top byte, and a signed mantissa in the other three."""
    mantissas, exponents = (stored << 8) >> 8, stored >> 24
    with np.errstate(over="raise"):
        try:
            return np.ldexp(mantissas.astype("<f4"), exponents)
        except FloatingPointError as error:
            raise ValueError("meshopt attributes hold a number that is too large for a float") from error


def _colors(stored: NDArray[np.integer]) -> NDArray[np.integer]:
    """Each row holds a YCoCg colour, then its alpha under a set bit that shows how many bits the others have."""
    luma, marked_alpha = stored[:, [0, 3]].astype(np.int32).T
    orange, green = stored.view(f"<i{stored.itemsize}")[:, 1:3].astype(np.int32).T
    _, bits = np.frexp(np.maximum(marked_alpha, 1))
    one = (1 << bits) - 1
    alpha = marked_alpha & (one >> 1)
    alpha = (alpha << 1) | (alpha & 1)  # it has one bit less than the others
    rgba = np.column_stack([luma + orange - green, luma + green, luma - orange - green, alpha])
    return _normalized(rgba / one[:, None], stored.dtype)


def _normalized(values: NDArray[np.floating], dtype: np.dtype) -> NDArray[np.integer]:
    """As integers whose largest stands for 1."""
    limits = np.iinfo(dtype)
    return np.clip(np.rint(values * limits.max), limits.min, limits.max).astype(dtype)
