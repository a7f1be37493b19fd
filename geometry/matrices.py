"""The matrix product for everything that is long."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dgemm

Table = NDArray[np.float64]

ON_ONE_THREAD = 250_000  # multiplications: OpenBLAS shares out a larger product


def times(vectors: Table, matrix: Table) -> Table:
    """As `vectors @ matrix`, for one (N, M) matrix or one (N,) vector.

    It goes through scipy, as Blender builds its numpy without a BLAS. And it goes in pieces that stay on one thread:
    on a busy machine, waiting for a second thread takes far longer than such a product does.
    """
    if vectors.ndim == 1 or not (work := vectors.size * matrix.size):
        return vectors.dot(matrix)
    if vectors.ndim > 2:
        return times(vectors.reshape(-1, len(matrix)), matrix).reshape(*vectors.shape[:-1], *matrix.shape[1:])
    if matrix.ndim == 1:
        return times(vectors, matrix[:, None])[:, 0]
    if work <= ON_ONE_THREAD * len(matrix):
        return dgemm(1.0, matrix.T, vectors.T).T  # BLAS takes them column by column, so nothing is copied
    result, columns = np.empty((len(vectors), matrix.shape[1])), np.ascontiguousarray(matrix).T
    rows = max(1, ON_ONE_THREAD // matrix.size)
    for start in range(0, len(vectors), rows):
        dgemm(1.0, columns, vectors[start : start + rows].T, 0.0, result[start : start + rows].T, overwrite_c=True)
    return result
