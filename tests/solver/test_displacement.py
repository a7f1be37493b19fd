"""A rig state inherits bones from the one that it came from. They must be those that it would evaluate itself."""

import numpy as np
import pytest

from rigspace.demo import clips
from rigspace.demo.builds import AVERAGE, SHORT_WIDE, TALL_THIN
from rigspace.demo.mannequins import mannequin
from rigspace.inversion.rules import invert
from rigspace.rig_template.fit import fit_rig
from rigspace.rig_template.limbs import Reach
from rigspace.rig_template.pose import pose_of
from rigspace.rig_template.state import RigState, state_of
from rigspace.solver.displacement import displace, gradient
from rigspace.solver.freedoms import TRUNK_DOFS, Dof, turn_of

MOVES = [
    *sorted(TRUNK_DOFS),
    *map(turn_of, ("shoulder.L", "elbow.R", "hand.R", "knee.L")),
    Dof("bend", "elbow.L"),
    Dof("bend", "knee.R"),
]


@pytest.fixture(params=[SHORT_WIDE, TALL_THIN], ids=lambda build: build.name)
def state(request):
    """With every bone and its matrices evaluated, so that there is all to inherit."""
    motion = clips.walk(request.param)
    rig = fit_rig(mannequin(request.param), motion)
    state = state_of(rig, invert(pose_of(rig, motion), motion.fps))
    for bone in state.with_digits().turns:
        state.pose.matrices(bone)
    return state


def random_moves(state, dofs, random):
    return {dof: random.normal(0, 0.1, (len(state), dof.size)) for dof in dofs}


def assert_as_if_new(state):
    inherited, new = state.with_digits(), RigState(state.rig, state.fk, state.reaches).with_digits()
    assert inherited.turns.keys() == new.turns.keys()
    for bone in new.turns:
        assert np.abs(inherited.matrices(bone) - new.matrices(bone)).max() < 1e-12


@pytest.mark.parametrize("dof", MOVES, ids=" ".join)
def test_one_displacement_leaves_no_bone_behind(state, dof):
    moved = displace(state, random_moves(state, [dof], np.random.default_rng(0)))
    assert_as_if_new(moved)
    assert any(np.abs(moved.pose.matrices(bone) - state.pose.matrices(bone)).max() > 0.01 for bone in moved.pose.turns)
    assert_as_if_new(state)


def test_nor_does_a_run_of_them(state):
    random = np.random.default_rng(1)
    for _ in range(12):
        state = displace(
            state, random_moves(state, [MOVES[i] for i in random.choice(len(MOVES), 2, replace=False)], random)
        )
        assert_as_if_new(state)


def test_a_limb_that_is_solved_anew_takes_its_digits_along(state):
    assert_as_if_new(
        state.with_reaches({dof: Reach(each.frame, each.bend + 0.3) for dof, each in state.reaches.items()})
    )


def test_some_frames_of_a_state_are_those_frames(state):
    for frames in (np.array([0, 3, 7]), np.array([1, 3, 7])):
        some = state.on_frames(frames)
        assert_as_if_new(some)
        assert np.array_equal(some.fk.positions["hips"], state.fk.positions["hips"][frames])


def test_a_bone_that_does_not_move_is_not_evaluated_again(state):
    moved = displace(state, random_moves(state, [turn_of("elbow.L")], np.random.default_rng(2)))
    for bone in (state.rig.roles.head, state.rig.roles.legs[0].end):
        assert moved.pose.matrices(bone) is state.pose.matrices(bone)


@pytest.mark.parametrize("dof", [*MOVES, turn_of("elbow.L"), turn_of("hand.L")], ids=" ".join)
def test_gradients_match_finite_differences(dof):
    motion = clips.clap(AVERAGE)
    rig = fit_rig(mannequin(AVERAGE), motion)
    state, arm = state_of(rig, invert(pose_of(rig, motion), motion.fps)[20:21]), rig.roles.arms[0]
    change = 1e-5 * np.array([[0.3, -0.5, 0.8]])[:, : dof.size]
    unmoved, moved = displace(state, {}), displace(state, {dof: change})
    for bone in (arm.upper, arm.end, rig.roles.head):
        point = rig.rest[bone] + 0.05
        start, direction = state.pose.carry(bone, point), np.array([0.6, 0.0, 0.8])
        slope = gradient(unmoved, bone, start, direction).get(dof, 0)
        travelled = (moved.pose.carry(bone, point) - start) @ direction
        assert (slope * change).sum() == pytest.approx(travelled[0], abs=5e-7)
