"""Drawing links back that the solve cannot part.

The solve pushes two links apart the shortest way. A joint limit or a third link may bar that way, as for a chin that
is deep in the chest. In the rest pose they are apart, so the hinges between them go towards that until they are free.
From there the solve brings them up to each other from the right side.
"""

import numpy as np

from ....geometry import curves
from ....geometry.vectors import Floats
from ..kinematics import transforms_in_place
from ..shapes.collisions import Gaps
from .posed import ROOT_COORDINATES, angles_at
from .problem import Problem

TANGLED = 0.006  # leg lengths in each other
SHARES = np.array([0.1, 0.2, 0.35, 0.5, 0.75, 1.0])  # of the way to the rest pose
DRAWING_SECONDS = 0.1


def untangled(problem: Problem, coordinates: Floats, near: Gaps) -> Floats:
    """The (F, N) change in the coordinates, for the pairs that are `near` at those."""
    fitted, fps = problem.fitted, problem.fps
    collisions, hinges, anatomy = fitted.collisions, fitted.robot.hinges, fitted.anatomy
    is_tangled = collisions.depths(near) > TANGLED * collisions.size
    frames, pairs = near.frames[is_tangled], near.pairs[is_tangled]
    if not len(frames):
        return np.zeros(coordinates.shape)
    angles, shares = angles_at(fitted, coordinates), np.zeros((len(coordinates), len(hinges)))
    is_between = np.logical_xor(*hinges.moves[collisions.links[pairs].T])
    ways = (anatomy.rest_angles - angles[frames]) * is_between
    is_free = np.ones((len(SHARES), len(frames)), bool)
    for share, free in zip(SHARES, is_free, strict=True):
        transforms = transforms_in_place(hinges, angles[frames] + share * ways)
        tried = collisions.near(transforms, 0.0, np.zeros((len(frames), len(collisions.pairs), 3), np.float32))
        free[tried.frames[(tried.pairs == pairs[tried.frames]) & (collisions.depths(tried) > 0)]] = False
    np.maximum.at(shares, frames, (SHARES[is_free.argmax(0)] * is_free.any(0))[:, None] * is_between)
    shares = np.maximum(curves.smooth(curves.widen(shares, DRAWING_SECONDS, fps), DRAWING_SECONDS / 2, fps), shares)
    return np.pad((shares * (anatomy.rest_angles - angles))[:, anatomy.solved], ((0, 0), (ROOT_COORDINATES, 0)))
