"""The matrix product for everything that is long."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dgemm

Matrix = NDArray[np.float64]

ON_ONE_THREAD = 250_000  # multiplications: OpenBLAS shares out a larger product
FEWEST_ROWS = 32  # in a product that is worth its setting up


def times(vectors: Matrix, matrix: Matrix) -> Matrix:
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
        # BLAS takes them column by column, or transposed, so nothing is copied.
        return (
            dgemm(1.0, matrix.T, vectors, 0.0, None, 0, 1) if vectors.flags.fnc else dgemm(1.0, matrix.T, vectors.T)
        ).T
    result, columns = np.empty((len(vectors), matrix.shape[1])), np.ascontiguousarray(matrix).T
    rows = max(1, ON_ONE_THREAD // matrix.size)
    for start in range(0, len(vectors), rows):
        dgemm(1.0, columns, vectors[start : start + rows].T, 0.0, result[start : start + rows].T, overwrite_c=True)
    return result


def sparsely_along_rows(matrix: Matrix, rows: Matrix) -> Matrix:
    """As `along_rows`, for a tall matrix whose neighbouring rows have their zeros in much the same columns."""
    if matrix.size * rows.shape[1] <= ON_ONE_THREAD:
        return along_rows(matrix, rows)
    result = np.empty((len(matrix), rows.shape[1]))
    step = max(FEWEST_ROWS, ON_ONE_THREAD // rows.size)
    for start in range(0, len(matrix), step):
        block = matrix[start : start + step]
        used = np.flatnonzero(block.any(0))
        result[start : start + step] = along_rows(block[:, used], rows[used]) if len(used) else 0
    return result


def along_rows(matrix: Matrix, rows: Matrix) -> Matrix:
    """As `matrix @ rows`, for (N, F) `rows` that are long, such as those of one number over a clip."""
    count = rows.shape[1]
    if matrix.size * count <= ON_ONE_THREAD:
        return dgemm(1.0, rows.T, matrix.T).T
    result, step = np.empty((len(matrix), count)), max(1, ON_ONE_THREAD // matrix.size)
    for start in range(0, count, step):
        result[:, start : start + step] = dgemm(1.0, rows[:, start : start + step].T, matrix.T).T
    return result
