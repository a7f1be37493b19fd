"""A body that lies, kneels or crawls: it is tilted as a whole, so as to go along the ground."""

from typing import NamedTuple

import numpy as np

from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, Ints, Z, ramp, unit
from ....rig_template.parts import FEET, HANDS
from ....rig_template.patches import Patches
from ....rig_template.pose import Pose
from ....rig_template.state import RigState
from ...contacts.detection import ON_FLOOR
from ...timeline.shots import main_joints
from ..solids.intrusions import Solids
from .levels import HIGHEST_STEP
from .terrain import Terrain, tilt_of

LYING_SECONDS = 0.25
LYING_TRUNK = (0.8, 0.5)  # the height of the head over the hips, as a share of their distance
BODY_STATIONS = 12  # from the hips to either end of the body, at which the ground is looked up


class Attitude(NamedTuple):
    """How a body is carried, over F frames."""

    shift: Floats  # (F, 3) of its hips
    trunk: Floats = quat.IDENTITY  # (F, 4) the tilt of its trunk and its arms
    legs: Floats = quat.IDENTITY


def lying_shares(pose: Pose, patches: Patches, level: Floats, fps: float) -> Floats:
    """(F,) from 0 to 1: more than its feet bear it on a floor at that level."""
    rig, shares = pose.rig, np.zeros(len(pose))
    for region, patch in patches.items():
        if region.part and region.part not in FEET:
            limits = ON_FLOOR if region.part in HANDS else rig.tolerances.lying_height
            low = ramp((patch.height(pose, level + limits[0] * rig.size) - level) / rig.size, *limits)
            shares = np.maximum(shares, low * _is_level(pose) if region.part in HANDS else low)
    return curves.smooth(curves.bridge(shares, 4 * LYING_SECONDS, fps), LYING_SECONDS, fps)


def _is_level(pose: Pose) -> Floats:
    """(F,) from 0 to 1, of its trunk."""
    roles = pose.rig.roles
    return ramp(np.abs(unit(pose.positions[roles.head] - pose.positions[roles.hips])[:, 2]), *LYING_TRUNK)


def heading_of(pose: Pose) -> Floats:
    """(F, 2) from its feet to its head."""
    roles = pose.rig.roles
    ankles = np.mean([pose.positions[leg.end] for leg in roles.legs], 0)
    return unit((pose.positions[roles.head] - ankles)[:, :2] - [0, 1e-9])


def along_ground(
    terrain: Terrain, state: RigState, shift: Floats, levels: Floats, lying: Floats, fps: float
) -> Attitude:
    """`levels` are the (2, F) heights of its flat floor and of the ground under it.

    The trunk and the legs each take the slope that is under them, so the body folds over the top of a stair.
    """
    pose, hips, size = state.pose, state.fk.positions["hips"], state.rig.size
    offsets = (main_joints(pose) * size - hips[:, None])[..., :2]
    ahead = unit(curves.smooth(heading_of(pose), LYING_SECONDS, fps))
    axes = np.stack([ahead, ahead[:, ::-1] * [-1, 1]], 1)
    spans = np.einsum("fja,fba->fjb", offsets, axes)
    low, high = (curves.smooth(each, LYING_SECONDS, fps) for each in (spans.min(1), spans.max(1)))

    rows, heights = [], []
    for end in (low[:, :1], high[:, :1]):
        last = np.tile(levels[1][:, None], 3)
        for share in np.linspace(0, 1, BODY_STATIONS):
            along, aside = np.broadcast_arrays(share * end, np.linspace(low[:, 1], high[:, 1], 3, axis=1))
            places = (hips + shift)[:, None, :2] + along[..., None] * axes[:, :1] + aside[..., None] * axes[:, 1:]
            tops = terrain.top(places, last + HIGHEST_STEP * size)
            last = np.where(tops > last - HIGHEST_STEP * size, tops, last)  # a pit is bridged
            rows.append(np.stack([np.ones(along.shape), aside, along, np.maximum(along, 0)], -1))
            heights.append(last - levels[1][:, None])
    terms, rises = np.concatenate(rows, 1), np.concatenate(heights, 1)
    normal = np.einsum("fsi,fsj->fij", terms, terms) + np.diag([1e-6, 1e-2, 1e-2, 0.1])
    fit = np.linalg.solve(normal, np.einsum("fsi,fs->fi", terms, rises)[..., None])[..., 0]
    under_legs = fit[:, 1:2] * axes[:, 1] + fit[:, 2:3] * ahead
    under_trunk = (under_legs + fit[:, 3:] * ahead) * _is_level(pose)[:, None]
    height, *slopes = (
        curves.smooth(each, LYING_SECONDS, fps) * lying[:, None] for each in (fit[:, :1], under_trunk, under_legs)
    )
    over_floor = (hips[:, 2] - levels[0])[:, None] * Z
    lift = height + (levels[1] - levels[0] - shift[:, 2])[:, None] * lying[:, None]
    turned = quat.rotate(tilt_of(np.mean(slopes, 0)), over_floor) - over_floor
    return Attitude(shift + lift * Z + turned, *map(tilt_of, slopes))


def trunk_lift(solids: Solids, state: RigState, keys: Ints, lying: Floats, fps: float) -> Floats:
    """(F,) that takes the trunk out of the edges that stand over the ground's mean slope."""
    pose, size, roles = state.on_frames(keys).pose, state.rig.size, state.rig.roles
    trunk = [patch for bone, patch in solids.patches.items() if bone in (roles.hips, *roles.spine)]
    skin = np.concatenate([patch.coordinates(pose) for patch in trunk]).swapaxes(1, 2)
    depths = np.maximum(-solids.volume.terrains[0].gaps(skin, HIGHEST_STEP / 2 * size).min(0), 0)
    depths = np.interp(np.arange(len(state)), keys, depths) * lying
    return curves.smooth(curves.widen(depths, LYING_SECONDS, fps), LYING_SECONDS, fps)
