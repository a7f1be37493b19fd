"""A cone as it is posed on each frame, and where points are against it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.components import combined, cross, dot, length, unit
from ..geometry.vectors import Floats, Ints
from ..rig_template.pose import Pose
from .cones import Cone

CRUMPLING = 0.02  # leg lengths
LONGEST_SLIDE = 1.5  # cells from the place under a point to the place nearest it


@dataclass(frozen=True, eq=False)
class Shell:
    cone: Cone
    pose: Pose

    @cached_property
    def _grid(self) -> Floats:
        """(points, 3, F)"""
        return self.cone.patch.coordinates(self.pose)

    @cached_property
    def _transforms(self) -> Floats:
        """(4, 3, bones, F)"""
        return np.stack([self.pose.matrices(bone) for bone in self.cone.bones], 2)

    @cached_property
    def _stations(self) -> Floats:
        """(3, bones, F)"""
        return combined(self._transforms, self.cone.stations.T[..., None]) + self._transforms[3]

    def least_distance(self, points: Floats) -> Floats:
        """(N, F) quick lower bounds on the distances of (3, N, F) points."""
        offsets = points[:, None] - self._stations[:, :, None]
        return np.sqrt(dot(offsets, offsets).min(0)) - self.cone.reach

    def place_under(self, frames: Ints, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Unskin (3, N) points, each on its own frame, and give `Axis.locate` of them."""
        return self._unskinned(frames, points)[0]

    def _unskinned(self, frames: Ints, points: Floats) -> tuple[tuple[Floats, Floats, Floats], Floats]:
        """The places, and the distances from the nearest station."""
        offsets = points[:, None] - self._stations.take(frames, 2)
        squares = dot(offsets, offsets)
        at = frames + len(self.pose) * squares.argmin(0) if len(squares) > 1 else frames
        transforms = self._transforms.reshape(4, 3, -1).take(at, 2)
        at_rest = combined(transforms[:3].swapaxes(0, 1), points - transforms[3])
        return self.cone.axis.locate(at_rest), np.sqrt(squares.min(0))

    def surface_at(self, frames: Ints, rows: Floats, columns: Floats) -> tuple[Floats, Floats, Floats]:
        """(3, ...) points of the posed surface, and its steps there per row and per column."""
        grid = self.cone.axis.grid
        rows = np.minimum(np.maximum(rows, 0), grid.rows - 1 - 1e-9)
        row, column = np.floor(rows), np.floor(columns)
        up, around = rows - row, columns - column
        count, whole = len(self.pose), column.astype(int)
        ring = 3 * count * grid.columns  # numbers in a row of the grid
        start = np.add.outer(count * np.arange(3), frames + ring * row.astype(int))
        left, right = (start + 3 * count * grid.wrapped[each] for each in (whole, whole + 1))
        numbers = self._grid.ravel()
        a, b, c, d = numbers.take(left), numbers.take(right), numbers[ring:].take(left), numbers[ring:].take(right)
        below, above = b - a, d - c
        low = a + around * below
        rise = c + around * above - low
        return low + up * rise, rise, below + up * (above - below)

    def gaps(self, frames: Ints, points: Floats, within: Floats) -> tuple[Floats, Floats]:
        """(N,) distances from (3, N) points to the surface, negative inside, and the (3, N) ways out.

        A point that is surely farther than its `within` gets only a lower bound, and a way out of zero.
        """
        cone, grid = self.cone, self.cone.axis.grid
        (rows, columns, out), from_station = self._unskinned(frames, points)
        row = np.minimum(np.maximum(np.rint(rows), 0), grid.rows - 1).astype(int)
        out -= cone.radii.take(row * grid.columns + grid.wrapped[columns.astype(int)])
        # Where skinning has crumpled the surface its normals mislead; the unskinned place bounds the distance.
        narrowest, widest = cone.axis.width_range
        distances = np.maximum(np.minimum(0.7 * narrowest * out, widest * out) - CRUMPLING, from_station - cone.reach)
        normals, close = np.zeros_like(points), np.flatnonzero(distances < within)
        if len(close):
            exact, normals[:, close] = self._nearest(frames[close], points.take(close, 1), rows[close], columns[close])
            distances[close] = np.maximum(exact, distances[close])
        return distances, normals

    def _nearest(self, frames: Ints, points: Floats, rows: Floats, columns: Floats) -> tuple[Floats, Floats]:
        place, up, around = self.surface_at(frames, rows, columns)
        offset = points - place
        # From afar the surface curves away, so a full step along its tangent would overshoot.
        caution = 1 / (1 + np.abs(dot(offset, unit(cross(around, up)))) / self.cone.axis.usual_width)
        steps = [caution * dot(offset, tangent) / (dot(tangent, tangent) + 1e-12) for tangent in (up, around)]
        rise, turn = np.minimum(np.maximum(steps, -LONGEST_SLIDE), LONGEST_SLIDE)
        place, up, around = self.surface_at(frames, rows + rise, columns + turn)
        offset, normal = points - place, unit(cross(around, up))
        height = dot(offset, normal)
        # A point well off to the side of its place is not as near as that place's tangent plane is.
        aside = np.maximum(length(offset - height * normal) - length(up) - length(around), 0)
        return height + aside * (height > 0), normal
