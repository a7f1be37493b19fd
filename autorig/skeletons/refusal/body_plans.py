"""A mesh that is no biped must be built as some creature is: on legs, with wings or fins, or as a snake or a fish."""

import numpy as np

from ....geometry.vectors import length
from ...mesh import Mesh
from ..creature.axis import Appendage, find_twin
from ..shape.cues import is_machined
from ..shape.solid import Solid, runs_on
from ..shape.tubes import Tube
from .shapes import SLENDER_BODY, no_body
from .wheels import count_wheels

# A limb's length in its radii, and the most that its width may be over its thickness.
SLIM_LEG, STUMPY_LEG, BLOCK_LEG, FREE_LIMB = (5.0, 3.3), (2.4, 2.6), (2.4, 2.0), (7.5, np.inf)
PLAIN_SNAKE = (24.0, 2.0)  # the same, for a trunk
SLAB_FLATNESS = 5.0
SHORTEST_TRUNK, SHORTEST_FISH = 5.0, 7.5  # radii: with wings or fins, and with no limbs
LONG_BULK = 1.5  # its length over its width
BRANCH_REACH = 1.5  # depths
JOINTED_MACHINE, LIMBLESS_BODY = 0.7, 0.88  # the least share of the volume that is within that reach of a branch


def check_creature(mesh: Mesh, solid: Solid, axis: Tube, limbs: list[Appendage], mirrors: tuple[bool, bool]) -> None:
    """Of a mesh in body space. `mirrors` says whether it does from side to side, and from front to back."""
    if all(mirrors) and 0 < len(limbs) <= 6:  # unlike a worm or an octopus
        raise no_body("its front is the same as its back, so it has no head")
    machined = is_machined(mesh, axis.points, axis.depths)
    explained = _share_on_branches(solid, [axis, *(limb.tube for limb in limbs)])
    legs = [limb for limb in limbs if limb.stands]
    on_slim_legs = _are_paired([leg for leg in legs if _is_shaped(leg.free, *SLIM_LEG)])
    if not on_slim_legs and count_wheels(mesh) > 1:
        raise no_body("it stands on wheels")

    stumps = [leg for leg in legs if _is_shaped(leg.free, *(BLOCK_LEG if machined else STUMPY_LEG))]
    if on_slim_legs or (_are_paired(stumps) and len(stumps) >= (4 if machined else 2)):
        if axis.flatness > SLAB_FLATNESS or (machined and explained < JOINTED_MACHINE):
            raise no_body("it has boards or bars for a trunk, like a piece of furniture")
        return
    is_straight_snake = _is_shaped(axis, *PLAIN_SNAKE) and not any(limb.is_long for limb in limbs)
    if machined and not is_straight_snake:
        raise no_body("it has straight sides and no legs, like a vehicle or a tool")

    _check_has_ends(solid, axis, limbs)
    radii = axis.span / axis.depths.max()
    free = [limb for limb in limbs if limb.side and _is_shaped(limb.free, *FREE_LIMB) and find_twin(limb, limbs)]
    if _are_paired(free) and radii > SHORTEST_TRUNK:
        return
    if explained < LIMBLESS_BODY or not _is_long(solid, radii, mirrors[0]) or not _lies_or_swims(solid, mirrors):
        raise no_body("no pair of legs, wings or fins stands out from it, and it is not built like a snake or a fish")
    low, high = np.percentile(axis.depths, [15, 85])
    if high < 1.25 * low:
        raise no_body("it is equally thick all along, like a pipe")


def _is_long(solid: Solid, radii: float, symmetric: bool) -> bool:
    """A teapot is long too, from its handle to its spout, but its bulk is round."""
    across, along, _ = np.ptp(solid.points[solid.depths > 0.5 * solid.depths.max()], axis=0)
    return radii > SLENDER_BODY or (symmetric and radii > SHORTEST_FISH and along > LONG_BULK * across)


def _lies_or_swims(solid: Solid, mirrors: tuple[bool, bool]) -> bool:
    """A seahorse is upright too, but unlike a tree it has two like sides and a front, and unlike a lamp no base."""
    areas = solid.interior.inside.sum((0, 1))
    has_base = solid.floor > 2 * solid.spacing or areas[areas > 0][:2].max() > 0.5 * areas.max()  # one may be cut off
    return solid.height < np.ptp(solid.points[:, :2], axis=0).max() or (mirrors == (True, False) and not has_base)


def _is_shaped(tube: Tube, shortest: float, flattest: float) -> bool:
    return bool(tube.span > shortest * np.median(tube.girths) and tube.flatness < flattest)


def _are_paired(limbs: list[Appendage]) -> bool:
    """In a stride, legs may cross the mirror plane."""
    return len(limbs) > 2 or len({limb.side for limb in limbs}) == 2


def _share_on_branches(solid: Solid, tubes: list[Tube]) -> float:
    """Nearly all of a body lies round its curve skeleton, apart from wings. A board or a hoop does not."""
    points, depths = np.vstack([tube.points for tube in tubes]), np.concatenate([tube.depths for tube in tubes])
    probes = solid.points[:: len(solid.points) // 2000 + 1]
    return float((length(probes[:, None] - points[::2]) < BRANCH_REACH * depths[::2] + solid.spacing).any(1).mean())


def _check_has_ends(solid: Solid, axis: Tube, limbs: list[Appendage]) -> None:
    """A snake may lie in a knot too, but it has a head and a tail."""
    ends = [(axis, 0), (axis, -1), *((limb.free, 0) for limb in limbs)]
    if all(runs_on(solid, tube.points[step], 4 * float(np.median(tube.depths))) for tube, step in ends):
        raise no_body("it runs in loops and has no ends, like a ring or a knot")
