"""The level that a clip walks on: the source's, from its footfalls, and the ground's, along its path."""

from typing import NamedTuple

import numpy as np

from ....geometry import curves
from ....geometry.vectors import Bools, Floats, dot, length, unit
from ....rig_template.pose import Pose
from ...contacts.floor import Footfall
from .terrain import Terrain

# Lengths are in body sizes.
HIGHEST_STEP = 0.45  # a surface that is higher over the level is furniture, a bridge or a ceiling
HIGHEST_CLIMB = 1.2  # the same, where nothing lower is left to stand on
STONES_APART = 1.2  # between two stepping stones
SOURCE_STEP = 0.65  # the source gets onto anything higher by climbing, and is then off its ground
STEEPEST = np.tan(np.radians(38))  # the grade that a foot tilts to
LOWEST_RUNG = 0.15
LADDER = 0.95  # rise over run, from one foot to the other
STATION_GAP = 0.06  # leg lengths between the places at which the ground is looked up
PROBE_OFFSETS = 0.13 * np.array([(0, 0), (1, 0.4), (-0.4, 1), (-1, -0.4), (0.4, -1)])  # so as not to fall through a gap
RISE_A_STEP, DROP_A_STEP = 0.39, 0.28  # leg lengths, on a slope
STAIR_STEP = (1.0, 1.25), (0.22, RISE_A_STEP)  # by the length of a step, what it climbs: a run takes two treads
LOWEST_RISER, ALMOST_A_TREAD = 0.06, 0.25  # leg lengths; the share of a tread that a stride may stretch by
SHORTEST_STRIDE, CATCH_UP = 0.3, 0.05  # of the clip's own
ROOM_TO_LAG = 1.0  # leg lengths: before a bend, shorter steps would have to be made up for at once
MOST_VEER = 0.2  # radians between the way that the body faces, and the way that the path goes where it is
LAGS_TRIED = 64
GRADE_RUN = 0.5  # leg lengths over which a slope is taken


class SourceGround(NamedTuple):
    level: Floats  # (F,)
    trodden: Bools  # (F, 2) each foot bears the body on that ground


def source_ground(pose: Pose, footfalls: list[Footfall]) -> SourceGround:
    """It is what can be walked to from the lowest footfall. Rungs, and what they lead to, are no part of it."""
    count, size = len(pose), pose.rig.size
    trodden, levels = np.zeros((count, 2), bool), np.full(count, np.nan)
    if not footfalls:
        return SourceGround(np.zeros(count), trodden)
    heights = [float(np.median(each.heights)) for each in footfalls]
    lowest = int(np.argmin(heights))
    if heights[lowest] > SOURCE_STEP * size:
        return SourceGround(np.zeros(count), trodden)
    walked = {lowest}
    for onwards in (range(lowest + 1, len(footfalls)), range(lowest - 1, -1, -1)):
        last = lowest
        for number in onwards:
            own, rise = footfalls[number], (heights[number] - heights[last]) / size
            run = float(length(own.place - footfalls[last].place)) / size
            if rise < LOWEST_RUNG or (rise < min(SOURCE_STEP, LADDER * run) and not _holds_on(pose, own.frames)):
                walked.add(last := number)
    for number in walked:
        # The stride up to a ladder is as gentle as a stair's, but it ends on the first rung.
        beside = [other for other in (number - 1, number + 1) if 0 <= other < len(footfalls)]
        is_raised = any(heights[number] - heights[other] > LOWEST_RUNG * size for other in beside)
        if not (is_raised and any(other not in walked for other in beside)):
            own = footfalls[number]
            trodden[own.frames, own.side], levels[own.frames] = True, heights[number]
    known = np.flatnonzero(~np.isnan(levels))
    return SourceGround(np.interp(np.arange(count), known, levels[known]), trodden)


def _holds_on(pose: Pose, frames: slice) -> bool:
    """Whether both hands are up at the chest or higher, as on a ladder."""
    arms = pose.rig.roles.arms
    heights = [pose.positions[arm.end][frames, 2] - pose.positions[arm.lower][frames, 2] for arm in arms]
    return bool(np.median(np.min(heights, 0)) > 0.1 * pose.rig.size)


class Trail(NamedTuple):
    """A path over the floor, by the distance along it."""

    along: Floats  # (F,) that of each frame
    stations: Floats  # (N,) evenly spaced distances
    places: Floats  # (N, 2) at those


def trail_of(path: Floats) -> Trail:
    along = np.append(0, np.cumsum(length(np.diff(path, axis=0))))
    stations = np.arange(int(along[-1] / STATION_GAP) + 2) * STATION_GAP
    return Trail(along, stations, np.column_stack([np.interp(stations, along, axis) for axis in path.T]))


def levels_along(terrain: Terrain, trail: Trail, start: int, floor: float, headroom: float, size: float) -> Floats:
    """(N,) the surface that is walked on at each station, followed both ways from the frame `start`.

    There the body stands about at `floor`. So a bridge overhead is passed under, and a spiral is followed up.
    """
    count = len(trail.stations)
    layers = terrain.layers((trail.places[:, None] + PROBE_OFFSETS * size).reshape(-1, 2))
    around = [layers[i : i + len(PROBE_OFFSETS)] for i in range(0, len(layers), len(PROBE_OFFSETS))]
    levels, first = np.full(count, np.nan), min(round(trail.along[start] / STATION_GAP), count - 1)
    known = [station for station in range(count) if any(map(len, around[station]))]
    if not known:
        return np.full(count, floor)
    first = min(known, key=lambda station: abs(station - first))
    starts = [_first_level(each, floor, headroom, size) for each in around[first] if len(each)]
    for onwards in (slice(first, None), slice(first, None, -1)):
        levels[onwards] = _followed(around[onwards], sorted(starts)[len(starts) // 2], size)
    found = ~np.isnan(levels)
    return _without_pits(np.interp(trail.stations, trail.stations[found], levels[found]), size)


def _first_level(layers: Floats, floor: float, headroom: float, size: float) -> float:
    """The highest with room to stand that a step from the floor would reach, or else the lowest with room."""
    roomy = layers[np.diff(layers, append=np.inf) > headroom]
    reached = roomy[roomy <= floor + HIGHEST_STEP * size]
    return float(reached[-1] if len(reached) else roomy[0])


def _followed(stations: list[list[Floats]], level: float, size: float) -> Floats:
    """(N,) from the layers at each station's probes; NaN over a gap. It leaves a level only where that ends."""

    def reached(probes: list[Floats], rise: float, drop: float) -> list[float]:
        tops = (each[each <= level + rise * size] for each in probes)
        return sorted(float(each[-1]) for each in tops if len(each) and each[-1] >= level - drop * size)

    levels, ahead = np.full(len(stations), np.nan), round(STONES_APART * size / STATION_GAP)
    for number, probes in enumerate(stations):
        steps = reached(probes, HIGHEST_STEP, HIGHEST_STEP)
        if not (steps or any(reached(each, HIGHEST_STEP, HIGHEST_STEP) for each in stations[number : number + ahead])):
            steps = reached(probes, HIGHEST_STEP, np.inf) or reached(probes, HIGHEST_CLIMB, np.inf)
        if steps:
            levels[number] = level = steps[len(steps) // 2]
    return levels


def _without_pits(levels: Floats, size: float) -> Floats:
    """What is narrower than a step is stepped over."""
    return np.maximum(levels, curves.bridge(np.pad(levels, 20, "edge"), 0.5 * size, 1 / STATION_GAP)[20:-20])


def shortened(trail: Trail, levels: Floats, steps: Floats, lying: Floats, start: int) -> Floats:
    """(F,) how far along the trail the body has come, if no step is to climb or drop too far.

    `steps` are the (F,) lengths of the clip's own. It catches up again on gentler ground, and before the trail bends.
    One that is (F,) `lying` goes as far along a slope as it did along its floor.
    """
    rate = 1 / STATION_GAP
    slopes = np.gradient(curves.smooth(levels, GRADE_RUN / 2, rate), STATION_GAP)
    grades, descends = np.abs(slopes), slopes < 0
    most = _straight_behind(trail)
    slack = (1 - SHORTEST_STRIDE) / 4 * trail.stations
    most = np.minimum.accumulate((most + slack)[::-1])[::-1] - slack

    lags, lag = np.zeros(len(trail.along)), 0.0
    risers = _risers(levels)
    for frame in range(start + 1, len(lags)):
        along = trail.along[frame]
        station = int((along - lag) * rate)
        rise, allowed = grades[station] * steps[frame], DROP_A_STEP if descends[station] else RISE_A_STEP
        if (riser := risers[station]) and most[int(along * rate)] > ROOM_TO_LAG:  # a whole number of treads
            treads = int(min(rise, np.interp(steps[frame], *STAIR_STEP)) / riser + ALMOST_A_TREAD)
            allowed = riser * (max(1, treads) if riser < RISE_A_STEP else 0.5)  # or as a toddler, both feet on each
        pace = np.clip(allowed / max(rise, 1e-9), SHORTEST_STRIDE, 1 + CATCH_UP)
        pace += lying[frame] * (1 / np.hypot(1, grades[station]) - pace)
        lags[frame] = lag = np.clip(lag + (1 - pace) * (along - trail.along[frame - 1]), 0, most[int(along * rate)])
    return trail.along - lags


def _straight_behind(trail: Trail) -> Floats:
    """(N,) for how far before each station the trail goes the way that it does there; inf if it has done so all along.

    The sway of a body that sets off or stops at its ends is no bend.
    """
    count, margin = len(trail.stations), round(ROOM_TO_LAG / STATION_GAP)
    ways = unit(np.gradient(curves.smooth(trail.places, GRADE_RUN, 1 / STATION_GAP), axis=0))
    stations, straight = np.arange(count), np.full(count, np.inf)
    if count > 3 * margin:
        ways = ways[np.clip(stations, margin, count - 1 - margin)]
    for back in np.unique(np.geomspace(1, count, LAGS_TRIED).astype(int))[::-1]:
        straight[dot(ways, ways[np.maximum(stations - back, 0)]) < np.cos(MOST_VEER)] = (back - 1) * STATION_GAP
    return straight


def _risers(levels: Floats) -> Floats:
    """(N,) the height of the stair's steps about each station, or 0 where the ground has none."""
    jumps = np.abs(np.diff(levels, append=levels[-1]))
    beside = np.maximum(np.roll(jumps, 1), np.roll(jumps, -1))
    return curves.widen(jumps * (jumps > LOWEST_RISER + 2 * beside), GRADE_RUN, 1 / STATION_GAP)


def step_lengths(footfalls: list[Footfall], along: Floats) -> Floats:
    """(F,) how far the body goes from one footfall to the next."""
    middles = np.unique([(each.frames.start + each.frames.stop - 1) // 2 for each in footfalls]).astype(int)
    if len(middles) < 2:
        return np.zeros(len(along))
    steps = np.diff(along[middles])
    # A footfall that was missed, or found twice, must not count.
    usual = [np.median(steps[max(0, i - 2) : i + 3]) for i in range(len(steps))]
    return np.interp(np.arange(len(along)), curves.between_frames(middles), usual)
