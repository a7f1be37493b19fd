"""What a source carries is in the target's hands, out of its body, and met where it lies."""

from dataclasses import replace

import numpy as np
import pytest

from rigspace.character.props import Prop, bone_moves, within_grasp
from rigspace.demo.builds import AVERAGE, SHORT_WIDE
from rigspace.demo.mannequins import mannequin
from rigspace.demo.world import blocks, sit
from rigspace.editing.resampling import resampled
from rigspace.geometry import quaternions as quat
from rigspace.geometry.transforms import composed
from rigspace.geometry.vectors import Z
from rigspace.retarget import Options, WorldMesh, retarget
from rigspace.retarget.pipeline import solve
from rigspace.retarget.progress import complete
from rigspace.retarget.request import Request
from rigspace.retarget.sets.clip_set import retarget_set
from rigspace.retarget.world.partners.together import solve_together
from rigspace.retarget.world.scenery import Scenery

from support.encounters import (
    BOX,
    CHILD,
    FPS,
    GIANT,
    HALF_TURN,
    SHIELD,
    box_lift,
    box_mesh,
    carrying_a_pole,
    hand_skin,
    handing_over,
    off_staff,
    pointing_staff,
    resized,
    staff_axis,
    staff_drill,
    staff_mesh,
    standing,
    sword_and_shield,
)
from support.measures import bone, depth_inside, placed, skin_under, skinned
from support.worlds import depth_in

DRILL = staff_drill()


def carrying(clip, build, **options):
    [result] = retarget_set([clip], mannequin(build), Options(**options))
    return result, result.props[0].in_world(mannequin(build), result.motion, result.travel)


def off_box(points, box):
    """(F,) how far the nearest or the deepest of (F, N, 3) points is from its surface."""
    own = (points - box[:, None, :3, 3]) @ np.linalg.inv(box[:, :3, :3]).swapaxes(1, 2)
    return np.abs((np.abs(own) - BOX / 2).max(-1).min(1))


@pytest.mark.parametrize(
    ("build", "props", "size"), [(CHILD, "own", 1), (GIANT, "auto", 1.3), (SHORT_WIDE, "scaled", 0.83)]
)
def test_both_palms_lie_on_a_staff_that_stays_out_of_the_body(build, props, size):
    result, staff = carrying(DRILL, build, props=props)

    for side in "LR":
        assert np.abs(off_staff(hand_skin(build, result.motion, side, True), staff)).max() < 0.01
    assert np.linalg.norm(staff[:, :3, 0], axis=-1) == pytest.approx(size, abs=0.03)
    character = mannequin(build)
    arms = [bone(character, build, f"upper_arm.{side}") for side in "LR"]
    axis = staff[0, :3, 3] + np.linspace(-0.75, 0.75, 40)[:, None] * staff[0, :3, 0]
    body = skin_under(character, bone(character, build, "hips"), arms)
    assert depth_inside(axis, skinned(character, result.motion[:1])[0], character.skin.triangles, body) == 0
    assert np.abs(staff[0] - staff[-1]).max() < 0.002  # it still loops
    assert not result.props[0].is_let_go and not result.report()["missed_prop"].flagged


def test_a_box_is_met_where_it_lies_and_left_where_it_was_put():
    clip, build = box_lift(), GIANT
    result, box = carrying(clip, build, keep_place=True)

    lying = np.r_[:26, 71:97]
    assert np.abs(box[lying] - clip.props[0].matrices[lying]).max() < 0.002
    assert np.linalg.norm(np.diff(box[:, :3, 3], axis=0), axis=1).max() < 0.07
    for side in "LR":
        assert off_box(hand_skin(build, result.motion[24:72:4], side, True), box[24:72:4]).max() < 0.01


def test_it_stays_in_the_hand_at_another_rate_after_a_repair_and_with_root_motion():
    result, staff = carrying(resampled(DRILL, 15), CHILD, repair=True, root="object")
    assert (
        np.abs(off_staff(hand_skin(CHILD, result.motion, "L", True), np.linalg.inv(result.travel) @ staff)).max() < 0.01
    )


def test_what_no_hand_carries_changes_nothing():
    lying = replace(
        DRILL.props[0], positions=0 * DRILL.props[0].positions + (0, -0.3, 1.1), rotations=quat.identity(49)
    )
    plain = retarget(DRILL.character, DRILL.motion, mannequin(CHILD))

    for clip, options in ((replace(DRILL, props=(lying,)), Options()), (DRILL, Options(props="none"))):
        [result] = retarget_set([clip], mannequin(CHILD), options)
        assert not result.props and np.array_equal(result.motion.positions, plain.motion.positions)
        assert result.report().keys() == plain.report().keys()


@pytest.mark.parametrize(
    ("role", "offset", "size", "is_prop"),
    [
        ("hand.L", (0.07, 0, -0.06), 0.35, True),  # a cup
        ("hand.L", (0.06, 0, 0), 0.6, False),  # a glove
        ("hand.L", (0.12, 0, 0), 0.08, False),  # a ring
        ("head", (0, 0, 0.2), 1.0, False),  # a hat
    ],
)
def test_what_is_worn_is_no_prop(role, offset, size, is_prop):
    character, holder = DRILL.character, bone(DRILL.character, AVERAGE, role)
    at_rest = composed(character.skeleton.positions[holder] + offset, quat.IDENTITY, np.full(3, size))
    thing = Prop.from_mesh("Thing", *box_mesh(), bone_moves(character, DRILL.motion, holder) @ at_rest)
    assert bool(within_grasp(character, DRILL.motion, [(thing, holder, False)])) is is_prop


@pytest.mark.parametrize(("along", "count"), [(0.02, 0), (0.75, 2)], ids=["two swords", "a hilt and a blade"])
def test_spare_weapons_that_lie_in_each_other_are_left_out(along, count):
    character, hand = DRILL.character, bone(DRILL.character, AVERAGE, "hand.L")
    (corners, triangles), objects = box_mesh(), []
    for shift in (0, along):
        place = character.skeleton.positions[hand] + (0.07, shift - 0.3, -0.05)
        matrices = bone_moves(character, DRILL.motion, hand) @ composed(place, quat.IDENTITY, np.ones(3))
        objects.append((Prop.from_mesh("Sword", corners / BOX * (0.03, 0.8, 0.03), triangles, matrices), hand, False))
    assert len(within_grasp(character, DRILL.motion, objects)) == count


def test_a_box_that_is_handed_over_is_one_box_in_the_hands_of_both():
    builds = GIANT, CHILD
    requests = [
        Request.for_clip(clip, mannequin(build), Options()) for clip, build in zip(handing_over(), builds, strict=True)
    ]
    giver, taker = complete(solve_together(requests, {}))

    [carried] = giver.props + taker.props
    box = carried.in_world(mannequin(CHILD), taker.motion)
    for build, result, frames in ((GIANT, giver, slice(0, 27, 3)), (CHILD, taker, slice(22, 49, 3))):
        assert off_box(hand_skin(build, result.motion[frames], "L", True), box[frames]).max() < 0.01


def depth_in_part(axis, build, motion, role):
    character = mannequin(build)
    own = skin_under(character, bone(character, build, role))
    return depth_inside(axis, skinned(character, motion[:1])[0], character.skin.triangles, own)


def test_a_spear_that_lies_along_a_forearm_stays_out_of_a_thicker_one():
    result, staff = carrying(pointing_staff((-0.3, -0.3, 1.08), (0.02, -1, 0.05), behind=0.6), SHORT_WIDE)
    assert depth_in_part(staff_axis(staff[0]), SHORT_WIDE, result.motion, "upper_arm.R") == 0
    assert result.report()["prop_in_body"].worst < 1


@pytest.mark.parametrize(("rise", "stabs"), [(0.85, False), (0.2, True)])
def test_a_staff_goes_into_a_taller_partner_only_if_the_sources_does(rise, stabs):
    clip = pointing_staff((-0.26, -0.35, 1.15), (0, -1, rise), behind=0.2)
    other = placed(clip.character, standing(0 * clip.frames).motion(FPS), turn=HALF_TURN, shift=(-0.26, -1.15, 0))
    requests = [Request.for_clip(clip, mannequin(AVERAGE), Options()), Request(*other, mannequin(GIANT))]
    carrier, partner = complete(solve_together(requests, {}))

    axis = staff_axis(carrier.props[0].in_world(mannequin(AVERAGE), carrier.motion)[0])
    assert (depth_in_part(axis, GIANT, partner.motion, "hips") > 0) == stabs


def on_slope(clip):
    """Its prop's matrices on a ground that rises by 0.3 along -Y."""
    ground = WorldMesh("Slope", [(-9, 3, -0.9), (0, -9, 2.7), (9, 3, -0.9)], [(0, 1, 2)])
    result = complete(solve(Request.for_clip(clip, mannequin(AVERAGE), Options(), scenery=Scenery(ground)), {}))
    return result.props[0].in_world(mannequin(AVERAGE), result.motion)


def test_a_staff_that_points_down_stays_above_a_slope():
    axis = staff_axis(on_slope(pointing_staff((-0.26, -0.25, 1.0), (0, -1, -0.95), behind=0.2))[0])
    assert -0.01 < (axis @ (0, 0.3, 1)).min() < 0.04


def test_what_is_dropped_on_the_floor_lies_along_a_slope():
    clip = pointing_staff((-0.26, -0.3, 1.05), (0, -1, 0), behind=0.5, seconds=1)
    [staff], falling = clip.props, np.clip((clip.frames - 12) / 8, 0, 1)[:, None] ** 2
    dropped = replace(staff, positions=staff.positions * (1 - falling) + falling * (-0.26, -0.6, 0.016))

    axis = staff_axis(on_slope(replace(clip, props=(dropped,)))[-1])
    assert axis @ (0, 0.3, 1) == pytest.approx(0.017, abs=0.006)


def test_a_giant_and_a_child_carry_one_pole_level():
    builds = GIANT, resized(AVERAGE, 0.5)
    pairs = zip(carrying_a_pole(), builds, strict=True)
    results = complete(solve_together([Request.for_clip(clip, mannequin(own), Options()) for clip, own in pairs], {}))

    pole = results[1].props[0].in_world(mannequin(builds[1]), results[1].motion)
    assert np.ptp(staff_axis(pole[0])[:, 2]) < 0.1
    for build, result in zip(builds, results, strict=True):
        assert np.abs(off_staff(hand_skin(build, result.motion, "R", True), pole)).max() < 0.01


def test_a_sword_does_not_go_through_the_shield_of_a_smaller_character():
    [result] = retarget_set([sword_and_shield()], mannequin(CHILD), Options(props="own"))

    sword, shield = (each.in_world(mannequin(CHILD), result.motion)[3] for each in result.props)
    blade = np.linalg.solve(shield, sword @ (np.linspace(-0.3, 0.3, 200) * np.eye(4)[:, :1] + np.eye(4)[:, 3:]))
    assert (np.abs(blade[:3].T) - SHIELD / 2).max(1).min() > 0.005
    assert result.report()["missed_prop"].worst < 1 and result.report()["prop_in_body"].worst < 2


def test_a_sitters_staff_stays_out_of_the_bench():
    motion, hand = sit(AVERAGE, 10)[15:21], bone(DRILL.character, AVERAGE, "hand.L")
    middles = motion.positions[:, hand] + [0.03, -0.05, -0.03]
    staff = Prop.from_mesh(
        "Staff", *staff_mesh(), composed(middles, np.tile(quat.about(Z, np.pi / 2 - 0.3), (6, 1)), np.ones(3))
    )
    clip = replace(DRILL, motion=motion, frames=np.arange(6.0), props=(staff,))
    bench, target = (
        blocks("Bench", [((-1, 1), (0.05, 0.5), (0, 0.45)), ((-1, 1), (0.5, 0.6), (0, 0.72))]),
        mannequin(AVERAGE),
    )

    free, result = (
        complete(solve(Request.for_clip(clip, target, Options(), scenery=Scenery(None, seat)), {}))
        for seat in (None, bench)
    )
    depths = [depth_in(bench, staff_axis(each.props[0].in_world(target, each.motion)[3])) for each in (free, result)]
    assert depths[0] > 0.03 and depths[1] < -0.005
