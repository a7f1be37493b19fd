"""Where the target leans: with its back, a hand or a forearm."""

import numpy as np

from ....geometry.vectors import Floats, Z, dot
from ....rig_template.parts import Part
from ..ground.terrain import Terrain
from .resting import SEAT_NEARBY, Resting, RestSetting, hips_of, nearest_of, rest_weights, skin_of
from .rests import Rest

TOP_NEARBY = 0.35  # body sizes: how far an arm moves to a counter or a rail


def plan_leaning(rest: Rest, setting: RestSetting) -> Resting:
    """The part stays on a plane, which is a wall or a top of the ground if one is near. The body steps up to a wall."""
    source, source_patches, pose, patches, route, base, fps = setting
    frames, part, press = rest.frames, rest.part, np.append(rest.way, 0 if rest.way.any() else -1)
    skin, within = skin_of(pose, patches, part), nearest_of(frames, len(pose))
    reach = dot(skin + base, press).max(0)
    plane = own = float(np.median(reach[frames]))
    if route.keeps_place:
        taken = dot(skin_of(source, source_patches, part), press).max(0)
        plane = route.stretch * float(np.median(taken[frames])) + route.floor * press[2]
    gap, middle = 0.0, (frames.start + frames.stop) // 2
    if route.ground:
        chest = pose.positions[pose.rig.roles.chest][middle] + base[middle]
        touching = skin[:, middle] + base[middle] + (plane - reach[middle]) * press
        gap = _gap_to(route.ground, touching, chest, press, pose.rig.size)
    held, near = rest_weights(hips_of(source) / source.rig.size, frames, fps)
    scoot, limits = gap * press * (1 - Z), np.full(skin.shape[:2], plane + gap)
    if part is Part.BACK:  # the hips are about half way from the feet
        shift = base + scoot + (plane - own) / 2 * press
        return Resting(rest, held, near, shift, np.zeros(shift.shape), limits, press, scoot[:2])
    joint = pose.positions[pose.rig.joint_of[part]] + base
    still = joint[frames].mean(0) - joint
    move = still + (plane + gap - reach - dot(still, press))[:, None] * press
    return Resting(
        rest, held, near, base + scoot, joint + near[:, None] * move[within], limits, press, scoot[:2], bool(gap)
    )


def _gap_to(ground: Terrain, skin: Floats, chest: Floats, press: Floats, size: float) -> float:
    """How far (P, 3) skin has to go that way to meet a wall or a top. It is 0 if none is near."""
    if press[2]:
        gap = float(ground.gaps(skin, TOP_NEARBY * size).min())
        return gap if gap < TOP_NEARBY * size else 0.0
    point, reach = skin[dot(skin, press).argmax()], SEAT_NEARBY * size
    start = point - dot(point - chest, press) * press
    [[depth]], [[normal]] = ground.walls.behind(
        start[None, None], (point + reach * press)[None, None], start[None, [2, 2]]
    )
    return float(reach + depth / (normal @ press)) if depth else 0.0
