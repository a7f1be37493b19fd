"""What is judged by the whole clip: the floor, the heading, and whether the fit explains the video."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from rigspace.character import Motion, RetargetError
from rigspace.character.anatomy import find_anatomy
from rigspace.geometry import quaternions as quat
from rigspace.geometry.vectors import X, Z, angle_between
from rigspace.video.following.ground import find_ground, levelled, usual_turn
from rigspace.video.following.model.puppet import PuppetPose, make_puppet
from rigspace.video.following.tracking import FittedFrame
from rigspace.video.following.verdict import check_explained

from support.films import camera_at
from support.rigs.creatures import quadruped

DOG, CAMERA = quadruped(), camera_at(60)
REST = Motion(DOG.skeleton.positions[None], DOG.skeleton.rotations[None], 30)
PUPPET = make_puppet(find_anatomy(DOG), DOG.skin, REST)


def turned(turns):
    poses = PuppetPose(np.zeros((len(turns), 3)), np.tile(PUPPET.unmoved.turns, (len(turns), 1, 1)))
    poses.turns[:, 0] = turns
    return poses


def test_a_body_that_opens_in_mid_sway_faces_its_own_way_on_average():
    sway = 0.25 * np.cos(np.linspace(0, 2 * np.pi, 12, endpoint=False))
    poses = turned(quat.about(Z, sway - sway[0]))
    usual = usual_turn(PUPPET, poses)
    poses, _ = levelled(PUPPET, poses, CAMERA, find_ground(PUPPET, poses, CAMERA, usual), usual)
    assert quat.twist_angle(poses.turns[:, 0], Z) == pytest.approx(sway, abs=0.01)


def test_a_body_that_turns_round_keeps_the_heading_that_it_opens_with():
    assert quat.angle(usual_turn(PUPPET, turned(quat.about(Z, np.linspace(0, 1.5, 6))))) == 0


def test_the_feet_show_a_floor_that_the_camera_was_fitted_askew_to():
    tilt = quat.about(CAMERA.camera_from_world[0], np.radians(10))
    ground = find_ground(PUPPET, turned([tilt] * 3), CAMERA, quat.IDENTITY)
    assert np.degrees(angle_between(ground.normal, quat.rotate(tilt, Z))) < 2


def test_a_body_that_takes_off_does_not_start_under_the_floor():
    poses = replace(turned(quat.identity(10)), shift=np.linspace(0, 2, 10)[:, None] * Z)
    poses, _ = levelled(PUPPET, poses, CAMERA, find_ground(PUPPET, poses, CAMERA, quat.IDENTITY), quat.IDENTITY)
    assert abs(poses.shift[0, 2]) < 0.02


def test_a_fit_that_is_forced_on_every_frame_is_refused_and_one_that_passes_through_hard_poses_is_not():
    hard = replace(PUPPET.unmoved, turns=np.tile(quat.about(X, 0.6), (len(PUPPET.linkage), 1)))

    def check(*poses):
        tracker = SimpleNamespace(puppet=PUPPET, frames=[FittedFrame(pose, None, 0.85, None) for pose in poses])
        check_explained(tracker, np.ones(len(poses), bool), "trot.mp4", "Dog")

    check(PUPPET.unmoved, PUPPET.unmoved, hard, hard, hard)
    with pytest.raises(RetargetError, match="give the view"):
        check(hard, hard, hard)


def test_a_leg_that_is_folded_up_is_still_a_limb():
    folded = PUPPET.unmoved
    for limb in PUPPET.linkage.limbs:
        folded.turns[limb[1:2]] = quat.about(X, 3.0)
    start = PUPPET.motion(PuppetPose(np.zeros((1, 3)), folded.turns[None]), 30)
    linkage = replace(make_puppet(find_anatomy(DOG), DOG.skin, start).linkage, size=2 * PUPPET.linkage.size)
    assert len(linkage.pairs) == 2
