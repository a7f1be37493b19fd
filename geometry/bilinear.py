"""Products of short vectors, such as quaternions, in four array operations whatever their formula."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dgemm

from .matrices import Table, times

AT_ONCE = 2000  # rows, whose products then stay in the cache


@dataclass(frozen=True, eq=False)
class Bilinear:
    """Sums of one side's components, times sums of the other's, and sums of those products."""

    left: Table  # (L, products)
    right: Table  # (R, products)
    mix: Table  # (products, results)

    def __call__(self, a: Table, b: Table) -> Table:
        if a.shape != b.shape or a.ndim == 1 or not a.size:
            return times(times(a, self.left) * times(b, self.right), self.mix)
        if a.ndim > 2:
            return self(a.reshape(-1, a.shape[-1]), b.reshape(-1, a.shape[-1])).reshape(*a.shape[:-1], -1)
        if len(a) > AT_ONCE:
            return np.concatenate([self(a[i : i + AT_ONCE], b[i : i + AT_ONCE]) for i in range(0, len(a), AT_ONCE)])
        products = dgemm(1.0, self.left.T, a.T)  # what `times` does, without its checks: this is the innermost call
        products *= dgemm(1.0, self.right.T, b.T)
        return dgemm(1.0, self.mix.T, products).T


def bilinear(formula: Callable[[Table, Table], Table], left: list[list[int]], right: list[list[int]]) -> Bilinear:
    """`formula` by the products of these pairs of sums, which must be able to give it in whole quarters."""
    first, second = np.array(left, float).T.copy(), np.array(right, float).T.copy()
    wanted = np.array([formula(a, b) for a in np.eye(len(first)) for b in np.eye(len(second))])
    products = (first[:, None] * second).reshape(len(wanted), -1)
    return Bilinear(first, second, np.round(4 * np.linalg.lstsq(products, wanted, rcond=None)[0]).copy(order="C") / 4)
