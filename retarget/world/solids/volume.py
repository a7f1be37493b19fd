"""What is inside the world's meshes, and the shortest way out for a piece of skin.

Meshes need not be closed, and their normals may point any way. So inside is told from the surfaces over a point.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....geometry.vectors import Bools, Floats, Ints, Z, unit
from ..ground.terrain import Terrain

# Lengths are in body sizes.
THICKEST_SLAB = 0.6  # a surface with one more this near over it is the underside of something
ONE_FACE = 1e-4
TRIED_MOVES = (0.008, 0.02, 0.045, 0.09, 0.16, 0.3)
HALVINGS = 4
SAMPLED = 12  # of the points of a piece that are inside, so many are followed out
_LEVEL = np.array([(np.sin(angle), np.cos(angle), 0) for angle in np.arange(8) * np.pi / 4])
WAYS = unit(np.concatenate([[Z], _LEVEL, _LEVEL + Z, [-Z]]))


class WaysOut(NamedTuple):
    """Over F frames."""

    depths: Floats  # (F,) 0 if all is outside; inf if no short move frees it
    ways: Floats  # (F, 3)
    points: Floats  # (F, 3) the last to come out


@dataclass(frozen=True, eq=False)
class Volume:
    terrains: tuple[Terrain, ...]
    size: float  # of the body

    def contains(self, points: Floats, ceilings: Floats) -> Bools:
        """Of (..., 3) points. A surface over their `ceilings` is a roof, and has nothing under it."""
        flat, limits = points.reshape(-1, 3), np.broadcast_to(ceilings, points.shape[:-1]).ravel()
        inside = np.any([self._under_a_top(terrain, flat, limits) for terrain in self.terrains], 0)
        return inside.reshape(points.shape[:-1])

    def _under_a_top(self, terrain: Terrain, points: Floats, ceilings: Floats) -> Bools:
        """A face that is met twice counts once. Two that lie back to back, as a seat does on its leg, count as two."""
        which, heights, faces_up = terrain.hits(points, points[:, 2], ceilings + THICKEST_SLAB * self.size)
        nearest = np.full(len(points), np.inf)
        np.minimum.at(nearest, which, heights)
        order = np.lexsort((heights, sides := 2 * which + faces_up))
        which, heights = which[order], heights[order]
        is_new = (np.diff(sides[order], prepend=-1) > 0) | (np.diff(heights, prepend=0) > ONE_FACE * self.size)
        counted = is_new & (heights < nearest[which] + THICKEST_SLAB * self.size)
        return (np.bincount(which[counted], minlength=len(points)) % 2 == 1) & (nearest < ceilings)

    def ways_out(self, skin: Floats, ceilings: Floats) -> WaysOut:
        """For (F, P, 3) points that move as one."""
        count, inside = len(skin), self.contains(skin, ceilings[:, None])
        out = WaysOut(np.zeros(count), np.tile(Z, (count, 1)), skin[:, 0].copy())
        if not len(frames := np.flatnonzero(inside.any(1))):
            return out
        skin, inside, ceilings = skin[frames], inside[frames], ceilings[frames]
        spread = (np.arange(SAMPLED) * inside.sum(1, keepdims=True)) // SAMPLED
        sampled = np.take_along_axis(np.argsort(~inside, axis=1, kind="stable"), spread, 1)
        few = np.take_along_axis(skin, sampled[..., None], 1)

        def stuck(points: Floats, rows: Ints, ways: Ints, moves: Floats) -> Bools:
            return self.contains(points[rows] + (moves[:, None] * WAYS[ways])[:, None], ceilings[rows, None])

        # A few points find the ways quickly, and all have to agree: a leg cannot leave a seat by going up through it.
        out.depths[frames], left = np.inf, np.arange(len(frames))
        for move in self.size * np.array(TRIED_MOVES):
            rows, ways = np.repeat(left, len(WAYS)), np.tile(np.arange(len(WAYS)), len(left))
            for points in (few, skin):
                free = ~stuck(points, rows, ways, np.full(len(rows), move)).any(1)
                rows, ways = rows[free], ways[free]
            needs = np.full(len(rows), move)
            for step in move / 2 ** np.arange(1, HALVINGS + 1):
                needs -= step * ~stuck(few, rows, ways, needs - step).any(1)
            order = np.lexsort((needs, rows))
            best = order[np.diff(rows[order], prepend=-1) > 0]
            rows, ways, needs = rows[best], ways[best], needs[best]
            deepest = stuck(few, rows, ways, needs - step).argmax(1)
            out.depths[frames[rows]], out.ways[frames[rows]], out.points[frames[rows]] = (
                needs,
                WAYS[ways],
                few[rows, deepest],
            )
            if not len(left := np.setdiff1d(left, rows)):
                break
        return out
