"""What an animator sees in a generated walk."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest

from rigspace.character import RetargetError
from rigspace.demo.builds import AVERAGE
from rigspace.demo.mannequins import mannequin
from rigspace.editing import mirror
from rigspace.gait import WalkOptions, load_model, walk
from rigspace.gait.bodies.finding import find_walker
from rigspace.geometry import quaternions as quat
from rigspace.geometry.vectors import X, Z, angle_between, signed_angle

from support.measures import bone, degrees_between, distance, height_and_slide, placed, skin_under, skinless, skinned
from support.rigs.creatures import built, chain, quadruped, toy, with_tail
from support.rigs.skeletons import renamed


def insect(pairs):
    """With fangs and an abdomen that lie low too, and an IK goal at each foot."""
    bones = chain(["root"], "", [(0, 0, 0), (0, 0.1, 0)], 0) + chain(
        ["thorax"], "root", [(0, 0.2, 0.2), (0, -0.3, 0.2)], 0.1
    )
    bones += chain(["head"], "thorax", [(0, -0.3, 0.2), (0, -0.5, 0.25)], 0.06)
    bones += chain(["belly.0", "belly.1"], "thorax", [(0, 0.2, 0.2), (0, 0.9, 0.1)], 0.05)
    for side, x in (("L", 1), ("R", -1)):
        bones += chain([f"fang.{side}"], "head", [(0.05 * x, -0.5, 0.2), (0.06 * x, -0.55, 0.02)], 0.01)
        for i, y in enumerate(np.linspace(0.2, -0.25, pairs)):
            points = [(0.1 * x, y, 0.2), (0.4 * x, 2 * y, 0.45), (0.7 * x, 3 * y, 0.3), (0.85 * x, 3.5 * y, 0.01)]
            bones += chain([f"leg{i}.{side}.{k}" for k in range(3)], "thorax", points, 0.012)
            bones += chain([f"goal{i}.{side}"], "root", [points[-1], np.add(points[-1], (0, 0.1, 0))], 0)
    return built("Insect", bones)


BODIES = {
    "human": (lambda: with_tail(mannequin(AVERAGE), "tail.{}", 4), ["mixamorig:LeftFoot", "mixamorig:RightFoot"]),
    "dog": (quadruped, ["paw_hind.L", "paw_front.L", "paw_hind.R", "paw_front.R"]),
    "ant": (lambda: insect(3), [f"leg{i}.{side}.2" for side in "LR" for i in range(3)]),
    "spider": (lambda: insect(4), [f"leg{i}.{side}.2" for side in "LR" for i in range(4)]),
    "toy": (toy, ["leg-left", "leg-right"]),
}


@cache
def walked(body, speed=None, seconds=None, root="none"):
    character = BODIES[body][0]()
    return character, walk(character, WalkOptions(speed=speed, seconds=seconds, root=root))


def feet_of(body, character, motion):
    return [
        skinned(character, motion, skin_under(character, character.skeleton.index(name))) for name in BODIES[body][1]
    ]


def touchdowns(body, speed=None):
    """The middle of each foot's stance, in cycles after the first foot's."""
    character, made = walked(body, speed)
    downs = np.array([foot[:-1, :, 2].min(1) < 0.001 for foot in feet_of(body, character, made.motion)])
    middles = downs @ np.exp(2j * np.pi * np.arange(downs.shape[1]) / downs.shape[1])
    return (np.angle(middles / middles[0]) / (2 * np.pi) + 0.1) % 1 - 0.1


@pytest.mark.parametrize("body", BODIES)
def test_feet_are_planted_and_then_lifted(body):
    character, made = walked(body)
    floor = character.skin.vertices[:, 2].min()
    assert made.legs == len(BODIES[body][1])
    assert skinned(character, made.motion)[..., 2].min() > floor - 0.001
    for foot in feet_of(body, character, made.motion):
        height, slide = height_and_slide(foot, made.motion.fps)
        down = height < floor + 0.001
        assert 0.45 < down.mean() < 0.75 and height.max() > floor + 0.01
        assert slide[down].mean() < 0.01


@pytest.mark.parametrize("body", ["human", "dog", "spider"])
def test_it_loops_at_its_speed_and_no_bone_stretches(body):
    character, made = walked(body)
    motion, skeleton = made.motion, character.skeleton
    travel = [0, -made.speed * (len(motion) - 1) / motion.fps, 0]
    assert distance(motion.positions[-1], motion.positions[0] + travel).max() < 1e-6
    assert degrees_between(motion.rotations[-1], motion.rotations[0]).max() < 0.001
    bones = [
        i
        for i, name in enumerate(skeleton.names)
        if skeleton.parents[i] >= 0 and skeleton.names[skeleton.parents[i]] != "root"
    ]
    lengths = distance(motion.positions[:, bones], motion.positions[:, skeleton.parents[bones]])
    assert (
        np.abs(lengths - distance(skeleton.positions[bones], skeleton.positions[skeleton.parents[bones]])).max() < 1e-4
    )


def test_any_length_holds_whole_strides_at_the_speed():
    _, made = walked("dog", 0.7, 2.9)
    assert len(made.motion) == 88 and made.cycles * made.stride == pytest.approx(0.7 * 2.9)
    assert made.motion.positions[-1] - made.motion.positions[0] == pytest.approx(
        np.tile([0, -0.7 * 2.9, 0], (len(made.keyed), 1))
    )


def test_a_quadruped_walks_in_lateral_sequence_and_trots_when_fast():
    assert touchdowns("dog") == pytest.approx([0, 0.25, 0.5, 0.75], abs=0.05)
    assert touchdowns("dog", 1.8) == pytest.approx([0, 0.5, 0.5, 0], abs=0.05)
    assert walked("dog", 1.8)[1].stride > walked("dog")[1].stride


def test_six_legs_step_as_alternating_tripods():
    character, made = walked("ant")
    downs = np.array(
        [
            foot[:, :, 2].min(1) < character.skin.vertices[:, 2].min() + 0.001
            for foot in feet_of("ant", character, made.motion)
        ]
    )
    assert (downs[[0, 2, 4]].all(0) | downs[[1, 3, 5]].all(0)).all() and not downs.all(0).all()


def test_a_tripod_lifts_one_leg_after_another():
    bones = chain(["body"], "", [(0, 0, 0.6), (0, 0, 0.9)], 0.15)
    for i, out in enumerate(quat.rotate(quat.about(Z, np.radians([0, 120, 240])), np.array([0, -1.0, 0]))):
        bones += chain([f"{i}.a", f"{i}.b"], "body", [0.15 * out + 0.6 * Z, 0.5 * out + 0.55 * Z, 0.6 * out], 0.02)
    tripod = built("Tripod", bones)
    motion = walk(tripod).motion
    feet = [skinned(tripod, motion, skin_under(tripod, tripod.skeleton.index(f"{i}.b"))) for i in range(3)]
    highest = np.sort([foot[..., 2].min(1).argmax() for foot in feet]) / (len(motion) - 1)
    assert np.diff(highest) == pytest.approx(1 / 3, abs=0.08)


def test_ik_goals_go_with_their_feet():
    character, made = walked("ant")
    goal, foot = (
        made.motion.positions[:, character.skeleton.index("goal1.L")],
        feet_of("ant", character, made.motion)[1],
    )
    assert distance(goal[:, None], foot).min(1).max() < 0.03


def test_a_t_poses_arms_hang_and_swing_against_the_legs():
    character, made = walked("human")
    hips, hand, foot, shoulder = (
        made.motion.positions[:, bone(character, AVERAGE, role)] for role in ("hips", "hand.L", "foot.L", "upper_arm.L")
    )
    assert np.degrees(angle_between(hand - shoulder, -Z)).max() < 45
    assert np.ptp((hand - hips)[:, 1]) > 0.2 and np.corrcoef((hand - hips)[:, 1], (foot - hips)[:, 1])[0, 1] < -0.8
    assert 0.015 < np.ptp(hips[:, 2]) < 0.06 and 0.02 < np.ptp(hips[:, 0]) < 0.08


def test_long_arms_stay_off_the_floor():
    ape = mannequin(replace(AVERAGE, leg_length=0.45, arm_length=1.1))
    assert skinned(ape, walk(ape).motion)[..., 2].min() > -0.001


def test_knees_bend_forwards_and_never_lock_and_the_head_is_steady():
    character, made = walked("human")
    leg = made.motion.positions[:, [bone(character, AVERAGE, role) for role in ("thigh.L", "shin.L", "foot.L")]]
    thigh, shin = np.diff(leg, axis=1).swapaxes(0, 1)
    bends = np.degrees(angle_between(thigh, shin))
    assert (np.cross(thigh, shin)[:, 0] > 0).all() and bends.min() > 8 and 50 < bends.max() < 80
    head = made.motion.rotations[:, bone(character, AVERAGE, "head")]
    assert degrees_between(head, head[0]).max() < 5


@pytest.mark.parametrize("body", ["human", "dog"])
def test_a_tail_swings_later_towards_its_tip(body):
    character, made = walked(body)
    joints = made.motion.positions[:-1, [character.skeleton.index(f"tail.{i}") for i in range(3)], 0]
    near, far = np.fft.rfft(np.diff(joints, axis=1), axis=0)[1]
    assert abs(far) > abs(near) > 0 and -2 < np.angle(far / near) < -0.1


def dog(tail=((0, 0.42, 0.64), (0, 0.85, 0.7)), wrist=0.03):
    bones = chain(["hips", "spine", "head"], "", [(0, 0.4, 0.6), (0, 0.1, 0.6), (0, -0.4, 0.62), (0, -0.7, 0.8)], 0.1)
    bones += chain([f"tail.{i}" for i in range(3)], "hips", tail, 0.02)
    for (end, parent, y), x in product((("front", "spine", -0.3), ("hind", "hips", 0.35)), (0.1, -0.1)):
        points = [(x, y, 0.56), (x, y + 0.04, 0.35), (x, y, wrist), (x, y - 0.02, 0.02), (x, y - 0.1, 0.02)]
        bones += chain([f"{end}{x}.{i}" for i in range(4)], parent, points, 0.02)
    return built("Dog", bones)


def test_a_tail_whose_bones_run_from_its_tip_swings_as_any_other():
    usual, backwards = dog(), dog(tail=((0, 0.85, 0.7), (0, 0.42, 0.64)))
    tail = [usual.skeleton.index(f"tail.{i}") for i in range(3)]
    swings = [walk(each, WalkOptions(root="in_place")).motion.positions[:, tail] for each in (usual, backwards)]
    assert np.ptp(swings[1][:, 0, 0]) > 0.08 and distance(swings[0][:, [1, 2]], swings[1][:, [2, 1]]).max() < 0.002


def test_the_bone_below_a_low_wrist_is_part_of_the_leg():
    character = dog(wrist=0.13)
    assert {character.skeleton.names[leg.foot][-1] for leg in find_walker(character).legs} == {"3"}


def test_a_wrist_is_locked_under_the_weight_and_folds_forwards_in_the_air():
    character = quadruped(leg=4)
    names = ["front.L.2", "front.L.3", "paw_front.L"]
    joints = walk(character).motion.positions[:, [character.skeleton.index(name) for name in names]]
    forearm, cannon = np.diff(joints, axis=1).swapaxes(0, 1)
    folds, height = np.degrees(signed_angle(forearm, cannon, X)), joints[:, 2, 2] - joints[:, 2, 2].min()
    assert np.abs(folds[height < 0.002]).max() < 1 and folds[height.argmax()] > 30


def test_a_tail_that_was_modelled_straight_out_hangs_and_any_other_is_carried_as_it_rests():
    for rise, slopes in ((0, (-40, -15)), (0.3, (25, 45))):
        character = dog(tail=((0, 0.42, 0.64), (0, 0.85, 0.64 + rise)))
        root, tip = walk(character).motion.positions[0, [character.skeleton.index(f"tail.{i}") for i in (0, 2)]]
        assert slopes[0] < 90 - np.degrees(angle_between(tip - root, Z)) < slopes[1]


@pytest.mark.parametrize("body", ["dog", "spider"])
def test_names_heading_and_unit_make_no_difference(body):
    character, made = walked(body)
    moved, expected = placed(character, made.motion, quat.about(Z, 1.2), 100.0, (300, -50, 20))
    other = walk(renamed(moved), WalkOptions(unit=0.01))
    assert distance(other.motion.positions, expected.positions).max() < 0.5  # centimetres


def bird(wing):
    """With a long neck, which holds its head as high as a person's. `wing` is the left one's three points."""
    bones = chain(["hips", "spine"], "", [(0, 0.1, 0.5), (0, -0.2, 0.55)], 0.1)
    bones += chain(["neck.0", "neck.1"], "spine", [(0, -0.2, 0.55), (0, -0.25, 1)], 0.03)
    bones += chain(["head"], "neck.1", [(0, -0.25, 1), (0, -0.4, 1)], 0.04)
    for side, x in (("L", 1), ("R", -1)):
        leg = np.multiply([(0.07, 0.05, 0.45), (0.07, 0.13, 0.24), (0.07, 0.05, 0.02), (0.07, -0.08, 0.02)], (x, 1, 1))
        bones += chain([f"{part}.{side}" for part in ("thigh", "shin", "foot")], "hips", leg, 0.02)
        bones += chain([f"wing{i}.{side}" for i in range(3)], "spine", np.multiply(wing, (x, 1, 1)), 0.02)
    return built("Bird", bones)


@pytest.mark.parametrize("tip", [(1.1, 0, 0.6), (0.15, 0.5, 0.6)], ids=["spread", "folded"])
def test_a_bird_walks_as_a_bird_with_its_wings_folded(tip):
    character = bird([(0.1, -0.15, 0.58), tip])
    made = walk(character)
    skin, hips = skinned(character, made.motion), made.motion.rotations[:, 0]
    assert np.abs(skin[..., 0]).max() < 0.45 and skin[..., 2].min() > -0.001
    assert degrees_between(hips, character.skeleton.rotations[0]).max() < 12


def test_a_nameless_skeleton_with_a_low_head_and_a_high_tail_walks_forwards():
    bones = chain(["hips", "back", "chest"], "", [(0, -0.4, 0.6), (0, 0.35, 0.6)], 0)
    bones += chain(["neck", "head"], "chest", [(0, 0.35, 0.6), (0, 0.8, 0.4)], 0)
    bones += chain([f"tail{i}" for i in range(4)], "hips", [(0, -0.42, 0.62), (0, -0.7, 1.1)], 0)
    for x in (0.1, -0.1):
        hind = [(x, -0.35, 0.58), (x, -0.25, 0.38), (x, -0.42, 0.2), (x, -0.37, 0)]
        bones += chain([f"hind{i}{x}" for i in range(3)], "hips", hind, 0)
        bones += chain([f"front{i}{x}" for i in range(2)], "chest", [(x, 0.3, 0.58), (x, 0.3, 0)], 0)
    made = walk(renamed(skinless(built("Dog", [(*each[:4], 0.02) for each in bones]))))
    assert made.motion.positions[-1, 0, 1] - made.motion.positions[0, 0, 1] == pytest.approx(made.stride)
    assert not made.warnings


def test_an_insects_thighs_move():
    character, made = walked("ant")
    thighs = made.motion.rotations[:, [character.skeleton.index(f"leg{i}.L.0") for i in range(3)]]
    assert (degrees_between(thighs, thighs[0]).max(0) > 10).all()


def test_a_bare_skeleton_walks():
    character = skinless(quadruped())
    paw = walk(character).motion.positions[:, character.skeleton.index("paw_hind.L")]
    assert (distance(paw[1:], paw[:-1]) < 1e-4).mean() > 0.3


def test_the_travel_goes_where_it_is_asked_for():
    travelling, on_spot, on_object, on_hips = (
        walked("ant", root=root)[1] for root in ("none", "in_place", "object", "hips")
    )
    assert travelling.motion.positions[-1, 0, 1] == pytest.approx(-travelling.stride)
    assert not on_hips.motion.positions[:, 0].any() and on_spot.travel is None
    assert on_hips.motion.positions[:, 1] == pytest.approx(travelling.motion.positions[:, 1])
    assert on_spot.motion.positions + on_object.travel[:, None, :3, 3] == pytest.approx(travelling.motion.positions)


def test_the_model_moves_the_trunk():
    model, (character, made) = load_model(), walked("dog")
    still = walk(character, model=replace(model, means=0 * model.means, slopes=0 * model.slopes))
    swings = [degrees_between(each.motion.rotations[:, 0], each.motion.rotations[0, 0]).max() for each in (made, still)]
    assert swings[0] > 1 and swings[1] < 0.001


def test_a_bipeds_walk_is_an_ordinary_clip():
    character, made = walked("human")
    motion = made.motion
    mirrored, hips = mirror(character, motion).motion, bone(character, AVERAGE, "hips")
    half = (len(motion) - 1) // 2
    assert (
        distance(
            mirrored.positions[0] - mirrored.positions[0, hips], motion.positions[half] - motion.positions[half, hips]
        )[hips:].max()
        < 0.02
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"speed": 9}, "cannot walk at 9 m/s.*give a speed from"),
        ({"speed": 0.001}, "give a speed from"),
        ({"speed": -1}, "above zero"),
        ({"seconds": np.nan}, "above zero"),
        ({"seconds": 0.1}, "too short for a loop"),
        ({"speed": 2, "fps": 8}, "raise the frame rate"),
        ({"root": "bone"}, "no bone above its hips"),
    ],
)
def test_what_cannot_be_walked_is_refused(options, words):
    with pytest.raises(RetargetError, match=words):
        walk(quadruped(), WalkOptions(**options))


@pytest.mark.parametrize("count", [1, 8])
def test_a_snake_is_told_that_it_has_no_legs(count):
    with pytest.raises(RetargetError, match="no legs"):
        walk(built("Snake", chain([f"b{i}" for i in range(count)], "", [(0, 1, 0.05), (0, -1, 0.05)], 0.05)))
