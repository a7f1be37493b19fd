"""The upright plane in which a mesh best mirrors itself, and the body space that it defines.

In body space that plane is X = 0, the lowest point is at Z = 0, and the mesh's diameter is about 1.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ....geometry.vectors import Floats, Z, cross, length, unit
from ...mesh import Mesh

MIRROR_X = np.array([-1.0, 1.0, 1.0])
SURFACE_SAMPLES, PROBES = 30_000, 500
MIRROR_GAP = 0.012  # diameters: a point whose mirror image is farther from the surface does not steer the plane
POSED_SHARE = 0.5  # of the surface with no twin
TWINNED_SHARE = 0.97  # of the surface, for a mesh to count as symmetric


@dataclass(frozen=True, eq=False)
class BodySpace:
    axes: Floats  # (3, 3) rows, in the world
    origin: Floats
    scale: float
    mismatch: float  # the share of the surface that has no twin

    @property
    def symmetric(self) -> bool:
        return self.mismatch < 1 - TWINNED_SHARE

    def from_world(self, mesh: Mesh) -> Mesh:
        return Mesh((mesh.vertices - self.origin) @ self.axes.T / self.scale, mesh.triangles)

    def to_world(self, points: Floats) -> Floats:
        return self.origin + self.scale * points @ self.axes


def face_normals(mesh: Mesh) -> Floats:
    """(T, 3), each as long as its triangle's area."""
    a, b, c = mesh.vertices[mesh.triangles.T]
    return cross(b - a, c - a) / 2


def surface_samples(mesh: Mesh, count: int = SURFACE_SAMPLES) -> Floats:
    """(count, 3) points spread by area, in no order, and the same on every run."""
    return oriented_samples(mesh, count)[0]


def oriented_samples(mesh: Mesh, count: int = SURFACE_SAMPLES) -> tuple[Floats, Floats]:
    """Those points, and the unit normal at each."""
    random, normals = np.random.default_rng(0), face_normals(mesh)
    areas = length(normals)
    faces = random.choice(len(areas), count, p=areas / areas.sum())
    points = np.einsum("nc,ncx->nx", random.dirichlet(np.ones(3), count), mesh.vertices[mesh.triangles[faces]])
    return points, normals[faces] / areas[faces, None]


def body_spaces(mesh: Mesh) -> list[BodySpace]:
    """The best plane, then the best one across it: a slim figure nearly mirrors from front to back too."""
    samples = surface_samples(mesh)
    middle = np.median(samples, axis=0)
    scale = 2 * float(length(samples - samples.mean(0)).max())
    surface = KDTree((samples - middle) / scale)
    angles = np.radians(np.arange(0, 180, 7.5))
    starts = np.stack([np.cos(angles), np.sin(angles), 0 * angles], 1)
    rough = np.array([_twins(surface, normal, 0.0, 0.05)[0].mean() for normal in starts])
    dips = np.flatnonzero((rough <= np.roll(rough, 1)) & (rough <= np.roll(rough, -1)))
    planes = [_refined(surface, starts[dip]) for dip in dips[np.argsort(rough[dips])][:3]]
    best = min(planes, key=lambda plane: _twins(surface, plane[0], plane[1], 2 * MIRROR_GAP)[0].mean())

    # Hardly a point of the surface is farther than this from a sample.
    grain = 1.4 * float(np.sqrt(length(face_normals(mesh)).sum() / len(samples))) / scale

    def space(normal: Floats, offset: float) -> BodySpace:
        origin = middle + scale * offset * normal
        origin[2] = mesh.vertices[:, 2].min()
        gaps, _ = _twins(surface, normal, offset, grain, 8 * PROBES)
        return BodySpace(np.array([normal, cross(Z, normal), Z]), origin, scale, float(np.mean(gaps >= grain)))

    steady = surface
    is_tall = np.ptp(samples[:, 2]) > 0.7 * scale
    if is_tall and space(*best).mismatch > POSED_SHARE:  # legs in a stride would turn the plane
        steady = KDTree(surface.data[samples[:, 2] > np.percentile(samples[:, 2], 65)])
        best = _refined(steady, best[0])
    return [space(*best), space(*_refined(steady, cross(Z, best[0])))]


def _twins(surface: KDTree, normal: Floats, offset: float, reach: float, count: int = PROBES) -> tuple[Floats, Floats]:
    """For the first samples: how far each one's mirror image is from the surface, up to `reach`, and where."""
    points = surface.data[:count]
    gaps, nearest = surface.query(points - 2 * np.outer(points @ normal - offset, normal), distance_upper_bound=reach)
    return np.minimum(gaps, reach), surface.data[np.minimum(nearest, surface.n - 1)]


def _refined(surface: KDTree, normal: Floats) -> tuple[Floats, float]:
    """Iterated closest points. The reach shrinks, so that a prop or a raised arm drops out."""
    offset = 0.0
    for reach in np.geomspace(0.06, MIRROR_GAP, 24):
        gaps, twins = _twins(surface, normal, offset, reach, 2 * PROBES)
        points, twins = surface.data[: len(gaps)][gaps < reach, :2], twins[gaps < reach, :2]
        if len(points) < 3:
            break
        middle = (points + twins).mean(0) / 2
        products = (points - middle).T @ (twins - middle)
        normal = unit(np.append(np.linalg.eigh(products + products.T)[1][:, 0], 0))
        offset = float(middle @ normal[:2])
    return normal, offset
