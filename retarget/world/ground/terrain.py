"""Which surfaces of a mesh lie over and under a point."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....geometry import quaternions as quat
from ....geometry.vectors import Bools, Floats, Ints, Z, unit
from ....rig_template.rig import Root
from ..scenery import WorldMesh
from .walls import Walls

UPRIGHT_FACE = 1e-4  # a triangle whose shadow is thinner than this share of its size has no height
SMALLEST_CELL = 2.0**-10  # leg lengths
MOST_CELLS = 1e6  # that the triangles are first spread over, in all
ON_EDGE = 1e-6  # of a triangle: so that no point falls between two
POINTS_AT_ONCE = 8000
JUST_INSIDE = 0.03  # body sizes: skin that is deeper is not lifted out, as it may be behind a riser
BANDS = 62  # of height, with a bit for each
ENDLESS = 1e6  # leg lengths
ROW = 2**32  # a cell's key is its column times this, plus its row


@dataclass(frozen=True, eq=False)
class _CellGrid:
    size: float
    keys: Ints  # of the cells that hold any, sorted
    starts: Ints  # of each one's triangles
    counts: Ints
    triangles: Ints
    peaks: Floats  # the highest corner of each one's triangles
    bands: Ints  # those that each one's triangles reach into

    def candidates(self, x: Floats, y: Floats, lowest: Floats, bands: Ints) -> tuple[Ints, Ints]:
        """Pairs of a point and a triangle in its cell, if that has any over the point's `lowest` and in its `bands`."""
        keys = np.floor(x / self.size).astype(np.int64) * ROW + np.floor(y / self.size).astype(np.int64)
        cells = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        some = np.flatnonzero(
            (self.keys[cells] == keys) & (self.peaks[cells] > lowest) & (self.bands[cells] & bands > 0)
        )
        which, number = _spread(self.counts[cells[some]])
        return some[which], self.triangles[self.starts[cells[some]][which] + number]


class Hits(NamedTuple):
    """One row for each."""

    which: Ints  # of the points
    heights: Floats
    faces_up: Bools


class Terrain:
    """A mesh in rig space, seen from above.

    Each triangle is filed in a grid whose cells are about as wide as it is. So a floor of two triangles and a scan of
    a million both leave only a few to test for a point.
    """

    def __init__(self, name: str, vertices: Floats, triangles: Ints, bounds: str = "") -> None:
        """`bounds` says where the whole mesh is, for a message."""
        self.name, self.bounds = name, bounds
        x, y, z = (np.ascontiguousarray(axis)[triangles.T] for axis in vertices.T)
        low, high = np.array([x.min(0), y.min(0)]), np.array([x.max(0), y.max(0)])
        area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
        extent = (high - low).max(0)
        lying = np.abs(area) > UPRIGHT_FACE * extent * np.maximum(np.ptp(z, axis=0), ON_EDGE * extent)
        self.walls = Walls(vertices, triangles)
        x, y, z, low, high, area, extent = (each[..., lying] for each in (x, y, z, low, high, area, extent))
        # The shares of the second and the third corner in a point, and its height, each as a x + b y + c.
        slopes = np.array([[y[2] - y[0], x[0] - x[2]], [y[0] - y[1], x[1] - x[0]]]) / area
        self._shares = np.concatenate([slopes, -slopes[:, :1] * x[0] - slopes[:, 1:] * y[0]], 1)
        self._heights = self._shares[0] * (z[1] - z[0]) + self._shares[1] * (z[2] - z[0])
        self._heights[2] += z[0]
        self._peaks, self._faces_up = z.max(0), area > 0
        self._span = (z.min() - ON_EDGE, z.max() + ON_EDGE) if z.size else (0.0, 1.0)
        self._own_bands = self._bands(z.min(0) - ON_EDGE, z.max(0) + ON_EDGE)
        self.middles = np.column_stack([x.mean(0), y.mean(0), z.mean(0)])  # of the faces that are no walls

        each = np.clip(MOST_CELLS / max(len(area), 1), 1, 1024)
        widths = np.abs(area) / extent / min(each**0.25, 4)
        widths = np.max([widths, np.sqrt((high - low).prod(0) / each), extent / (4 * each)], 0)
        sizes = 2 ** np.ceil(np.log2(np.maximum(widths, SMALLEST_CELL)))
        self._grids = [self._grid(size, np.flatnonzero(sizes == size), low, high) for size in np.unique(sizes)]

    def top(self, points: Floats, ceiling: Floats | float) -> Floats:
        """(...) the highest surface under the `ceiling` at (..., 2 or 3) points, or -inf where there is none."""
        ceiling = np.broadcast_to(ceiling, points.shape[:-1]).ravel()
        tops = np.full(len(ceiling), -np.inf)
        which, heights, _ = self.hits(points.reshape(-1, points.shape[-1]), highest=ceiling)
        np.maximum.at(tops, which, heights)
        return tops.reshape(points.shape[:-1])

    def gaps(self, points: Floats, depth: Floats | float) -> Floats:
        """(...) how high (..., 3) points are over the ground. A surface more than `depth` over one is not its ground.

        What is deeper, as behind a riser, is for `solids.volume` to find a way out for.
        """
        return points[..., 2] - self.top(points, points[..., 2] + depth)

    def layers(self, points: Floats) -> list[Floats]:
        """For each of (N, 2 or 3) points, the heights of all the surfaces there, from the lowest up."""
        which, heights, _ = self.hits(points)
        order = np.lexsort((heights, which))
        return np.split(heights[order], np.searchsorted(which[order], np.arange(1, len(points))))

    def hits(self, points: Floats, lowest: Floats | float = -np.inf, highest: Floats | float = np.inf) -> Hits:
        """Where the vertical through each of (N, 2 or 3) points meets a face, between these heights."""
        lowest, highest = np.broadcast_arrays(lowest, highest, points[:, 0])[:2]
        found = [Hits(np.zeros(0, np.int64), np.zeros(0), np.zeros(0, bool))]
        under_the_peak = np.flatnonzero(lowest < self._span[1])
        for start in range(0, len(under_the_peak), POINTS_AT_ONCE):
            own = under_the_peak[start : start + POINTS_AT_ONCE]
            x, y, low, high = points[own, 0], points[own, 1], lowest[own], highest[own]
            bands = self._bands(low, high)
            for grid in self._grids:
                which, triangles = grid.candidates(x, y, low, bands)
                second, third, heights = (
                    _linear(each, triangles, x[which], y[which]) for each in (*self._shares, self._heights)
                )
                met = (np.minimum(second, third) > -ON_EDGE) & (second + third < 1 + ON_EDGE)
                met &= (heights > low[which]) & (heights <= high[which])
                found.append(Hits(own[which[met]], heights[met], self._faces_up[triangles[met]]))
        return Hits(*map(np.concatenate, zip(*found, strict=True)))

    def _bands(self, low: Floats, high: Floats) -> Ints:
        """A bit for each band of height from the one to the other."""
        bottom, top = self._span
        first, last = (
            np.clip(BANDS * (each - bottom) / (top - bottom), 0, BANDS - 1).astype(np.int64) for each in (low, high)
        )
        return (2 << last) - (1 << first)

    def _grid(self, size: float, triangles: Ints, low: Floats, high: Floats) -> _CellGrid:
        first, last = (np.floor(corner[:, triangles] / size).astype(np.int64) for corner in (low, high))
        columns, rows = last - first + 1
        which, number = _spread(columns * rows)
        cells, triangles = first[:, which] + np.array(np.divmod(number, rows[which])), triangles[which]
        met, slanted = np.ones(len(which), bool), (columns * rows)[which] > 4
        met[slanted] = self._reaches(triangles[slanted], (cells[:, slanted] + 0.5) * size, size / 2)
        keys = (cells[0] * ROW + cells[1])[met]
        order = np.argsort(keys)
        keys = keys[order]
        starts = np.append(0, np.flatnonzero(np.diff(keys)) + 1)
        triangles, counts = triangles[met][order], np.diff(starts, append=len(keys))
        peaks = np.maximum.reduceat(self._peaks[triangles], starts)
        return _CellGrid(
            size,
            keys[starts],
            starts,
            counts,
            triangles,
            peaks,
            np.bitwise_or.reduceat(self._own_bands[triangles], starts),
        )

    def _reaches(self, triangles: Ints, middles: Floats, half: float) -> Bools:
        """Whether no edge of each triangle leaves its square wholly outside."""
        shares = np.array([_linear(each, triangles, *middles) for each in self._shares])
        slopes = self._shares[:, :2, triangles]
        within_two = (shares + half * np.abs(slopes).sum(1)).min(0) > -ON_EDGE
        return within_two & (shares.sum(0) - half * np.abs(slopes.sum(0)).sum(0) < 1 + ON_EDGE)


def terrain_of(mesh: WorldMesh, root: Root, box: Floats | None = None) -> Terrain:
    """Given a (2, 2) box of rig space, only of the triangles that reach into it."""
    vertices, triangles = root.from_world(mesh.vertices), mesh.triangles
    if box is not None:
        outside = np.packbits(np.hstack([vertices[:, :2] < box[0], vertices[:, :2] > box[1]]), axis=1)[:, 0]
        triangles = triangles[np.bitwise_and.reduce(outside[triangles.T]) == 0]
    spans = (np.round([axis.min(), axis.max()], 2) + 0.0 for axis in mesh.vertices.T)
    told = ", ".join(f"{name} {low:g} to {high:g}" for name, (low, high) in zip("XYZ", spans, strict=True))
    return Terrain(mesh.name, vertices, triangles, f"It spans {told}, and a leg is {root.scale:.2g} long")


def level_terrain(height: float) -> Terrain:
    corners = np.array([(x, y, height) for x in (-ENDLESS, ENDLESS) for y in (-ENDLESS, ENDLESS)])
    return Terrain("the floor", corners, np.array([(0, 1, 2), (1, 3, 2)]))


def tilt_of(slopes: Floats) -> Floats:
    """(..., 4) what turns a level plane into one of these (..., 2) slopes."""
    return quat.between(Z, unit(np.concatenate([-slopes, np.ones((*slopes.shape[:-1], 1))], -1)))


def _linear(factors: Floats, triangles: Ints, x: Floats, y: Floats) -> Floats:
    return factors[0].take(triangles) * x + factors[1].take(triangles) * y + factors[2].take(triangles)


def _spread(counts: Ints) -> tuple[Ints, Ints]:
    """Each index as often as its count says, and which of those times it is."""
    which = np.repeat(np.arange(len(counts)), counts)
    return which, np.arange(len(which)) - (np.cumsum(counts) - counts)[which]
