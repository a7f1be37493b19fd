"""The gaps from strings of spheres to one shell, as a solve moves the spheres about."""

import numpy as np

from ..geometry.components import dot, length
from ..geometry.vectors import Floats
from .shells import Shell

FAR = 1.0  # leg lengths: stands for any gap too wide to matter
SMALL_MOVE = 0.015  # leg lengths, over which the surface counts as flat
CURVING = 0.35  # of a longer move: how far the gap may then be from what a flat surface would give
RIVALLING, FEW = 0.008, 3  # leg lengths from the least gap; spheres


class Gauge:
    """Most spheres are far off, or have hardly moved since they were last measured, and are not measured again."""

    def __init__(self, shell: Shell, centres: Floats, radii: Floats) -> None:
        self._shell, self._radii, self._centres = shell, radii, centres.copy(order="C")
        self._gaps = shell.least_distance(centres) - self._radii[:, None]
        self._normals, self._exact = np.zeros_like(self._centres), np.zeros(self._gaps.shape, bool)

    def gaps(self, centres: Floats, within: Floats, allowed: Floats, strings: list[slice]) -> tuple[Floats, Floats]:
        """(S, F) gaps of (3, S, F) spheres, and the ways out. Those wider than (S, F) `within` may be rough or `FAR`.

        In each of the `strings`, those that cannot be the least, less what is (S,) `allowed` each, may be rough.
        """
        moves = centres - self._centres
        moved = length(moves)
        gaps = self._gaps + dot(moves, self._normals)
        doubt = np.where(self._exact, CURVING * moved, moved)
        stale = (gaps - doubt < within) & ~(self._exact & (moved < SMALL_MOVE))
        for own in strings:
            if own.stop - own.start > FEW and stale[own].any():
                spare = gaps[own] - allowed[own, None]
                least = np.where(self._exact[own], spare + doubt[own], FAR).min(0)
                stale[own] &= spare - doubt[own] < least + RIVALLING
        if len(at := np.flatnonzero(stale)):
            spheres = at // gaps.shape[1]
            radii, points = self._radii[spheres], centres.reshape(3, -1).take(at, 1)
            distances, normals = self._shell.gaps(at - spheres * gaps.shape[1], points, within.take(at) + radii)
            self._gaps.put(at, distances - radii)
            gaps.put(at, distances - radii)
            self._exact.put(at, dot(normals, normals) > 0)
            for axis in range(3):
                self._normals[axis].put(at, normals[axis])
                self._centres[axis].put(at, points[axis])
        return np.where(self._exact, gaps, FAR), self._normals
