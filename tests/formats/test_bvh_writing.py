"""A written BVH file plays the same whichever way a reader takes position channels."""

import re
from dataclasses import replace

import numpy as np
import pytest

from rigspace.character import Motion
from rigspace.demo import gait
from rigspace.demo.builds import AVERAGE
from rigspace.demo.mannequins import bone_names, mannequin
from rigspace.formats import load_clip
from rigspace.formats.bvh.text import parse_bvh
from rigspace.formats.bvh.writing import write_bvh

from support.measures import distance

SKELETON, NAMES = mannequin(AVERAGE).skeleton, bone_names(AVERAGE)
WALK = gait.walk(AVERAGE, cycles=1)


def with_positions(path):
    return [joint for joint in parse_bvh(path).joints if "xposition" in joint.channels]


def assert_plays(path, skeleton, motion):
    clip = load_clip(path)
    order = [clip.character.skeleton.index(name) for name in skeleton.names]
    assert distance(clip.motion.positions[:, order], motion.positions).max() < 1e-5


def test_only_the_root_of_a_walk_has_position_channels(tmp_path):
    write_bvh(SKELETON, WALK, path := tmp_path / "a.bvh")
    assert [joint.name for joint in with_positions(path)] == [NAMES["hips"]]
    assert_plays(path, SKELETON, WALK)


def test_a_joint_that_moves_has_position_channels_and_no_offset(tmp_path):
    positions = WALK.positions.copy()
    positions[:, SKELETON.index(NAMES["head"]), 2] += np.linspace(0, 0.1, len(WALK))
    write_bvh(SKELETON, nodding := Motion(positions, WALK.rotations, 30), path := tmp_path / "a.bvh")
    assert {joint.name: list(joint.offset) for joint in with_positions(path)} == {
        NAMES["hips"]: [0, 0, 0],
        NAMES["head"]: [0, 0, 0],
    }
    assert_plays(path, SKELETON, nodding)


def test_several_roots_get_one_above_them(tmp_path):
    parents = SKELETON.parents.copy()
    parents[SKELETON.index(NAMES["foot.L"])] = -1
    write_bvh(loose := replace(SKELETON, parents=parents), WALK, path := tmp_path / "a.bvh")
    assert path.read_text().count("ROOT") == 1
    assert_plays(path, loose, WALK)


def test_names_are_single_words_and_stay_distinct(tmp_path):
    write_bvh(replace(SKELETON, names=("a b", "a_b", "{c}", *SKELETON.names[3:])), WALK, path := tmp_path / "a.bvh")
    names = re.findall(r"(?:ROOT|JOINT) (.*)", path.read_text())
    assert len(set(names)) == len(SKELETON) and not re.search(r"[\s{}]", "".join(names))


@pytest.mark.parametrize("fps", [30000 / 1001, 60000 / 1001, 12.5])
def test_the_rate_is_exact(tmp_path, fps):
    write_bvh(SKELETON, replace(WALK, fps=fps), path := tmp_path / "a.bvh")
    assert load_clip(path).motion.fps == pytest.approx(fps, rel=1e-12)
