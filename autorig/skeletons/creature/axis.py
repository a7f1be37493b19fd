"""A creature's line from one end to the other, and the limbs that leave it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from ....geometry.vectors import Floats, Ints, length, unit
from ..shape.solid import Solid, find_branches, path_from
from ..shape.symmetry import MIRROR_X
from ..shape.tubes import Tube, free_part, squared_off, trace_tube

WING_FLATNESS = 2.5
FLAT_LIMB, THIN_LEG = 3.3, 20.0  # no leg is so wide for its thickness, though one so many radii long may seem to be
LONG_LIMB = 0.12  # diameters
SLIMMEST_BULGE = 2.8  # its length over its depth
SHORTEST_FREE = 0.025  # diameters that a limb stands clear of the body
STANDING_ZONE = 0.12  # heights: a limb that comes so near the floor is a leg


@dataclass(frozen=True, eq=False)
class Appendage:
    tube: Tube  # from its tip to the body's line
    free: Tube  # the stretch that stands clear of the body
    side: int  # the sign of its X; 0 in the mirror plane
    stands: bool

    @property
    def root(self) -> Floats:
        return self.free.points[-1]

    @property
    def way(self) -> Floats:
        """(3,) from its root to its tip."""
        return unit(self.free.points[0] - self.root)

    @property
    def is_long(self) -> bool:
        return self.free.span > min(LONG_LIMB, max(LONG_LIMB / 2, 4 * float(np.median(self.free.widths))))

    @property
    def is_sprawled(self) -> bool:
        return bool(length(self.way[:2]) > -self.way[2])

    def place_on(self, axis: Tube) -> int:
        """The step of the body's line at which it leaves the body."""
        return int(length(axis.points - self.root).argmin())

    def mirrored(self) -> "Appendage":
        tube, free = (replace(each, points=each.points * MIRROR_X) for each in (self.tube, self.free))
        return Appendage(tube, free, -self.side, self.stands)


def find_axis(solid: Solid, symmetric: bool) -> tuple[Tube, list[Appendage]]:
    """The body's line from one end to the other, and its limbs."""
    axis, limbs = _between(solid, solid.central)
    if symmetric and sum(limb.stands for limb in limbs) == 1:  # the lower lobe of a tail
        limbs = [replace(limb, stands=False) for limb in limbs]
    if symmetric:
        left = [limb for limb in limbs if limb.side > 0]
        return axis, [*left, *(limb.mirrored() for limb in left), *(limb for limb in limbs if not limb.side)]

    if not any(limb.stands for limb in limbs) and not (whole := _between(solid, np.arange(len(solid.points))))[1]:
        return whole  # a snake lies in no plane
    ends, heights = solid.central, solid.points[:, 2] - solid.floor
    ends_low = axis.points[[0, -1], 2].min() - solid.floor < 2 * STANDING_ZONE * solid.height
    if ends_low and sum(limb.stands for limb in limbs) % 2:  # a leg crosses the mirror plane, and was taken for a tail
        ends = ends[heights[ends] >= min(0.35 * solid.height, heights[ends].max())]
        axis, limbs = _between(solid, ends)
    # A tail or a neck that curves out of the mirror plane is a limb with no twin, at an end of the line.
    tips = [limb.tube.points[0] for limb in limbs if find_twin(limb, limbs) is None and _carries_on(limb, axis)]
    if tips:
        axis, limbs = _between(solid, np.append(ends, solid.nearest(np.array(tips))))
    return axis, [
        replace(limb, stands=limb.stands or (twin or limb).stands)  # a leg may be lifted
        for limb in limbs
        if (twin := find_twin(limb, limbs)) or limb.stands or limb.free.span > LONG_LIMB
    ]


def _between(solid: Solid, ends: Ints) -> tuple[Tube, list[Appendage]]:
    """The line between the two of these voxels that are farthest apart, and the limbs that leave it."""
    first = ends[solid.distances(int(solid.depths.argmax()))[ends].argmax()]
    second = ends[solid.distances(first)[ends].argmax()]
    stem = path_from(second, solid.medial_steps(np.array([first])))
    axis = trace_tube(solid, squared_off(solid, solid.points[stem])[::-1])
    limbs: list[Appendage] = []
    for path in find_branches(solid, stem):
        limb = _appendage(solid, trace_tube(solid, solid.points[path]))
        if limb is None or any(_is_part_of(solid, limb, other) for other in limbs):
            continue
        if limb.free.span > LONG_LIMB or not _is_webbed(solid, limb, axis):
            limbs.append(limb)
    return axis, limbs


def find_twin(limb: Appendage, limbs: list[Appendage]) -> Appendage | None:
    """The limb of about its length that leaves the body opposite it, if that has no better match."""
    twin = _opposite(limb, limbs)
    return twin if twin and _opposite(twin, limbs) is limb else None


def _opposite(limb: Appendage, limbs: list[Appendage]) -> Appendage | None:
    alike = [other for other in limbs if other is not limb and 0.6 < other.tube.span / limb.tube.span < 1 / 0.6]
    gaps = {
        other: float(length(other.root * MIRROR_X - limb.root)) + abs(other.tube.span - limb.tube.span) / 2
        for other in alike
        if other.root[0] * limb.root[0] <= 0
    }
    return min((other for other in gaps if gaps[other] < 0.5 * limb.tube.span), key=gaps.__getitem__, default=None)


def _carries_on(limb: Appendage, axis: Tube) -> bool:
    """Whether it leaves an end of the line, and is longer or thicker than an ear."""
    depth = limb.tube.depths[-1]
    is_large = limb.free.span > 1.5 * LONG_LIMB or np.median(limb.free.depths) > 0.5 * depth
    return bool(is_large and length(axis.points[[0, -1]] - limb.tube.points[-1]).min() < 2 * depth + 0.05)


def _appendage(solid: Solid, tube: Tube) -> Appendage | None:
    """None for a mere bulge or corner."""
    free = free_part(tube, solid.spacing)
    lowest = free.points[: len(free) // 2 + 1, 2].min()
    stands = lowest < solid.floor + STANDING_ZONE * solid.height and free.points[-1, 2] > lowest + solid.spacing
    stands &= free.flatness < FLAT_LIMB or free.span > THIN_LEG * np.median(free.girths)  # a fin may be lowest, too
    if free.span < max(SHORTEST_FREE, (1.2 if stands else SLIMMEST_BULGE) * float(np.percentile(free.depths, 75))):
        return None
    off = free.points[:, 0].mean()
    side = int(np.sign(off)) if abs(off) > 1.5 * solid.spacing else 0
    return Appendage(tube, free, side, bool(stands))


def _is_part_of(solid: Solid, limb: Appendage, other: Appendage) -> bool:
    """As a toe, a tine or a feather is. Two legs may share their first stretch."""
    if limb.side * other.side < 0:
        return False
    gaps, nearest = KDTree(other.free.points).query(limb.tube.points)
    joined = (gaps < other.free.depths[nearest] + solid.spacing) & (nearest < 0.9 * len(other.free))
    if limb.stands and np.append(joined, True).argmax() > 0.6 * len(limb.tube):
        return _is_webbed(solid, limb, other.free)
    return bool(joined.any()) or _is_webbed(solid, limb, other.free)


def _is_webbed(solid: Solid, limb: Appendage, tube: Tube) -> bool:
    """Whether one thin sheet holds both, as a wing holds its ribs."""
    middle = limb.free.points[len(limb.free) // 2]
    step = length(tube.points - middle).argmin()
    between = np.linspace(middle, tube.points[step], 24)
    voxels = solid.nearest(between)
    is_thin = solid.depths[voxels].max() < 2 * np.median(limb.free.depths) + solid.spacing
    is_whole = length(solid.points[voxels] - between).max() < 1.5 * solid.spacing
    return bool(limb.free.flatness > WING_FLATNESS and is_thin and is_whole)
