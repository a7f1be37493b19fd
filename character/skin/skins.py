"""One `Skin` from a character's meshes."""

import numpy as np

from ...geometry.vectors import Bools
from ..model import Skin

MOST_BONES_PER_VERTEX = 8
FEWEST_RIGID_PARTS = 6  # with fewer, meshes that hang from bones beside a skinned body are props


def bound_vertices(piece: Skin) -> Bools:
    return (piece.weights[:, 0] > 0) & np.isfinite(piece.vertices).all(1)


def join_skins(pieces: list[Skin]) -> Skin | None:
    """One skin of the vertices that some bone moves. The pieces have their heaviest bones first."""
    if not any(piece.weights.any() for piece in pieces):
        return None
    starts = np.cumsum([0] + [len(piece.vertices) for piece in pieces[:-1]])
    triangles = np.concatenate([piece.triangles + start for piece, start in zip(pieces, starts, strict=True)])
    vertices, bones, weights = (
        np.concatenate([getattr(piece, name) for piece in pieces]) for name in ("vertices", "bones", "weights")
    )
    bound = np.concatenate(list(map(bound_vertices, pieces)))
    width = int(weights.any(0).sum())
    corners = bound[triangles]
    whole = corners.all(1)
    return Skin(
        vertices[bound],
        (np.cumsum(bound) - 1)[triangles[whole]],
        bones[bound, :width],
        weights[bound, :width] / weights[bound].sum(1, keepdims=True),
        int(corners[~whole].any(1).sum()) + sum(piece.torn for piece in pieces),
        int((~bound).sum()) + sum(piece.unweighted for piece in pieces),
    )
