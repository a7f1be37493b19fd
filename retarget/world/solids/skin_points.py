"""Points that cover the skin evenly. An edge can come between the few that a floor would meet, or between vertices."""

import numpy as np

from ....geometry.matrices import times
from ....geometry.vectors import length, sphere_directions
from ....rig_template.patches import Patch, bind_points
from ....rig_template.rig import Rig

LIMB_SPACING, TRUNK_SPACING = 0.035, 0.06  # body sizes
TRIES_A_CELL, EXTREMES = 6, 150
MOST_TRIES = 5000  # of one bone's skin


def skin_points(rig: Rig) -> dict[int, Patch]:
    """One patch for each bone of the trunk, each segment of a limb, and each hand and foot."""
    roles = rig.roles
    shoulders = [arm.shoulder for arm in roles.arms]
    trunk = [(roles.hips,), *((bone,) for bone in roles.spine if bone != roles.chest), (roles.head, *roles.neck)]
    trunk.append((roles.chest, *shoulders))
    limbs = [
        bones
        for limb in roles.legs + roles.arms
        for bones in ((limb.upper, *limb.upper_twists), (limb.lower, *limb.lower_twists), (limb.end, *limb.digits))
    ]
    return {
        bones[0]: _covering(rig, bones, spacing * rig.size)
        for groups, spacing in ((trunk, TRUNK_SPACING), (limbs, LIMB_SPACING))
        for bones in groups
        if len(rig.surface.indices(*bones))
    }


def _covering(rig: Rig, bones: tuple[int, ...], spacing: float) -> Patch:
    """The outermost point of their skin in each cell of a grid, and in each direction."""
    surface, random = rig.surface, np.random.default_rng(0)
    own = surface.indices(*bones)
    corners, shares = np.tile(own[:, None], 3), np.full((len(own), 3), 1 / 3)
    faces = np.flatnonzero(np.isin(surface.corners, own).sum(0) > 1)
    if area := surface.triangle_areas[faces].sum():
        count = min(int(TRIES_A_CELL * area / spacing**2), MOST_TRIES)
        faces = random.choice(faces, count, p=surface.triangle_areas[faces] / area)
        corners = np.concatenate([corners, surface.skin.triangles[faces]])
        shares = np.concatenate([shares, random.dirichlet(np.ones(3), count)])
    points = np.einsum("pc,pca->pa", shares, surface.skin.vertices[corners])
    order = np.argsort(-length(points - points.mean(0)), kind="stable")
    cells = np.floor((points - points.min(0)) / spacing).astype(np.int64).T
    chosen = order[np.unique(np.ravel_multi_index(cells, cells.max(1) + 1)[order], return_index=True)[1]]
    chosen = np.union1d(chosen, times(sphere_directions(EXTREMES), points.T).argmax(1))
    return bind_points(rig, bones[0], points[chosen], corners[chosen], shares[chosen])
