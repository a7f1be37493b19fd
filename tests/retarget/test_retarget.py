"""What an animator would notice in a result."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from rigspace.character import Motion, RetargetError
from rigspace.demo import clips
from rigspace.demo.builds import AVERAGE, SHORT_WIDE, TALL_THIN
from rigspace.demo.conventions import UNREAL
from rigspace.demo.mannequins import mannequin
from rigspace.geometry import quaternions as quat
from rigspace.geometry.vectors import X, Y, Z, angle_between, ramp
from rigspace.retarget import Options, retarget
from rigspace.retarget.contacts import floor
from rigspace.retarget.timeline import windows
from rigspace.rig_template import evaluate

from support.measures import (
    bone,
    degrees_between,
    distance,
    frames_of,
    height_and_slide,
    part,
    placed,
    planted,
    rerolled,
    shifted,
    skin_under,
    skinless,
    skinned,
    turns,
)

BIG_FEET = replace(AVERAGE, name="Big feet", leg_length=0.5, foot_size=0.34, head_size=0.36)
TARGETS = pytest.mark.parametrize("build", [SHORT_WIDE, TALL_THIN, BIG_FEET], ids=lambda build: build.name)
SOURCE = mannequin(AVERAGE)
RAW = Options(clean_up=False)
RESULTS = {}


def onto(build, motion, source=SOURCE, options=None):
    target, key = mannequin(build), (build, pickle.dumps((source, motion)), options)
    if key not in RESULTS:  # many tests look at one walk
        RESULTS[key] = retarget(source, motion, target, options)
    return target, RESULTS[key]


def assert_held(role, clean, build, target, motion, most_slide=0.02):
    """Wherever the clean source has this part planted, the target's is on the floor and still. Metres and seconds."""
    down = planted(part(SOURCE, AVERAGE, clean, role), clean.fps)
    height, slide = height_and_slide(part(target, build, motion, role), motion.fps)
    assert down.sum() > 10
    assert np.abs(height[down]).mean() < 0.001 and np.abs(height[down]).max() < 0.008
    assert slide[down].mean() < most_slide / 4 and np.percentile(slide[down], 90) < most_slide


def joint(target, build, motion, role):
    return motion.positions[:, bone(target, build, role)]


@TARGETS
@pytest.mark.parametrize("clip", [clips.walk, clips.squat, clips.jump, clips.kneel, clips.push_up])
def test_planted_feet_hold_and_nothing_sinks(build, clip):
    motion = clip(AVERAGE)
    target, result = onto(build, motion)
    for side in "LR":
        assert_held(f"foot.{side}", motion, build, target, result.motion)
    assert skinned(target, result.motion)[..., 2].min() > -0.005


@TARGETS
def test_a_source_with_no_mesh_plants_its_feet_too(build):
    motion = clips.walk(AVERAGE, 60)
    target, result = onto(build, shifted(motion, [3, -2, 0.7]), skinless(SOURCE))
    assert_held("foot.L", motion, build, target, result.motion)
    assert np.linalg.norm(joint(target, build, result.motion, "hips")[0, :2]) < 0.06


@TARGETS
def test_hands_hold_the_floor_in_a_push_up(build):
    motion = clips.push_up(AVERAGE)
    target, result = onto(build, motion)
    assert_held("hand.L", motion, build, target, result.motion)


@pytest.mark.parametrize("build", [SHORT_WIDE, TALL_THIN], ids=lambda build: build.name)
def test_knees_come_to_rest_on_the_floor(build):
    target, result = onto(build, clips.kneel(AVERAGE))
    shin = skin_under(target, bone(target, build, "thigh.L"), without=[bone(target, build, "foot.L")])
    knee = skinned(target, frames_of(result.motion, slice(65, None)), shin)
    assert np.abs(knee[..., 2].min(1)).max() < 0.01


@TARGETS
def test_a_hand_on_a_bar_is_the_anchor_and_holds(build):
    target, result = onto(build, clips.hang(AVERAGE))
    hand = joint(target, build, result.motion, "hand.L")
    assert distance(hand, hand[0]).max() < 0.002
    assert (result.anchors["hand.L"] + result.anchors["hand.R"]).min() > 0.95


def test_anchors_alone_remove_most_of_the_sliding():
    def slide(anchors):
        target, result = onto(BIG_FEET, clips.hang(AVERAGE), options=Options(anchors=anchors, contacts=False))
        return np.ptp(joint(target, BIG_FEET, result.motion, "hand.L"), axis=0).max()

    assert slide(anchors=True) < slide(anchors=False) / 2


def test_a_walkers_hands_hold_nothing():
    _, result = onto(TALL_THIN, clips.walk(AVERAGE))
    assert set(result.contacts) == {"foot.L", "foot.R"}


def test_the_standing_foot_is_the_anchor():
    _, result = onto(TALL_THIN, clips.walk(AVERAGE))
    assert np.allclose(np.sum(list(result.anchors.values()), 0), 1)
    assert result.anchors["foot.L"][39] > 0.99 and result.anchors["foot.R"][54] > 0.99


@TARGETS
def test_the_targets_foot_control_is_still_through_a_step(build):
    _, result = onto(build, clips.walk(AVERAGE))
    place = result.solution.solved.controls.positions["foot.L"][31:47] * build.leg_length
    assert distance(place, place[0]).max() < 0.003


@TARGETS
def test_limbs_keep_their_directions_and_knees_do_not_pop(build):
    motion = clips.walk(AVERAGE)
    target, result = onto(build, motion)
    for upper, lower in (("thigh.L", "shin.L"), ("shin.L", "foot.L")):
        theirs = joint(SOURCE, AVERAGE, motion, lower) - joint(SOURCE, AVERAGE, motion, upper)
        ours = joint(target, build, result.motion, lower) - joint(target, build, result.motion, upper)
        assert np.degrees(angle_between(theirs, ours)).mean() < 8
        jolts = [np.abs(np.diff(np.arctan2(d[:, 1], -d[:, 2]), 2)).max() for d in (theirs, ours)]
        assert np.degrees(jolts[1] - jolts[0]) < 5


@pytest.mark.parametrize(
    ("build", "clip"),
    [
        (TALL_THIN, clips.walk),
        (SHORT_WIDE, clips.jump),
        (AVERAGE, clips.push_up),
        (AVERAGE, clips.hang),
        (TALL_THIN, clips.clap),
    ],
)
@pytest.mark.parametrize("dress", [lambda character: character, skinless], ids=["skinned", "skinless"])
def test_a_character_retargeted_onto_itself_is_unchanged(build, clip, dress):
    character, motion = dress(mannequin(build)), clip(build)
    noise = np.random.default_rng(0).normal(0, 0.0005, (len(motion), 3))
    motion = shifted(motion, noise + np.array([0.2, 0.1, -0.01]))
    result = retarget(character, motion, character, RAW).motion
    assert distance(result.positions, motion.positions).max() < 1e-4
    assert degrees_between(result.rotations, motion.rotations).max() < 0.05


@pytest.mark.parametrize("clip", [clips.walk, clips.jump, clips.hang])
def test_the_same_body_on_another_skeleton_moves_the_same(clip):
    other = replace(AVERAGE, convention=UNREAL)
    motion = clip(AVERAGE)
    target, result = onto(other, motion, options=Options(clean_up=False, body=False))
    for role in ("hand.L", "forearm.R", "shin.L", "foot.R", "head", "index.L"):
        assert distance(joint(target, other, result.motion, role), joint(SOURCE, AVERAGE, motion, role)).max() < 0.006


def test_a_walk_on_the_spot_stays_on_the_spot():
    build = BIG_FEET
    motion = frames_of(clips.walk(AVERAGE, cycles=12, on_the_spot=True), slice(0, -8))  # cut, so that it is no loop
    target, result = onto(build, motion)
    assert np.abs(joint(target, build, result.motion, "hips")[:, :2]).max() < 0.08


@pytest.mark.parametrize(
    ("build", "on_the_spot", "fps"),
    [(SHORT_WIDE, True, 30), (TALL_THIN, False, 30), (BIG_FEET, True, 120), (BIG_FEET, False, 120)],
)
def test_a_loop_still_loops(build, on_the_spot, fps):
    _, result = onto(build, clips.walk(AVERAGE, fps, cycles=1, on_the_spot=on_the_spot))
    positions, rotations = result.motion.positions[:, result.keyed][:, 1:], result.motion.rotations
    travel = positions[-1] - positions[0]
    assert distance(travel, 0 if on_the_spot else travel[0]).max() < 1e-5
    assert degrees_between(rotations[0], rotations[-1]).max() < 0.01
    across = np.concatenate([positions[-2:], positions[1:2] + travel])
    assert distance(np.diff(across, 2, axis=0), 0).max() < 1.1 * distance(np.diff(positions, 2, axis=0), 0).max()


def test_a_loop_whose_last_frame_is_left_out_still_loops():
    whole = clips.walk(AVERAGE, cycles=1)
    results = [onto(BIG_FEET, motion)[1].motion for motion in (whole, frames_of(whole, slice(0, -1)))]
    assert distance(results[0].positions[:-1], results[1].positions).max() < 0.003


@pytest.mark.parametrize("dress", [lambda character: character, skinless], ids=["skinned", "skinless"])
@pytest.mark.parametrize("seed", range(2))
def test_the_result_depends_on_no_roll_unit_or_facing(seed, dress):
    random = np.random.default_rng(seed)
    source, motion, target = dress(SOURCE), clips.walk(AVERAGE), mannequin(SHORT_WIDE)
    expected = retarget(source, motion, target).motion

    def anywhere():
        turn = quat.about(Z, random.uniform(-np.pi, np.pi))
        return {"turn": turn, "scale": 10 ** random.uniform(-2, 2), "shift": random.uniform(-5, 5, 3)}

    place = anywhere()
    moved_target, expected = placed(*rerolled(target, expected, seed + 9), **place)
    result = retarget(*placed(*rerolled(source, motion, seed), **anywhere()), moved_target).motion
    assert distance(result.positions, expected.positions).max() < 2e-4 * place["scale"]
    assert degrees_between(result.rotations, expected.rotations).max() < 0.2


@pytest.mark.parametrize("arms_down", [0.0, 0.8, 1.3])
def test_t_and_a_poses_give_the_same_result(arms_down):
    motion = clips.walk(AVERAGE)
    expected = retarget(SOURCE, motion, mannequin(TALL_THIN, arms_down=0.4)).motion
    result = retarget(
        mannequin(AVERAGE, arms_down=arms_down), motion, mannequin(TALL_THIN, arms_down=1.2 - arms_down)
    ).motion
    assert distance(result.positions, expected.positions).max() < 0.01


@pytest.mark.parametrize("fps", [24, 60, 120])
@pytest.mark.parametrize("clip", [clips.walk, clips.jump])
def test_the_result_does_not_depend_on_the_frame_rate(fps, clip):
    expected, result = (onto(SHORT_WIDE, clip(AVERAGE, rate))[1].motion for rate in (30, fps))
    apart = distance(result.positions[:: fps // 6], expected.positions[::5])
    assert apart.mean() < 0.004 and apart.max() < 0.02


def test_a_creeping_foot_is_stilled_but_a_slide_is_kept():
    motion = clips.squat(AVERAGE)
    time = np.arange(len(motion))[:, None] / motion.fps

    def foot_travel(speed):
        target, result = onto(TALL_THIN, shifted(motion, speed * time * X))
        return (
            np.ptp(joint(target, TALL_THIN, result.motion, "foot.L")[:, 0]) * AVERAGE.leg_length / TALL_THIN.leg_length
        )

    assert foot_travel(0.015) < 0.001
    assert foot_travel(0.12) == pytest.approx(0.36, rel=0.05)


@pytest.mark.parametrize("dress", [lambda character: character, skinless], ids=["skinned", "skinless"])
def test_a_drifting_floor_is_levelled(dress):
    motion = clips.walk(AVERAGE, cycles=5)
    drifting = shifted(motion, np.linspace(0, 0.1, len(motion))[:, None] * Z)
    target, result = onto(TALL_THIN, drifting, dress(SOURCE))
    assert_held("foot.R", motion, TALL_THIN, target, result.motion)
    target, kept = onto(TALL_THIN, drifting, dress(SOURCE), RAW)
    heights = part(target, TALL_THIN, kept.motion, "foot.L")[..., 2].min(1)
    assert heights[127] - heights[7] > 0.08


@pytest.mark.parametrize("rise", [0.3, -0.3])
def test_a_jump_onto_another_level_stays_there(rise):
    motion = clips.jump(AVERAGE, 60)
    step = ramp(np.arange(len(motion)) / 60, 0.85, 1.2)[:, None] * (rise * Z - 0.4 * Y)
    target, result = onto(TALL_THIN, shifted(motion, step))
    height, slide = height_and_slide(part(target, TALL_THIN, result.motion, "foot.L"), 60)
    assert height[5] == pytest.approx(0, abs=0.002)
    assert height[90:] == pytest.approx(rise * TALL_THIN.leg_length / AVERAGE.leg_length, abs=0.003)
    assert slide[90:].max() < 0.01


@TARGETS
def test_a_jump_keeps_its_ballistic_arc(build):
    target, result = onto(build, clips.jump(AVERAGE, 60))
    fall = np.diff(joint(target, build, result.motion, "hips")[54:70, 2], 2) * 60**2
    assert fall == pytest.approx(fall.mean(), rel=0.2)
    # Between the source's gravity scaled to the target, and the real one.
    scaled = 9.81 * build.leg_length / AVERAGE.leg_length
    assert 0.95 * min(9.81, scaled) < -fall.mean() < 1.1 * max(9.81, scaled)


def test_a_foot_that_is_nearly_flat_is_laid_flat():
    motion = clips.squat(AVERAGE)
    rotations = motion.rotations.copy()
    feet = [bone(SOURCE, AVERAGE, role) for role in ("foot.L", "toe.L")]
    rotations[:, feet] = quat.multiply(quat.about(Y, np.radians(2)), rotations[:, feet])

    def lean(options):
        target, result = onto(TALL_THIN, replace(motion, rotations=rotations), options=options)
        return degrees_between(turns(target, result.motion)[:, bone(target, TALL_THIN, "foot.L")], quat.IDENTITY)

    assert lean(Options()).max() < 0.2 and lean(RAW).min() > 1.8


def test_an_inserted_t_pose_does_not_smear_into_the_clip():
    motion, rest = frames_of(clips.walk(AVERAGE, 120), slice(0, 300)), SOURCE.skeleton
    cut = Motion(np.vstack([[rest.positions], motion.positions]), np.vstack([[rest.rotations], motion.rotations]), 120)
    with_pose, without = (onto(BIG_FEET, each)[1].motion for each in (cut, motion))
    assert distance(with_pose.positions[1:], without.positions).max() < 0.001


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("fps", [30, 120])
def test_the_shortest_clips_stand_on_the_floor(count, fps):
    target, result = onto(SHORT_WIDE, frames_of(clips.squat(AVERAGE, fps), slice(fps, fps + count)))
    assert len(result.motion) == count
    assert np.abs(skinned(target, result.motion)[..., 2].min(1)).max() < 0.002


def test_fingers_curl_as_the_sources_do():
    motion = clips.hang(AVERAGE)
    target, result = onto(SHORT_WIDE, motion)

    def curl(character, build, clip):
        first = bone(character, build, "index.L")
        return np.degrees(angle_between(*np.diff(clip.positions[0, first : first + 3], axis=0)))

    assert curl(SOURCE, AVERAGE, motion) > 30
    assert curl(target, SHORT_WIDE, result.motion) == pytest.approx(curl(SOURCE, AVERAGE, motion), abs=0.5)


def test_the_inputs_are_left_alone_and_the_result_repeats_and_pickles():
    inputs = SOURCE, clips.walk(AVERAGE), mannequin(TALL_THIN)
    before = pickle.dumps(inputs)
    first, second = retarget(*inputs), pickle.loads(pickle.dumps(retarget(*pickle.loads(before))))
    assert pickle.dumps(inputs) == before
    assert np.abs(first.motion.rotations - second.motion.rotations).max() < 1e-9


def test_a_motion_that_does_not_fit_or_is_no_number_is_refused():
    with pytest.raises(RetargetError, match="does not fit"):
        onto(TALL_THIN, clips.walk(SHORT_WIDE))
    with pytest.raises(RetargetError, match="no numbers"):
        onto(TALL_THIN, shifted(clips.walk(AVERAGE), [np.nan, 0, 0]))


def test_the_core_runs_without_blender():
    script = """
import sys
sys.modules.update(bpy=None, bmesh=None, mathutils=None)
from rigspace.demo.clips import walk
from rigspace.demo.mannequins import AVERAGE, TALL_THIN, mannequin
from rigspace.retarget import retarget
print(len(retarget(mannequin(AVERAGE), walk(AVERAGE), mannequin(TALL_THIN)).motion))
"""
    assert subprocess.run([sys.executable, "-I", "-c", script], capture_output=True, text=True).stdout == "91\n"


def test_a_skinless_clip_that_never_stands_is_not_put_on_the_floor():
    results = [onto(TALL_THIN, clips.hang(AVERAGE), source)[1] for source in (SOURCE, skinless(SOURCE))]
    assert distance(results[0].motion.positions[:, 0], results[1].motion.positions[:, 0]).max() < 0.05
    assert (results[1].anchors["hand.L"] + results[1].anchors["hand.R"]).min() > 0.95


def test_a_clip_saved_without_its_skin_plays_unchanged_on_its_own_character():
    motion = clips.hang(AVERAGE)
    result = retarget(skinless(SOURCE), motion, SOURCE, RAW).motion
    assert degrees_between(result.rotations, motion.rotations).max() < 0.05


def test_a_clip_stepped_on_twos_stays_stepped_and_planted():
    motion = frames_of(clips.walk(AVERAGE, cycles=2), np.arange(1, 61) // 2 * 2)
    target, result = onto(BIG_FEET, motion)
    assert np.array_equal(result.motion.positions[1:-1:2], result.motion.positions[2::2])
    assert_held(
        "foot.L", frames_of(motion, slice(1, None, 2)), BIG_FEET, target, frames_of(result.motion, slice(1, None, 2))
    )


def test_a_nearly_straight_arm_keeps_its_roll_whichever_way_it_kinks():
    """A capture's elbow bends sideways by some degrees; the upper arm must not roll to make a hinge of that."""
    rest, count = SOURCE.skeleton, 30
    positions, rotations = (np.tile(each, (count, 1, 1)) for each in (rest.positions, rest.rotations))
    elbow = bone(SOURCE, AVERAGE, "forearm.L")
    below = np.flatnonzero(rest.positions[:, 0] >= rest.positions[elbow, 0])
    kink = quat.about(Y, np.linspace(0, np.radians(16), count))[:, None]
    positions[:, below] = rest.positions[elbow] + quat.rotate(kink, rest.positions[below] - rest.positions[elbow])
    rotations[:, below] = quat.multiply(kink, rotations[:, below])
    target, result = onto(TALL_THIN, Motion(positions, rotations, 30))
    upper = result.motion.rotations[:, bone(target, TALL_THIN, "upper_arm.L") + 1]
    assert degrees_between(upper, upper[0]).max() < 5


def test_a_clip_solved_in_windows_shows_no_seam(monkeypatch):
    motion, options = frames_of(clips.walk(AVERAGE, 16, cycles=26), slice(3, 400)), Options(body=False)
    whole = retarget(SOURCE, motion, mannequin(BIG_FEET), options)
    monkeypatch.setattr(windows, "LONGEST_WINDOW", 1)
    for module in (floor, evaluate):
        monkeypatch.setattr(module, "AT_ONCE", 150)
    pieces = retarget(SOURCE, motion, mannequin(BIG_FEET), options)
    assert len(windows.find_windows(len(motion), 16)) > 1
    assert distance(pieces.motion.positions, whole.motion.positions).max() < 0.01
    assert np.abs(pieces.anchors["foot.L"] - whole.anchors["foot.L"]).max() < 0.01
    assert_held("foot.L", motion, BIG_FEET, mannequin(BIG_FEET), pieces.motion)
