"""Which of a robot's hulls are near each other on each frame."""

from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from ....geometry.vectors import Bools, Floats, Ints, Z, dot, unit
from ..anatomy.body import RobotAnatomy
from ..kinematics import transforms_in_place
from .hulls import Hulls
from .parting import PlacedPairs, combined

# In leg lengths:
LINK_CLEARANCE = 0.005
NESTED = 0.008  # neighbours whose hulls overlap by more than this at rest are a joint in its socket
SOFTNESSES = (0.04, 0.02, 0.01, 0.005, 0.003)  # of the hulls' corners, in each step towards the direction
ANOTHER_SIDE = np.cos(np.radians(100))


class Gaps(NamedTuple):
    """C pairs of hulls, each on one frame."""

    frames: Ints
    pairs: Ints
    gaps: Floats  # negative for an overlap
    normals: Floats  # (C, 3) the way that the first has to go
    points: Floats  # (C, 3) where they meet


@dataclass(frozen=True, eq=False)
class CollisionPairs:
    hulls: Hulls
    pairs: Ints  # (P, 2) of hulls
    clearances: Floats  # (P,) the least gap: below zero for neighbours that already touch at rest
    size: float  # the robot's leg length

    @property
    def links(self) -> Ints:
        return self.hulls.links[self.pairs]

    def depths(self, near: Gaps) -> Floats:
        """How far each is in the other, beyond what it is at rest. Negative for those that are only near."""
        return np.minimum(self.clearances[near.pairs], 0) - near.gaps

    def near(self, transforms: Floats, reach: float, known: Floats | None = None, swept: bool = False) -> Gaps:
        """Those whose gap is within `reach` of their clearance, for (F, H + 1, 4, 4) transforms of the links.

        `known` has the (F, P, 3) normals of an earlier call for much the same poses, or zeros. It gets the new ones.
        If they are `swept`, a hull must not pass through another between two frames either.
        """
        pairs, frames, placed, centres, between = self._candidates(transforms, self.clearances + reach)
        padding = self.hulls.padding[placed.hulls].sum(0)
        limits, softnesses = self.clearances[pairs] + reach + padding, self.size * np.array(SOFTNESSES)
        normals: Floats = np.zeros(between.shape, np.float32) if known is None else known[frames, pairs]
        if len(new := np.flatnonzero(~normals.any(1))):
            normals[new] = unit(between[new] + 1e-9 * Z)
            normals[new] = placed[new].parted(normals[new].T, limits[new], softnesses[:-1]).normals.T
        gaps, found, points = placed.parted(np.ascontiguousarray(normals.T), limits, softnesses[-1:])
        normals = found.T
        if known is None:  # it is a measure, so the best of all directions counts and not only the nearest
            deep = np.flatnonzero(gaps < self.clearances[pairs] + padding)
            again, found, _ = placed[deep].parted(placed[deep].best_tried(), limits[deep], softnesses[2:].repeat(2))
            is_wider = again > gaps[deep]
            gaps[deep[is_wider]], normals[deep[is_wider]] = again[is_wider], found.T[is_wider]
        else:
            if swept and len(flips := _flips(frames, pairs, normals, gaps < limits)):
                normals[flips] = unit(normals[flips].sum(1) + 0.1 * unit(between[flips].sum(1)))[:, None]
                rows = flips.ravel()
                gaps[rows] = placed[rows].gaps(normals[rows].T)
                points[:, rows] = placed[rows].parted(normals[rows].T, limits[rows], softnesses[-1:]).points
            known[frames, pairs] = normals
        kept = np.flatnonzero(gaps < limits)
        points = points.T[kept] + centres[kept]
        return Gaps(frames[kept], pairs[kept], (gaps - padding)[kept], normals[kept].astype(float), points)

    def _candidates(self, transforms: Floats, limits: Floats) -> tuple[Ints, Ints, PlacedPairs, Floats, Floats]:
        """The pairs and the frames on which their capsules are near, in that order, and their hulls.

        Then the (C, 3) centres of the first hulls, and the shortest ways to their capsules from the other's.
        """
        hulls, count, (halves, radii) = self.hulls, len(transforms), self.hulls.capsules
        origins = transforms[:, 0, :3, 3]  # near the robot, so that single precision will do
        links: Floats = transforms[:, :, :3].transpose(2, 3, 1, 0).astype(np.float32, order="C")
        links[:, 3] = (transforms[:, :, :3, 3] - origins[:, None]).T
        turns = links[:, :3].take(hulls.links, 2)  # (3, 3, K, F)
        in_link: Floats = np.array([hulls.centres.T, halves.T], np.float32)
        centres, axes = (combined(turns.swapaxes(0, 1), each[..., None]) for each in in_link)
        centres += links[:, 3].take(hulls.links, 1)
        squares = sum((each[self.pairs[:, 0]] - each[self.pairs[:, 1]]) ** 2 for each in centres)
        spheres = np.maximum(hulls.radii[self.pairs].sum(1) + limits, 0).astype(np.float32)
        pairs, frames = np.divmod(np.flatnonzero(squares < spheres[:, None] ** 2), count)

        places = self.pairs.T.take(pairs, 1) * count + frames  # (2, C) among the K * F
        centres, axes = (each.reshape(3, -1).take(places, 1) for each in (centres, axes))
        between = _between_segments(centres[:, 0] - centres[:, 1], axes[:, 0], axes[:, 1])
        close = np.flatnonzero(np.sqrt((between**2).sum(0)) < (radii[self.pairs].sum(1) + limits)[pairs])
        pairs, frames, centres = pairs[close], frames[close], centres.take(close, 2)
        turns = turns.reshape(3, 3, -1).take(places[:, close], 2)
        turns[:, :, 0] *= -1
        placed = PlacedPairs(hulls.offsets, self.pairs.T.take(pairs, 1), turns, centres[:, 1] - centres[:, 0])
        return pairs, frames, placed, centres[:, 0].T + origins[frames], between.T[close]


def find_collision_pairs(anatomy: RobotAnatomy, hulls: Hulls) -> CollisionPairs:
    """Hulls fill the sockets of a joint. So links two hinges apart meet only by their collision shapes."""
    robot, size = anatomy.robot, anatomy.leg_length
    above = np.append(anatomy.carriers[robot.hinges.parents], -2)
    driving = _driving_pairs(anatomy)

    def steps_up(link: int, other: int) -> int:
        if link == other or (link, other) in driving:
            return 0
        return 1 if above[link] == other else 2 if link >= 0 and above[above[link]] == other else 3

    def steps(pair: tuple[int, int]) -> int:
        link, other = hulls.links[list(pair)].tolist()
        return min(steps_up(link, other), steps_up(other, link))

    pairs = [pair for pair in combinations(hulls.outer.tolist(), 2) if steps(pair) > 2]
    pairs += [pair for pair in combinations(hulls.colliding.tolist(), 2) if steps(pair) == 2]
    clearances = np.full(len(pairs), LINK_CLEARANCE * size)
    every = CollisionPairs(hulls, np.array(pairs, int).reshape(-1, 2), clearances, size)
    at_rest = every.near(transforms_in_place(robot.hinges, anatomy.rest_angles[None]), LINK_CLEARANCE * size)
    are_neighbours = _are_neighbours(anatomy, every.links[at_rest.pairs])
    clearances = clearances.copy()
    clearances[at_rest.pairs[are_neighbours]] = at_rest.gaps[are_neighbours] - LINK_CLEARANCE * size
    kept = clearances + hulls.padding[every.pairs].sum(1) > -(NESTED + LINK_CLEARANCE) * size  # padding nests nothing
    return CollisionPairs(hulls, every.pairs[kept], clearances[kept], size)


def _driving_pairs(anatomy: RobotAnatomy) -> set[tuple[int, int]]:
    """Each crank or rod of a linkage, with the links that it runs along or drives. It has no way to avoid those."""
    hinges, pairs = anatomy.robot.hinges, set[tuple[int, int]]()
    of_body = hinges.moves[[segment.link for segment in anatomy.segments.values()]].any(0)
    for closure in anatomy.robot.closures:
        loop = hinges.between(*closure.links)
        around = [*hinges.parents[loop].tolist(), *np.flatnonzero(hinges.moves[:, loop].any(1)).tolist()]
        pairs |= set(product(loop[~of_body[loop]].tolist(), around))
    return pairs


def _are_neighbours(anatomy: RobotAnatomy, links: Ints) -> Bools:
    """Of (N, 2) links. A hand that the zero pose has in a thigh is no neighbour of it, and has to come out."""
    moves = anatomy.robot.hinges.moves
    lower = moves[:, [limb.lower.link for limb in anatomy.limbs]][links]
    within = moves[:, [limb.chain[0] for limb in anatomy.limbs]][links].all(1)
    return ~(lower.any(1) & ~within).any(1)


def _flips(frames: Ints, pairs: Ints, normals: Floats, is_near: Bools) -> Ints:
    """(N, 2) the rows of a pair that is near on one frame, and near from another side on the next.

    It has gone through, unless one plane parts it on both.
    """
    rows = np.flatnonzero(is_near)
    follows = (np.diff(pairs[rows]) == 0) & (np.diff(frames[rows]) == 1)
    at = np.flatnonzero(follows & (dot(normals[rows[1:]], normals[rows[:-1]]) < ANOTHER_SIDE))
    return np.stack([rows[at], rows[at + 1]], 1)


def _between_segments(offset: Floats, u: Floats, v: Floats) -> Floats:
    """(3, C) the shortest vectors from the segments 0 ± v to the segments `offset` ± u."""
    uu, uv, vv, uo, vo = (np.einsum("ic,ic->c", *each) for each in ((u, u), (u, v), (v, v), (u, offset), (v, offset)))
    s = np.clip((uv * vo - vv * uo) / np.maximum(uu * vv - uv**2, 1e-6 * uu * vv), -1, 1)
    t = np.clip((uv * s + vo) / vv, -1, 1)
    s = np.clip((uv * t - uo) / uu, -1, 1)
    return offset + s * u - t * v
