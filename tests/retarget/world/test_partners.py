"""Characters of any sizes hold each other, keep out of each other, and keep their feet planted."""

from dataclasses import replace

import numpy as np
import pytest

from rigspace.character import Clip, Motion, RetargetError
from rigspace.demo.builds import AVERAGE, SHORT_WIDE
from rigspace.demo.gait import walk
from rigspace.demo.mannequins import mannequin
from rigspace.demo.stance import eased, times, vectors
from rigspace.editing.synchronising import synchronised
from rigspace.geometry import quaternions as quat
from rigspace.geometry.vectors import X, Y, Z
from rigspace.retarget import Options, WorldMesh
from rigspace.retarget.progress import complete
from rigspace.retarget.request import Request
from rigspace.retarget.world.partners.together import retarget_together, solve_together
from rigspace.retarget.world.scenery import Scenery

from support.encounters import (
    CHILD,
    FPS,
    GIANT,
    HALF_TURN,
    foot_on_a_knee,
    hand_on_back,
    hand_skin,
    hand_turn,
    handshake,
    lay_palm,
    least_gaps,
    on_shoulders,
    standing,
)
from support.measures import bone, depth_inside, height_and_slide, part, placed, planted, shifted, skin_under, skinned

SHAKING = slice(26, 47, 5)


def together(sources, builds, **options):
    pairs = [(*source, mannequin(build)) for source, build in zip(sources, builds, strict=True)]
    return retarget_together(pairs, Options(**options))


def trunk_of(build):
    character = mannequin(build)
    limbs = [bone(character, build, f"{role}.{side}") for role in ("upper_arm", "thigh") for side in "LR"]
    return skin_under(character, bone(character, build, "hips"), limbs)


@pytest.mark.parametrize("keep_place", [False, True])
def test_a_child_and_a_giant_shake_hands_on_planted_feet(keep_place):
    builds = CHILD, GIANT
    results = together([(source, motion[:48]) for source, motion in handshake()], builds, keep_place=keep_place)

    palms = [hand_skin(build, each.motion[SHAKING], "R", True) for build, each in zip(builds, results, strict=True)]
    assert least_gaps(*palms).max() < 0.01
    for build, result in zip(builds, results, strict=True):
        height, slide = height_and_slide(part(mannequin(build), build, result.motion, "foot.L"), FPS)
        assert np.abs(height).max() < 0.002 and slide.max() < 0.005
        assert result.report()["missed_partner"].worst < 1.5
        assert result.solution.holds["hand.R"][SHAKING].min() > 0.9 > 0.01 > result.solution.holds["hand.L"].max()


def test_it_does_not_matter_where_the_targets_stand_or_what_unit_the_takes_have():
    sources = [placed(*each, turn=quat.about(Z, 1.0), scale=100, shift=(300, 0, 0)) for each in handshake()]
    sources = [(character, motion[30:35]) for character, motion in sources]
    moved, _ = placed(mannequin(SHORT_WIDE), turn=quat.about(Z, 2.0), shift=(5, 3, 0.4))
    first, second = retarget_together([(*sources[0], mannequin(AVERAGE)), (*sources[1], moved)])

    hand = skin_under(moved, bone(moved, SHORT_WIDE, "hand.R"))
    assert least_gaps(hand_skin(AVERAGE, first.motion, "R"), skinned(moved, second.motion, hand)).max() < 0.01
    assert abs(skinned(moved, second.motion[:1])[..., 2].min()) < 0.003
    assert not second.report()["gaze"].flagged


def test_a_hand_stays_on_a_back_that_is_much_lower_and_wider():
    tall, wide = together(hand_on_back(), (GIANT, SHORT_WIDE))

    target, hands = mannequin(SHORT_WIDE), hand_skin(GIANT, tall.motion[30::9], "R")
    skins, trunk = skinned(target, wide.motion[30::9]), trunk_of(SHORT_WIDE)
    assert least_gaps(hands, skins[:, trunk]).max() < 0.015
    assert depth_inside(hands[0], skins[0], target.skin.triangles, trunk) < 0.02
    assert 0.9 < hands[..., 2].mean() < 1.2


def test_a_giant_bows_to_lift_a_child_and_keeps_its_balance():
    time = times(1, FPS / 2)
    lifter, up = standing(time), eased(time, {0.3: 0, 1: 0.2})
    for side, out in (("L", 1), ("R", -1)):
        lay_palm(lifter, side, vectors(0.15 * out, -0.46, 1.1 + up), hand_turn(side, -Y, -out * X))
    lifted = placed(mannequin(AVERAGE), shifted(standing(time).motion(FPS / 2), up[:, None] * Z), shift=(0, -0.48, 0))
    giant, child = together([(mannequin(AVERAGE), lifter.motion(FPS / 2)), lifted], (GIANT, CHILD))

    waists = skinned(mannequin(CHILD), child.motion[::6], trunk_of(CHILD))
    assert max(least_gaps(hand_skin(GIANT, giant.motion[::6], side), waists).max() for side in "LR") < 0.015
    hips, neck, foot = (
        giant.motion.positions[0, bone(mannequin(GIANT), GIANT, each)] for each in ("hips", "head", "foot.L")
    )
    assert neck[1] < foot[1] - 0.1 < hips[1] - 0.15
    assert part(mannequin(CHILD), CHILD, child.motion[-1:], "foot.L")[..., 2].min() > 0.09
    assert not child.warnings and not giant.report()["gaze"].flagged


def test_a_child_lets_go_of_a_giant_that_spins_under_its_hand():
    time = times(1.5, FPS)
    turns, over_head = quat.about(Z, eased(time, {0.1: 0, 1.4: 4 * np.pi})), np.array([0, 0, 1.88])
    spinner, leader = standing(time), standing(time)
    lay_palm(spinner, "R", over_head, hand_turn("R", X, Z))
    lay_palm(leader, "R", over_head - 0.4 * Y, hand_turn("R", -Y, -Z))
    still = spinner.motion(FPS)
    spin = Motion(quat.rotate(turns[:, None], still.positions), quat.multiply(turns[:, None], still.rotations), FPS)
    beside = placed(mannequin(AVERAGE), leader.motion(FPS), shift=(0, 0.4, 0))
    giant, child = together([(mannequin(AVERAGE), spin), beside], (GIANT, CHILD))

    assert max(each.report()["jolt"].worst for each in (giant, child)) < 6
    assert "They come as near as they can" in child.warnings[0]


def test_three_wide_walkers_side_by_side_make_room_and_do_not_skate():
    motion = walk(AVERAGE, FPS, cycles=1)
    sources = [placed(mannequin(AVERAGE), motion, shift=(0.6 * place, 0, 0)) for place in range(3)]
    builds = SHORT_WIDE, replace(SHORT_WIDE, leg_length=0.7), SHORT_WIDE
    results = together(sources, builds)

    down = planted(part(mannequin(AVERAGE), AVERAGE, motion, "foot.L"), FPS)
    hips = np.array([each.motion.positions[:, bone(mannequin(SHORT_WIDE), SHORT_WIDE, "hips")] for each in results])
    assert np.diff(hips[..., 0], axis=0).min() > 0.6
    assert np.ptp(hips[..., 1], axis=0).max() < 0.15  # abreast, though the middle one has longer legs
    for build, result in zip(builds, results, strict=True):
        assert height_and_slide(part(mannequin(build), build, result.motion, "foot.L"), FPS)[1][down].mean() < 0.01
        assert result.report()["in_partner"].worst < 2


def test_on_a_raised_ground_making_room_takes_no_foot_under_it():
    motion, ground = (
        walk(AVERAGE, FPS, cycles=1)[:14],
        WorldMesh("Stage", [(-9, 9, 1), (9, 9, 1), (0, -9, 1.5)], [(0, 1, 2)]),
    )
    requests = [
        Request(*placed(mannequin(AVERAGE), motion, shift=(x, 0, 0)), mannequin(build), scenery=Scenery(ground))
        for x, build in ((0, SHORT_WIDE), (0.6, AVERAGE))
    ]
    assert max(each.report()["floor_depth"].worst for each in complete(solve_together(requests, {}))) < 1


def test_bellies_that_would_meet_stay_apart():
    own = mannequin(AVERAGE), standing(np.zeros(6)).motion(FPS)
    results = together([own, placed(*own, turn=HALF_TURN, shift=(0, -0.36, 0))], (SHORT_WIDE, SHORT_WIDE))

    first, second = (skinned(mannequin(SHORT_WIDE), each.motion[3:4])[0] for each in results)
    trunk = trunk_of(SHORT_WIDE)
    assert depth_inside(first[trunk], second, mannequin(SHORT_WIDE).skin.triangles, trunk) < 0.015
    assert least_gaps([first], [second])[0] < 0.1


def test_one_take_twice_is_refused():
    own = mannequin(AVERAGE), standing(np.zeros(2)).motion(FPS)
    with pytest.raises(RetargetError, match="same spot"):
        together([own, own], (AVERAGE, AVERAGE))


def test_takes_of_other_rates_and_lengths_hold_their_poses_outside_their_own_frames():
    first, second = (walk(AVERAGE, fps, cycles=1) for fps in (24, 48))
    clips = [Clip("Walk", mannequin(AVERAGE), each, np.arange(len(each), dtype=float)) for each in (first, second)]

    (early, late), start = synchronised(clips, [2.0, 2.5])

    assert (start, early.motion.fps, len(early.motion), len(late.motion)) == (2.0, 48, *[len(second) + 24] * 2)
    assert np.array_equal(late.motion.positions[[0, 24, -1]], second.positions[[0, 0, -1]])
    with pytest.raises(RetargetError, match="never play together"):
        synchronised(clips, [0.0, 5.0])


def deepest_in(own, build, other, other_build, frame):
    """Of one result's skin in the trunk, the head and the legs of another."""
    character = mannequin(other_build)
    arms = [bone(character, other_build, f"upper_arm.{side}") for side in "LR"]
    bulk = skin_under(character, bone(character, other_build, "hips"), arms)
    points, skin = skinned(mannequin(build), own.motion[[frame]])[0], skinned(character, other.motion[[frame]])[0]
    return depth_inside(points[::3], skin, character.skin.triangles, bulk)


def test_heads_that_are_wider_than_the_arms_are_long_stay_apart_and_the_miss_is_told():
    build = replace(SHORT_WIDE, head_size=3.0, arm_length=0.3)
    first, second = together([(source, motion[30:36]) for source, motion in handshake(0.7)], (build, build))

    assert deepest_in(first, build, second, build, 3) < 0.02
    report = first.report()
    assert report["in_partner"].worst < 2 and report["avoidable_miss"].worst < 2 and report["missed_partner"].worst > 8
    assert "cannot keep hold" in first.warnings[-1]


def test_a_childs_foot_stays_on_a_giants_knee():
    child, giant = together([(source, motion[28:]) for source, motion in foot_on_a_knee()], (CHILD, GIANT))

    foot = part(mannequin(CHILD), CHILD, child.motion[::4], "foot.L")
    thigh = part(mannequin(GIANT), GIANT, giant.motion[::4], "thigh.R")
    assert least_gaps(foot, thigh).max() < 0.025 and foot[..., 2].min() > 0.6
    assert abs(part(mannequin(CHILD), CHILD, child.motion, "foot.R")[..., 2].min()) < 0.003


def test_a_child_stays_on_a_giants_shoulders():
    child, giant = together(on_shoulders(standing(np.zeros(4)).motion(FPS)), (CHILD, GIANT))

    seat, carrier = part(mannequin(CHILD), CHILD, child.motion, "hips"), skinned(mannequin(GIANT), giant.motion)
    assert seat[..., 2].mean() > 0.8 * carrier[..., 2].max() and least_gaps(seat, carrier).max() < 0.03
    assert deepest_in(child, CHILD, giant, GIANT, 2) < 0.02
    assert not any(child.report()[name].flagged for name in ("missed_partner", "floor_depth", "unreached"))
