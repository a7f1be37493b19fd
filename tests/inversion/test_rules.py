"""Inverting motion into the template's controls."""

from dataclasses import replace

import numpy as np
import pytest

from rigspace.demo import clips
from rigspace.demo.builds import AVERAGE, SHORT_WIDE, TALL_THIN
from rigspace.demo.mannequins import mannequin
from rigspace.inversion.rules import invert, offsets
from rigspace.rig_template.evaluate import evaluate
from rigspace.rig_template.fit import fit_rig
from rigspace.rig_template.pose import motion_of, pose_of

from support.inverted import inverted
from support.measures import bone, degrees_between, distance, random_rotations

BUILDS = pytest.mark.parametrize("build", [AVERAGE, SHORT_WIDE, TALL_THIN], ids=lambda build: build.name)


@BUILDS
@pytest.mark.parametrize("clip", [clips.walk, clips.jump, clips.kneel, clips.push_up, clips.hang, clips.clap])
def test_the_controls_alone_return_every_joint(build, clip):
    rig, motion, controls = inverted(build, clip)
    again = motion_of(evaluate(rig, controls, riders=True), motion.fps)
    assert distance(again.positions, motion.positions).max() < 1e-4  # metres


@BUILDS
def test_with_offsets_even_a_scrambled_pose_returns(build):
    rig, motion, _ = inverted(build, clips.walk)
    noise = np.random.default_rng(0).normal(0, 0.03, motion.positions.shape)
    rotations = random_rotations(motion.rotations[..., 0].size, 0).reshape(motion.rotations.shape)
    motion = replace(motion, positions=motion.positions + noise, rotations=rotations)
    pose = pose_of(rig, motion)
    controls = invert(pose, motion.fps)
    again = motion_of(evaluate(rig, controls | offsets(pose, controls), riders=True), motion.fps)
    assert distance(again.positions, motion.positions).max() < 1e-9
    assert degrees_between(again.rotations, motion.rotations).max() < 1e-6


@BUILDS
def test_the_foot_control_is_still_from_heel_strike_to_toe_off(build):
    rig, _, controls = inverted(build, clips.walk)
    stance = controls[30:48]
    place, roll = stance.positions["foot.L"] * rig.root.scale, np.degrees(stance.scalars["foot_roll.L"][:, 0])
    assert roll[0] < -10 and roll[-1] > 25
    assert distance(place, place[0]).max() < 0.001
    assert degrees_between(stance.rotations["foot.L"], stance.rotations["foot.L"][0]).max() < 0.1


def test_a_straight_leg_keeps_its_pole_in_front():
    character = mannequin(AVERAGE)
    skeleton, motion = character.skeleton, clips.squat(AVERAGE)
    positions = np.tile(skeleton.positions, (len(motion), 1, 1))
    hip, knee, ankle = (bone(character, AVERAGE, f"{role}.L") for role in ("thigh", "shin", "foot"))
    noise = np.random.default_rng(0).normal(0, 0.001, (len(motion), 3))
    positions[:, knee] = (positions[:, hip] + positions[:, ankle]) / 2 + noise
    motion = replace(motion, positions=positions, rotations=np.tile(skeleton.rotations, (len(motion), 1, 1)))
    controls = invert(pose_of(fit_rig(character), motion), motion.fps)
    assert controls.positions["knee.L"][:, 1].max() < -0.45
