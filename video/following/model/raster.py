"""Which point of a mesh each pixel of a picture shows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....geometry.vectors import Bools, Floats, Ints
from ...camera import NEAREST_DEPTH, Camera
from .puppet import SkinPoints

DEPTH_STEPS = 1 << 30


@dataclass(frozen=True, eq=False)
class Raster:
    camera: Camera
    triangles: Ints  # (T, 3)
    pixels: Floats  # (V, 2) of the vertices
    depths: Floats  # (V,)
    shown: Ints  # (height, width) the nearest triangle; -1 for none
    nearest: Floats  # (height, width) its depth; infinite for none

    @cached_property
    def covered(self) -> Bools:
        return self.shown >= 0

    @cached_property
    def areas(self) -> Floats:
        """(T,) in pixels, whether or not they are hidden. The sign says which side faces the camera."""
        return _signed_areas(self.pixels[self.triangles])

    def points_at(self, rows: Ints, columns: Ints) -> SkinPoints:
        """Under the middles of covered pixels."""
        corners = self.triangles.take(self.shown[rows, columns], 0)
        x, y = self.pixels[:, 0][corners] - (columns + 0.5)[:, None], self.pixels[:, 1][corners] - (rows + 0.5)[:, None]
        after, before = [1, 2, 0], [2, 0, 1]
        shares = np.abs(x[:, after] * y[:, before] - y[:, after] * x[:, before]) / self.depths[corners]
        return SkinPoints(corners, shares / shares.sum(1, keepdims=True))


def rasterise(vertices: Floats, triangles: Ints, camera: Camera, only: Bools | bool = True) -> Raster:
    """Both sides of a triangle count. One that reaches behind the camera is left out."""
    (width, height), pixels, depths = camera.size, camera.project(vertices), camera.to_camera(vertices)[:, 2]
    corners = pixels[triangles]
    areas = _signed_areas(corners)
    drawn = np.flatnonzero((np.abs(areas) > 1e-9) & (depths[triangles].min(1) > NEAREST_DEPTH) & only)
    by_height = np.take_along_axis(triangles[drawn], corners[drawn, :, 1].argsort(1), 1).T
    (x0, x1, x2), (y0, y1, y2), (w0, w1, w2) = pixels[:, 0][by_height], pixels[:, 1][by_height], 1 / depths[by_height]
    across = ((w1 - w0) * (y2 - y0) - (w2 - w0) * (y1 - y0)) / ((x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0))

    face, rows = _whole_numbers_between(y0 - 0.5, y2 - 0.5, height)
    y = rows + 0.5
    down = (y - y0[face]) / (y2 - y0)[face]
    long_side, its_nearness = x0[face] + down * (x2 - x0)[face], w0[face] + down * (w2 - w0)[face]
    upper, lower = (x1 - x0) / np.maximum(y1 - y0, 1e-12), (x2 - x1) / np.maximum(y2 - y1, 1e-12)
    short_side = x1[face] + (y - y1[face]) * np.where(y < y1[face], upper[face], lower[face])
    left, right = np.minimum(long_side, short_side), np.maximum(long_side, short_side)
    line, columns = _whole_numbers_between(left - 0.5, right - 0.5, width)
    nearness = its_nearness[line] + (columns + 0.5 - long_side[line]) * across[face[line]]  # 1 / depth is linear

    # With the depth in a key's high digits and the triangle in its low ones, one maximum finds both.
    step, count = nearness.max(initial=1e-30) / DEPTH_STEPS, max(len(triangles), 1)
    keys = np.full(height * width, -1)
    np.maximum.at(keys, rows[line] * width + columns, (nearness / step).astype(np.int64) * count + drawn[face[line]])
    shown, nearest, hit = np.full(len(keys), -1), np.full(len(keys), np.inf), np.flatnonzero(keys >= count)
    steps, shown[hit] = np.divmod(keys[hit], count)
    nearest[hit] = 1 / (steps * step)
    return Raster(camera, triangles, pixels, depths, shown.reshape(height, width), nearest.reshape(height, width))


def cropped(camera: Camera, box: tuple[slice, slice]) -> Camera:
    """The camera that sees only these rows and columns of the picture."""
    rows, columns = box
    size = (columns.stop - columns.start, rows.stop - rows.start)
    x, y = camera.centre - [columns.start, rows.start] - np.array(size) / 2
    return replace(camera, size=size, shift=(x, y))


def box_round(pixels: Floats, margin: float, size: tuple[int, int]) -> tuple[slice, slice]:
    """The rows and columns of a picture that hold (N, 2) pixels. It is never narrower than the margin allows."""
    low = np.clip(pixels.min(0) - margin, 0, np.maximum(np.array(size) - 2 * margin, 0)).astype(int).tolist()
    high = np.clip(pixels.max(0) + margin, np.minimum(2 * margin, size), size).astype(int).tolist()
    return slice(low[1], high[1]), slice(low[0], high[0])


def _signed_areas(corners: Floats) -> Floats:
    (ax, ay), (bx, by) = (corners[:, 1] - corners[:, 0]).T, (corners[:, 2] - corners[:, 0]).T
    return np.asarray(ax * by - ay * bx) / 2


def _whole_numbers_between(lows: Floats, highs: Floats, limit: int) -> tuple[Ints, Ints]:
    """All of them from 0 up to `limit` in each of N ranges: the range that each is in, and itself."""
    firsts, stops = (np.ceil(np.clip(each, 0, limit)).astype(np.int64) for each in (lows, highs))
    counts = stops - firsts
    ranges = np.repeat(np.arange(len(counts)), counts)
    return ranges, np.arange(len(ranges)) + (firsts + counts - np.cumsum(counts))[ranges]
