"""Finding a robot's limbs from its hinges and shapes."""

from dataclasses import replace
from zlib import crc32

import numpy as np
import pytest

from rigspace.character import RetargetError
from rigspace.retarget.robots.anatomy.body import find_robot_anatomy
from rigspace.retarget.robots.fitting import fit_robot

from support.robots import links, mjcf, with_ankle_rods

QUARTER = np.pi / 2
LIMBS = {
    "thigh": "hip_pitch",
    "shin": "knee",
    "foot": "ankle_roll",
    "upper_arm": "shoulder_pitch",
    "forearm": "elbow",
    "hand": "wrist_2",
}


def meaningless(name):
    return f"n{crc32(name.encode())}"


RODS, CLOSURES = with_ankle_rods(links(), meaningless)


def roles(trunk=(("hips", "pelvis"), ("chest", "waist_pitch")), **changes):
    limbs = {role: link for role, link in (LIMBS | changes).items() if link}
    sided = {
        f"{role}.{side[0].upper()}": f"{side}_{link}" for role, link in limbs.items() for side in ("left", "right")
    }
    return dict(trunk) | sided


@pytest.mark.parametrize(
    ("made", "how", "expected"),
    [
        (links(), {}, roles()),
        (links(), {"zero": {"hip_pitch": -0.5, "knee": 1.1, "elbow": -QUARTER}}, roles()),
        (links(), {"zero": {"left_shoulder_roll": QUARTER, "right_shoulder_roll": -QUARTER}}, roles()),
        (links(), {"turn": (0, 0, np.pi)}, roles()),
        (links(), {"turn": (0, -QUARTER, 0), "free": False}, roles()),
        (links(neck=True, fingers=True, toes=True), {}, roles() | {"head": "head"}),
        (links(wrist=0, fingers=True), {}, roles(hand=None)),
        (links(waist=0, ankle=1, wrist=1), {}, roles([("hips", "pelvis")], foot="ankle_pitch", hand="wrist_0")),
        (links(waist=1, trunk_root=True), {}, roles([("hips", "waist_yaw"), ("chest", "trunk")])),
        (RODS, {"more": CLOSURES}, roles()),
    ],
    ids=["plain", "bent", "t", "backwards", "lying", "all_parts", "no_wrist", "few_hinges", "trunk_root", "rods"],
)
def test_roles_and_soles_are_found_with_no_names(robot_of, made, how, expected):
    anatomy = find_robot_anatomy(robot_of(mjcf(made, named=meaningless, **how)))

    assert anatomy.bone_map == {role: meaningless(link) for role, link in expected.items()}
    assert anatomy.leg_length == pytest.approx(0.6, abs=0.002)
    assert anatomy.sole(anatomy.legs[0])[1:] == pytest.approx([0.07, 0.06], abs=0.002)


def test_a_bone_map_corrects_what_is_found(robot_of):
    robot = robot_of(mjcf(links()))
    assert find_robot_anatomy(robot, roles()).bone_map == roles()

    found = find_robot_anatomy(robot, {"hand.L": "left_wrist_1_joint", "hand.R": (), "chest": "waist_yaw"}).bone_map
    assert (found["hand.L"], found.get("hand.R"), found["chest"]) == ("left_wrist_1", None, "waist_yaw")
    assert find_robot_anatomy(robot, {"foot.R": "left_ankle_roll"}).bone_map["thigh.L"] == "right_hip_pitch"


@pytest.mark.parametrize(
    ("text", "bone_map", "cause"),
    [
        (mjcf(links(arms=False)), {}, "no humanoid, as it has only one pair of limbs"),
        (mjcf(links(), {"hip_pitch": -QUARTER, "shoulder_pitch": -QUARTER}, (0, QUARTER, 0)), {}, "four legs"),
        (mjcf([link for link in links() if "ankle" not in link.name]), {}, "has no ankle"),
        (
            mjcf(links()).replace('name="waist_yaw_joint"', 'name="b" type="ball"').replace('"-2 2"', '"0 2"', 1),
            {},
            "ball joint 'b'",
        ),
        (mjcf([replace(links()[0], boxes=[((0, 0, -5), (1, 1, 1))]), *links()[1:]]), {}, "no legs under a trunk"),
        (mjcf([replace(link, boxes=[]) for link in links()]), {}, "has no shapes"),
        (mjcf(links()), {"shin.L": "left_kne"}, "no such link: pick another, such as 'left_knee'"),
        (mjcf(links()), {"thigh.L": "left_hip_roll", "shin.L": "left_elbow"}, "no such limb"),
    ],
    ids=range(8),
)
def test_what_is_no_humanoid_is_told_why(robot_of, text, bone_map, cause):
    with pytest.raises(RetargetError, match=cause):
        find_robot_anatomy(robot_of(text), bone_map)


def test_round_links_that_are_just_apart_at_rest_are_kept_out_of_each_other(robot_of):
    made = links()
    pelvis, trunk = (next(link for link in made if link.name == name) for name in ("pelvis", "waist_pitch"))
    pelvis.boxes, trunk.boxes = [((0, 0, -0.122), (0.2, 0.2, 0.2))], [((0, 0, 0.2), (0.2, 0.2, 0.2))]
    made.remove(next(link for link in made if link.name == "head"))
    fitted = fit_robot(robot_of(mjcf(made).replace('type="box"', 'type="ellipsoid"')))

    assert ["pelvis", "waist_pitch"] in [list(map(fitted.robot.link_name, each)) for each in fitted.collisions.links]
