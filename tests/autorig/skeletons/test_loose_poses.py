"""Bipeds whose arms touch the body or hold things."""

from itertools import pairwise

import numpy as np
import pytest

from rigspace.autorig.mesh import Mesh
from rigspace.autorig.skeletons import find_skeleton
from rigspace.autorig.skeletons.biped.legs import LegJoints, with_even_hips
from rigspace.autorig.skeletons.shape import solid
from rigspace.character import RetargetError
from rigspace.demo.builds import AVERAGE
from rigspace.demo.mannequins import mannequin
from rigspace.demo.posing import Puppet
from rigspace.geometry import quaternions as quat
from rigspace.geometry.vectors import X, Y, Z, length, unit
from rigspace.retarget.progress import complete

from support.solids import few_voxels, joined, tube  # noqa: F401

BODY = mannequin(AVERAGE)
ARM_JOINTS = [f"mixamorig:{side}{part}" for side in ("Left", "Right") for part in ("Arm", "ForeArm", "Hand")]


def at_rest(name):
    return BODY.skeleton.positions[BODY.skeleton.index(f"mixamorig:{name}")]


def errors(found, positions, names):
    return length(
        found.skeleton.positions[list(map(found.skeleton.index, names))]
        - positions[list(map(BODY.skeleton.index, names))]
    )


@pytest.mark.usefixtures("few_voxels")
def test_hands_that_are_sunk_in_the_hips_get_their_wrists_and_a_warning():
    pose = Puppet(AVERAGE, at_rest("Hips")[None])
    for side in "LR":
        wrist = at_rest("Hips") + 0.17 * X + 0.1 * Z
        pose.place_hand(side, wrist[None], quat.about(Y, [2.3]), X + 0.3 * Y)

    found = complete(find_skeleton(Mesh(pose.deform(BODY.skin)[0], BODY.skin.triangles)))

    assert errors(found, pose.motion(30).positions[0], ARM_JOINTS).max() < 0.07  # metres
    assert any("where the hand ends" in warning for warning in found.warnings)


def test_a_staff_a_shield_and_long_hair_leave_the_joints_in_place():
    grip, strap, head = at_rest("RightHand") - 0.08 * X, at_rest("LeftHand") + 0.1 * X, at_rest("Head")
    extras = [
        tube(grip * [1, 1, 0], grip + 0.5 * Z, 0.02),
        tube(strap, strap + 0.04 * X, 0.3),
        tube(head + 0.12 * Y - 0.35 * Z, head + 0.1 * Y + 0.12 * Z, 0.11),
    ]

    found = complete(find_skeleton(joined(Mesh(BODY.skin.vertices, BODY.skin.triangles), *extras)))

    assert errors(found, BODY.skeleton.positions, ARM_JOINTS).max() < 0.09  # metres
    assert errors(found, BODY.skeleton.positions, ["mixamorig:Head"])[0] < 0.05
    assert any("hold something" in warning for warning in found.warnings)


@pytest.mark.usefixtures("few_voxels")
def test_the_grid_of_a_lopsided_body_has_its_middle_in_the_mirror_plane():
    lopsided = joined(tube((0, 0, 0), (0, 0, 0.8), 0.1), tube((0, 0, 0.6), (0.4, 0, 0.6), 0.04))

    interior = solid.find_solid(lopsided, symmetric=False).interior

    assert interior.centres(np.array(interior.inside.shape) // 2)[0] == pytest.approx(0)


@pytest.mark.usefixtures("few_voxels")
def test_a_figure_that_leans_gets_the_joints_of_an_upright_one():
    lean = quat.about(unit(X + 0.3 * Y), 0.7)

    found = complete(find_skeleton(Mesh(quat.rotate(lean, BODY.skin.vertices), BODY.skin.triangles)))

    names = [*ARM_JOINTS, "mixamorig:Head", "mixamorig:LeftLeg"]
    assert errors(found, quat.rotate(lean, BODY.skeleton.positions), names).max() < 0.06  # metres


@pytest.mark.usefixtures("few_voxels")
def test_feet_that_float_well_below_the_body_are_part_of_it():
    trunk, foot = tube(0.25 * Z, Z, 0.15), tube(0 * Z, 0.15 * Z, 0.08)

    assert solid.find_solid(joined(trunk, foot), symmetric=False).floor < 0.02


@pytest.mark.usefixtures("few_voxels")
def test_an_arm_goes_on_behind_a_gauntlet():
    wrists = at_rest("LeftHand"), at_rest("RightHand")
    cuffs = [tube(wrist * [0.7, 1, 1], wrist * [0.9, 1, 1], 0.13) for wrist in wrists]

    found = complete(find_skeleton(joined(Mesh(BODY.skin.vertices, BODY.skin.triangles), *cuffs)))

    assert errors(found, BODY.skeleton.positions, ARM_JOINTS[::3]).max() < 0.07  # metres


def test_a_hip_that_was_followed_into_the_pelvis_mirrors_the_other():
    outer = np.array([[0.2, 0, 1], [0.2, 0, 0.5], [0.2, 0, 0.1]])
    inner = np.array([[-0.02, 0, 1], [-0.2, 0, 0.5], [-0.2, 0, 0.1]])

    left, right = with_even_hips([LegJoints(outer, outer[2:]), LegJoints(inner, inner[2:])], 0.0)

    assert right.joints == pytest.approx(left.joints * [-1, 1, 1])


CHIBI_ARM = np.array([[0.1, 0, 0.48], [0.115, 0, 0.36], [0.13, -0.04, 0.24], [0.14, -0.07, 0.17]])


def chibi(*arms):
    """With a thick collar, which is a clearer ridge than an arm that is sunk in its coat."""
    turns = np.linspace(0, 2 * np.pi, 11)
    collar = np.stack([0.11 * np.sin(turns), 0.1 * np.cos(turns), 0.5 + 0 * turns], 1)
    parts = [tube(0.19 * Z, 0.48 * Z, 0.14), tube(0.48 * Z, 0.58 * Z, 0.05), tube(0.57 * Z, 0.95 * Z, 0.19)]
    parts += [tube(*ends, 0.025, rings=2) for ends in pairwise(collar)]
    for x in (0.07, -0.07):
        parts += [tube((x, 0, 0.2), (x, 0, 0.02), 0.04), tube((x, 0.03, 0.03), (x, -0.12, 0.03), 0.03)]
    return joined(*parts, *(tube(*ends, 0.042) for arm in arms for ends in pairwise(arm)))


@pytest.mark.usefixtures("few_voxels")
def test_arms_that_are_sunk_in_a_coat_are_found_and_not_its_collar():
    skeleton = complete(find_skeleton(chibi(CHIBI_ARM, CHIBI_ARM * [-1, 1, 1]))).skeleton

    assert length(skeleton.positions[list(map(skeleton.index, ARM_JOINTS[:3]))] - CHIBI_ARM[:3]).max() < 0.05


@pytest.mark.usefixtures("few_voxels")
def test_a_biped_that_hides_an_arm_is_refused():
    with pytest.raises(RetargetError, match="right arm cannot be told from its body"):
        complete(find_skeleton(chibi(CHIBI_ARM[0] + np.outer([0, 0.12, 0.24, 0.33], X))))


@pytest.mark.usefixtures("few_voxels")
def test_a_long_waving_arm_is_no_prop():
    arm = np.array([[0.2, 0, 1.42], [0.62, 0, 1.45], [0.64, 0, 1.85], [0.64, 0, 2.05]])
    parts = [tube(0.85 * Z, 1.5 * Z, 0.16), tube(1.5 * Z, 1.62 * Z, 0.05), tube(1.6 * Z, 1.8 * Z, 0.1)]
    for side in ([1, 1, 1], [-1, 1, 1]):
        bones = pairwise(np.vstack([1.42 * Z, arm * side]))
        parts += [tube(*ends, radius) for ends, radius in zip(bones, (0.06, 0.06, 0.045, 0.05), strict=True)]
        hip, heel, toe = np.array([[0.1, 0, 0.9], [0.1, 0, 0.04], [0.1, -0.2, 0.04]]) * side
        parts += [tube(hip, heel, 0.06), tube(heel, toe, 0.04)]

    skeleton = complete(find_skeleton(joined(*parts))).skeleton

    assert length(skeleton.positions[list(map(skeleton.index, ARM_JOINTS[:3]))] - arm[:3]).max() < 0.12  # metres


@pytest.mark.usefixtures("few_voxels")
def test_a_figure_that_is_alike_from_both_sides_faces_as_files_usually_do():
    side = [tube((0.1, 0, 0), (0.1, 0, 0.9), 0.07), tube((0, 0, 1.4), (0.8, 0, 1.4), 0.05)]
    side += [tube(0.85 * Z, 1.5 * Z, 0.17), tube(1.5 * Z, 1.6 * Z, 0.05), tube(1.6 * Z, 1.8 * Z, 0.1)]
    half = joined(*side)

    found = complete(find_skeleton(joined(half, Mesh(half.vertices * [-1, -1, 1], half.triangles))))

    assert found.forward == pytest.approx(-Y, abs=0.02) and "front from back" in found.warnings[0]
