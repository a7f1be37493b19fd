"""A figure inherits bones from the one that it came from. They must be those that it would evaluate itself."""

import numpy as np
import pytest

from rigspace.demo import clips
from rigspace.demo.mannequins import SHORT_WIDE, TALL_THIN, mannequin
from rigspace.inversion.rules import invert
from rigspace.rig_template.displacement import displace
from rigspace.rig_template.figure import Figure, figure_of
from rigspace.rig_template.fit import fit_rig
from rigspace.rig_template.limbs import Reach
from rigspace.rig_template.pose import pose_of

MOVES = [
    "hips.move",
    "hips",
    "spine",
    "neck",
    "shoulder.L",
    "elbow.R",
    "elbow.L.bend",
    "hand.R",
    "knee.L",
    "knee.R.bend",
]


@pytest.fixture(params=[SHORT_WIDE, TALL_THIN], ids=lambda build: build.name)
def figure(request):
    """With every bone and its matrices evaluated, so that there is all to inherit."""
    motion = clips.walk(request.param)
    rig = fit_rig(mannequin(request.param), motion)
    figure = figure_of(rig, invert(pose_of(rig, motion), motion.fps))
    for bone in figure.with_digits().turns:
        figure.pose.matrices(bone)
    return figure


def random_moves(figure, names, random):
    return {name: random.normal(0, 0.1, (len(figure.turns), 1 if name.endswith("bend") else 3)) for name in names}


def assert_as_if_new(figure):
    inherited, new = figure.with_digits(), Figure(figure.rig, figure.turns, figure.reaches).with_digits()
    assert inherited.turns.keys() == new.turns.keys()
    for bone in new.turns:
        assert np.abs(inherited.matrices(bone) - new.matrices(bone)).max() < 1e-12


@pytest.mark.parametrize("name", MOVES)
def test_one_displacement_leaves_no_bone_behind(figure, name):
    moved = displace(figure, random_moves(figure, [name], np.random.default_rng(0)))
    assert_as_if_new(moved)
    assert any(np.abs(moved.pose.matrices(bone) - figure.pose.matrices(bone)).max() > 0.01 for bone in moved.pose.turns)
    assert_as_if_new(figure)


def test_nor_does_a_run_of_them(figure):
    random = np.random.default_rng(1)
    for _ in range(12):
        figure = displace(figure, random_moves(figure, random.choice(MOVES, 2, replace=False).tolist(), random))
        assert_as_if_new(figure)


def test_a_limb_that_is_solved_anew_takes_its_digits_along(figure):
    assert_as_if_new(
        figure.reaching({name: Reach(each.frame, each.bend + 0.3) for name, each in figure.reaches.items()})
    )


def test_some_frames_of_a_figure_are_those_frames(figure):
    for frames in (np.array([0, 3, 7]), np.array([1, 3, 7])):
        some = figure.on_frames(frames)
        assert_as_if_new(some)
        assert np.array_equal(some.turns.positions["hips"], figure.turns.positions["hips"][frames])


def test_a_bone_that_does_not_move_is_not_evaluated_again(figure):
    moved = displace(figure, random_moves(figure, ["elbow.L"], np.random.default_rng(2)))
    for bone in (figure.rig.roles.head, figure.rig.roles.legs[0].end):
        assert moved.pose.matrices(bone) is figure.pose.matrices(bone)
