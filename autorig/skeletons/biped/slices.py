"""An upright body read in level slices: the line of its trunk and head, and of each leg."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ....geometry.vectors import Bools, Floats, Ints
from ..shape.solid import Solid

OFF_PLUMB = 0.03  # heights
DEAD_END = 0.15  # heights: how much sooner than another a way through the slices must end, to be no leg or trunk


@dataclass(frozen=True, eq=False)
class Column:
    """S slices, from the bottom up."""

    centres: Floats  # (S, 3)
    radii: Floats  # (S,), of the largest circle in each
    areas: Floats  # (S,)

    @property
    def heights(self) -> Floats:
        return self.centres[:, 2]

    def at(self, height: float) -> Floats:
        return np.array([*(np.interp(height, self.heights, axis) for axis in self.centres.T[:2]), height])

    def radius_at(self, height: float) -> float:
        return float(np.interp(height, self.heights, self.radii))

    def flatness_below(self, height: float) -> float:
        """Its usual area over that of the largest circle in it: about 1.5 for a limb, and far more for a wall."""
        below = self.heights <= max(height, self.heights[0])
        return float(np.median(self.areas[below] / (np.pi * self.radii[below] ** 2)))

    def crown_above(self, height: float) -> float:
        """The top of its bulk, without a spike or a plume."""
        radii = self.radii[self.heights >= min(height, self.heights[-1])]
        return float(self.heights[self.radii >= 0.4 * np.median(radii)][-1])

    def between(self, low: float, high: float) -> Floats:
        """(S, 3) its line, from the bottom up."""
        inner = self.centres[(self.heights > low) & (self.heights < high)]
        return np.vstack([self.at(low), inner, self.at(high)])


@dataclass(frozen=True, eq=False)
class BodyColumns:
    trunk: Column  # from the floor, or the crotch, to the crown
    legs: tuple[Column, Column]  # on the side of +X, then of -X; above the crotch, the halves of the trunk
    voxels: tuple[Floats, Floats]  # (N, 3) of each of those
    parted: Floats  # the heights at which there is a gap or a deep groove between the legs


def slice_depths(inside: Bools) -> Floats:
    """(X, Y, Z) voxels to the outline of each level."""
    return ndimage.distance_transform_edt(inside, sampling=(1, 1, inside.size))


def find_columns(solid: Solid) -> BodyColumns:
    inside = solid.interior.inside
    depths = slice_depths(inside)
    downwards, upwards = _slices(depths), _slices(depths[..., ::-1])
    cells = solid.interior.cells(solid.points[solid.central])
    heights = (solid.points[solid.central, 2] - solid.floor) / solid.height
    ends = downwards.ends[downwards.pieces[tuple(cells.T)]]
    merits = solid.depths[solid.central] * np.exp(-(((heights - 0.6) / 0.25) ** 2))
    x, y, level = cells[(merits * (ends < ends.min() + DEAD_END * inside.shape[2])).argmax()]
    start = downwards.pieces[..., level] == downwards.pieces[x, y, level]

    trunk = np.zeros_like(inside)
    for slices, marks, first in ((downwards, trunk, level), (upwards, trunk[..., ::-1], inside.shape[2] - 1 - level)):
        piece = start
        for z in range(first, -1, -1):
            marks[..., z] = piece = slices.continued(piece, z, y, row=x)
    legs, parted = _legs(downwards, start, level, y)
    return BodyColumns(
        column_of(solid, depths * trunk),
        (column_of(solid, depths * legs[0]), column_of(solid, depths * legs[1])),
        (solid.interior.centres(np.argwhere(legs[0])), solid.interior.centres(np.argwhere(legs[1]))),
        solid.interior.origin[2] + solid.spacing * np.flatnonzero(parted),
    )


@dataclass(frozen=True, eq=False)
class _Slices:
    """A grid that is followed towards its first level."""

    depths: Floats  # (X, Y, Z) voxels, within each level
    pieces: Ints  # (X, Y, Z) a label for each piece of each level; 0 outside
    ends: Ints  # by label: the lowest level to which it leads

    def continued(self, piece: Bools, level: int, plumb: int, row: int | None = None) -> Bools:
        """The piece that carries on from one of the level before, and is no dead end, as a rucksack or a tail is.

        Of two, it favours the one nearer to Y = `plumb`. With `row`, it must come near that X.
        """
        labels, near = self.pieces[..., level], ndimage.maximum_filter(piece, 3)
        overlaps = np.bincount(labels[near], self.depths[..., level][near] ** 2, len(self.ends))
        if row is not None:
            overlaps = overlaps * np.isin(np.arange(len(overlaps)), labels[max(row - 3, 0) : row + 4])
        if not overlaps.any():
            return np.zeros_like(piece)
        farthest = self.ends[overlaps > 0.03 * overlaps.max()].min()
        off = np.abs(np.nonzero(near)[1] - plumb) / self.depths.shape[2]
        means = np.bincount(labels[near], off, len(overlaps)) / np.bincount(labels[near], None, len(overlaps)).clip(1)
        overlaps = overlaps * np.exp(-means / OFF_PLUMB)
        return labels == (overlaps * (self.ends < farthest + DEAD_END * self.depths.shape[2])).argmax()

    def resumed(self, piece: Bools, level: int, allowed: Bools) -> Bools:
        """The piece near one that has ended which leads to the floor: a robot's leg may hang beside its pelvis."""
        labels, reach = self.pieces[..., level], DEAD_END * self.depths.shape[2]
        options = allowed & (self.ends[labels] < min(self.ends.min() + reach, level - reach / 2))
        gaps = np.where(options, ndimage.distance_transform_edt(~piece), np.inf)
        return (labels == labels.flat[gaps.argmin()]) & (gaps.min() < reach)


def _slices(depths: Floats) -> _Slices:
    within_level = np.zeros((3, 3, 3), bool)
    within_level[..., 1] = True
    pieces, count = ndimage.label(depths > 0, within_level)
    nowhere = depths.shape[2]
    ends = np.full(count + 1, nowhere)
    for z in range(1, nowhere):
        labels, below = pieces[..., z], ndimage.minimum_filter(ends[pieces[..., z - 1]], 3)
        np.minimum.at(ends, labels[labels > 0], np.minimum(below[labels > 0], z))
    return _Slices(depths, pieces, ends)


def _centre(depths: Floats) -> Floats:
    """In cells. Deep places count most, so that a hand, a pouch or a cape hardly moves it."""
    return np.array(ndimage.center_of_mass(depths**3))


def _legs(slices: _Slices, start: Bools, level: int, plumb: int) -> tuple[Bools, Bools]:
    """(2, X, Y, Z) the halves of the trunk, followed down to the soles; and (Z,) where they are apart."""
    depths = slices.depths
    legs, parted = np.zeros((2, *depths.shape), bool), np.zeros(depths.shape[2], bool)
    rows = np.arange(len(depths))[:, None]
    divide, pieces = float(len(depths) // 2), [start, start]
    for z in range(level, -1, -1):
        layer = depths[..., z]
        before, pieces = pieces, [slices.continued(piece, z, plumb) for piece in pieces]
        for leg, side in enumerate((rows > divide, rows < divide)):
            if before[leg].any() and not pieces[leg].any() and z > DEAD_END * len(parted):
                pieces[leg] = slices.resumed(before[leg], z, side & ~pieces[1 - leg])
        joined = (pieces[0] & pieces[1]).any()
        if joined:
            pieces = [pieces[0] & (rows >= divide), pieces[1] & (rows <= divide)]
        legs[..., z] = pieces
        if pieces[0].any() and pieces[1].any():
            middle = (_centre(layer * pieces[0]) + _centre(layer * pieces[1])) / 2
            groove = ndimage.map_coordinates(layer, middle[:, None], order=1)[0]
            # Between a back and its rucksack there is a groove too, but the plane runs through both of those.
            deepest = layer[round(middle[0])][(pieces[0] | pieces[1])[round(middle[0])]].max(initial=0)
            parted[z] = not joined or max(groove, 0.7 * deepest) < 0.6 * min(layer[piece].max() for piece in pieces)
            divide = divide if joined else round(middle[0])
    return legs, parted


def column_of(solid: Solid, depths: Floats) -> Column:
    levels = np.flatnonzero(depths.any((0, 1)))
    cells = np.array([[*_centre(depths[..., z]), z] for z in levels]).reshape(-1, 3)
    radii = (depths.max((0, 1))[levels] - 0.5) * solid.spacing
    return Column(solid.interior.centres(cells), radii, (depths > 0).sum((0, 1))[levels] * solid.spacing**2)
