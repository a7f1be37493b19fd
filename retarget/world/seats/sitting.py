"""Where the target sits or leans, and the residuals that keep it there."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ....geometry import curves
from ....geometry.vectors import Floats, Ints, Z, dot, length, ramp
from ....rig_template.parts import ELBOWS, HANDS, Part
from ....rig_template.patches import Patches, patches_by_part
from ....rig_template.pose import Pose
from ....solver.displacement import DisplacedState
from ....solver.residuals import EACH_AXIS, Probe, Residual
from ...contacts.holding import FIRM, FIRM_FORCE, RESTING, RESTING_FORCE
from ..ground.terrain import Terrain
from ..route import WorldRoute
from .rests import Rest
from .surfaces import ON_THE_SEAT, nearest_seat, rearmost, seat_extent, seat_facing, tops_under

UNDER_PELVIS = 0.35  # of the thigh's length, where nothing tells how deep the seat is
SITTING_DOWN = 0.45  # body sizes from its seat at which the body starts to make for it
LONGEST_APPROACH, QUICKEST_APPROACH = 1.5, 0.35  # seconds
SEAT_NEARBY = 0.6  # body sizes: how far the body moves to a seat or a wall that it was not led to
TOP_NEARBY = 0.35  # the same, for an arm to a counter or a rail
ON_AN_ELBOW = (1e4, 15.0)  # the stiffness and the most force: less than lifts a foot
MOST_ASKEW = np.radians(40)
HOLD_SECONDS = 0.05


class RestSetting(NamedTuple):
    """What the rests of one window are planned from, over its F frames."""

    source: Pose
    source_patches: Patches
    pose: Pose  # the target's, on its flat floor
    patches: Patches
    route: WorldRoute
    base: Floats  # (F, 3) the shift that the target would have if it rested on nothing
    fps: float


@dataclass(frozen=True, eq=False)
class Resting:
    """One rest of the target's, over all F frames of its window."""

    rest: Rest
    held: Floats  # (F,) 0 to 1
    near: Floats  # (F,) 0 to 1: the body is on its way there, or back
    shift: Floats  # (F, 3) of the hips from their flat floor
    place: Floats  # (F, 3) of the hips' pivot, or of the joint of an arm that leans
    limits: Floats  # (P, F) for each point of the part's skin, how far it may go along `press`; inf if it is free
    press: Floats  # (3,) the way that the skin presses
    scoot: Floats  # (2,) by which it sits elsewhere than the clip would have it, so as to meet the seat or the wall
    is_set: bool = False  # it leans on a part of the ground
    is_found: bool = True  # else a seat was given, and there is none here
    is_askew: bool = False  # its seat faces another way

    def on(self, frames: Ints) -> "Resting":
        return replace(
            self,
            held=self.held[frames],
            near=self.near[frames],
            place=self.place[frames],
            limits=self.limits[:, frames],
        )

    def reached_from(self, shift: Floats) -> Floats:
        """(F, 3) the hips' `shift`, with this rest in it. A body that has to get up onto its seat rises first."""
        change, shares = self.shift - shift, np.tile(self.near[:, None], 3)
        shares[:, 2] = np.where(change[:, 2] > 0, self.near * (2 - self.near), self.near)
        return shift + shares * change

    def gaps(self, skin: Floats) -> Floats:
        """(P, F) of the part's (P, F, 3) skin."""
        return self.limits - dot(skin, self.press)


def skin_of(pose: Pose, patches: Patches, part: Part) -> Floats:
    """(P, F, 3)"""
    own = patches_by_part(patches)[part].values()
    return np.concatenate([patch.coordinates(pose) for patch in own]).swapaxes(1, 2)


def hips_of(pose: Pose) -> Floats:
    return pose.carry(pose.rig.roles.hips, pose.rig.hips_pivot)


def plan_rests(rests: list[Rest], setting: RestSetting) -> list[Resting]:
    return [(_plan_sitting if rest.part is Part.SEAT else _plan_leaning)(rest, setting) for rest in rests]


def _plan_sitting(rest: Rest, setting: RestSetting) -> Resting:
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
    shift[:, 2] = curves.smooth(-(limits + skin[..., 2]).min(0)[_within(frames, len(pose))], HOLD_SECONDS, fps)
    shift, limits = shift[_within(frames, len(pose))], limits[:, _within(frames, len(pose))]
    held, near = _weights(hips_of(source) / source.rig.size, frames, fps)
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


def _plan_leaning(rest: Rest, setting: RestSetting) -> Resting:
    """The part stays on a plane, which is a wall or a top of the ground if one is near. The body steps up to a wall."""
    source, source_patches, pose, patches, route, base, fps = setting
    frames, part, press = rest.frames, rest.part, np.append(rest.way, 0 if rest.way.any() else -1)
    skin, within = skin_of(pose, patches, part), _within(frames, len(pose))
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
    held, near = _weights(hips_of(source) / source.rig.size, frames, fps)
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


def keep_resting(state: DisplacedState, patches: Patches, resting: Resting) -> Iterator[Residual]:
    """A hand that leans is held as a footing."""
    part, keys = resting.rest.part, np.arange(len(state))
    if part in HANDS:
        return
    bone = state.rig.joint_of[part]
    if part in ELBOWS:
        elbow = state.pose.positions[bone]
        firmly = np.asarray(ON_AN_ELBOW[0] * resting.held**4 + RESTING * resting.near**2, float)
        yield Residual((elbow - resting.place).T, Probe(bone, elbow, EACH_AXIS), firmly, ON_AN_ELBOW[1])
        return
    skin = skin_of(state.pose, patches, part)
    gaps = resting.gaps(skin)
    nearest = gaps.argmin(0)
    firmness, force = (FIRM, FIRM_FORCE) if part is Part.SEAT else (RESTING, RESTING_FORCE)
    stiffness = firmness * resting.held**4
    yield Residual(gaps[nearest, keys], Probe(bone, skin[nearest, keys], -resting.press), stiffness, force)
    if part is Part.SEAT:
        hips = hips_of(state.pose)
        yield Residual((hips - resting.place).T[:2], Probe(bone, hips, EACH_AXIS[:2]), stiffness, force)


def _as_the_source(hips: Floats, source_hips: Floats, frames: slice) -> Floats:
    """(F, 3) hips that stay where these are on average, and shift about only as the source's do."""
    return source_hips + (hips - source_hips)[frames].mean(0)


def _lowest(pose: Pose, patches: Patches, way: Floats) -> Floats:
    """(F,) the height of the skin under the pelvis."""
    skin = skin_of(pose, patches, Part.SEAT)
    under = dot(skin - hips_of(pose), way) < UNDER_PELVIS * pose.rig.legs[0].lengths[0]
    return np.where(under, skin[..., 2], np.inf).min(0)


def held_on(frames: slice, count: int, fps: float) -> Floats:
    """(F,) 1 on these frames, and fading beside them."""
    return ramp(np.abs(np.arange(count) - _within(frames, count)) / fps, 2 * HOLD_SECONDS, 0)


def _within(frames: slice, count: int) -> Ints:
    """(F,) the nearest of these frames."""
    return np.clip(np.arange(count), frames.start, frames.stop - 1)


def _weights(hips: Floats, frames: slice, fps: float) -> tuple[Floats, Floats]:
    """(F,) how firmly it rests, and how far it has got with sitting down or has still to go with getting up."""
    nearest = _within(frames, len(hips))
    seconds = np.abs(np.arange(len(hips)) - nearest) / fps
    away = length(hips - hips[nearest])
    away[frames.stop :] = np.maximum.accumulate(away[frames.stop :])
    away[: frames.start] = np.maximum.accumulate(away[: frames.start][::-1])[::-1]
    near = ramp(away, SITTING_DOWN, 0) * ramp(seconds, LONGEST_APPROACH, LONGEST_APPROACH / 2)
    return held_on(frames, len(hips), fps), np.maximum(near, ramp(seconds, QUICKEST_APPROACH, 0))
