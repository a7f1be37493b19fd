"""On which side of each other two bodies' parts belong: as their sources have them."""

import numpy as np

from ....geometry.vectors import Floats, along_segment, length, ramp, unit
from .collisions import ARMS, Collisions, Side
from .staging import Axes

SIDE_BY_SIDE = (0.45, 0.25)  # on the stage, between two parts of the sources: from "not at all" to "surely"


def ways_out(collisions: Collisions, axes: list[Axes], arms_keep_sides: bool) -> Floats:
    """(G, 3) for the first body's part. Where the sources' parts are not near each other, it is to stand apart.

    If `arms_keep_sides`, an arm always goes to its source's side. That is better for a hold, but may be no way out.
    """
    keys, _, _, first, second = collisions

    def ends(side: Side) -> Floats:
        own = axes[side.collider.body.number]
        numbers = np.array([list(own).index(part) for part in side.collider.packing.parts])
        return np.array(list(own.values()))[numbers[side.bunches], :, keys].swapaxes(0, 1)

    own, other = ends(first), ends(second)
    nearest = _nearest_on(own, _nearest_on(other, own.mean(0)))
    offsets = nearest - _nearest_on(other, nearest)
    shares = ramp(length(offsets), *SIDE_BY_SIDE)[:, None]
    for side in (first, second) if arms_keep_sides else ():
        shares[side.collider.is_of(ARMS)[side.bunches]] = 1
    return shares * unit(offsets) + (1 - shares) * collisions.apart[keys]


def _nearest_on(ends: Floats, points: Floats) -> Floats:
    return ends[0] + np.clip(along_segment(points, *ends), 0, 1)[:, None] * (ends[1] - ends[0])
