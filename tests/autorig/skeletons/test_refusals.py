"""Shapes that are no bodies get a sentence, and bodies with no limbs do not."""

from itertools import pairwise

import numpy as np
import pytest

from rigspace.autorig.mesh import Mesh
from rigspace.autorig.skeletons import find_skeleton
from rigspace.autorig.skeletons.refusal.wheels import count_wheels
from rigspace.character import RetargetError
from rigspace.geometry.vectors import X, Y, Z
from rigspace.retarget.progress import complete

from support.solids import board, few_voxels, joined, tube  # noqa: F401

pytestmark = pytest.mark.usefixtures("few_voxels")


def along(points, radii):
    return joined(*(tube(*ends, radius, rings=2) for ends, radius in zip(pairwise(points), radii, strict=False)))


def spindle(axis, radii):
    """Round an axis from the origin, with those radii at even steps."""
    straight = tube(0 * axis, axis, 1, rings=len(radii), sides=16)
    shares = straight.vertices @ axis / (axis @ axis)
    middles = np.outer(shares, axis)
    girths = np.interp(shares, np.linspace(0, 1, len(radii)), radii)
    return Mesh(middles + (straight.vertices - middles) * girths[:, None], straight.triangles)


TURNS = np.linspace(0, 2 * np.pi, 17)
WHEELS = [tube((0.3 * x, y, 0.4), (0.7 * x, y, 0.4), 0.4) for x in (-1, 1) for y in (-1.3, 1.3)]
THINGS = {
    "points": ("no surface", Mesh(np.zeros((3, 3)), np.zeros((0, 3), int))),
    "sheet": ("flat", board((0, 0, 0), (1, 0, 3))),
    "box": ("one lump", board((0, 0, 0), (1, 2, 3))),
    "ring": ("no ends", along(np.stack([np.cos(TURNS), 1.5 * np.sin(TURNS), 0 * TURNS], 1), [0.25] * 16)),
    "pawn": ("all round", spindle(2 * Z, [0.5, 0.4, 0.1, 0.1, 0.3, 0.1])),
    "sword": ("no head", joined(tube(0 * Z, 2 * Z, 0.1), tube(0.4 * Z - 0.5 * X, 0.4 * Z + 0.5 * X, 0.05))),
    "gun": ("straight sides", joined(board((0, 0, 0.6), (0.08, 0.5, 0.1)), board((0, 0.35, 0.3), (0.08, 0.1, 0.3)))),
    "car": (
        "wheels",
        joined(tube(0.6 * Z - 2 * Y, 0.6 * Z + 2 * Y, 0.45), tube((0, 0.5, 0.6), (0, 0.5, 1.5), 0.4), *WHEELS),
    ),
    "chair": (
        "furniture",
        joined(
            board((0, 0, 0.45), (0.23, 0.23, 0.02)),
            board((0, 0.21, 0.7), (0.23, 0.02, 0.25)),
            *(board((x, y, 0.22), (0.02, 0.02, 0.22)) for x in (-0.2, 0.2) for y in (-0.2, 0.2)),
        ),
    ),
    "teapot": (
        "no pair of legs",
        joined(
            spindle(Z, [0.4, 0.65, 0.7, 0.55, 0.1]),
            along([(0, -0.5, 0.3), (0, -1, 0.5), (0, -1.3, 0.9)], [0.12, 0.07]),
            along([(0, 0.5, 0.7), (0, 1.1, 0.7), (0, 1, 0.3), (0, 0.5, 0.2)], [0.06] * 3),
        ),
    ),
}


@pytest.mark.parametrize("name", THINGS)
def test_a_thing_is_no_body(name):
    reason, mesh = THINGS[name]

    with pytest.raises(RetargetError, match=reason):
        complete(find_skeleton(mesh))


def test_wheels_are_counted_in_a_mesh_of_one_piece_and_paws_are_not():
    trunk = board((0, 0, 0.8), (0.6, 2, 0.5))
    car, beast = joined(trunk, *WHEELS), joined(trunk, *(tube(y * Y, y * Y + 0.5 * Z, 0.3) for y in (-1.3, 1.3)))
    firsts = np.arange(0, len(car.vertices), len(WHEELS[0].vertices))  # a vertex of each part
    fused = np.vstack([car.triangles, np.stack([firsts, firsts + 1, 0 * firsts], 1)])

    assert count_wheels(Mesh(car.vertices / 4, fused)) == 4
    assert count_wheels(Mesh(beast.vertices / 4, beast.triangles)) == 0


def test_a_straight_worm_is_a_body():
    found = complete(find_skeleton(spindle(2 * Y, [0.04, 0.07, 0.07, 0.06, 0.05, 0.02])))

    assert not found.is_biped and np.ptp(found.skeleton.tails[:, 1]) > 1.8
