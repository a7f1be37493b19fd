"""How a person who stands gets lower or farther: by bowing as the knees bend, with the weight over the feet."""

from collections.abc import Iterator

import numpy as np

from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, X, Z, cross, dot, ramp, reject, unit
from ....rig_template.pose import Pose
from ....solver.displacement import DisplacedState, gradient
from ....solver.freedoms import MOVE_HIPS, TURN_HIPS, TURN_NECK, TURN_SPINE
from ....solver.residuals import EACH_AXIS, Residual

# Each is a stiffness and the most force.
IN_BALANCE, BOWING, LOOKING_ON = (150.0, 20.0), (40.0, 12.0), (30.0, 10.0)
BOW_FOR_A_CROUCH = 2.4  # radians for a leg length by which the hips go down
WEIGHT_AT_NECK = 0.35  # the body's weight, as if it lay at the neck and the hips
HEAD_WITH_TRUNK = 0.5  # the share of a bow by which the head looks down
STANDING_TRUNK = (0.3, 0.7)  # cosines between the trunk and the vertical


def keep_poised(state: DisplacedState, meant: Pose, on_feet: Floats) -> Iterator[Residual]:
    """Against the pose that was `meant`. `on_feet` is (K,) 0 to 1: nothing else carries the body."""
    rig, pose = state.rig, state.pose
    hips, trunk, upright = rig.roles.hips, _trunk(pose), _trunk(meant)
    standing = on_feet * ramp(unit(upright)[:, 2], *STANDING_TRUNK)

    level, sinking = EACH_AXIS[:2], pose.positions[hips] - meant.positions[hips]
    weight = sinking + WEIGHT_AT_NECK * (trunk - upright)
    of_neck = gradient(state, rig.roles.chest, pose.positions[hips] + trunk, WEIGHT_AT_NECK * level)
    yield Residual(weight.T[:2], of_neck | {MOVE_HIPS: level}, IN_BALANCE[0] * standing / rig.size**2, IN_BALANCE[1])

    bow, side = _bow(pose, meant)
    lacking = bow + BOW_FOR_A_CROUCH * np.minimum(sinking[:, 2], 0)
    slopes = {TURN_HIPS: side, TURN_SPINE: side / 2, MOVE_HIPS: BOW_FOR_A_CROUCH * (sinking[:, 2:] < 0) * Z}
    yield Residual(np.minimum(lacking, 0), slopes, BOWING[0] * standing * (lacking < 0.02), BOWING[1])

    wanted = quat.multiply(nod_of(pose, meant), meant.turns[rig.roles.head])
    turn = quat.to_rotvec(quat.multiply(pose.turns[rig.roles.head], quat.inverse(wanted)))
    with_trunk = EACH_AXIS - HEAD_WITH_TRUNK * side.T[..., None] * side * (bow > 0)[:, None]
    slopes = {TURN_HIPS: with_trunk, TURN_SPINE: (EACH_AXIS + with_trunk) / 2, TURN_NECK: EACH_AXIS}
    yield Residual(turn.T, slopes, np.full(len(turn), LOOKING_ON[0]), LOOKING_ON[1])


def nod_of(pose: Pose, meant: Pose) -> Floats:
    """(F, 4) by which the head is to look down, as the trunk has bowed."""
    bow, side = _bow(pose, meant)
    return quat.from_rotvec(side * (HEAD_WITH_TRUNK * np.maximum(bow, 0))[:, None])


def _bow(pose: Pose, meant: Pose) -> tuple[Floats, Floats]:
    """(F,) how far forward the trunk has turned, and about which level (F, 3) axis."""
    side = unit(reject(quat.rotate(meant.frame(meant.rig.roles.hips), X), Z))
    trunk, upright = _trunk(pose), _trunk(meant)
    return np.arctan2(dot(cross(upright, trunk), side), dot(upright, trunk)), side


def _trunk(pose: Pose) -> Floats:
    roles = pose.rig.roles
    return pose.positions[(*roles.neck, roles.head)[0]] - pose.positions[roles.hips]
