"""Sitting and leaning."""

from dataclasses import replace

import numpy as np
import pytest

from rigspace.character import Motion, RetargetError
from rigspace.demo import clips
from rigspace.demo.builds import AVERAGE, SHORT_WIDE
from rigspace.demo.mannequins import mannequin
from rigspace.demo.world import CHILD, GIANT, blocks, chair, sit
from rigspace.geometry import quaternions as quat
from rigspace.geometry.vectors import X, Z
from rigspace.retarget import Options, retarget
from rigspace.retarget.pipeline import solve
from rigspace.retarget.progress import complete
from rigspace.retarget.request import Request
from rigspace.retarget.seams.sets import make_clips_meet
from rigspace.retarget.world.scenery import Scenery

from support.measures import part, placed, skinned
from support.worlds import depth_in, feet_of, heights_over, leaning

SOURCE, SIT, SEATED = mannequin(AVERAGE), sit(AVERAGE, 20)[:40], slice(30, None)


def seat_height(build, motion):
    """(F,) of the lowest skin that is behind the middle of the thighs."""
    skin = skinned(mannequin(build), motion)
    thigh = part(mannequin(build), build, motion, "shin.L")[..., 1].max(1, keepdims=True) + build.leg_length / 4
    return np.where(skin[..., 1] > thigh, skin[..., 2], np.inf).min(1)


@pytest.mark.parametrize(("build", "reaches"), [(CHILD, False), (GIANT, True)], ids=["child", "giant"])
def test_a_child_and_a_giant_sit_on_one_chair(build, reaches):
    seat, target = chair(0.45, front=0.8, x=0.6), mannequin(build)
    result = retarget(SOURCE, SIT, target, seat=seat)
    skin = skinned(target, result.motion)
    over = np.where(skin[..., 1] < 1.24, heights_over(seat, skin, 0.1), np.inf)  # before the backrest
    over[skin[..., 2] < 0.3] = np.inf  # and not under the seat
    assert np.abs(over[SEATED].min(1)).max() < 0.01  # metres
    assert depth_in(seat, skin) < 0.01
    soles = feet_of(target, build, result.motion[SEATED])[..., 2].min(-1)
    assert np.abs(soles).max() < 0.005 if reaches else soles.min() > 0.1
    hand, thigh = (part(target, build, result.motion[-1:], role)[0] for role in ("hand.L", "thigh.L"))
    assert np.linalg.norm(hand[:, None] - thigh, axis=-1).min() < 0.03 * build.leg_length
    assert result.contacts["seat"][SEATED].min() == 1 and result.report()["off_mark"].worst < 1
    assert not result.warnings


@pytest.mark.parametrize("options", [Options(seat_height=0.5), Options(keep_place=True)], ids=["given", "the take's"])
def test_the_seat_is_at_its_height(options):
    motion = retarget(SOURCE, SIT[SEATED], mannequin(CHILD), options).motion
    assert np.abs(seat_height(CHILD, motion) - (options.seat_height or seat_height(AVERAGE, SIT[SEATED]))).max() < 0.01


def test_a_clip_is_turned_to_its_chair_unless_it_keeps_its_place():
    turn, middle = quat.about(Z, 2.0), np.array([0, 0.4, 0])
    seat = replace(chair(), vertices=quat.rotate(turn, chair().vertices - middle) + middle)
    free, kept = (
        retarget(SOURCE, SIT[SEATED], mannequin(CHILD), Options(keep_place=keep, body=False), seat=seat)
        for keep in (False, True)
    )
    toes = feet_of(mannequin(CHILD), CHILD, free.motion).mean((0, 1, 2)) - middle
    assert np.abs(quat.unrotate(turn, toes)[:2] - [0, -0.36]).max() < 0.05 and not free.warnings
    assert "faces another way" in kept.warnings[0]


def test_sitting_down_sitting_and_getting_up_meet_on_the_chair():
    target, fits, scenery = mannequin(SHORT_WIDE), {}, Scenery(seat=chair(front=0.8, x=0.6))
    motions = SIT, SIT[np.full(10, -1)], SIT[::-1][:18]
    requests = [Request(SOURCE, each, target, Options(body=False), scenery=scenery) for each in motions]
    down, idle, up = (
        each.motion for each in make_clips_meet(requests, [complete(solve(each, fits)) for each in requests])
    )
    assert np.abs([down.positions[-1] - idle.positions[0], idle.positions[-1] - up.positions[0]]).max() < 0.0005
    assert abs(depth_in(scenery.seat, skinned(target, down[-1:]))) < 0.01


def test_a_seat_with_nothing_to_sit_on_is_refused():
    with pytest.raises(RetargetError, match="'Chair' has no level surface"):
        retarget(SOURCE, SIT[SEATED], mannequin(CHILD), seat=replace(chair(), vertices=chair().vertices / 100))


def test_an_unseen_seat_is_held_with_no_option():
    result = retarget(SOURCE, SIT, mannequin(SHORT_WIDE))
    assert result.contacts["seat"][SEATED].min() == 1 and np.ptp(seat_height(SHORT_WIDE, result.motion[SEATED])) < 0.002


def test_a_clip_that_sits_only_after_a_cut():
    _, elsewhere = placed(SOURCE, clips.walk(AVERAGE, 20)[:10], shift=(3, 0, 0))
    both = (
        np.concatenate([getattr(each, name) for each in (elsewhere, SIT[SEATED])])
        for name in ("positions", "rotations")
    )
    result = retarget(SOURCE, Motion(*both, 20), mannequin(CHILD), Options(body=False))
    assert result.contacts["seat"][[0, -1]].tolist() == [0, 1] and not result.report()["slide"].flagged


def test_a_squat_is_no_sitting_and_a_seat_that_is_not_used_is_said():
    squat = clips.squat(AVERAGE, 10)
    assert "off_mark" not in retarget(SOURCE, squat, mannequin(CHILD), Options(body=False)).report()
    [warning] = retarget(SOURCE, clips.walk(AVERAGE)[:9], mannequin(CHILD), Options(body=False), seat=chair()).warnings
    assert "never sits" in warning


def test_a_back_leans_on_the_wall_of_the_take():
    _, tilted = placed(SOURCE, clips.squat(AVERAGE)[np.zeros(15, int)], quat.about(X, -0.25))
    result = retarget(SOURCE, tilted, mannequin(GIANT), Options(keep_place=True, body=False))
    wall, back = (
        np.max(skin[:, 1], where=np.abs(skin[:, 2] / skin[:, 2].max() - 0.72) < 0.12, initial=-9)
        for skin in (skinned(SOURCE, tilted)[7], skinned(mannequin(GIANT), result.motion)[7])
    )
    assert result.contacts["back"].min() == 1 and abs(back - wall) < 0.02


def test_a_slight_lean_finds_the_wall_of_the_ground():
    _, tilted = placed(SOURCE, clips.squat(AVERAGE)[np.zeros(15, int)], quat.about(X, -0.15))
    room = blocks("Room", [((-2, 2), (-2, 2), (-0.1, 0)), ((-2, 2), (0.5, 0.6), (0, 3))])
    result = retarget(SOURCE, tilted, SOURCE, Options(body=False), ground=room)
    assert result.contacts["back"].min() == 1 and abs(skinned(SOURCE, result.motion)[..., 1].max() - 0.5) < 0.01


def test_one_who_stands_where_a_sofa_is_steps_before_it():
    sofa, target = blocks("Sofa", [((-1, 1), (0.0, 0.8), (0, 0.45))]), mannequin(CHILD)
    result = retarget(SOURCE, SIT, target, Options(keep_place=True, body=False), seat=sofa)
    assert depth_in(sofa, skinned(SOURCE, SIT[:1])) > 0.03
    assert depth_in(sofa, skinned(target, result.motion)) < 0.01 and not result.report()["slide"].flagged


def test_hands_that_lean_stay_where_the_take_has_them():
    _, tilted = placed(SOURCE, clips.clap(AVERAGE)[np.zeros(15, int)], quat.about(X, 0.4), shift=(0, 0, 0.08))
    result = retarget(SOURCE, tilted, mannequin(SHORT_WIDE), Options(keep_place=True, body=False))
    motion = result.motion
    assert result.contacts["hand.L"].min() == 1
    wanted, hand = part(SOURCE, AVERAGE, tilted, "hand.L"), part(mannequin(SHORT_WIDE), SHORT_WIDE, motion, "hand.L")
    assert np.linalg.norm(hand.mean(1) - wanted.mean(1), axis=-1).max() < 0.03


def test_a_giants_forearms_that_lean_lie_still_on_a_low_counter():
    build, height = GIANT, 1.1
    ground = blocks("Set", [((-3, 3), (-3, 3), (-0.1, 0)), ((-1, 1), (-1, -0.27 * height), (0, height))])
    result = retarget(SOURCE, leaning("forearms", 8), mannequin(build), Options(body=False), ground=ground)
    for side in "LR":
        forearm = part(mannequin(build), build, result.motion, f"forearm.{side}")
        assert np.abs(forearm[..., 2].min(1) - height).max() < 0.01  # metres
        assert np.ptp(forearm.mean(1), axis=0).max() < 0.01
    assert np.abs(feet_of(mannequin(build), build, result.motion)[..., 2].min(-1)).max() < 0.005


def test_a_palm_that_leans_goes_to_the_wall_and_stays():
    ground = blocks("Set", [((-3, 3), (-3, 3), (-0.1, 0)), ((0.6, 0.7), (-1, 1), (0, 3))])
    motion = retarget(SOURCE, leaning("palm", 8), mannequin(CHILD), Options(body=False), ground=ground).motion
    hand = part(mannequin(CHILD), CHILD, motion, "hand.L")
    assert np.abs(hand[..., 0].max(1) - 0.6).max() < 0.01 and np.ptp(hand.mean(1), axis=0).max() < 0.003


def test_an_armchair_that_is_too_narrow_is_refused():
    parts = [((-0.1, 0.1), (0.15, 0.6), (0, 0.3)), *(((x, x + 0.1), (0.15, 0.6), (0, 0.5)) for x in (-0.2, 0.1))]
    with pytest.raises(RetargetError, match="does not fit on 'Armchair'"):
        retarget(SOURCE, SIT[37:], mannequin(SHORT_WIDE), Options(body=False), seat=blocks("Armchair", parts))
