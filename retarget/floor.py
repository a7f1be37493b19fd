"""Where the source's floor is, from where its feet stand."""

from dataclasses import dataclass

import numpy as np

from ..geometry import curves
from ..geometry.vectors import Floats
from ..rig_template.pose import AT_ONCE, Pose
from ..rig_template.probes import Patch
from .footprint import contact_speed, find_footprint, pivot_steps

# Lengths are in leg lengths.
STANDING_SPEED = 0.25  # a second
SHORTEST_STANCE = 0.06  # seconds
UNDER_HIPS = 0.2  # a foot that bears the body is at least this far below the hips
STEP = 0.055  # a change of level from one stance to the next that is a step, not drift
SLOPE = 0.025  # what drift may add to that over the distance between them
RAMP = 0.25  # a floor that rises more than this in all is meant to
AUTHORED = 0.12  # a skinned character that stands within this of its rest pose's floor is standing on that one
HARDLY = 0.6  # of the clip's frames, for both feet together
DRIFT_SECONDS = 0.5


@dataclass(frozen=True, eq=False)
class Floor:
    level: float
    drift: Floats  # (F,) from that level


@dataclass(frozen=True, eq=False)
class _Stance:
    frames: slice
    heights: Floats
    place: Floats

    @property
    def ends(self) -> Floats:
        return np.array([np.median(half) for half in np.array_split(np.repeat(self.heights, 2), 2)])


def find_floor(pose: Pose, patches: dict[str, Patch], fps: float) -> Floor:
    """A character with a skin has its floor under its rest pose, unless the clip stands elsewhere.

    For a capture it is the lowest level stood on; if it never stands, it is where the body comes lowest.
    """
    rig = pose.rig
    # A capture's hands often point straight through the floor that they lie on.
    sure = [patch for name, patch in patches.items() if not (rig.estimated and name.startswith("hand"))]
    lows, stances = [], []
    for start in range(0, len(pose), AT_ONCE):
        piece = pose[start : start + AT_ONCE]
        lows.append(np.full(len(piece), np.inf))
        for patch in sorted(sure, key=lambda patch: rig.rest[patch.bone, 2]):  # the feet, first, rule out the most
            lows[-1] = np.minimum(lows[-1], patch.height(piece, lows[-1]))
        stances += _stances(piece, patches, lows[-1], fps, start)
    lowest, levels = np.concatenate(lows), _levels(stances, rig.size)
    heights = [np.concatenate([stance.heights for stance in level]) for level in levels]
    means = np.array([each.mean() for each in heights])
    no_drift = np.zeros(len(pose))

    origin = (rig.character.origin_height - rig.root.position[2]) / rig.root.scale
    # A rest pose that stands on its origin was made for that floor, and a clip that hardly stands may hang or swim.
    authored = not rig.estimated or rig.on_origin
    if authored and sum(map(len, heights)) <= HARDLY * len(pose) * rig.estimated:
        return Floor(origin if rig.estimated else 0.0, no_drift)
    if not rig.estimated:
        for level in (0.0, origin):
            nearest = int(np.abs(means - level).argmin())
            if abs(means[nearest] - level) < AUTHORED * rig.size:
                return _floor_along(levels[nearest], level, len(pose), fps)
        return Floor(min(0.0, float(means.min())), no_drift)

    body_level = float(np.percentile(lowest, 10))
    lasting = [i for i, each in enumerate(heights) if len(each) >= 0.1 * max(map(len, heights))]
    best = min(lasting, key=lambda i: means[i], default=None)
    if best is None or heights[best].min() > body_level + 2 * STEP:
        return Floor(body_level, no_drift)
    level = heights[best].min() if np.ptp(heights[best]) > RAMP else np.median(heights[best])
    return _floor_along(levels[best], float(level), len(pose), fps)


def _stances(pose: Pose, patches: dict[str, Patch], lowest: Floats, fps: float, start: int) -> list[_Stance]:
    """The stretches in which a foot bears the body, in order of time. The pose begins on frame `start`."""
    rig, stances = pose.rig, []
    hips = pose.carry(rig.roles.hips, rig.hips_pivot)[:, 2]
    for leg in rig.legs:
        footprint = find_footprint(pose, [patches[f"{leg.control}/"]])
        speed = contact_speed(footprint, pivot_steps(footprint, footprint.steps, fps), fps)
        still = curves.least_beside(speed) < STANDING_SPEED * rig.size
        bearing = still & (footprint.height < hips - UNDER_HIPS) & (footprint.height < lowest + STEP * rig.size)
        lasting = [run for run in curves.runs(bearing) if run.stop - run.start >= min(len(pose), SHORTEST_STANCE * fps)]
        stances += [
            _Stance(slice(start + run.start, start + run.stop), footprint.height[run], footprint.place[run].mean(0))
            for run in lasting
        ]
    return sorted(stances, key=lambda stance: stance.frames.start)


def _levels(stances: list[_Stance], size: float) -> list[list[_Stance]]:
    """Stances grouped so that each follows on the last of its group without a step."""
    levels: list[list[_Stance]] = []
    lasts: list[tuple[float, Floats]] = []
    for stance in stances:
        first, last = stance.ends
        rises = [abs(first - height) - SLOPE * float(np.linalg.norm(stance.place - place)) for height, place in lasts]
        if not rises or min(rises) > STEP * size:
            levels.append([stance])
            lasts.append((last, stance.place))
        else:
            nearest = int(np.argmin(rises))
            levels[nearest].append(stance)
            lasts[nearest] = last, stance.place
    return levels


def _floor_along(stances: list[_Stance], level: float, count: int, fps: float) -> Floor:
    heights = np.full(count, np.inf)
    for stance in stances:
        heights[stance.frames] = np.minimum(heights[stance.frames], stance.heights)
    known = np.isfinite(heights)
    if np.ptp(heights[known]) > RAMP:
        return Floor(level, np.zeros(count))
    drift = curves.fit_curve(np.where(known, heights - level, 0), known * 1.0, 0.0, DRIFT_SECONDS**2 / 4, fps)
    return Floor(level, curves.smooth(drift, DRIFT_SECONDS / 2, fps))
