"""Points that are no part of a body, against its cones."""

import numpy as np

from ....geometry.vectors import Floats, Ints, along_segment, cross, ramp, unit
from ....solver.displacement import DisplacedState, gradient
from ....solver.freedoms import TURN_SPINE, Displacement
from ....torso_proxy.body import Body
from ....torso_proxy.gauge import FAR
from ....torso_proxy.posed import BENDING, Gap, PosedBody
from ....torso_proxy.segments import TRUNK, Segment


def cone_gap(posed: PosedBody, cone: Segment, centres: Floats, radii: Floats, within: Floats | float) -> Gap:
    """From (3, S, K) spheres in the body's rig space. A gap that is wider than (K,) `within` is given as `FAR`."""
    shells, number = (posed.skinned or posed).shells, posed.body.cone_table.numbers[cone]
    sizes, normals = np.full(centres.shape[1:], FAR), np.zeros(centres.shape)
    back = posed.carried_by_cone(cone, centres, back=True)
    rows, frames = np.nonzero(shells.least_distance(number, back) < within + radii[:, None])
    if len(rows):
        reach = np.broadcast_to(within, sizes.shape[1])[frames] + radii[rows]
        distances, normals[:, rows, frames] = shells.gaps(
            np.full(len(rows), number), frames, back[:, rows, frames], reach
        )
        sizes[rows, frames] = np.where(distances < reach, distances - radii[rows], FAR)
        if posed.skinned:  # they have turned with it
            bone, origin = posed.body.cones[cone].bones[-1], np.zeros((3, 1, centres.shape[2]))
            normals = posed.carried(bone, normals) - posed.carried(bone, origin)
    return Gap(sizes, centres, normals)


def part_slopes(state: DisplacedState, posed: PosedBody, part: Segment, point: Floats, way: Floats) -> Displacement:
    """As `gradient`, for a (K, 3) point that rides on a part. The lower a trunk is, the less its spine moves it."""
    slopes = gradient(state, bone_of(posed.body, part), point, way)
    if part == TRUNK and TURN_SPINE in slopes:
        roles = state.rig.roles
        low, high = (state.pose.positions[bone] for bone in (roles.hips, (*roles.neck, roles.head)[0]))
        slopes[TURN_SPINE] = slopes[TURN_SPINE] * ramp(along_segment(point, low, high), *BENDING)[:, None]
    return slopes


def bone_of(body: Body, part: Segment) -> int:
    """The one that carries it, or a trunk's upper end."""
    return body.cones[part].bones[-1] if part in body.cones else body.spheres[part].bone


def place_on_cone(posed: PosedBody, cone: Segment, points: Floats) -> tuple[Floats, Floats]:
    """The (K,) rows and columns of a cone's grid under (K, 3) points. They mean the same on every body."""
    number = np.array([posed.body.cone_table.numbers[cone]])
    (rows, columns, _), _ = posed.shells.place_under(number, np.arange(len(points)), points.T)
    return rows, columns


def surface_of_cone(posed: PosedBody, cone: Segment, rows: Floats, columns: Floats) -> tuple[Floats, Floats]:
    """(K, 3) the points at those places, and the normals of the stretch that a hand would cover there."""
    rises, turns = 1.5 * np.array([[0, 0, 0, 1, -1], [0, 1, -1, 0, 0]])[..., None]
    number = np.array([posed.body.cone_table.numbers[cone]])
    points = posed.shells.surface_at(number, np.arange(len(rows)), rows + rises, columns + turns)[0]
    middle, after, before, above, below = points.transpose(1, 2, 0)
    return middle, unit(cross(after - before, above - below))


def spread_out(points: Floats, count: int) -> Ints:
    """Which of (N, 3) points cover them best: each is the farthest from those before it."""
    chosen, squares = [], np.square(points - points.mean(0)).sum(1)
    for _ in range(min(count, len(points))):
        chosen.append(int(squares.argmax()))
        from_new = np.square(points - points[chosen[-1]]).sum(1)
        squares = np.minimum(squares, from_new) if chosen[1:] else from_new
    return np.array(chosen)
