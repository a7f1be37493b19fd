"""A skeleton for a bare mesh: a biped's with Mixamo's names, or any other body's from its own shape."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...character.errors import RetargetError
from ...character.model import Skeleton
from ...geometry.vectors import Floats, unit
from ...retarget.progress import Task, within
from ..mesh import Mesh, welded
from .biped import biped_layout
from .biped.shoulders import squared_to_shoulders
from .bones import Layout, built_skeleton
from .creature import creature_layout
from .creature.axis import find_axis
from .creature.upright_beasts import is_bird, with_hocks
from .refusal.body_plans import check_creature
from .refusal.shapes import check_not_turned, check_solid, check_surface
from .shape.lean import leaning_axis, spaces_along
from .shape.solid import Solid, find_solid
from .shape.symmetry import BodySpace, body_spaces
from .upright import find_up

__all__ = ["FoundSkeleton", "find_skeleton", "find_up"]

RIVAL_PLANE = 0.25  # of the surface: how much less of it another plane may mirror, and still be tried
FEW_DOUBTS = 2


@dataclass(frozen=True, eq=False)
class FoundSkeleton:
    skeleton: Skeleton  # in the mesh's space; every bone deforms, with its Y along it, and bends about its X
    is_biped: bool
    forward: Floats  # (3,), the level direction that it faces
    warnings: tuple[str, ...]  # a sentence for each joint that is unsure


def find_skeleton(mesh: Mesh) -> Task[FoundSkeleton]:
    """Of a mesh that stands with Z up. Raises `RetargetError` if it is no body."""
    used, corners = np.unique(mesh.triangles, return_inverse=True)
    mesh = Mesh(mesh.vertices[used], corners.reshape(-1, 3))
    check_surface(mesh)
    mesh, _ = welded(mesh)
    yield 0.1
    space, across = body_spaces(mesh)
    yield 0.2
    body = space.from_world(mesh)
    solid = find_solid(body, space.symmetric)
    check_solid(solid)
    check_not_turned(body)
    yield 0.5
    tried, flaw = _biped_spaces(mesh, solid, space, across), ""
    for (each, most_doubts), shares in zip(tried, pairwise(np.linspace(0.5, 0.8, len(tried) + 1)), strict=True):
        layout = yield from within(_biped_in(each, mesh, solid if each is space else None), *shares)
        if layout and len(layout.doubts) <= most_doubts:
            if not layout.flaw:
                return _found(layout, each, is_biped=True)
            flaw = layout.flaw
    if flaw:
        raise RetargetError(flaw)
    yield 0.8
    axis, limbs = find_axis(solid, space.symmetric)
    check_creature(body, solid, axis, limbs, (space.symmetric, across.symmetric))
    yield 0.95
    return _found(creature_layout(body, solid, axis, limbs, space.symmetric), space, is_biped=False)


def _biped_spaces(mesh: Mesh, solid: Solid, best: BodySpace, across: BodySpace) -> list[tuple[BodySpace, float]]:
    """Where to look for a biped, in order, and with how many doubts one is still believed there.

    The best plane of a posed figure may part its front from its back. A beast's head and tail then make doubtful arms.
    """

    def rivals(first: BodySpace, second: BodySpace) -> list[tuple[BodySpace, float]]:
        return [(second, FEW_DOUBTS)] if second.mismatch < first.mismatch + RIVAL_PLANE else []

    spaces: list[tuple[BodySpace, float]] = []
    if (up := leaning_axis(mesh)) is not None:
        upright = spaces_along(mesh, up)
        spaces += [(upright[0], FEW_DOUBTS), *rivals(*upright)]
    if squared := squared_to_shoulders(solid, best):
        spaces.append((squared, np.inf))
    return [*spaces, (best, np.inf), *rivals(best, across)]


def _biped_in(space: BodySpace, mesh: Mesh, solid: Solid | None) -> Task[Layout | None]:
    body = space.from_world(mesh)
    solid = solid or find_solid(body, space.symmetric)
    layout = yield from biped_layout(body, solid, space)
    return with_hocks(layout, solid, space.symmetric) if layout and not is_bird(layout, solid) else None


def _found(layout: Layout, space: BodySpace, is_biped: bool) -> FoundSkeleton:
    skeleton = built_skeleton(layout.chains, space)
    return FoundSkeleton(skeleton, is_biped, unit(layout.forward @ space.axes * [1, 1, 0]), tuple(layout.doubts))
