"""Clips on a small robot, as MuJoCo plays them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from rigspace.character import Motion
from rigspace.demo import clips
from rigspace.demo.builds import AVERAGE
from rigspace.demo.mannequins import mannequin
from rigspace.formats import ReadOptions
from rigspace.geometry import quaternions as quat
from rigspace.retarget import Options
from rigspace.retarget.robots.fitting import fit_robot
from rigspace.retarget.robots.model import Trajectory
from rigspace.retarget.robots.pipeline import retarget_robot
from rigspace.retarget.robots.solving import clip as solving

from support.robots import Link, Played, X, Z, links, mjcf, with_ankle_rods

ACTOR, PLAIN = mannequin(AVERAGE), mjcf(links())
WALK = clips.walk(AVERAGE)[:45]


@pytest.fixture(scope="module")
def play(robot_of):
    @cache
    def fitted(text, speed):
        return fit_robot(robot_of(text, ReadOptions(joint_speeds=(("*", speed),))))

    @cache
    def played(motion, text=PLAIN, speed=20, slow_down=False):
        result = retarget_robot(ACTOR, motion, fitted(text, speed), slow_down=slow_down)
        own = result.trajectory
        return result, Played(text, np.hstack([own.root_positions, np.roll(own.root_rotations, -1, 1), own.angles]))

    return played


def assert_feasible(played, speed=20):
    assert played.beyond_limits <= 0
    assert np.abs(np.diff(played.angles, axis=0)).max(initial=0) * 30 <= speed
    assert played.overlaps.max() < 0.001 and played.lowest.min() > -0.001  # metres


def assert_planted(result, played, foot="ankle_roll"):
    for side, part in (("left_", "foot.L"), ("right_", "foot.R")):
        sole, planted = played.sole(side + foot), result.contacts[part] > 0.99
        slides = np.linalg.norm(np.diff(sole[..., :2], axis=0), axis=-1).min(1) * 30
        assert planted.sum() > 5 and sole[planted, :, 2].min(1).max() < 0.002
        assert slides[planted[1:] & planted[:-1]].mean() < 0.01  # metres a second


def held_still(frames):
    rest = ACTOR.skeleton
    return Motion(np.tile(rest.positions, (frames, 1, 1)), np.tile(rest.rotations, (frames, 1, 1)), 30)


def with_turned(motion, word, turns):
    """The bone whose name ends so, with all below it, turned about its joint by (F, 4)."""
    bone = next(i for i, name in enumerate(ACTOR.skeleton.names) if name.endswith(word))
    below = [bone]
    for child, parent in enumerate(ACTOR.skeleton.parents):
        below += [child] * bool(parent in below)
    positions, rotations, pivot = motion.positions.copy(), motion.rotations.copy(), motion.positions[:, [bone]]
    positions[:, below] = pivot + quat.rotate(turns[:, None], positions[:, below] - pivot)
    rotations[:, below] = quat.multiply(turns[:, None], rotations[:, below])
    return Motion(positions, rotations, motion.fps)


def test_a_walk_goes_along_x_on_planted_feet(play):
    result, played = play(WALK)

    assert_feasible(played)
    assert_planted(result, played)
    travel = played.place("pelvis")[-1] - played.place("pelvis")[0]
    assert travel[0] > 0.5 and abs(travel[1]) < 0.05
    assert not any(each.flagged for each in result.report().values()) and not result.warnings


def test_the_zero_pose_and_the_heading_of_the_model_do_not_change_the_motion(play):
    zero = {"knee": 0.6, "elbow": -1.5, "left_shoulder_roll": 1.5, "right_shoulder_roll": -1.5}
    other = play(WALK, mjcf(links(), zero, (0, 0, np.pi / 2)))[1]

    assert np.abs(other.places - play(WALK)[1].places).max() < 0.005


def test_a_robot_with_few_hinges_and_the_trunk_as_its_root_walks_too(play):
    result, played = play(WALK, mjcf(links(waist=1, ankle=1, wrist=0, trunk_root=True)))

    assert_feasible(played)
    assert_planted(result, played, "ankle_pitch")


def test_linkages_stay_closed_and_fingers_rest(play):
    made, closures = with_ankle_rods(links(neck=True, fingers=True))
    mimic = '<equality><joint joint1="waist_roll_joint" joint2="waist_yaw_joint" polycoef="0 0.5 0 0 0"/></equality>'
    result, played = play(WALK, mjcf(made, more=closures + mimic))

    assert_feasible(played)
    assert_planted(result, played)
    assert played.open_loops.max() < 0.001 and np.ptp(played.angle("left_crank")) > 0.2
    assert not played.angle("left_finger_0_0").any()


def test_the_motors_of_a_differential_drive_the_waist_and_a_tendon_keeps_its_range(play):
    made, place = links(), np.array([0, 0, 0.7])
    made += [Link(name, "pelvis", place, X, (-9, 9)) for name in ("motor_1", "motor_2")]

    def fixed(name, span, **shares):
        joints = "".join(f'<joint joint="{hinge}_joint" coef="{share}"/>' for hinge, share in shares.items())
        return f'<fixed name="{name}" {span}>{joints}</fixed>'

    tendons = fixed("roll", 'range="-0.03 0.03"', motor_1=0.3, motor_2=-0.3, waist_roll=1)
    tendons += fixed("yaw", "", motor_1=-0.2, motor_2=-0.2, waist_yaw=1) + fixed("calf", 'range="-1 0.8"', left_knee=1)
    result, played = play(
        WALK, mjcf(made, more=f'<tendon>{tendons}</tendon><equality><tendon tendon1="yaw"/></equality>')
    )

    assert_feasible(played)
    assert_planted(result, played)
    first, second = played.angle("motor_1"), played.angle("motor_2")
    assert np.ptp(played.angle("waist_yaw")) > 0.05
    assert played.angle("waist_yaw") == pytest.approx(0.2 * (first + second), abs=0.001)
    assert played.angle("waist_roll") == pytest.approx(0.3 * (second - first), abs=0.001)
    assert played.angle("left_knee").max() < 0.81 < played.angle("right_knee").max()


def test_ankles_that_cannot_follow_a_squat_keep_the_feet_flat_and_the_balance_and_are_reported(play):
    stiff = [replace(link, limits=(-0.15, 0.15)) if "ankle_pitch" in link.name else link for link in links()]
    result, played = play(clips.squat(AVERAGE), mjcf(stiff))

    assert_feasible(played)
    sole = played.sole("left_ankle_roll")
    assert sole[..., 2].max() < 0.003 and np.ptp(sole, axis=0).max() < 0.004
    assert (sole[..., 0].min(1) < played.centre[:, 0]).all() and (played.centre[:, 0] < sole[..., 0].max(1)).all()
    [stuck] = [each for each in result.saturations if each.joint == "left_ankle_pitch_joint"]
    assert stuck.limit == "range" and stuck.first < played.place("pelvis")[:, 2].argmin() < stuck.last


def test_a_heavy_backpack_is_carried_over_the_feet(play):
    made = links()
    pack = next(link for link in made if link.name == "head")
    pack.boxes, pack.mass = [((-0.3, 0, -0.1), (0.05, 0.05, 0.05))], 15
    _, played = play(held_still(10), mjcf(made))

    assert (played.centre[:, 0] > played.sole("left_ankle_roll")[..., 0].min(1) + 0.005).all()


def test_arms_stay_out_of_a_wide_trunk(play):
    made = links()
    next(link for link in made if link.name == "waist_pitch").boxes = [((0, 0, 0.16), (0.16, 0.15, 0.14))]
    result, played = play(clips.hands_on_hips(AVERAGE)[:30], mjcf(made))

    assert_feasible(played)
    assert result.report()["self_collision"].worst < 0.1


def test_a_push_up_stands_on_hands_and_feet(play):
    _, played = play(clips.push_up(AVERAGE)[:30])

    assert_feasible(played)
    hand = played.corners[:, played.model.body("left_wrist_2").geomadr[0]]
    assert hand[..., 2].min(1).max() < 0.005 and np.ptp(hand.mean(1), axis=0).max() < 0.02


def test_an_arm_that_circles_the_singular_pose_does_not_spin_its_shoulder(play):
    phase = np.linspace(0, 4 * np.pi, 60)
    wobble = quat.from_rotvec(0.08 * np.stack([0 * phase, np.cos(phase), np.sin(phase)], 1))
    result, played = play(with_turned(held_still(60), "LeftArm", wobble))

    for hinge in ("left_shoulder_pitch", "left_shoulder_yaw"):
        assert np.abs(np.diff(played.angle(hinge))).max() * 30 < 2.5  # radians a second
    assert result.report()["pose_error"].worst < 3


def test_an_arm_that_swings_past_the_singular_pose_gives_up_a_little_of_its_aim_and_does_not_whip_round(play):
    sweep = np.linspace(-0.8, 0.8, 30)  # 1.7 radians a second. To follow it exactly, two hinges go over 8
    turns = quat.from_rotvec(np.array([(0, y, -0.3) for y in sweep]))
    result, played = play(with_turned(held_still(30), "LeftArm", turns))

    for hinge in ("left_shoulder_pitch", "left_shoulder_yaw"):
        assert np.abs(np.diff(played.angle(hinge))).max() * 30 < 6  # radians a second
    assert result.report()["pose_error"].worst < 3


def test_a_chin_that_is_deep_in_the_chest_comes_out_the_way_that_it_went_in(play):
    made = links(neck=True)
    head, trunk = (next(link for link in made if link.name == name) for name in ("head", "waist_pitch"))
    head.boxes = [*head.boxes, ((0.18, 0, 0), (0.07, 0.1, 0.01))]
    trunk.boxes = [*trunk.boxes, ((0.24, 0, 0.15), (0.06, 0.15, 0.14))]  # the shortest way out is past the neck's limit
    bowed = with_turned(held_still(30), "Head", quat.about(X, np.clip(np.arange(-15, 15) / 8, 0, 0.7)))
    _, played = play(bowed, mjcf(made))

    assert_feasible(played)
    assert 0.05 < played.angle("head")[-1] < 0.2


def test_a_walk_up_a_slope_is_brought_onto_the_floor_unless_it_is_to_keep_its_place(play):
    tilt, walk = quat.about(X, -0.15), clips.walk(AVERAGE)[:70]
    uphill = Motion(quat.rotate(tilt, walk.positions), quat.multiply(tilt, walk.rotations), walk.fps)
    result, played = play(uphill)

    assert_feasible(played)
    assert_planted(result, played)
    assert "--keep-place" in result.warnings[0]
    kept = retarget_robot(ACTOR, uphill, result.fitted, Options(keep_place=True))
    assert kept.report()["off_floor"].worst > 15  # centimetres


def test_a_turn_on_the_spot_is_reported_as_a_swivel_and_not_as_a_slide(play):
    result, _ = play(held_still(10))
    own, angles = result.trajectory[:1], 0.1 * np.arange(10)
    [sole] = Played(PLAIN, np.hstack([own.root_positions, np.roll(own.root_rotations, -1, 1), own.angles])).sole(
        "left_ankle_roll"
    )
    turns, middle = quat.about(Z, angles), sole.mean(0)
    places = middle + quat.rotate(turns, own.root_positions - middle)
    spun = Trajectory(places, quat.multiply(turns, own.root_rotations), own.angles.repeat(10, 0), 30)
    on_left = replace(result.goals, planted=result.goals.planted * (np.arange(len(result.fitted.bearers)) == 0))

    report = replace(result, trajectory=spun, goals=on_left).report()
    assert report["foot_slide"].worst < 0.01 and report["foot_swivel"].worst == pytest.approx(np.degrees(3))
    gliding = replace(
        spun,
        root_positions=own.root_positions + 0.01 * np.arange(10)[:, None] * X,
        root_rotations=own.root_rotations.repeat(10, 0),
    )
    assert replace(result, trajectory=gliding).report()["foot_slide"].mean == pytest.approx(30)


def test_slow_joints_cut_the_motion_short_unless_it_may_be_slowed_down(play):
    (rushed, fast), (slowed, slow), (_, free) = play(WALK, speed=2.5), play(WALK, speed=2.5, slow_down=True), play(WALK)

    for result, played in ((rushed, fast), (slowed, slow)):
        assert_feasible(played, 2.5)
        assert_planted(result, played)
    assert len(fast.angles) == len(WALK) < len(slow.angles) and "--slow-down" in rushed.warnings[0]
    assert ("left_knee_joint", "speed") in [each[:2] for each in rushed.saturations]
    assert np.ptp(slow.angle("left_knee")) == pytest.approx(np.ptp(free.angle("left_knee")), abs=0.05)
    assert not [each for each in slowed.saturations if each.limit == "speed"]


def test_a_t_pose_as_the_first_frame_is_left_out(play):
    motion = WALK[np.arange(len(WALK))]
    motion.positions[0], motion.rotations[0] = ACTOR.skeleton.positions, ACTOR.skeleton.rotations

    assert np.abs(play(motion)[1].places - play(WALK)[1].places).max() < 0.03


def test_a_cut_and_very_slow_joints_break_no_limit(play):
    result, played = play(WALK[np.r_[:12, 30:42]], speed=0.5)

    assert_feasible(played, 0.5)
    assert "jumps to another pose at frame 12" in result.warnings[0]


def test_a_clip_at_another_rate_comes_out_at_30_frames_a_second(play):
    other = play(clips.walk(AVERAGE, fps=60)[:89])[1]

    assert np.abs(other.places - play(WALK)[1].places).max() < 0.03


def test_windows_leave_no_seam(play, monkeypatch):
    whole = play(WALK)[1]
    monkeypatch.setattr(solving, "WINDOW_FRAMES", 10)
    monkeypatch.setattr(solving, "WINDOW_LEAD", 0.2)

    apart = play(WALK[:])[1].places - whole.places
    assert np.abs(apart).max() < 0.02 and np.abs(np.diff(apart, 2, axis=0)).max() < 0.003


@pytest.mark.parametrize("frames", [1, 2, 3])
def test_a_very_short_clip_works(play, frames):
    result, played = play(WALK[:frames], slow_down=True)

    assert_feasible(played)
    assert len(played.angles) == frames and result.report()["under_floor"].worst < 0.1
