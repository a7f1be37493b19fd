"""A cone as it is posed on each frame, and where points are against it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.vectors import Floats, Ints, cross, dot, length, unit
from ..rig_template.pose import Pose
from .cones import Cone

FAR = 1.0  # leg lengths: stands for any gap too wide to matter
LONGEST_SLIDE = 1.5  # cells from the place under a point to the place nearest it


@dataclass(frozen=True, eq=False)
class Shell:
    cone: Cone
    pose: Pose

    @cached_property
    def _grid(self) -> Floats:
        """(F * points, 3)"""
        return np.moveaxis(self.cone.patch.coordinates(self.pose), 0, -1).reshape(-1, 3)

    @cached_property
    def _transforms(self) -> Floats:
        """(F, bones, 3, 4)"""
        return np.stack([self.pose.matrices(bone).swapaxes(0, 1) for bone in self.cone.bones], 1)

    @cached_property
    def _stations(self) -> Floats:
        return np.einsum("fbij,bj->fbi", self._transforms[..., :3], self.cone.stations) + self._transforms[..., 3]

    def place_under(self, frames: Ints, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Unskin (N, 3) points, each on its own frame, and give `Axis.locate` of them."""
        bones = length(points[:, None] - self._stations[frames]).argmin(1) if len(self.cone.bones) > 1 else 0
        transforms = self._transforms[frames, bones]
        return self.cone.axis.locate(np.einsum("nij,ni->nj", transforms[..., :3], points - transforms[..., 3]))

    def surface_at(self, frames: Ints, rows: Floats, columns: Floats) -> tuple[Floats, Floats, Floats]:
        """(N, 3) points of the posed surface, and its steps there per row and per column."""
        grid = self.cone.axis.grid
        rows = np.clip(rows, 0, grid.rows - 1 - 1e-9)
        row, column = rows.astype(int), np.floor(columns).astype(int)
        up, around = (rows - row)[:, None], (columns - column)[:, None]
        start = (frames * grid.rows + row) * grid.columns
        left, right = start + column % grid.columns, start + (column + 1) % grid.columns
        a, b, c, d = (self._grid.take(corner, 0) for corner in (left, right, left + grid.columns, right + grid.columns))
        low, high = a + around * (b - a), c + around * (d - c)
        return low + up * (high - low), high - low, (b - a) + up * (d - c - b + a)

    def gaps(self, centres: Floats, radii: Floats, within: float) -> tuple[Floats, Floats]:
        """(F, S) gaps from (F, S, 3) spheres to the surface, negative inside, and the (F, S, 3) ways out.

        Gaps much wider than `within` come back as `FAR`.
        """
        gaps, normals = np.full(centres.shape[:2], FAR), np.zeros(centres.shape)
        middle = centres[:, centres.shape[1] // 2, None]
        spread = (length(centres - middle) + radii).max(1)
        near = np.flatnonzero(length(self._stations - middle).min(1) < self.cone.reach + spread + within)
        if not len(near):
            return gaps, normals
        frames, spheres = np.repeat(near, len(radii)), np.tile(np.arange(len(radii)), len(near))
        points = centres[near].reshape(-1, 3)
        rows, columns, out = self.place_under(frames, points)

        axis, grid = self.cone.axis, self.cone.axis.grid
        out -= self.cone.radii[np.clip(np.rint(rows), 0, grid.rows - 1).astype(int), columns.astype(int) % grid.columns]
        least_width = 0.7 * min(axis.ellipses[:, 2:].min(), *axis.domes)
        close = np.flatnonzero(out * least_width < within + radii[spheres])
        frames, spheres = frames[close], spheres[close]
        distances, normals[frames, spheres] = self._nearest(frames, points[close], rows[close], columns[close])
        gaps[frames, spheres] = distances - radii[spheres]
        return gaps, normals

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
