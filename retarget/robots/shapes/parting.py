"""The direction along which two convex hulls are farthest apart, for many pairs at once.

Along any direction, the gap between two hulls is at most their distance. So hulls that are pushed apart along the
direction that is found do not overlap, however roughly that was found.

For speed, arrays here are in single precision, and the pairs are their last axis.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....geometry.vectors import Floats, Ints, sphere_directions

TRIED_DIRECTIONS = 200
LARGEST_TURN = 0.5  # radians that the direction turns in one step


class Parting(NamedTuple):
    gaps: Floats  # (C,)
    normals: Floats  # (3, C)
    points: (
        Floats  # (3, C) where they meet, from the first's centre. Unlike the nearest points, these do not jump about
    )


@dataclass(frozen=True, eq=False)
class PlacedPairs:
    """C pairs of hulls. The first of each is mirrored, so that both face the other along the normal."""

    offsets: Floats  # (3, V, K) of the corners of all the hulls from their centres
    hulls: Ints  # (2, C)
    turns: Floats  # (3, 3, 2, C)
    apart: Floats  # (3, C) from the first's centre to the second's

    def __getitem__(self, rows: Ints) -> "PlacedPairs":
        return PlacedPairs(
            self.offsets, self.hulls.take(rows, -1), self.turns.take(rows, -1), self.apart.take(rows, -1)
        )

    def gaps(self, normals: Floats) -> Floats:
        """(C,) along (3, C) normals, which are the way that the first has to go. Negative for an overlap."""
        return -self._corners_along(normals[None])[0].max(0).sum(0) - (normals * self.apart).sum(0)

    def parted(self, normals: Floats, limits: Floats, softnesses: Floats) -> Parting:
        """The widest gaps that are found from these normals on. One that passes its limit will do, and has no point.

        It is Newton's method on the direction, with corners that start round and get sharper.
        """
        best = Parting(self.gaps(normals), normals.copy(), np.zeros_like(normals))
        rows, pairs, gaps = np.arange(len(limits)), self, best.gaps
        for softness in softnesses.tolist():
            if not len(near := np.flatnonzero(gaps < limits[rows])):
                break
            rows, pairs = rows[near], pairs[near]
            normals, best.points[:, rows] = pairs._step(normals.take(near, 1), softness)
            gaps = pairs.gaps(normals)
            is_wider = gaps > best.gaps[rows]
            best.gaps[rows[is_wider]], best.normals[:, rows[is_wider]] = gaps[is_wider], normals[:, is_wider]
        return best

    def best_tried(self) -> Floats:
        """(3, C) of directions all round, the one with the widest gap."""
        tried: Floats = sphere_directions(TRIED_DIRECTIONS).astype(np.float32)
        corners = np.einsum("ijsc,jvsc->csvi", self.turns, self._corners)
        corners[:, 1] += self.apart.T[:, None]
        return tried[[(each @ tried.T).max(1).sum(0).argmin() for each in corners]].T

    def _step(self, normals: Floats, softness: float) -> tuple[Floats, Floats]:
        """Better normals, and the points where the hulls meet."""
        axes = _axes_around(normals)
        corners = self._corners_along(axes)
        shares = np.exp(np.maximum((corners[0] - corners[0].max(0)) / softness, -20))
        shares /= shares.sum(0)
        # Of the corners that go about farthest: their mean, and their covariance across the normal.
        means = np.einsum("dvsc,vsc->dsc", corners, shares)
        spreads = np.einsum("dvsc,evsc->desc", corners[1:] * shares, corners[1:]) - means[1:, None] * means[1:]

        # A corner on a face says where they meet better than the face's middle does.
        widths = np.maximum(spreads[0, 0] + spreads[1, 1], 0) + softness**2
        first, second = combined(axes[:, None], means[:, :, None])
        points = ((second + self.apart) * widths[0] - first * widths[1]) / widths.sum(0)

        x, y = -means[1:].sum(1) - (axes[1:] * self.apart).sum(1)
        (xx, xy), (_, yy) = spreads.sum(2) / softness
        damping = np.hypot(x, y) / LARGEST_TURN + softness
        xx, yy = xx + damping, yy + damping
        normals = normals + (axes[1] * (yy * x - xy * y) + axes[2] * (xx * y - xy * x)) / (xx * yy - xy**2)
        return normals / np.sqrt((normals**2).sum(0)), points

    def _corners_along(self, axes: Floats) -> Floats:
        """(D, V, 2, C) along (D, 3, C) axes, each from its hull's centre."""
        return combined(
            combined(axes.swapaxes(0, 1)[:, :, None, None], self.turns).swapaxes(0, 1)[:, :, None], self._corners
        )

    @cached_property
    def _corners(self) -> Floats:
        return self.offsets.take(self.hulls, -1)


def combined(first: Floats, second: Floats) -> Floats:
    """The dot product over the first axis, of arrays that broadcast. `np.einsum` takes three times as long."""
    total = first[0] * second[0]
    total += first[1] * second[1]
    total += first[2] * second[2]
    return total


def _axes_around(normals: Floats) -> Floats:
    """By the formula of Duff and others, "Building an Orthonormal Basis, Revisited"."""
    x, y, z = normals
    sign = np.copysign(1, z)
    scale = -1 / (sign + z)
    mixed = x * y * scale
    return np.array([[x, y, z], [1 + sign * x * x * scale, sign * mixed, -sign * x], [mixed, sign + y * y * scale, -y]])
