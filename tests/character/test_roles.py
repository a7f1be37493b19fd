"""Finding which bone is which."""

from dataclasses import replace

import numpy as np
import pytest

from rigspace.character import Character, RetargetError, Skeleton
from rigspace.character.roles.biped import find_roles
from rigspace.demo.builds import AVERAGE, SHORT_WIDE, TALL_THIN
from rigspace.demo.mannequins import bone_names, mannequin
from rigspace.geometry import quaternions as quat

from support.measures import placed, skinless

BUILDS = pytest.mark.parametrize("build", [AVERAGE, SHORT_WIDE, TALL_THIN], ids=lambda build: build.name)


def found_bones(character):
    roles = find_roles(character)
    found = {"hips": roles.hips, "chest": roles.chest, "head": roles.head}
    for side, arm, leg in zip("LR", roles.arms, roles.legs, strict=True):
        parts = {"shoulder": arm.shoulder, "upper_arm": arm.upper, "forearm": arm.lower, "hand": arm.end}
        parts |= {"thigh": leg.upper, "shin": leg.lower, "foot": leg.end, "toe": leg.toes[0]}
        parts |= {finger: chain[0] for finger, chain in arm.fingers.items()}
        found |= {f"{role}.{side}": index for role, index in parts.items()}
    return found


def true_bones(build):
    skeleton = mannequin(build).skeleton
    return {role: skeleton.index(name) for role, name in bone_names(build).items()}


def unnamed(character):
    names = tuple(f"Bone.{i:03}" for i in range(len(character.skeleton)))
    return replace(character, skeleton=replace(character.skeleton, names=names))


def stick_figure(chains):
    """A skeleton from (parent, points) chains."""
    parents, points = [], []
    for parent, chain in chains:
        for point in chain:
            parents.append(parent)
            parent = len(points)
            points.append(point)
    points = np.array(points, float)
    names = tuple(f"Bone.{i:03}" for i in range(len(points)))
    return Character("Beast", Skeleton(names, np.array(parents), points, quat.identity(len(points)), points + 0.01))


@BUILDS
@pytest.mark.parametrize("vary", [lambda c: c, skinless, unnamed, lambda c: unnamed(skinless(c))])
def test_every_role_is_found_with_or_without_skin_and_names(build, vary):
    assert found_bones(vary(mannequin(build))) == true_bones(build)


@BUILDS
def test_left_is_told_from_right_at_any_heading_without_names(build):
    for heading in (1.0, np.pi, 4.0):
        character, _ = placed(unnamed(mannequin(build)), turn=quat.about(np.array([0, 0, 1.0]), heading), scale=100)
        assert found_bones(character) == true_bones(build)


@pytest.mark.parametrize("build", [SHORT_WIDE, TALL_THIN], ids=lambda build: build.name)
def test_twist_bones_are_found_beside_the_chain_and_in_it(build):
    roles = find_roles(mannequin(build))
    assert all(limb.upper_twists and limb.lower_twists for limb in roles.arms + roles.legs)


def test_a_snake_is_refused_for_what_it_lacks():
    with pytest.raises(RetargetError, match=r"'Beast' is no biped.*legs with knees.*arms with elbows"):
        find_roles(stick_figure([(-1, [(0, i, 0) for i in range(9)])]))


def test_a_quadruped_is_refused():
    spine = (-1, [(0, 0.5, 0.6), (0, 0, 0.62), (0, -0.4, 0.6), (0, -0.55, 0.75), (0, -0.65, 0.85)])
    legs = [
        (parent, [(x, y, 0.58), (x, y - 0.04, 0.32), (x, y, 0.06), (x, y - 0.08, 0)])
        for parent, y in ((0, 0.5), (2, -0.4))
        for x in (0.1, -0.1)
    ]
    with pytest.raises(RetargetError, match="four legs"):
        find_roles(stick_figure([spine, *legs]))
