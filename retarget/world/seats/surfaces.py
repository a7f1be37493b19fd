"""Which part of a mesh can be sat on, and where on it a body fits."""

from typing import NamedTuple

import numpy as np
import scipy  # its ndimage is slow to load, and does so only if a seat is a mesh

from ....geometry.vectors import Floats, length
from ....rig_template.rig import Rig
from ..ground.terrain import Terrain

# Lengths are in body sizes.
SEAT_HEIGHTS = (0.12, 1.8)  # over the floor
SEAT_SEARCH, SEAT_CELL = 1.0, 0.025  # how far about a place a seat is looked for, and how finely
SLAT_GAP = 3  # cells: a narrower gap is no hole
LEAST_SEAT = 5  # cells across: the top of a backrest is narrower
SEAT_UNEVENNESS = 0.07
CHAIR_WIDTH = 1.0  # on anything narrower one sits in the middle
LOWEST_BACKREST, BACKREST_TOP = 0.15, 0.75  # over the seat; and the share of its height that armrests stay under
HALF_SEAT = 0.2  # from the middle of the hips to their side
# Of the thigh's length, ahead of the hips: how much of it lies on a seat, if it is level and if it slopes down.
ON_THE_SEAT = (0.72, 0.25)
STEEPEST_THIGH = np.radians(35)  # below level: feet that need more to reach the floor dangle
BACK_ROOM = 0.015  # leg lengths before a backrest, for the skin that moves back as the knees come up


class SeatExtent(NamedTuple):
    """From a point on it, for a sitter who faces a given way."""

    front: float
    backrest: float  # negative; -inf if it has none
    sideways: float  # to the sitter's left: how far to move so as to be on it with both hips


def nearest_seat(terrain: Terrain, place: Floats, floor: float | None, size: float, reach: float) -> Floats | None:
    """(3,) the nearest point with a level surface about it, within `reach` of a (2,) place.

    Without a `floor`, the mesh is taken to stand on one.
    """
    if not len(terrain.middles):
        return None
    if floor is None:
        floor = min(terrain.middles[:, 2].min(), terrain.middles[:, 2].max() - 2 * SEAT_HEIGHTS[0] * size)
    lowest, highest = floor + np.array(SEAT_HEIGHTS) * size
    faces = terrain.middles[(terrain.middles[:, 2] > lowest) & (terrain.middles[:, 2] < highest), :2]
    for middle in [place, *faces[np.argsort(length(faces - place))[:1]]]:
        points = _grid_about(middle, size)
        tops = _over_gaps(np.maximum(terrain.top(points, highest), floor))
        least = scipy.ndimage.minimum_filter(tops, LEAST_SEAT)
        level = (least > lowest) & (scipy.ndimage.maximum_filter(tops, LEAST_SEAT) - least < SEAT_UNEVENNESS * size)
        distances = np.where(level, length(points - place), np.inf)
        if distances.min() < reach:
            nearest = np.unravel_index(distances.argmin(), distances.shape)
            return np.append(points[nearest], tops[nearest])
    return None


def seat_extent(terrain: Terrain, point: Floats, way: Floats, size: float) -> SeatExtent:
    steps = np.arange(0, SEAT_SEARCH, SEAT_CELL / 4) * size

    def edge(direction: Floats) -> tuple[float, bool]:
        """How far the seat goes, and whether it then rises."""
        tops = terrain.top(point[:2] + steps[:, None] * direction, point[2] + size)
        rises = scipy.ndimage.minimum_filter(
            scipy.ndimage.maximum_filter(np.maximum(tops - point[2], -size), 4 * SLAT_GAP), 4 * SLAT_GAP
        )
        ends = np.flatnonzero(np.abs(rises) > 2 * SEAT_UNEVENNESS * size)
        return (float(steps[ends[0]]), bool(rises[ends[0]] > 0)) if len(ends) else (float(steps[-1]), False)

    left = np.array([-way[1], way[0]])
    (front, _), (back, has_backrest), (to_left, _), (to_right, _) = map(edge, (way, -way, left, -left))
    sideways = (to_left - to_right) / 2
    if to_left + to_right > CHAIR_WIDTH * size:
        sideways = float(np.clip(0, HALF_SEAT * size - to_right, to_left - HALF_SEAT * size))
    return SeatExtent(front, -back if has_backrest else -np.inf, sideways)


def tops_under(terrain: Terrain, points: Floats, height: float, size: float) -> Floats:
    """(...) of a seat at about that height, at (..., 3) points; -inf beside it. A gap between slats counts as seat."""
    reach, margin = SLAT_GAP * SEAT_CELL * size / 2, 2 * SEAT_UNEVENNESS * size
    own, *beside = (
        terrain.top(points[..., :2] + offset, height + margin)
        for offset in reach * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
    )
    bridged = np.maximum(np.minimum(*beside[:2]), np.minimum(*beside[2:]))
    tops = np.where(own > height - margin, own, bridged)
    return np.where(tops > height - margin, tops, -np.inf)


def rearmost(extent: SeatExtent, rig: Rig, hips_height: float, behind: float) -> float:
    """How far forwards the hips have to be, with so much skin `behind` them.

    The knees clear the front edge, even if that leaves the back far from the backrest.
    """
    thigh = rig.legs[0].lengths[0]
    return max(extent.front - _on_the_seat(rig, hips_height) * thigh, extent.backrest + BACK_ROOM + behind)


def _on_the_seat(rig: Rig, hips_height: float) -> float:
    """A body that has to reach down for the floor sits nearer the edge. One whose feet dangle need not."""
    leg = rig.legs[0]
    sine = (hips_height - leg.lengths[1] - leg.joint_from_control[2]) / leg.lengths[0]
    if sine > np.sin(STEEPEST_THIGH):
        return ON_THE_SEAT[0]
    return float(np.interp(sine, [0, np.sin(STEEPEST_THIGH) / 2], ON_THE_SEAT))


def seat_facing(terrain: Terrain, point: Floats, size: float) -> Floats | None:
    """(2,) away from the backrest of the seat that this point is on, if it has one. That is its highest part."""
    points = _grid_about(point[:2], 1.5 * size)
    rises = terrain.top(points, point[2] + SEAT_HEIGHTS[1] * size) - point[2]
    back = points[rises > max(BACKREST_TOP * rises.max(), LOWEST_BACKREST * size)]
    if len(back) < LEAST_SEAT:
        return None
    spreads, axes = np.linalg.eigh(np.cov(back.T))
    if spreads[0] > spreads[1] / 4:  # it has no one direction
        return None
    seat = points[np.abs(rises) < SEAT_UNEVENNESS * size].mean(0)
    return axes[:, 0] * np.sign((seat - back.mean(0)) @ axes[:, 0])


def _grid_about(middle: Floats, size: float) -> Floats:
    steps = np.arange(-SEAT_SEARCH, SEAT_SEARCH + SEAT_CELL / 2, SEAT_CELL) * size
    return middle + np.stack(np.meshgrid(steps, steps, indexing="ij"), -1)


def _over_gaps(tops: Floats) -> Floats:
    return scipy.ndimage.minimum_filter(scipy.ndimage.maximum_filter(tops, SLAT_GAP), SLAT_GAP)
