"""Bowing and crouching under what is lower than the head."""

import numpy as np

from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, X, length, ramp, unit
from ....rig_template.parts import Part
from ....rig_template.patches import Patches, Region
from ....rig_template.pose import Pose
from ....rig_template.state import RigState
from ....solver.displacement import displace
from ....solver.freedoms import TURN_HIPS, TURN_NECK, TURN_SPINE
from .terrain import Terrain

# Lengths are in body sizes.
HEAD_ROOM = 0.07
UNDER_THE_HEAD = 0.35  # from its joint, if the trunk is upright: a surface that is lower is nothing to pass under
HEAD_OVER_HIPS = (0.7, 0.95)  # the height of the head over the hips, as a share of their distance
DEEPEST_BOW, BOWED_BY = 0.8, 0.3  # radians; and the lack of room for which it is so deep
DEEPEST_DUCK = 0.35  # leg lengths
DUCK_SECONDS = 0.25


def lack_of_room(pose: Pose, patches: Patches, terrain: Terrain) -> Floats:
    """(F,) how far the head is through a surface; -inf under the open sky."""
    lack, rig = np.full(len(pose), -np.inf), pose.rig
    if patch := patches.get(Region(Part.HEAD)):
        skin = patch.coordinates(pose).transpose(2, 0, 1)
        hips, head = pose.positions[rig.roles.hips], pose.positions[rig.roles.head]
        under = np.minimum(UNDER_THE_HEAD * rig.size, length(head - hips) / 2) * ramp(
            unit(head - hips)[:, 2], *HEAD_OVER_HIPS
        )
        which, heights, _ = terrain.hits(skin.reshape(-1, 3), np.repeat(head[:, 2] - under, skin.shape[1]))
        np.maximum.at(lack, which // skin.shape[1], skin[..., 2].ravel()[which] - heights)
    return lack


def bowing(state: RigState, patches: Patches, terrain: Terrain, standing: Floats, fps: float) -> RigState:
    if not (needs := _needs(state, patches, terrain, standing, fps)).any():
        return state
    turn = (
        DEEPEST_BOW
        * np.minimum(needs / BOWED_BY / state.rig.size, 1)[:, None]
        * quat.rotate(state.fk.rotations["hips"], X)
    )
    return displace(state, {TURN_HIPS: turn / 2, TURN_SPINE: turn / 2, TURN_NECK: -turn / 4})


def ducking(state: RigState, patches: Patches, terrain: Terrain, standing: Floats, fps: float) -> Floats:
    """(F,) how far the hips go down."""
    return np.minimum(_needs(state, patches, terrain, standing, fps), DEEPEST_DUCK)


def _needs(state: RigState, patches: Patches, terrain: Terrain, standing: Floats, fps: float) -> Floats:
    """(F,) smooth, and in good time."""
    lack = np.maximum(lack_of_room(state.pose, patches, terrain) + HEAD_ROOM * state.rig.size, 0)
    return curves.smooth(curves.widen(lack * ramp(standing, 0.5, 1), 2 * DUCK_SECONDS, fps), DUCK_SECONDS, fps)
