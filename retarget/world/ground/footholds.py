"""Choosing where on the ground each foot lands: whole on one surface, and as near as may be to where it would."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ....character import RetargetError
from ....character.wording import advice
from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.vectors import Bools, Floats, Ints, Y, dot, length, ramp, unit
from ....rig_template.rig import Rig, RigLimb
from ..route import WorldRoute
from ..solids.volume import Volume
from ..stances import LimbFooting
from .crawling import crawling_costs, shin_slopes
from .landing import SOLE_RIM, Landing
from .levels import HIGHEST_CLIMB, HIGHEST_STEP, STEEPEST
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
STRIDE_COST = 0.5  # the same, for the change from one foot's nudge to the next one's
USUAL_RISE, RISE_COST = 0.3, 3.0  # of a step; and for the square of what is over that
SKIPPING, SKIP_COST = 1.6, 0.3  # a tall step that climbs so many times what the route does has left out a tread
RISER_ROOM, RISER_COSTS = np.array([(0, 1.5), (0.02, 0.04), (0.05, 0.02), (0.1, 0.02)]).T  # before or behind a foot
RISER_BANDS = np.array([0.05, 0.12, 0.2, 0.3, 0.4])  # the heights between which the skin is tried against one
SOLE_GAP = (0.008, 0.04)  # the gap under a point of the sole
DEEPEST_DROP = 0.9  # body sizes under the route: what is lower is the floor beside a bridge, or under an open stair
RUNG_NEARBY = 0.15  # body sizes: a surface this near to a rung's height is that rung
TALLEST_STEP, BRIEFEST_LEAP = 0.66, 0.25  # up or down, unless the feet are in the air for so many seconds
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
        costs += crawling_costs(footing, landing, nudges, planes.heights)
    if route.solids:
        costs += _riser_costs(
            route.solids.volume, middles, planes, landing.skin(footing).reshape(-1, 3) - middle, ahead
        )
    if footing.kneels:
        planes = planes._replace(slopes=shin_slopes(footing, landing, middle, middles, planes.heights, planes.slopes))
        costs += np.maximum(length(planes.slopes) - STEEPEST, 0)
    return _Choices(footing, middle, nudges, planes._replace(costs=costs))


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
