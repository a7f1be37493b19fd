"""Where the target sits."""

import numpy as np

from ....geometry import curves
from ....geometry.vectors import Floats, Z, dot
from ....rig_template.parts import Part
from ....rig_template.patches import Patches
from ....rig_template.pose import Pose
from .resting import HOLD_SECONDS, SEAT_NEARBY, Resting, RestSetting, hips_of, nearest_of, rest_weights, skin_of
from .rests import Rest
from .surfaces import ON_THE_SEAT, nearest_seat, rearmost, seat_extent, seat_facing, tops_under

UNDER_PELVIS = 0.35  # of the thigh's length, where nothing tells how deep the seat is
MOST_ASKEW = np.radians(40)


def plan_sitting(rest: Rest, setting: RestSetting) -> Resting:
    source, source_patches, pose, patches, route, base, fps = setting
    frames, way, rig = rest.frames, np.append(rest.way, 0), pose.rig
    hips, skin, thigh = hips_of(pose), skin_of(pose, patches, Part.SEAT), rig.legs[0].lengths[0]
    own = _as_the_source(hips, hips_of(source), frames) + base[frames].mean(0)
    middle, floor = own[frames].mean(0), float(np.median(route.level[frames]))
    lowest = _lowest(pose, patches, way)
    if route.seat_height:
        heights = np.full(len(pose), floor + route.seat_height)
    else:  # the unseen seat may give, or the source may slide off it
        heights = curves.smooth(_lowest(source, source_patches, way), HOLD_SECONDS, fps)
        usual = np.median(heights[frames])
        meant = route.floor + route.stretch * usual if route.keeps_place else np.median((lowest + base[:, 2])[frames])
        heights += meant - usual

    ahead = dot(skin - hips, way)
    terrain = route.seat or (None if route.seat_height else route.ground)
    found = nearest_seat(terrain, middle[:2], floor, rig.size, SEAT_NEARBY * rig.size) if terrain else None
    if found is not None and not route.seat and abs(found[2] - heights[frames].mean()) > SEAT_NEARBY * rig.size:
        found = None  # the source sits far over this part of the ground
    scoot, limits = np.zeros(3), np.where(ahead < UNDER_PELVIS * thigh, -heights, np.inf)
    facing = seat_facing(route.seat, found, rig.size) if route.seat and found is not None else None
    is_askew = facing is not None and bool(facing @ rest.way < np.cos(MOST_ASKEW))
    if terrain and found is not None:
        extent, height = seat_extent(terrain, found, rest.way, rig.size), float(found[2])
        hips_height = height - floor + float(np.median((hips[:, 2] - lowest)[frames]))
        forwards = rearmost(extent, rig, hips_height, -ahead[:, frames].min())
        if route.keeps_place:
            forwards = max(forwards, min(float(dot(middle - found, way)), extent.front - 2 * ON_THE_SEAT[1] * thigh))
        scoot = (found + forwards * way + extent.sideways * np.cross(Z, way) - middle) * [1, 1, 0]
        tops = tops_under(terrain, skin[:, frames] + (own + scoot - hips)[frames], height, rig.size)
        on_it = np.isfinite(tops)
        limits[:, frames] = np.where(on_it.any(0), np.where(on_it, -tops, np.inf), -height)

    shift = own + scoot - hips
    shift[:, 2] = curves.smooth(-(limits + skin[..., 2]).min(0)[nearest_of(frames, len(pose))], HOLD_SECONDS, fps)
    shift, limits = shift[nearest_of(frames, len(pose))], limits[:, nearest_of(frames, len(pose))]
    held, near = rest_weights(hips_of(source) / source.rig.size, frames, fps)
    return Resting(
        rest,
        held,
        near,
        shift,
        hips + shift,
        limits,
        -Z,
        scoot[:2],
        is_found=found is not None or not route.seat,
        is_askew=is_askew,
    )


def _as_the_source(hips: Floats, source_hips: Floats, frames: slice) -> Floats:
    """(F, 3) hips that stay where these are on average, and shift about only as the source's do."""
    return source_hips + (hips - source_hips)[frames].mean(0)


def _lowest(pose: Pose, patches: Patches, way: Floats) -> Floats:
    """(F,) the height of the skin under the pelvis."""
    skin = skin_of(pose, patches, Part.SEAT)
    under = dot(skin - hips_of(pose), way) < UNDER_PELVIS * pose.rig.legs[0].lengths[0]
    return np.where(under, skin[..., 2], np.inf).min(0)
