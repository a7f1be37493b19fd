"""The steep faces of a mesh, which cannot be seen from above."""

from collections.abc import Iterator

import numpy as np

from ....geometry.vectors import Floats, Ints, cross, dot, length, unit

WALL_FACE = 0.3  # the most that the normal of a wall points up or down
BOXES_AT_ONCE = 64


class Walls:
    def __init__(self, vertices: Floats, triangles: Ints) -> None:
        first, *others = (vertices[corner] for corner in triangles.T)
        normals = cross(*(corner - first for corner in others))
        steep = np.abs(normals[:, 2]) < WALL_FACE * length(normals)
        self._corners, self._normals = vertices[triangles[steep]], unit(normals[steep])
        self._low, self._high = self._corners.min(1), self._corners.max(1)

    def behind(self, starts: Floats, ends: Floats, spans: Floats) -> tuple[Floats, Floats]:
        """(F, P) how far (F, P, 3) `ends` are behind a wall as seen from `starts`, and (F, P, 3) the way back.

        Only walls count that reach down to the first of the (F, 2) `spans`, and up to the second.
        """
        depths, ways = np.zeros(ends.shape[:2]), np.zeros(ends.shape)
        low, high = np.minimum(starts, ends).min(1), np.maximum(starts, ends).max(1)
        for frames, walls in self._near(low, high, spans):
            normals, first = self._normals[walls, None], self._corners[walls, None, 0]
            before, after = (dot(points[frames] - first, normals) for points in (starts, ends))
            rows, points = np.nonzero(before * after < 0)
            frames, walls, before, after = frames[rows], walls[rows], before[rows, points], after[rows, points]
            start, end = starts[frames, points], ends[frames, points]
            around = self._corners[walls] - (start + (before / (before - after))[:, None] * (end - start))[:, None]
            met = dot(cross(around, np.roll(around, -1, 1)), self._normals[walls, None]).min(1) >= 0
            met = np.flatnonzero(met)[np.argsort(np.abs(after[met]))]  # the first wall on the way is written last
            depths[frames[met], points[met]] = np.abs(after[met])
            ways[frames[met], points[met]] = np.sign(before[met, None]) * self._normals[walls[met]]
        return depths, ways

    def _near(self, low: Floats, high: Floats, spans: Floats) -> Iterator[tuple[Ints, Ints]]:
        """Some at a time, the pairs of a frame and a wall that reaches into its box."""

        def reach_into(walls: Ints, frames: slice) -> Ints:
            within = (self._low[walls] <= high[frames].max(0)) & (self._high[walls] >= low[frames].min(0))
            return walls[within.all(1)]

        some = reach_into(np.flatnonzero(self._high[:, 2] >= spans[:, 1].min()), slice(None))
        for start in range(0, len(low) if len(some) else 0, BOXES_AT_ONCE):
            walls = reach_into(some, own := slice(start, start + BOXES_AT_ONCE))
            within = (self._low[walls] <= high[own, None]) & (self._high[walls] >= low[own, None])
            tall = (self._low[walls, 2] <= spans[own, :1]) & (self._high[walls, 2] >= spans[own, 1:])
            frames, columns = np.nonzero(within.all(-1) & tall)
            if len(frames):
                yield start + frames, walls[columns]
