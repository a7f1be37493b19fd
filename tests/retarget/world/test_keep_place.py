"""A take that keeps its place in the world."""

import numpy as np
import pytest

from rigspace.demo import clips
from rigspace.demo.builds import AVERAGE
from rigspace.demo.mannequins import mannequin
from rigspace.demo.world import GIANT, sized
from rigspace.geometry import quaternions as quat
from rigspace.geometry.vectors import Z
from rigspace.retarget import Options, retarget

from support.measures import part, placed
from support.worlds import feet_of

KEEP, WALK = Options(keep_place=True, body=False), clips.walk(AVERAGE, cycles=2)[:45]
SMALLER = sized("Smaller", 0.8)


def footprints(character, build, motion):
    return feet_of(character, build, motion)[[0, 1, 0], [6, 21, 36]].mean(1)


@pytest.mark.parametrize("build", [SMALLER, GIANT], ids=lambda build: build.name)
def test_footprints_stay_wherever_the_two_stand(build):
    source, walk = placed(mannequin(AVERAGE), WALK, quat.about(Z, 1.0), shift=(4, 2, 0))
    target, _ = placed(mannequin(build), turn=quat.about(Z, -2.0), shift=(-1, 0, 0))
    result = retarget(source, walk, target, KEEP)
    assert np.abs(footprints(target, build, result.motion) - footprints(source, AVERAGE, walk))[:, :2].max() < 0.015
    assert np.abs(feet_of(target, build, result.motion)[..., 2].min((0, 2))).max() < 0.01
    assert not result.warnings


def test_a_take_in_another_unit_and_on_another_storey_is_met():
    source, walk = placed(mannequin(AVERAGE), WALK, scale=100, shift=(0, 0, 300))
    result = retarget(source, walk, mannequin(SMALLER), KEEP)
    wanted = footprints(source, AVERAGE, walk) / 100
    assert np.abs(footprints(mannequin(SMALLER), SMALLER, result.motion) - wanted).max() < 0.02
    assert "scaled by 0.01" in result.warnings[0]


def test_a_smaller_body_hangs_from_the_same_bar():
    hang = clips.hang(AVERAGE, 10)[:20]
    motion = retarget(mannequin(AVERAGE), hang, mannequin(SMALLER), KEEP).motion
    hands = [
        part(mannequin(build), build, each, "hand.L").mean(1) for build, each in ((AVERAGE, hang), (SMALLER, motion))
    ]
    assert np.linalg.norm(hands[0] - hands[1], axis=-1).max() < 0.025


def test_a_stride_that_is_too_long_is_said_and_flagged():
    result = retarget(mannequin(AVERAGE), WALK, mannequin(sized("Toddler", 0.4)), KEEP)
    assert "too short for the stride" in result.warnings[0] and result.report()["off_mark"].flagged
    assert not result.report()["jolt"].flagged
