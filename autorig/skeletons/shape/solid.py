"""A body's interior in one piece, and its curve skeleton (after TEASAR, by Sato and others)."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from ....geometry.vectors import Floats, Ints, length
from ...interior import Interior, find_interior
from ...mesh import Mesh

BODY_VOXELS = 60_000  # the aim, whatever the build
RESOLUTIONS = (48, 80, 200)  # voxels along the longest side: of the trial, the fewest, the most
WIDEST_GAP = 0.06  # diameters: a part that floats farther off is not of the body
LARGE_PART = 0.003  # of the volume: a foot or a glove, which may float twice as far
THICKEST_BASE, BASE_OVERHANG = 0.15, 4.0  # heights; and its area over that of the feet on it
MEDIAL_POWER = 4  # how strongly a path keeps to the middle; a weaker one cuts across where an arm touches the flank
SHORTEST_BRANCH = 0.025  # diameters
MOST_BRANCHES = 40


@dataclass(frozen=True, eq=False)
class Solid:
    """N voxels that hang together, in body space. The grid's middle layer lies in the mirror plane."""

    interior: Interior

    @property
    def spacing(self) -> float:
        return self.interior.spacing

    @cached_property
    def points(self) -> Floats:
        return self.interior.centres(np.argwhere(self.interior.inside))

    @cached_property
    def depths(self) -> Floats:
        return self.interior.depth[self.interior.inside]

    @cached_property
    def height(self) -> float:
        return float(np.ptp(self.points[:, 2])) + self.spacing

    @cached_property
    def floor(self) -> float:
        return float(self.points[:, 2].min()) - self.spacing / 2

    @cached_property
    def central(self) -> Ints:
        """The voxels in the mirror plane, or else those nearest to it."""
        off = np.abs(self.points[:, 0])
        return np.flatnonzero(off < off.min() + self.spacing / 2)

    @cached_property
    def _steps(self) -> tuple[Ints, Ints, Floats]:
        inside = self.interior.inside
        places, numbers = np.flatnonzero(inside), np.full(inside.size, -1)
        numbers[places] = np.arange(len(places))
        ways = np.array([way for way in product((-1, 0, 1), repeat=3) if way > (0, 0, 0)])
        beside = numbers[places[:, None] + ways @ [inside[0].size, inside.shape[2], 1]]
        starts, way = np.nonzero(beside >= 0)
        return starts, beside[starts, way], self.spacing * length(ways.astype(float))[way]

    def _search(self, sources: Ints, tolls: Floats) -> tuple[Floats, Ints]:
        starts, ends, lengths = self._steps
        graph = csr_matrix((lengths * (tolls[starts] + tolls[ends]) / 2, (starts, ends)), (len(tolls),) * 2)
        return dijkstra(graph, directed=False, indices=sources, return_predecessors=True, min_only=True)[:2]

    def distances(self, source: int) -> Floats:
        """(N,) from a voxel, through the body."""
        return self._search(np.array([source]), np.ones(len(self.points)))[0]

    def medial_steps(self, sources: Ints) -> Ints:
        """(N,) the next voxel on the way along the middle of the body to the sources, each of which has itself."""
        depths = ndimage.gaussian_filter(self.interior.depth, 0.7)[self.interior.inside]
        steps = self._search(sources, (depths.max() / (depths + self.spacing / 2)) ** MEDIAL_POWER)[1]
        return np.where(steps < 0, np.arange(len(steps)), steps)

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.points)

    def nearest(self, points: Floats) -> Ints:
        return self.tree.query(points)[1]

    def depth_at(self, points: Floats) -> Floats:
        """Of (..., 3) points; 0 outside."""
        places = (points.reshape(-1, 3) - self.interior.origin) / self.spacing
        return ndimage.map_coordinates(self.interior.depth, places.T, order=1).reshape(points.shape[:-1])


def find_solid(mesh: Mesh, symmetric: bool) -> Solid:
    """Of a mesh in body space."""
    trial, fewest, most = RESOLUTIONS
    fitting = trial * (BODY_VOXELS / max(find_interior(mesh, trial).inside.sum(), 1)) ** (1 / 3)
    interior = find_interior(mesh, int(np.clip(fitting, fewest, most)), centred=True)
    if symmetric:
        interior = replace(interior, inside=interior.inside | interior.inside[::-1])
    return Solid(_in_one_piece(_off_its_base(interior)))


def _off_its_base(interior: Interior) -> Interior:
    """Without the slab that a figurine or a scan may stand on."""
    areas = interior.inside.sum((0, 1))
    levels = np.flatnonzero(areas)
    low = levels[: int(THICKEST_BASE * len(levels))]
    for top in low[areas[low] > BASE_OVERHANG * areas[low + 2]][::-1]:
        cells = np.argwhere(interior.inside[..., top])
        if len(cells) > 0.7 * np.prod(np.ptp(cells, axis=0) + 1):
            return replace(interior, inside=interior.inside & (np.arange(len(areas)) > top + 1))
    return interior


def _in_one_piece(interior: Interior) -> Interior:
    """The largest part, with a thread to each that floats near it, as the hands of some cartoons do."""
    labels, _ = ndimage.label(interior.inside, np.ones((3, 3, 3)))
    cells = np.argwhere(interior.inside & ~ndimage.binary_erosion(interior.inside))
    parts, sizes = labels[tuple(cells.T)], np.bincount(labels[interior.inside], minlength=1)
    joined = np.array([sizes.argmax()])
    threads = np.zeros_like(interior.inside)
    for widest, least in ((WIDEST_GAP, 0), (2 * WIDEST_GAP, LARGE_PART * sizes.sum())):
        newest = joined
        while len(newest) and len(apart := np.flatnonzero(~np.isin(parts, joined) & (sizes[parts] > least))):
            body = cells[np.isin(parts, newest)]
            gaps, nearest = KDTree(body).query(cells[apart], distance_upper_bound=widest / interior.spacing)
            order = np.argsort(gaps)[: np.isfinite(gaps).sum()]
            newest, firsts = np.unique(parts[apart[order]], return_index=True)
            for each in order[firsts]:
                thread = np.linspace(cells[apart[each]], body[nearest[each]], int(gaps[each]) + 2)
                threads[tuple(np.rint(thread).astype(int).T)] = True
            joined = np.append(joined, newest)
    threads = ndimage.binary_dilation(threads)
    return replace(interior, inside=(np.isin(labels, joined) & interior.inside) | threads)


def path_from(voxel: int, steps: Ints) -> Ints:
    path = [voxel]
    while steps[path[-1]] != path[-1]:
        path.append(steps[path[-1]])
    return np.array(path)


def sections_around(solid: Solid, point: Floats, reach: float) -> list[Floats]:
    """The (N, 3) voxels of each way that leads on from a point, at that distance through the body. A tip has one."""
    shell = np.zeros_like(solid.interior.inside)
    shell[solid.interior.inside] = np.abs(solid.distances(int(solid.nearest(point))) - reach) < 1.5 * solid.spacing
    labels, count = ndimage.label(shell, np.ones((3, 3, 3)))
    return [solid.points[labels[solid.interior.inside] == label + 1] for label in range(count)]


def runs_on(solid: Solid, point: Floats, reach: float) -> bool:
    """Whether two like ways lead on from a point for that distance, so that it is a bend and no tip."""
    sizes = sorted(map(len, sections_around(solid, point, reach)))
    return len(sizes) > 1 and sizes[-2] > 0.2 * sizes[-1]


def find_branches(solid: Solid, stem: Ints) -> list[Ints]:
    """The path from each extremity to the voxels of `stem`, longest first. Paths share their last stretch."""
    steps = solid.medial_steps(stem)
    strides = length(solid.points - solid.points[steps])
    claimed = np.zeros(len(steps), bool)
    branches: list[Ints] = []
    path = stem
    while len(branches) < MOST_BRANCHES:
        fresh = np.append(path[::2], path[-1])
        for ball in solid.tree.query_ball_point(solid.points[fresh], 1.25 * solid.depths[fresh] + 1.5 * solid.spacing):
            claimed[ball] = True
        unclaimed, onward = np.where(claimed, 0, strides), steps
        while (onward != onward[onward]).any():  # sums along every path at once, doubling the reach
            unclaimed, onward = unclaimed + unclaimed[onward], onward[onward]
        if unclaimed.max() < SHORTEST_BRANCH:
            break
        branches.append(path_from(int(unclaimed.argmax()), steps))
        path = branches[-1][~np.isin(branches[-1], np.concatenate([stem, *branches[:-1]]))]
    return branches
