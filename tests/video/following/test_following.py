"""Following pictures and markers, on arrays."""

from dataclasses import replace

import numpy as np
import pytest

from rigspace.character import Motion, RetargetError
from rigspace.character.anatomy import find_anatomy
from rigspace.demo.builds import AVERAGE
from rigspace.demo.clips import walk
from rigspace.demo.mannequins import mannequin
from rigspace.geometry import quaternions as quat
from rigspace.geometry.vectors import X, Z, angle_between
from rigspace.video.following import FollowOptions, VideoSetup, follow
from rigspace.video.following.model.puppet import PuppetPose, make_puppet
from rigspace.video.following.opening.start_poses import distinct_poses

from support.films import camera_at, filmed, leg_error, true_tracks
from support.measures import distance
from support.rigs.creatures import animated, built, chain, quadruped, trot

pytest.importorskip("cv2")
DOG, CAMERA = quadruped(), camera_at(60)
TROT = trot(DOG)[:9]
HELD = leg_error(DOG, TROT, TROT.positions[:1])
SETUP = VideoSetup(camera=CAMERA, start=TROT[:1])


@pytest.fixture(scope="module")
def pictures():
    return filmed(DOG, TROT, CAMERA)


def test_noisy_tracks_give_the_motion_and_the_bones_keep_their_lengths():
    camera = CAMERA.resized((640, 480))
    tracks = true_tracks(DOG, TROT, camera, noise=1)
    motion = follow(DOG, None, 30, replace(SETUP, camera=camera, markers=tracks)).motion
    assert leg_error(DOG, TROT, motion.positions) < 6 < HELD / 2
    assert distance(motion.positions[:, 0], TROT.positions[:, 0]).max() < 0.03
    lengths = distance(motion.positions[:, 1:], motion.positions[:, DOG.skeleton.parents[1:]])
    assert np.ptp(lengths, axis=0).max() < 1e-9


def test_a_biped_follows_tracks_with_its_knees_bending_the_right_way():
    hero, truth, camera = mannequin(AVERAGE), walk(AVERAGE)[:12], camera_at(50, 4.5, (640, 480), 700, (0, -0.2, 0.9))
    setup = VideoSetup(camera=camera, start=truth[:1], markers=true_tracks(hero, truth, camera, 300, noise=1))
    assert distance(follow(hero, None, 30, setup).motion.positions, truth.positions).mean() < 0.03


def test_markers_on_a_few_frames_are_bridged_and_one_on_the_wall_is_left_out():
    tracks = true_tracks(DOG, TROT, CAMERA)
    tracks[1::2], tracks[:, 0] = np.nan, (3, 3)
    made = follow(DOG, None, 30, replace(SETUP, markers=tracks), FollowOptions(fps=60))
    assert leg_error(DOG, TROT, made.motion.positions[::2]) < HELD / 2
    assert made.guessed.tolist() == [False, True] * 4 + [False]
    assert made.markers == 149 and "Left out 1 of the markers" in made.warnings[0]
    assert "no markers on its frames 2, 4, 6, 8" in made.warnings[1]


def test_its_own_tracks_follow_a_render_of_the_scene_before_furniture(pictures):
    room = np.full_like(pictures[0], (215, 225, 235))
    room[30:90, 40:160] = (250, 200, 120)
    made = follow(DOG, np.where((pictures == room[0, 0]).all(-1, keepdims=True), room, pictures), 30, SETUP)
    assert leg_error(DOG, TROT, made.motion.positions) < HELD / 3
    assert made.view is None and not made.guessed.any() and not made.warnings
    assert distance(made.bone_pixels[:, 0, 0], CAMERA.project(TROT.positions[:, 0])).max() < 2


def test_a_camera_that_shows_something_else_is_replaced_by_a_fitted_one(pictures):
    made = follow(DOG, pictures[:5], 30, VideoSetup(camera=camera_at(-20, aim=(2, 0, 0))))
    assert np.degrees(angle_between(made.camera.camera_from_world[2], CAMERA.camera_from_world[2])) < 8
    assert leg_error(DOG, TROT[:5], made.motion.positions) < HELD / 2
    assert len(made.warnings) == 1 and "one was fitted" in made.warnings[0]


def test_markers_follow_strides_of_a_few_frames():
    truth, camera = replace(trot(DOG)[::4], fps=30), CAMERA.resized((640, 480))
    made = follow(DOG, None, 30, replace(SETUP, camera=camera, markers=true_tracks(DOG, truth, camera)))
    assert leg_error(DOG, truth, made.motion.positions) < 6


def test_limbs_with_no_marker_are_named():
    tracks = true_tracks(DOG, TROT[:2], CAMERA)
    highest = tracks[:, np.argsort(tracks[0, :, 1])[:40]]
    assert "No marker is on" in follow(DOG, None, 30, replace(SETUP, markers=highest)).warnings[-1]


def test_strides_that_are_very_fast_are_reported_with_their_frames(pictures):
    made = follow(DOG, pictures[[0, 8, 0, 8]], 30, SETUP)
    assert made.guessed.all() and "very fast on its frames 1 to 4" in made.warnings[-1]


def test_poses_of_its_own_clips_are_offered_once_each_where_it_stands_and_facing_its_way():
    rest = Motion(DOG.skeleton.positions[None], DOG.skeleton.rotations[None], 30)
    puppet, turn = make_puppet(find_anatomy(DOG), DOG.skin, rest), quat.about(Z, 2.0)
    crouch = puppet.motion(PuppetPose(np.zeros((2, 3)), np.tile(quat.about(X, 0.2), (2, len(puppet.linkage), 1))), 30)
    elsewhere = Motion(quat.rotate(turn, crouch.positions) + 5, quat.multiply(turn, crouch.rotations), 30)
    (found,) = distinct_poses(puppet, elsewhere)
    assert found.positions[0, :, :2] == pytest.approx(crouch.positions[0, :, :2])
    assert not distinct_poses(puppet, rest)


def test_what_has_no_limbs_follows_too():
    worm = built("Worm", chain(["a", "b"], "", [(0, 0, 0), (0, 0, 0.9)], 0.08))
    truth = animated(worm, {"b": quat.about(X, np.linspace(0, 0.5, 5))})
    made = follow(worm, filmed(worm, truth, CAMERA), 30, VideoSetup(camera=CAMERA))
    assert np.degrees(quat.angle(quat.relative(made.motion.rotations, truth.rotations))).max() < 10


def test_a_body_that_leaves_the_picture_is_said_to_be_guessed():
    leaving = replace(TROT, positions=TROT.positions + np.arange(9)[:, None, None] * [0, -0.1, 0])
    made = follow(DOG, None, 30, replace(SETUP, markers=true_tracks(DOG, leaving, CAMERA)))
    assert made.guessed[-1] and not made.guessed[0] and "cuts off" in made.warnings[0]


def test_a_limb_that_stays_hidden_is_named_and_marked():
    camera, standing = camera_at(90, 26, focal=2400.0), animated(DOG, {"spine.1": quat.about(X, np.zeros(3))})
    camera = replace(
        camera, camera_from_world=np.array([[0.0, 1, 0], [0, 0, -1], [-1, 0, 0]]), position=np.array([26, 0, 0.4])
    )
    made = follow(DOG, filmed(DOG, standing, camera), 5, VideoSetup(camera=camera))
    assert made.hidden.any(1).all() and (made.bone_sides[made.hidden.any(0)] < 0).all()
    assert made.warnings[-1].count("R.") == 2 and "L." not in made.warnings[-1]


def test_what_has_another_shape_is_refused():
    stick = built("Stick", chain(["a"], "", [(0, 0, 0), (0, 0, 0.9)], 0.02))
    with pytest.raises(RetargetError, match="Nothing that is shaped like 'Stick'"):
        follow(stick, filmed(DOG, TROT[::8], CAMERA), 30, options=FollowOptions(view=60, lens=43))


def test_a_video_that_goes_on_with_something_else_is_refused(pictures):
    other = np.full_like(pictures[0], pictures[0, 0, 0])
    radii = np.hypot(*np.ogrid[-75:75, -100:100])
    other[(radii > 45) & (radii < 70)] = 60  # a ring, which this dog of boxes has no view like
    with pytest.raises(RetargetError, match="'the pictures' shows"):
        follow(DOG, np.array([pictures[0], other, other]), 30, SETUP)


def test_a_camera_that_pans_is_noticed(pictures):
    wall = np.random.default_rng(0).choice([205, 245], (15, 30)).repeat(10, 0).repeat(10, 1).astype(np.uint8)
    walls = np.array([wall[:, 3 * frame :][:, :200, None] for frame in range(4)])
    panned = np.where((pictures[:4] == pictures[0, 0, 0]).all(-1, keepdims=True), walls, pictures[:4])
    made = follow(DOG, panned, 30, SETUP)
    assert "camera of 'the pictures' moves" in made.warnings[0]
    assert leg_error(DOG, TROT[:4], made.motion.positions) < HELD / 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"character": replace(DOG, skin=None)}, "has no mesh"),
        ({"pictures": np.full((3, 60, 80, 3), 200, np.uint8)}, "Nothing stands out"),
        ({"pictures": np.zeros((3, 2, 2, 3), np.uint8)}, "Nothing stands out"),
        ({"pictures": np.zeros((1, 60, 80, 3), np.uint8)}, "only one picture"),
        ({"pictures": np.zeros((2001, 1, 1, 3), np.uint8)}, "cut it to 2,000"),
        ({"pictures": np.zeros((3, 60, 80))}, "bytes"),
        ({"pictures": None}, "nothing to follow"),
        ({"setup": VideoSetup(markers=np.zeros((2, 1, 2)))}, "markers do not fit"),
        ({"options": FollowOptions(markers_only=True)}, "has no markers"),
        ({"options": FollowOptions(camera="scene")}, "no camera in the scene"),
        ({"pictures": None, "setup": replace(SETUP, markers=np.zeros((3, 1, 2)))}, "None of the markers"),
    ],
)
def test_what_cannot_work_gets_a_plain_sentence(pictures, change, message):
    with pytest.raises(RetargetError, match=message):
        follow(**{"character": DOG, "pictures": pictures, "fps": 30, **change})
