"""Fitting the template, and evaluating it."""

from dataclasses import replace

import numpy as np
import pytest

from rigspace.demo import clips
from rigspace.demo.builds import AVERAGE, SHORT_WIDE, TALL_THIN
from rigspace.demo.mannequins import mannequin
from rigspace.geometry import quaternions as quat
from rigspace.geometry.vectors import X, Z
from rigspace.rig_template.controls import Controls
from rigspace.rig_template.evaluate import evaluate, twist_to_share
from rigspace.rig_template.fit import fit_rig
from rigspace.rig_template.pose import pose_of

from support.inverted import inverted
from support.measures import bone, degrees_between, distance, skinless

BUILDS = pytest.mark.parametrize("build", [AVERAGE, SHORT_WIDE, TALL_THIN], ids=lambda build: build.name)


@BUILDS
def test_the_heel_is_the_rear_edge_of_the_sole(build):
    rig = fit_rig(mannequin(build))
    for leg in rig.legs:
        assert leg.sole.heel[1] * rig.root.scale == pytest.approx(build.heel_length, abs=0.003)
        assert leg.joint_from_control[2] * rig.root.scale == pytest.approx(build.ankle_height, abs=1e-6)


@pytest.mark.parametrize(("roll", "hinge"), [((-0.4, 0), "heel"), ((0, 0.3), "left"), ((0, -0.3), "right")])
def test_the_foot_rolls_about_the_edge_that_it_leans_on(roll, hinge):
    rig, _, controls = inverted(AVERAGE, clips.squat)
    leg, controls = rig.legs[0], controls[45:46]
    point = rig.rest[leg.bones.end] + quat.rotate(
        rig.frames[leg.bones.end], getattr(leg.sole, hinge) - leg.joint_from_control
    )
    flat, rolled = (
        evaluate(rig, controls | Controls(scalars={"foot_roll.L": np.array([r])})) for r in ((0.0, 0), roll)
    )
    assert distance(flat.carry(leg.bones.end, point), rolled.carry(leg.bones.end, point)) < 1e-9
    assert rolled.positions[leg.bones.end][0, 2] > flat.positions[leg.bones.end][0, 2]


def test_lowering_the_hips_leaves_the_feet():
    rig, _, controls = inverted(AVERAGE, clips.walk)
    lowered = evaluate(rig, controls | Controls({"hips": controls.positions["hips"] - 0.1 * Z}))
    foot = rig.roles.legs[0].end
    assert distance(lowered.positions[foot], evaluate(rig, controls).positions[foot]).max() < 1e-9


def test_the_spine_control_is_split_equally():
    rig, _, controls = inverted(TALL_THIN, clips.clap)
    bent = {"spine": quat.about(X, np.full(1, np.radians(50))), "spine.detail": quat.identity(1, 5)}
    pose = evaluate(rig, controls[:1] | Controls(rotations=bent))
    turns = np.concatenate([pose.turns[each] for each in (rig.roles.hips, *rig.roles.spine)])
    assert np.allclose(degrees_between(turns[:-1], turns[1:]), 10)


@pytest.mark.parametrize("build", [SHORT_WIDE, TALL_THIN], ids=lambda build: build.name)
def test_a_twist_bone_takes_a_share_of_the_wrist(build):
    rig, _, controls = inverted(build, clips.squat)
    arm, controls = rig.arms[0], controls[:1]
    before = evaluate(rig, controls)
    twist = quat.about(quat.rotate(before.frame(arm.bones.lower), Z), np.radians(60))
    wrist = before.positions[arm.bones.end]
    palm = wrist + quat.rotate(twist, controls.positions["hand.L"] - wrist)
    after = evaluate(
        rig, controls | Controls({"hand.L": palm}, {"hand.L": quat.multiply(twist, controls.rotations["hand.L"])})
    )
    bones = (arm.bones.lower, arm.bones.lower_twists[-1], arm.bones.end)
    forearm, helper, hand = (degrees_between(before.turns[each], after.turns[each])[0] for each in bones)
    assert forearm < 0.01 and 20 < helper < 60 and hand == pytest.approx(60)


def test_a_skinless_clip_shows_what_flat_feet_are():
    """Its rest pose has the feet tipped, as a capture's often has."""
    character, motion = skinless(mannequin(AVERAGE)), clips.walk(AVERAGE)
    foot, toe = (bone(character, AVERAGE, role) for role in ("foot.L", "toe.L"))
    positions, rotations = character.skeleton.positions.copy(), character.skeleton.rotations.copy()
    tip = quat.about(X, np.radians(20))
    positions[toe] = positions[foot] + quat.rotate(tip, positions[toe] - positions[foot])
    rotations[[foot, toe]] = quat.multiply(tip, rotations[[foot, toe]])
    rig = fit_rig(
        replace(character, skeleton=replace(character.skeleton, positions=positions, rotations=rotations)), motion
    )
    flat = pose_of(rig, motion).frame(foot)[37]
    assert np.degrees(np.arccos(quat.rotate(flat, Z)[2])) < 1


def test_a_shared_twist_does_not_jump_where_it_wraps_round():
    angles = np.radians(np.concatenate([np.linspace(0, 200, 41), np.linspace(200, 0, 41)]))
    shared = np.degrees(twist_to_share(quat.about(Z, angles), Z))
    assert np.abs(np.diff(shared)).max() < 5.01 and shared[40] == pytest.approx(110)
