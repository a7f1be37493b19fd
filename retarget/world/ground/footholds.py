"""Choosing where on the ground each foot lands: whole on one surface, and as near as may be to where it would."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ....character import RetargetError
from ....character.wording import advice
from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.vectors import Bools, Floats, Ints, Y, Z, dot, length, ramp, unit
from ....rig_template.evaluate import limb_root
from ....rig_template.patches import Patch, Patches, Region
from ....rig_template.pose import Pose
from ....rig_template.rig import Rig, RigLimb
from ....rig_template.state import RigState
from ....torso_proxy.body import rest_pose
from ..carrying import longest_span
from ..route import WorldRoute
from ..solids.volume import Volume
from ..stances import LimbFooting
from .levels import HIGHEST_CLIMB, HIGHEST_STEP, STEEPEST
from .lying import heading_of
from .terrain import tilt_of

# Lengths are in leg lengths. The costs are beside that of a foot with nothing under it, which is 1.
NUDGES = np.array(
    [(along, 0.0) for along in np.arange(-36, 37) * 0.0125]
    + [(along, aside) for along in np.arange(-4, 5) * 0.08 for aside in (-0.18, -0.09, 0.09, 0.18)]
)
LONG_SOLE = 0.6  # one that is longer may be nudged farther
NO_NUDGE = 36  # the nudge that is none
NUDGE_COST, MARK_NUDGE_COST, ASIDE_COST = 0.25, 1.0, 6.0  # for each squared length
PALM_COST = 2.0  # of a hand or a knee with nothing under it
CRAWL_COST, REACH_COST = 12.0, 600.0  # the same, in body sizes: from where a crawler has it; beyond its reach
STRIDE_COST = 0.5  # the same, for the change from one foot's nudge to the next one's
USUAL_RISE, RISE_COST = 0.3, 3.0  # of a step; and for the square of what is over that
SKIPPING, SKIP_COST = 1.6, 0.3  # a tall step that climbs so many times what the route does has left out a tread
RISER_ROOM, RISER_COSTS = np.array([(0, 1.5), (0.02, 0.04), (0.05, 0.02), (0.1, 0.02)]).T  # before or behind a foot
RISER_BANDS = np.array([0.05, 0.12, 0.2, 0.3, 0.4])  # the heights between which the skin is tried against one
SOLE_GAP = (0.008, 0.04)  # the gap under a point of the sole
DEEPEST_DROP = 0.9  # body sizes under the route: what is lower is the floor beside a bridge, or under an open stair
RUNG_NEARBY = 0.15  # body sizes: a surface this near to a rung's height is that rung
SOLE_RIM, SOLE_HEIGHT = 0.006, 0.05
TALLEST_STEP, BRIEFEST_LEAP = 0.66, 0.25  # up or down, unless the feet are in the air for so many seconds
LEVEL_SOLE = np.cos(np.radians(35))
KNEE_CAP, SHIN_STATIONS = 0.5, 16  # the share of the skin about a knee that is nearest to it; along its shin
STEEPEST_SHIN = np.tan(np.radians(50))
SLIDE_SECONDS = 0.06


class Planes(NamedTuple):
    """What each of C soles would stand on."""

    heights: Floats  # (C,) under its middle; -inf if there is nothing
    slopes: Floats  # (C, 2)
    costs: Floats  # (C,)


@dataclass(frozen=True, eq=False)
class _Choices:
    footing: LimbFooting
    middle: Floats  # (3,) of its sole, in the flat solve
    nudges: Floats  # (C, 2)
    planes: Planes


@dataclass(frozen=True, eq=False)
class Landing:
    """What the footings of one window are landed by."""

    flat: RigState
    carried: RigState  # the same, moved as a whole to about where it belongs
    patches: Patches
    route: WorldRoute
    fps: float

    @cached_property
    def soles(self) -> dict[RigLimb, Floats]:
        return {leg: sole_box(self.flat.rig, leg, self.patches) for leg in self.flat.rig.legs}

    @cached_property
    def pose(self) -> Pose:
        return self.flat.with_digits()

    def crawls(self, footing: LimbFooting) -> bool:
        """Whether it is no step, but the place of a hand or of a crawler's foot."""
        return not footing.limb.sole or self.route.lying[footing.middle] > 0.5

    def is_on_its_sole(self, footing: LimbFooting) -> bool:
        turns = self.flat.fk.rotations[footing.limb.control][footing.frames]
        return bool(footing.limb.sole and not footing.kneels and np.median(quat.rotate(turns, Z)[:, 2]) > LEVEL_SOLE)

    def skin(self, footing: LimbFooting) -> Floats:
        """(P, N, 3) that has to keep out of risers; only its joint, if it has no skin."""
        limb, pose = footing.limb, self.pose[footing.frames]
        if self.is_on_its_sole(footing):
            return _lower_leg(pose, limb, self.patches).swapaxes(1, 2)
        if footing.kneels:
            knee = pose.positions[limb.bones.lower]
            skin = _skin_of(pose, self.patches, Region(limb.pole, "upper"), Region(limb.pole, "lower")).swapaxes(1, 2)
            away = length(skin - knee).mean(1)
            return skin[away <= np.quantile(away, KNEE_CAP)]
        patch = end_patch(self.patches, limb)
        return patch.coordinates(pose).swapaxes(1, 2) if patch else pose.positions[limb.bones.end][None]

    def outline(self, footing: LimbFooting, frames: Ints) -> Floats:
        """(N, S, 3) of what touches the floor, from its front to its back.

        That is the sole, or else a box about the lowest skin, which lies along the body.
        """
        limb, controls, middle = footing.limb, self.flat.controls, footing.middle
        places = controls.positions[limb.control]
        if self.is_on_its_sole(footing):
            return places[frames, None] + quat.rotate(controls.rotations[limb.control][frames, None], self.soles[limb])
        ahead = heading_of(self.pose[middle : middle + 1])[0]
        axes = np.array([[ahead[1], -ahead[0], 0], [*-ahead, 0]])
        skin = self.skin(footing)[:, middle - footing.frames.start] - places[middle]
        lowest = skin[skin[:, 2] < skin[:, 2].min() + SOLE_HEIGHT / 2]
        return places[frames, None] + _box(lowest @ axes.T)[:, :2] @ axes


def land(footings: list[LimbFooting], landing: Landing) -> list[LimbFooting]:
    """The footings, moved and tilted onto the route's ground. Those that are off the ground stay as they are."""
    landed = {each: _slid(each, landing) for each in footings if each.on_ground and each.slides}
    sequences: dict[RigLimb | None, list[_Choices]] = {}  # the steps of both feet are one
    for each in footings:
        if not each.slides and (each.on_ground or each.limb.sole) and (choices := _choices(each, landing)):
            sequences.setdefault(each.limb if landing.crawls(each) else None, []).append(choices)
    levels = landing.route.source_level + landing.route.shift[:, 2]
    for own in sequences.values():
        for choice, number in zip(own, _cheapest(own, levels), strict=True):
            planes, places = choice.planes, landing.flat.controls.positions[choice.footing.limb.control]
            planes = Planes(planes.heights[number], planes.slopes[number], planes.costs[number])
            landed[choice.footing] = _put_on(choice.footing, places, choice.middle, choice.nudges[number], planes)
    footings = [landed.get(each, each) for each in footings]
    _refuse_tall_steps([each for each in footings if each.on_ground and not landing.crawls(each)], landing)
    return footings


def fit_planes(offsets: Floats, heights: Floats) -> Planes:
    """Of soles whose (C, S, 2) points, from their middles, have ground at (C, S) heights, which may be -inf.

    A sole tilts with the ground, or stays level on its highest part, as on a tread that is too short for it.
    """
    found = np.isfinite(heights)
    highest = heights.max(1, keepdims=True)
    below = np.where(found, heights - np.where(found.any(1, keepdims=True), highest, 0), 0)
    rows = np.concatenate([offsets, np.ones((*heights.shape, 1))], -1) * found[..., None]
    normal = np.einsum("csi,csj->cij", rows, rows) + 1e-6 * np.eye(3)
    slopes = np.linalg.solve(normal, np.einsum("csi,cs->ci", rows, below)[..., None])[:, :2, 0]
    slopes *= (STEEPEST / np.maximum(length(slopes), STEEPEST))[:, None]

    def resting(slopes: Floats) -> Planes:
        over = np.where(found, below - dot(offsets, slopes[:, None]), -1.0)
        lift = over.max(1, keepdims=True)
        costs = np.where(found, ramp(lift - over, *SOLE_GAP), 1).mean(1)
        return Planes((highest + lift)[:, 0], slopes, costs)

    tilted, level = resting(slopes), resting(0 * slopes)
    tilts = tilted.costs <= level.costs
    return Planes(*(np.where(tilts, one.T, other.T).T for one, other in zip(tilted, level, strict=True)))


def end_patch(patches: Patches, limb: RigLimb) -> Patch | None:
    """Of a hand or a foot. If that has no skin, the end of the forearm or the shin does for it."""
    return patches.get(Region(limb.control)) or patches.get(Region(None, limb.control))


def sole_box(rig: Rig, leg: RigLimb, patches: Patches) -> Floats:
    """(S, 3) points that cover a sole, in the frame of the foot's control."""
    skin = _lower_leg(rest_pose(rig), leg, patches)[..., 0] - rig.rest[leg.bones.end]
    points = quat.unrotate(rig.frames[leg.bones.end], skin) + leg.joint_from_control
    return _box(points[points[:, 2] < points[:, 2].min() + 2 * SOLE_HEIGHT])


def _box(points: Floats) -> Floats:
    """(S, 3) that cover the shadow of (N, 2 or 3) points, in rows of three."""
    low, high = points.min(0) - SOLE_RIM, points.max(0) + SOLE_RIM
    return np.array([(x, y, 0) for y in np.linspace(low[1], high[1], 7) for x in np.linspace(low[0], high[0], 3)])


def _lower_leg(pose: Pose, leg: RigLimb, patches: Patches) -> Floats:
    """(P, 3, F) the skin of the foot and of the shin's lower half, which may be a boot."""
    return _skin_of(pose, patches, Region(leg.control), Region(None, leg.control))


def _skin_of(pose: Pose, patches: Patches, *regions: Region) -> Floats:
    return np.concatenate([patches[region].coordinates(pose) for region in regions if region in patches])


def _ground_under(footing: LimbFooting, points: Floats, frames: Ints | int, route: WorldRoute, size: float) -> Floats:
    """(N, S) the heights of what it could be on at (N, S, 2) points, on one frame or on one each; or else -inf."""
    assert route.ground
    own, level = footing.level + footing.shift[0, 2], np.reshape(route.level[frames], (-1, 1))
    above, below = HIGHEST_STEP * size, DEEPEST_DROP * size
    if not footing.on_ground:
        level, above, below = np.full(level.shape, own), RUNG_NEARBY * size, RUNG_NEARBY * size
    else:  # a crawler's may be far from where the route is
        level = level + np.reshape(route.lying[frames], (-1, 1)) * (own - level)
    tops = route.ground.top(points, level + above)
    if footing.on_ground and (lost := np.isinf(tops).all(1, keepdims=True)).any():
        tops = np.where(lost, route.ground.top(points, level + HIGHEST_CLIMB * size), tops)
    return np.where(tops > level - below, tops, -np.inf)


def _choices(footing: LimbFooting, landing: Landing) -> _Choices | None:
    frames, route, rig = footing.frames, landing.route, landing.flat.rig
    inset = (frames.stop - frames.start) // 6
    outlines = landing.outline(footing, np.array([frames.start + inset, frames.stop - 1 - inset]))
    middle = np.append(outlines.mean((0, 1))[:2], footing.level)
    toes, heel = outlines[:, :3].mean((0, 1))[:2], outlines[:, -3:].mean((0, 1))[:2]
    ahead = unit(toes - heel) if length(toes - heel) > 0 else -Y[:2]
    nudges = NUDGES[:, :1] * ahead * max(length(toes - heel) / LONG_SOLE, 1) + NUDGES[:, 1:] * [-ahead[1], ahead[0]]
    pivots = length(outlines[1] - outlines[0]).max() > 2 * SOLE_RIM
    sole = (outlines.reshape(-1, 3) if pivots else outlines.mean(0))[:, :2]
    offsets = sole - middle[:2]
    middles = middle[:2] + footing.shift[0, :2] + nudges
    points = middles[:, None] + offsets

    heights = _ground_under(footing, points, footing.middle, route, rig.size)
    planes = fit_planes(np.broadcast_to(offsets, points.shape), heights)
    found = np.isfinite(planes.heights)
    if not (found.any() if footing.on_ground else found[NO_NUDGE]):
        if footing.on_ground:
            _refuse_if_it_matters(route, rig, middle[None, :2] + footing.shift[0, :2], np.array([footing.middle]))
        return None

    planes, nudges, middles = Planes(*(each[found] for each in planes)), nudges[found], middles[found]
    moved = dot(NUDGES[found] ** 2, np.array([1, ASIDE_COST])) * (MARK_NUDGE_COST if footing.is_mark else NUDGE_COST)
    costs = planes.costs * (PALM_COST if landing.crawls(footing) else 1) + moved
    if landing.crawls(footing):
        costs += _crawling_costs(footing, landing, nudges, planes.heights)
    if route.solids:
        costs += _riser_costs(
            route.solids.volume, middles, planes, landing.skin(footing).reshape(-1, 3) - middle, ahead
        )
    if footing.kneels:
        planes = planes._replace(slopes=_shin_slopes(footing, landing, middle, middles, planes))
        costs += np.maximum(length(planes.slopes) - STEEPEST, 0)
    return _Choices(footing, middle, nudges, planes._replace(costs=costs))


def _shin_slopes(footing: LimbFooting, landing: Landing, middle: Floats, middles: Floats, planes: Planes) -> Floats:
    """(C, 2) those with which the shin and the foot lie on what is behind knees that are moved to these `middles`."""
    assert landing.route.ground
    leg, pose = footing.limb, landing.pose[footing.middle : footing.middle + 1]
    regions = Region(leg.pole, "lower"), Region(None, leg.control), Region(leg.control)
    skin = _skin_of(pose, landing.patches, *regions)[..., 0] - middle
    back = unit((pose.positions[leg.bones.end][0] - middle)[:2])
    along = skin[:, :2] @ back
    stations = np.linspace(along.max() / 4, along.max(), SHIN_STATIONS)
    underside = np.where(np.abs(along - stations[:, None]) < along.max() / 6, skin[:, 2], np.inf).min(1)
    ceilings = planes.heights[:, None] + STEEPEST * stations + HIGHEST_STEP * pose.rig.size
    rises = landing.route.ground.top(middles[:, None] + stations[:, None] * back, ceilings) - planes.heights[:, None]
    slopes = np.clip(((rises - underside + underside.min()) / stations).max(1), -STEEPEST, STEEPEST_SHIN)
    return planes.slopes + (slopes - planes.slopes @ back)[:, None] * back


def _crawling_costs(footing: LimbFooting, landing: Landing, nudges: Floats, heights: Floats) -> Floats:
    """(C,) the body does not follow a crawler's hand or foot, which has to stay near to where that would put it."""
    limb, body = footing.limb, landing.carried
    frames = np.linspace(footing.frames.start, footing.frames.stop - 1, 5).astype(int)
    shifts = np.column_stack([footing.shift[0, :2] + nudges, heights - footing.level])
    bone = limb.bones.lower if footing.kneels else limb.bones.end
    joints = landing.pose.positions[bone][frames] + shifts[:, None]
    spans = length(joints - limb_root(body.trunk, limb)[frames])
    beyond = np.abs(spans - limb.lengths[0]) / 2 if footing.kneels else spans - longest_span(body, limb)[frames]
    away = length(joints - body.pose.positions[bone][frames]).mean(1)
    return (CRAWL_COST * away**2 + REACH_COST * np.maximum(beyond, 0).max(1) ** 2) / body.rig.size**2


def _riser_costs(volume: Volume, middles: Floats, planes: Planes, skin: Floats, ahead: Floats) -> Floats:
    """(C,) of soles with these (C, 2) middles, for what is just before or behind the (N, 3) skin of a stance."""
    aside = np.array([-ahead[1], ahead[0]])
    along, across, over = dot(skin[:, :2], ahead), dot(skin[:, :2], aside), skin[:, 2] - skin[:, 2].min()
    tips = []
    for low in over < RISER_BANDS[1:, None]:  # a stair may be met askew, so each end has a left and a right tip too
        tips.append(
            [[skin[low, :2][(end * along + side * across)[low].argmax()] for side in (-1, 0, 1)] for end in (1, -1)]
        )
    offsets = np.array(tips)[..., None, :] + np.multiply.outer([[[1]], [[-1]]] * RISER_ROOM, ahead)
    # The axes are the band, the end, the tip, the room and the sole.
    heights = (
        planes.heights + np.einsum("...a,ca->...c", offsets, planes.slopes) + RISER_BANDS[:-1, None, None, None, None]
    )
    points = np.concatenate([middles + offsets[..., None, :], heights[..., None]], -1)
    return RISER_COSTS @ volume.contains(points, heights + HIGHEST_CLIMB * volume.size).any((0, 2)).sum(0)


def _cheapest(choices: list[_Choices], levels: Floats) -> list[int]:
    """The number of one nudge for each footing, by Viterbi's algorithm: so that strides stay even, and none is tall.

    `levels` are the (F,) smooth heights of the route.
    """
    if not choices:
        return []
    totals, came_from = choices[0].planes.costs, []
    for before, after in pairwise(choices):
        change = after.nudges[:, None] - before.nudges
        rise = np.abs(after.planes.heights[:, None] - before.planes.heights)
        climbed = abs(levels[after.footing.middle] - levels[before.footing.middle])
        ways = totals + STRIDE_COST * dot(change, change) + RISE_COST * np.maximum(rise - USUAL_RISE, 0) ** 2
        ways += SKIP_COST * (rise > max(SKIPPING * climbed, USUAL_RISE))
        came_from.append(ways.argmin(1))
        totals = ways.min(1) + after.planes.costs
    numbers = [int(totals.argmin())]
    for best in reversed(came_from):
        numbers.append(int(best[numbers[-1]]))
    return numbers[::-1]


def _put_on(footing: LimbFooting, places: Floats, middle: Floats, nudge: Floats, planes: Planes) -> LimbFooting:
    """The foot is turned about the `middle` of its footprint, so it rolls on the plane as it did on the floor."""
    turn, own = tilt_of(planes.slopes), places[footing.frames] - middle
    shift = footing.shift.copy()
    shift[:, :2] += nudge
    shift[:, 2] = planes.heights - footing.level
    shift += quat.rotate(turn, own) - own
    return replace(footing, shift=shift, turn=turn, ground_level=float(np.median(planes.heights)))


def _slid(footing: LimbFooting, landing: Landing) -> LimbFooting:
    """A foot that slides follows the ground from frame to frame."""
    frames, route, rig = np.arange(footing.frames.start, footing.frames.stop), landing.route, landing.flat.rig
    outlines = landing.outline(footing, frames)[..., :2]
    middles, points = outlines.mean(1), outlines + footing.shift[:, None, :2]
    heights = _ground_under(footing, points, frames, route, rig.size)
    planes = fit_planes(outlines - middles[:, None], heights)
    found: Bools = np.isfinite(planes.heights)
    _refuse_if_it_matters(route, rig, points[~found, 0], frames[~found])
    heights = np.where(found, planes.heights, route.level[frames])
    heights, slopes = (curves.smooth(each, SLIDE_SECONDS, landing.fps) for each in (heights, planes.slopes))
    middles = np.column_stack([middles, np.full(len(frames), footing.level)])
    places = landing.flat.controls.positions[footing.limb.control]
    return _put_on(footing, places, middles, np.zeros(2), Planes(heights, slopes, planes.costs))


def _refuse_tall_steps(steps: list[LimbFooting], landing: Landing) -> None:
    """One that the clip itself takes is not too tall."""
    route, rig = landing.route, landing.flat.rig
    assert route.ground
    for before, after in pairwise(steps):
        rise, seconds = abs(after.ground_level - before.ground_level), route.seconds[after.frames.start]
        is_leap = after.frames.start - before.frames.stop > BRIEFEST_LEAP * landing.fps
        if rise > TALLEST_STEP + route.stretch * abs(after.level - before.level) and not (is_leap or np.isnan(seconds)):
            raise RetargetError(
                f"'{route.ground.name}' has a step of {rise * rig.root.scale:.2g} at {seconds:.1f} s, which is too "
                f"high for '{rig.character.name}', whose leg is {rig.root.scale:.2g} long"
                + advice(
                    f"make it lower than {TALLEST_STEP * rig.root.scale:.2g}",
                    "move or turn the target so that its path goes past it",
                )
            )


def _refuse_if_it_matters(route: WorldRoute, rig: Rig, places: Floats, frames: Ints) -> None:
    assert route.ground
    for place, frame in zip(places, frames, strict=True):
        if not np.isnan(route.seconds[frame]):
            x, y, z = np.round(rig.root.to_world(np.append(place, route.level[frame])), 2) + 0.0
            raise RetargetError(
                f"'{route.ground.name}' has no ground under the step at {route.seconds[frame]:.1f} s, at X {x:g}, "
                f"Y {y:g}, Z {z:g}. {route.ground.bounds}"
                + advice(
                    "extend it",
                    "move or turn the target so that its path is on it",
                    "check {ground_up} and {ground_unit}",
                )
            )
