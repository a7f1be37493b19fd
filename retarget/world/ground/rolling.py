"""How a foot rolls on a ground: more where its leg is too short, less where that has no room, and over an edge."""

from dataclasses import replace

import numpy as np

from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.vectors import Bools, Floats, X, Y, Z, length, ramp, unit
from ....rig_template.controls import Controls
from ....rig_template.evaluate import limb_root
from ....rig_template.limbs import end_frame
from ....rig_template.rig import RigLimb
from ....rig_template.state import RigState
from ..carrying import joint_at
from .terrain import Terrain

STEEPEST_HEEL, HEEL_SECONDS = np.radians(60), 0.06
HEEL_SHARE = 0.7  # of what a leg is too short by: the rest is left to the hips
FOLDED_LEG = 0.7  # of its length: a leg is not folded more, unless the clip has it so
FLATTENINGS = np.linspace(0, 1, 9)
IN_THE_AIR = 0.1  # leg lengths of air under a part of the sole that cannot be rolled on
ON_AN_EDGE = 0.005  # leg lengths by which that has moved it
SOLE_STATIONS = 24


def heel_lifts(state: RigState, leg: RigLimb, goal: Controls, longest: Floats, down: Floats, fps: float) -> Floats:
    """(F, 2) the roll of a foot that goes up on its ball where the leg is too short for it."""
    root, roll = limb_root(state.trunk, leg), goal.scalars[leg.foot_roll]
    trial = np.array([STEEPEST_HEEL / 2, 0])
    spans = [
        length(joint_at(leg, goal | Controls(scalars={leg.foot_roll: each})) - root) for each in (roll, roll + trial)
    ]
    gain = (spans[0] - spans[1]) / trial[0]
    wanted = HEEL_SHARE * np.maximum(spans[0] - longest, 0) / np.maximum(gain, 0.1) * ramp(gain, 0.06, 0.12) * down
    lift = _in_good_time(np.minimum(wanted, STEEPEST_HEEL), fps)
    room = np.maximum(STEEPEST_HEEL - roll[:, 0], 1e-6)
    return roll + (room * np.tanh(lift / room))[:, None] * [1, 0]


def with_heel_down(
    state: RigState, leg: RigLimb, goal: Controls, normals: Floats, free: Floats, fps: float
) -> Controls:
    """On the way down, a long foot that tips as it does on a flat floor would take its ankle up to the hip.

    It tips less over the ground with these (F, 3) `normals`, as far as it is (F,) `free` to.
    """
    root = limb_root(state.trunk, leg)
    least = np.minimum(length(state.reaches[leg.control].joints(leg)[1]), FOLDED_LEG * sum(leg.lengths))
    spans = [length(joint_at(leg, _flattened(leg, goal, normals, share + 0 * free)) - root) for share in FLATTENINGS]
    gains, lacks = np.diff(spans, axis=0), least - np.array(spans[:-1])
    shares = np.where(gains > 0, np.clip(lacks / np.maximum(gains, 1e-9), 0, 1), 0).mean(0)
    return _flattened(leg, goal, normals, _in_good_time(shares * free, fps)) if shares.any() else goal


def _flattened(leg: RigLimb, goal: Controls, normals: Floats, shares: Floats) -> Controls:
    """With (F,) shares of the heel's lift taken out. The ball stays where it is."""
    assert leg.sole
    place, turn, roll = goal.positions[leg.control], goal.rotations[leg.control], goal.scalars[leg.foot_roll]
    up = quat.unrotate(turn, normals)
    flatter = quat.multiply(turn, quat.about(X, -shares * np.maximum(np.arctan2(up[:, 1], up[:, 2]), 0)))
    return goal | Controls(
        {leg.control: place + quat.rotate(turn, leg.sole.ball) - quat.rotate(flatter, leg.sole.ball)},
        {leg.control: flatter},
        {leg.foot_roll: roll - (shares * np.maximum(roll[:, 0], 0))[:, None] * [1, 0]},
    )


def hinged_on_edges(
    terrain: Terrain, leg: RigLimb, sole: Floats, goal: Controls, standing: Bools, fps: float
) -> RigLimb:
    """A foot that is longer than its tread rolls about the tread's edge, and not about a ball or a heel in the air.

    So the leg that is returned has (F, 3) hinges. `sole` has (S, 3) points that cover it.
    """
    assert leg.sole
    place, turn = goal.positions[leg.control], goal.rotations[leg.control]
    stations = np.linspace(sole[:, 1].min(), sole[:, 1].max(), SOLE_STATIONS)
    grid = np.unique(sole[:, 0])[:, None, None] * X + stations[:, None] * Y
    points = place[standing, None, None] + quat.rotate(turn[standing, None, None], grid)
    borne = (terrain.gaps(points, IN_THE_AIR) < IN_THE_AIR).any(1)
    is_known = standing.copy()
    is_known[standing] = borne.any(1) & (quat.rotate(turn[standing], Z)[:, 2] > np.cos(STEEPEST_HEEL))
    if not is_known.any():
        return leg
    borne, frames = borne[is_known[standing]], np.arange(len(place))
    front, rear = (
        curves.smooth(np.interp(frames, frames[is_known], each), HEEL_SECONDS, fps)
        for each in (stations[borne.argmax(1)], stations[-1 - borne[:, ::-1].argmax(1)])
    )
    ball = leg.sole.ball + np.maximum(front - leg.sole.ball[1], 0)[:, None] * Y
    heel = leg.sole.heel + np.minimum(rear - leg.sole.heel[1], 0)[:, None] * Y
    return replace(leg, sole=replace(leg.sole, ball=ball, heel=heel))


def about_own_hinges(leg: RigLimb, hinged: RigLimb, goal: Controls, normals: Floats) -> tuple[Controls, Floats]:
    """The controls that put the `leg` where these put the `hinged` one, and the (F, 3) normals at its contact.

    On an edge, that is the sole's.
    """
    shift = joint_at(hinged, goal) - joint_at(leg, goal)
    on_edge = ramp(length(shift), 0, ON_AN_EDGE)[:, None]
    moved = goal | Controls({leg.control: goal.positions[leg.control] + shift})
    return moved, unit(normals + on_edge * (quat.rotate(end_frame(leg, goal), Z) - normals))


def _in_good_time(values: Floats, fps: float) -> Floats:
    return curves.smooth(curves.widen(values, HEEL_SECONDS, fps), HEEL_SECONDS, fps)
