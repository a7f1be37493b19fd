"""Keeping one body out of another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from ....geometry import components
from ....geometry.vectors import Floats, Ints, length
from ....solver.coupled import Coupling
from ....solver.freedoms import Displacement
from ....solver.residuals import BARRIER_MARGIN, keep_out
from ....torso_proxy.body import rest_pose
from ....torso_proxy.clearance import GIVE, WATCHED
from ....torso_proxy.posed import Gap, PosedBody
from ....torso_proxy.segments import CHIN, HEAD, TRUNK, Segment
from ....torso_proxy.touches import PRESS
from ..bodies.surfaces import cone_gap, part_slopes, spread_out
from .staging import Staged

# Each is a stiffness and the most force.
BODY_IN_BODY, LIMB_IN_BODY, LIMB_IN_LIMB = (4000.0, 80.0), (2000.0, 24.0), (500.0, 3.0)
SKIN_POINTS, MOST_SPHERES = {TRUNK: 56, HEAD: 16}, 6
BETWEEN_POINTS = 0.012  # body sizes by which skin bulges between those points
OUT_OF_TOUCH = 3.0  # the body sizes of both between their hips, over two


class Hull(NamedTuple):
    """A part of a body as S spheres, on K keys before the solve. A trunk's or a head's are points of its skin."""

    part: Segment
    centres: Floats  # (3, S, K)
    radii: Floats  # (S,)


def hulls_of(posed: PosedBody) -> list[Hull]:
    body, hulls = posed.body, []
    for part, count in SKIN_POINTS.items():
        if cone := body.cones.get(part):
            chosen = spread_out(cone.patch.coordinates(rest_pose(body.rig))[..., 0], count)
            points = replace(cone.patch, binding=cone.patch.binding[chosen]).coordinates(posed.pose)
            hulls.append(Hull(part, points.swapaxes(0, 1), np.full(len(chosen), BETWEEN_POINTS * body.rig.size)))
    for part, spheres in body.spheres.items():
        if part != CHIN:
            chosen = spread_out(spheres.centres, MOST_SPHERES)
            hulls.append(Hull(part, posed.centres(part)[:, chosen], (1 - GIVE) * spheres.radii[chosen]))
    return hulls


@dataclass(frozen=True, eq=False)
class Collider:
    """A body as the solve has moved it."""

    body: Staged
    hulls: list[Hull]

    @cached_property
    def centres(self) -> list[Floats]:
        """(3, S, K) of each hull, on the stage."""
        posed = self.body.posed
        return [
            self.body.points(
                posed.carried_by_cone(part, centres)
                if part in SKIN_POINTS
                else posed.carried(posed.body.spheres[part].bone, centres)
            )
            for part, centres, _ in self.hulls
        ]

    def slopes(self, part: Segment, point: Floats, way: Floats) -> tuple[int, Displacement]:
        """Of a (K, 3) point of the stage that rides on a part."""
        body = self.body
        assert body.state
        point, way = body.root.from_world(point), body.own_way(way) * body.root.scale
        return body.number, part_slopes(body.state, body.posed, part, point, way)


class Collision(NamedTuple):
    """Two parts that are near each other on some key."""

    own: Collider
    part: Segment
    other: Collider
    obstacle: Segment
    gap: Gap  # on the stage
    barrier: tuple[float, float]


def keep_apart(colliders: Sequence[Collider]) -> Iterator[Coupling]:
    for own, part, other, obstacle, gap, barrier in _collisions(colliders):
        point, normal = gap.nearest()
        slopes = [own.slopes(part, point, normal), other.slopes(obstacle, point, -normal)]
        residual = keep_out(gap.size + PRESS, {}, *barrier)
        yield Coupling(residual.miss, slopes, residual.stiffness, barrier[1])


def depths_in_partners(colliders: Sequence[Collider]) -> Floats:
    """(partners, K) on the stage: how deep each is in another, or another in it."""
    depths = np.zeros((len(colliders), len(colliders[0].body.posed.pose)))
    for collision in _collisions(colliders):
        both: Ints = np.array([collision.own.body.number, collision.other.body.number])
        depths[both] = np.maximum(depths[both], -collision.gap.size)
    return depths


def _collisions(colliders: Sequence[Collider]) -> Iterator[Collision]:
    for pair in combinations(colliders, 2):
        bodies = [each.body for each in pair]
        hips = [each.root.to_world(each.posed.pose.positions[each.posed.body.rig.roles.hips]) for each in bodies]
        sizes = [each.root.scale * each.posed.body.rig.size for each in bodies]
        if length(hips[0] - hips[1]).min() < OUT_OF_TOUCH * np.mean(sizes) and all(each.hulls for each in pair):
            for own, other in permutations(pair):
                yield from _in_cones(own, other)
            yield from _limb_to_limb(*pair)


def _in_cones(own: Collider, other: Collider) -> Iterator[Collision]:
    body, scale = other.body, other.body.root.scale
    centres = body.own_points(np.concatenate(own.centres, 1))
    radii = np.concatenate([hull.radii for hull in own.hulls]) * own.body.root.scale / scale
    edges = np.cumsum([0, *(len(hull.radii) for hull in own.hulls)])
    for cone in body.posed.body.cones:
        gap = cone_gap(body.posed, cone, centres, radii, WATCHED)
        for hull, points, rows in zip(own.hulls, own.centres, map(slice, edges, edges[1:]), strict=True):
            is_bulk = hull.part in SKIN_POINTS
            # A leg against a trunk is measured once, from the leg.
            if gap.sizes[rows].min() * scale < BARRIER_MARGIN and (cone in SKIN_POINTS or not is_bulk):
                normals = body.way(gap.normals[:, rows].T).T
                on_stage = Gap(gap.sizes[rows] * scale, points, normals)
                yield Collision(own, hull.part, other, cone, on_stage, BODY_IN_BODY if is_bulk else LIMB_IN_BODY)


def _limb_to_limb(own: Collider, other: Collider) -> Iterator[Collision]:
    """Arm against arm, and foot against foot. Two hands are kept apart by their hold."""
    for hull, centres in zip(own.hulls, own.centres, strict=True):
        for obstacle, others in zip(other.hulls, other.centres, strict=True):
            kinds = {hull.part.kind, obstacle.part.kind}
            if kinds == {"foot"} or (hull.part.of_arm and obstacle.part.of_arm and kinds != {"hand"}):
                radii = np.add.outer(hull.radii * own.body.root.scale, obstacle.radii * other.body.root.scale)
                offsets = (centres[:, :, None] - others[:, None]).reshape(3, radii.size, -1)
                sizes = components.length(offsets) - radii.reshape(-1, 1)
                if sizes.min() < BARRIER_MARGIN:
                    gap = Gap(sizes, np.repeat(centres, radii.shape[1], 1), offsets)
                    yield Collision(own, hull.part, other, obstacle.part, gap, LIMB_IN_LIMB)
