"""A cone as it is posed on each frame, and where points are against it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.vectors import Floats, Ints, cross, dot, least_along_rows, length, unit
from ..rig_template.pose import Pose
from .cones import Cone

FAR = 1.0  # leg lengths: stands for any gap too wide to matter
SMALL_MOVE = 0.015  # leg lengths, over which the surface counts as flat
CURVING = 0.35  # of a longer move: how far the gap may then be from what a flat surface would give
RIVALLING, FEW = 0.008, 3  # leg lengths from the least gap; spheres
CRUMPLING = 0.02  # leg lengths
LONGEST_SLIDE = 1.5  # cells from the place under a point to the place nearest it


@dataclass(frozen=True, eq=False)
class Shell:
    cone: Cone
    pose: Pose

    @cached_property
    def _grid(self) -> Floats:
        """(3, F * points)"""
        return self.cone.patch.coordinates(self.pose).reshape(3, -1)

    @cached_property
    def _transforms(self) -> Floats:
        """(F, bones, 3, 4)"""
        return np.stack([self.pose.matrices(bone).swapaxes(0, 1) for bone in self.cone.bones], 1)

    @cached_property
    def _stations(self) -> Floats:
        return np.einsum("fbij,bj->fbi", self._transforms[..., :3], self.cone.stations) + self._transforms[..., 3]

    def place_under(self, frames: Ints, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Unskin (N, 3) points, each on its own frame, and give `Axis.locate` of them."""
        count = len(self.cone.bones)
        bones = length(points[:, None] - self._stations.take(frames, 0)).argmin(1) if count > 1 else 0
        transforms = self._transforms.reshape(-1, 3, 4).take(frames * count + bones, 0)
        return self.cone.axis.locate(np.einsum("nij,ni->nj", transforms[..., :3], points - transforms[..., 3]))

    def surface_at(self, frames: Ints, rows: Floats, columns: Floats) -> tuple[Floats, Floats, Floats]:
        """(N, 3) points of the posed surface, and its steps there per row and per column."""
        grid = self.cone.axis.grid
        rows = np.clip(rows, 0, grid.rows - 1 - 1e-9)
        row, column = rows.astype(int), np.floor(columns).astype(int)
        up, around = rows - row, columns - column
        start = (frames * grid.rows + row) * grid.columns
        left, right = start + column % grid.columns, start + (column + 1) % grid.columns
        a, b, c, d = (self._grid.take(corner, 1) for corner in (left, right, left + grid.columns, right + grid.columns))
        low, high = a + around * (b - a), c + around * (d - c)
        return (low + up * (high - low)).T, (high - low).T, ((b - a) + up * (d - c - b + a)).T

    def gaps(self, frames: Ints, points: Floats, within: Floats) -> tuple[Floats, Floats]:
        """(N,) distances from (N, 3) points to the surface, negative inside, and the (N, 3) ways out.

        A point that is surely farther than its `within` gets only a lower bound, and a way out of zero.
        """
        axis, grid = self.cone.axis, self.cone.axis.grid
        rows, columns, out = self.place_under(frames, points)
        out -= self.cone.radii[np.clip(np.rint(rows), 0, grid.rows - 1).astype(int), columns.astype(int) % grid.columns]
        widths = [*axis.ellipses[:, 2:].ravel(), *axis.domes]
        # Where skinning has crumpled the surface its normals mislead; the unskinned place bounds the distance.
        distances = out * np.where(out > 0, 0.7 * min(widths), max(widths)) - CRUMPLING
        distances = np.maximum(distances, self.least_distance(points, frames))
        normals, close = np.zeros(points.shape), np.flatnonzero(distances < within)
        if len(close):
            exact, normals[close] = self._nearest(frames[close], points.take(close, 0), rows[close], columns[close])
            distances[close] = np.maximum(exact, distances[close])
        return distances, normals

    def least_distance(self, points: Floats, frames: Ints | None = None) -> Floats:
        """(N,) quick lower bounds on the distances of (N, 3) points, on these frames or else one on each."""
        stations = self._stations if frames is None else self._stations.take(frames, 0)
        return least_along_rows(length(stations - points[:, None])) - self.cone.reach

    def _nearest(self, frames: Ints, points: Floats, rows: Floats, columns: Floats) -> tuple[Floats, Floats]:
        place, up, around = self.surface_at(frames, rows, columns)
        offset = points - place
        # From afar the surface curves away, so a full step along its tangent would overshoot.
        caution = 1 / (1 + np.abs(dot(offset, unit(cross(around, up)))) / self.cone.axis.ellipses[:, 2:].mean())
        steps = [caution * dot(offset, tangent) / (dot(tangent, tangent) + 1e-12) for tangent in (up, around)]
        rise, turn = np.clip(steps, -LONGEST_SLIDE, LONGEST_SLIDE)
        place, up, around = self.surface_at(frames, rows + rise, columns + turn)
        offset, normal = points - place, unit(cross(around, up))
        height = dot(offset, normal)
        # A point well off to the side of its place is not as near as that place's tangent plane is.
        aside = np.maximum(length(offset - height[:, None] * normal) - length(up) - length(around), 0)
        return height + aside * (height > 0), normal


class Gauge:
    """The gaps from a string of spheres to a shell, as a solve moves the spheres about.

    Most spheres are far off, or have hardly moved since they were last measured, and are not measured again.
    """

    def __init__(self, shell: Shell, centres: Floats, radii: Floats) -> None:
        self._shell, self._radii, self._centres = shell, radii, centres.copy()
        middle = centres[:, len(radii) // 2]
        self._gaps = shell.least_distance(middle)[:, None] - length(centres - middle[:, None]) - radii
        self._normals, self._exact = np.zeros(centres.shape), np.zeros(self._gaps.shape, bool)

    def gaps(
        self, centres: Floats, within: float, allowed: Floats | float, nearest_only: bool
    ) -> tuple[Floats, Floats]:
        """(F, S) gaps of (F, S, 3) spheres, `FAR` for those wider than `within`, and the ways out.

        With `nearest_only`, those that cannot be the least, less what is `allowed` each, may be rough.
        """
        moves = centres - self._centres
        moved = length(moves)
        gaps = self._gaps + dot(moves, self._normals)
        doubt = np.where(self._exact, CURVING * moved, moved)
        stale = (gaps - doubt < within) & ~(self._exact & (moved < SMALL_MOVE))
        if nearest_only and gaps.shape[1] > FEW:
            least = least_along_rows(np.where(self._exact, gaps + doubt - allowed, FAR))[:, None]
            stale &= gaps - doubt - allowed < least + RIVALLING
        if stale.any():
            at = np.flatnonzero(stale)
            frames, spheres = np.divmod(at, gaps.shape[1])
            radii, points = self._radii[spheres], centres.reshape(-1, 3).take(at, 0)
            distances, normals = self._shell.gaps(frames, points, within + radii)
            self._gaps.flat[at] = gaps.flat[at] = distances - radii
            self._normals.reshape(-1, 3)[at], self._centres.reshape(-1, 3)[at] = normals, points
            self._exact.flat[at] = dot(normals, normals) > 0
        return np.where(self._exact & (gaps < within), gaps, FAR), self._normals
