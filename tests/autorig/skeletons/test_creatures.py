"""Skeletons for bodies that are no bipeds."""

from itertools import pairwise

import numpy as np
import pytest

from rigspace.autorig.mesh import Mesh
from rigspace.autorig.skeletons import find_skeleton
from rigspace.geometry.vectors import X, Y, Z, length
from rigspace.retarget.progress import complete

from support.solids import board, few_voxels, joined, tube  # noqa: F401


def test_a_winged_quadruped_gets_named_pairs_with_joints_at_the_bends():
    """It faces +X, so its left is +Y."""
    parts = [
        tube((-0.4, 0, 0.6), (0.4, 0, 0.6), 0.16),
        tube((0.35, 0, 0.62), (0.6, 0, 0.92), 0.07),
        tube((0.54, 0, 0.95), (0.85, 0, 0.95), 0.1),
        tube((-0.35, 0, 0.62), (-1.0, 0, 0.55), 0.03),
    ]
    for y in (0.11, -0.11):
        parts += [
            tube((0.3, y, 0.55), (0.3, y, 0), 0.04),
            tube((-0.3, y, 0.55), (-0.45, y, 0.24), 0.04),
            tube((-0.45, y, 0.27), (-0.32, y, 0.01), 0.04),
            board((0.1, 4 * y, 0.7), (0.13, 0.38, 0.008)),
        ]

    found = complete(find_skeleton(joined(*parts)))

    skeleton = found.skeleton
    tails = dict(zip(skeleton.names, skeleton.tails, strict=True))
    assert not found.is_biped and found.forward == pytest.approx(X, abs=0.01)
    assert skeleton.names[0] == "hips" and -0.4 < skeleton.positions[0, 0] < -0.15
    assert tails["head"][0] > 0.8 and tails["tail_1"][0] < -0.3 and tails["wing_3.L"][1] > 0.75
    assert tails["front_foot.L"] == pytest.approx([0.3, 0.11, 0], abs=0.04)
    assert tails["hind_foot.R"] == pytest.approx([-0.32, -0.11, 0], abs=0.05)
    assert length(skeleton.positions - [-0.45, 0.11, 0.255]).min() < 0.04
    assert {name[:-2] for name in tails if name.endswith(".L")} == {name[:-2] for name in tails if name.endswith(".R")}


def limb(*points, radius):
    return [tube(start, end, radius) for start, end in pairwise(points)]


def mirrored(parts):
    return [*parts, *(Mesh(part.vertices * [-1, 1, 1], part.triangles[:, ::-1]) for part in parts)]


def joints_of(*parts):
    found = complete(find_skeleton(joined(*parts)))
    return found, dict(zip(found.skeleton.names, found.skeleton.positions, strict=True))


def test_a_stag_has_its_head_on_its_skull_rigid_antlers_and_a_tail_behind_its_rump():
    body = [tube((0, 0.5, 0.8), (0, -0.4, 0.8), 0.19), tube((0, -0.32, 0.85), (0, -0.5, 1.35), 0.07)]
    body += [tube((0, -0.42, 1.38), (0, -0.62, 1.37), 0.1), tube((0, -0.6, 1.36), (0, -0.8, 1.33), 0.05)]
    body += limb((0, 0.45, 0.92), (0, 0.68, 0.85), (0, 0.7, 0.6), radius=0.03)
    side = limb((0.04, -0.52, 1.42), (0.2, -0.45, 1.75), (0.15, -0.3, 2.05), radius=0.02)
    side += [tube((0.2, -0.45, 1.75), (0.22, -0.65, 1.9), 0.015), board((0.16, -0.46, 1.38), (0.1, 0.012, 0.04))]
    side += limb((0.11, 0.25, 0.7), (0.11, 0.48, 0.36), (0.11, 0.42, 0), radius=0.04)
    side += [tube((0.11, -0.3, 0.7), (0.11, -0.3, 0), 0.04)]

    _, at = joints_of(*body, *mirrored(side))

    assert length(at["head"] - [0, -0.45, 1.36]) < 0.08 and at["tail_1"][1] > 0.42
    assert {name for name in at if name.startswith(("horn", "ear"))} == {"horn.L", "horn.R", "ear.L", "ear.R"}
    hip, knee, hock = (at[f"hind_leg_{number}.L"] for number in (1, 2, 3))
    assert knee[1] < min(hip[1], hock[1]) and length(hock - [0.11, 0.48, 0.36]) < 0.07


def test_a_bipeds_three_part_legs_are_jointed_at_both_bends():
    knee, hock = (0.13, -0.22, 0.68), (0.13, 0.17, 0.36)
    body = [tube((0, 0, 0.92), (0, 0, 1.5), 0.16), tube((0, 0, 1.5), (0, 0, 1.62), 0.05)]
    body += [tube((0, -0.02, 1.6), (0, -0.02, 1.82), 0.1)]
    side = limb((0.13, 0, 1), knee, hock, (0.13, -0.03, 0.04), radius=0.055)
    side += [board((0.13, -0.1, 0.03), (0.055, 0.14, 0.03)), tube((0.1, 0, 1.42), (0.8, 0, 1.42), 0.045)]

    found, at = joints_of(*body, *mirrored(side))

    assert found.is_biped
    assert length(at["mixamorig:LeftLeg"] - knee) < 0.08 and length(at["mixamorig:LeftFoot"] - hock) < 0.08


@pytest.mark.usefixtures("few_voxels")
def test_a_shark_does_not_stand_on_its_fins_and_its_high_tail_is_no_head():
    radii = [0.08, 0.17, 0.2, 0.17, 0.11, 0.05]
    rings = tube((0, -1, 0.3), (0, 0.8, 0.3), 1, rings=len(radii))
    middles = rings.vertices * Y + 0.3 * Z
    girths = np.interp(middles[:, 1], np.linspace(-1, 0.8, len(radii)), radii)
    body = Mesh(middles + (rings.vertices - middles) * girths[:, None], rings.triangles)
    fin = board((0.3, -0.4, 0.14), (0.22, 0.08, 0.006))

    found, at = joints_of(body, board((0, 0.85, 0.5), (0.006, 0.1, 0.3)), *mirrored([fin]))

    assert found.forward == pytest.approx(-Y, abs=0.01) and not any("leg" in name for name in at)
