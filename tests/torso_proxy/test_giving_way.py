"""Big heads: the trunk gives way, holds move out of the body, and the floor and the gaze are kept."""

from dataclasses import replace

import numpy as np

from rigspace.demo import clips
from rigspace.demo.builds import AVERAGE
from rigspace.demo.conventions import SIDE_KEYS
from rigspace.demo.mannequins import mannequin
from rigspace.demo.stance import pitched, times
from rigspace.geometry import quaternions as quat
from rigspace.geometry.vectors import X, Y, Z, angle_between, ramp
from rigspace.retarget import Options, retarget

from support.measures import bone, depth_inside, distance, frames_of, placed, skin_under, skinned, turns

SOURCE = mannequin(AVERAGE)
BIG_HEAD = replace(AVERAGE, name="Big head", head_size=0.7)
TOON = mannequin(BIG_HEAD)
PALM_FORWARD = quat.from_axes(Z, Y)


def in_the_head(motion, frames):
    hands = np.concatenate([skin_under(TOON, bone(TOON, BIG_HEAD, f"hand.{side}"))[::5] for side in "LR"])
    head = skin_under(TOON, bone(TOON, BIG_HEAD, "head"))
    skins = skinned(TOON, frames_of(motion, frames))
    return max(depth_inside(skin[hands], skin, TOON.skin.triangles, head) for skin in skins)


def on_a_rung():
    """2 s: the hands hold a rung before the face, and the body swings from side to side."""
    time = times(2, 30)
    pelvis = (AVERAGE.hip_height + 0.4) * Z + 0.12 * np.sin(np.pi * time)[:, None] * X
    pose = clips.Puppet(AVERAGE, pelvis, pitched(0 * time))
    for side in SIDE_KEYS:
        pose.place_foot(side, pelvis + 0.09 * X - 0.8 * Z, quat.IDENTITY, quat.IDENTITY)
        pose.place_hand(side, np.array([0.1, -0.24, AVERAGE.neck_height + 0.5]), PALM_FORWARD, X - Z)
    return pose.motion(30)


def test_hands_that_hold_a_rung_stay_out_of_a_big_head_and_still_hold():
    plain, result = (retarget(SOURCE, on_a_rung(), TOON, options) for options in (Options(body=False), None))
    assert result.contacts["hand.L"].min() > 0.9
    assert in_the_head(plain.motion, [15, 45]) > 0.07
    assert in_the_head(result.motion, [15, 45]) < 0.025  # the proxy leaves out the nose, which is 6 cm long
    for role in ("hand.L", "hand.R"):
        wrist = result.motion.positions[:, bone(TOON, BIG_HEAD, role)]
        assert distance(wrist, wrist[0]).max() < 0.004


def test_lying_on_its_back_a_big_head_looks_where_the_source_does_and_stays_above_the_floor():
    lying = placed(SOURCE, frames_of(clips.hands_on_hips(AVERAGE), [0] * 10), quat.about(X, -np.pi / 2))[1]
    lying = replace(lying, positions=lying.positions - skinned(SOURCE, lying)[..., 2].min() * Z)
    motion = retarget(SOURCE, lying, TOON).motion
    gazes = [
        quat.rotate(turns(character, played)[:, bone(character, build, "head")], -Y)
        for character, build, played in ((SOURCE, AVERAGE, lying), (TOON, BIG_HEAD, motion))
    ]
    assert np.degrees(angle_between(*gazes)).max() < 12
    assert skinned(TOON, motion)[..., 2].min() > -0.01


def test_a_hand_that_passes_a_big_head_is_not_drawn_to_a_small_one():
    time = times(2, 30)
    pose = clips._with_free_arms(clips._standing(BIG_HEAD, time), 0 * time)
    beside = 0.36 + 0.2 * np.abs(time - 1)
    wrist = beside[:, None] * X + (BIG_HEAD.neck_height + 0.1 + 0.2 * ramp(time, 0, 2))[:, None] * Z
    pose.place_hand("L", wrist + 0.3 * (time[:, None] - 1) * Y, quat.from_axes(Z, X), X - Z)
    plain, result = (retarget(TOON, pose.motion(30), SOURCE, options).motion for options in (Options(body=False), None))
    hand = bone(SOURCE, AVERAGE, "hand.L")
    assert distance(plain.positions[:, hand], result.positions[:, hand]).max() < 0.03


def test_a_hand_that_swings_past_the_hip_does_not_drag_a_longer_arm_along_the_body():
    short, long = replace(AVERAGE, arm_length=0.42), replace(AVERAGE, arm_length=0.7)
    time = times(1, 30)
    pose = clips._with_free_arms(clips._standing(short, time), 0 * time)
    wrist = 0.24 * X + 0.15 * np.sin(2 * np.pi * time)[:, None] * Y + (short.hip_height + 0.24) * Z
    pose.place_hand("L", wrist, quat.from_axes(-Y, X), Y)
    source, target = mannequin(short), mannequin(long)
    plain, result = (retarget(source, pose.motion(30), target, each).motion for each in (Options(body=False), None))
    hand = bone(target, long, "hand.L")
    assert distance(plain.positions[:, hand], result.positions[:, hand]).max() < 0.03
