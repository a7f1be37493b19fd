"""The way of a hand or a foot: that of the flat solve, with a change that fades from one footing to the next."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...geometry import curves
from ...geometry import quaternions as quat
from ...geometry.vectors import Bools, Floats, Z, length, ramp
from ...rig_template.controls import Controls
from ...rig_template.rig import RigLimb
from .route import WorldRoute
from .stances import LimbFooting

FOOT_AWAY, HAND_AWAY = (0.3, 0.7), (0.0, 0.45)  # seconds from a footing, over which it comes to go with the body
STAIR_RISE = (0.06, 0.14)  # leg lengths: after a step this high or low, a foot lands flat and not on its heel
OWN_SLOPE = (0.02, 0.06)  # leg lengths by which the source's ground differs from one footing to the next
PLANTING_SECONDS = 0.015
FLAT_PHASE = (0.25, 0.55)  # of a stance: when a walker's foot is flat


@dataclass(frozen=True, eq=False)
class LimbPath:
    """Over F frames."""

    controls: Controls  # of the hand or the foot
    down: Floats  # (F,) 1 during a footing
    kneeling: Floats  # (F,) 1 during one that is on its knee, and fading beside it
    marked: Floats  # (F,) 1 if a miss would be a fault. A hand that only has to keep still may do so elsewhere
    bound: Floats  # (F,) 1 where its place is the world's, 0 where it goes with the body
    normals: Floats  # (F, 3) of what it is on
    flat_level: Floats  # (F,) of what it was on in the flat solve
    ground_level: Floats  # (F,) the higher of the footings before and after; NaN if neither is on the ground

    @property
    def is_on_ground(self) -> Bools:
        """(F,) during a footing that was landed there."""
        return (self.down > 0) & ~np.isnan(self.ground_level)

    def planted(self, fps: float) -> Floats:
        """(F,) 1 during a footing, and fading within a frame or two of it."""
        return _fading(self.down, fps)


def limb_path(
    limb: RigLimb, footings: list[LimbFooting], flat: Controls, carried: Controls, route: WorldRoute, fps: float
) -> LimbPath:
    """`footings` are the limb's own, in order."""
    name, count = limb.control, len(flat)
    place, following = flat.positions[name], carried.positions[name] - flat.positions[name]
    shift, turns, down = following.copy(), np.zeros((count, 3)), np.zeros(count)
    levels, grounds, rolls = route.source_level.copy(), np.full(count, np.nan), np.zeros((count, 2))
    for each, roll in zip(footings, _own_slopes(limb, footings, flat, route), strict=True):
        shift[each.frames], turns[each.frames], down[each.frames] = each.shift, quat.to_rotvec(each.turn), 1
        levels[each.frames], grounds[each.frames], rolls[each.frames] = each.level, each.ground_level, roll
    bound, (stairs, marked, kneeling) = down.copy(), np.zeros((3, count))
    for each in footings:
        marked[each.frames] = bool(limb.sole or each.is_mark or not np.isnan(each.ground_level))
        kneeling[each.frames] = each.kneels
    for free in curves.runs(down == 0) if footings else ():
        frames = np.arange(free.start, free.stop)
        ends = [end for end in (free.start - 1, free.stop) if 0 <= end < count]
        seconds = np.abs(frames[:, None] - ends).min(1) / fps
        if len(ends) == 2:
            share = _progress(place[ends[0] : ends[1] + 1])[1:-1]
            for values in (shift, turns, levels, rolls):
                values[free] = values[ends[0]] + np.multiply.outer(share, values[ends[1]] - values[ends[0]])
            rise = np.nan_to_num(np.abs(np.diff(grounds[ends])))
            stairs[free.start :] = np.where(np.arange(free.start, count) < free.stop, 0, ramp(rise, *STAIR_RISE))
            stairs[free] = stairs[ends[0]] + share * (ramp(rise, *STAIR_RISE) - stairs[ends[0]])
        else:
            [end] = ends
            turns[free], levels[free], rolls[free] = turns[end], levels[end], rolls[end]
            gone, gradient = place[free] - place[end], route.gradient(flat.positions["hips"], fps)[free]
            moved = np.einsum("fab,fb->fa", gradient, gone[:, :2])
            shift[free] = shift[end] + moved + (route.stretch - 1) * gone * [1, 1, 0]
        grounds[free] = np.fmax.reduce(grounds[ends])
        bound[free] = 1 - ramp(seconds, *(FOOT_AWAY if limb.sole else HAND_AWAY))

    rotation = quat.multiply(quat.from_rotvec(turns), flat.rotations[name])
    controls = Controls(
        {name: place + following + bound[:, None] * (shift - following)},
        {name: quat.slerp(carried.rotations[name], rotation, bound)},
    )
    if limb.sole:
        roll = flat.scalars[limb.foot_roll] - rolls * bound[:, None]
        roll[:, 0] -= np.minimum(roll[:, 0], 0) * stairs * bound
        controls.scalars[limb.foot_roll] = roll
    return LimbPath(
        controls, down, _fading(kneeling, fps), marked, bound, quat.rotate(quat.from_rotvec(turns), Z), levels, grounds
    )


def _fading(flags: Floats, fps: float) -> Floats:
    return ramp(curves.smooth(flags, PLANTING_SECONDS, fps), 0, 0.7)


def _progress(places: Floats) -> Floats:
    """(N,) from 0 to 1, by the distance that it has gone along the floor; by the time, if it goes nowhere."""
    times = ramp(np.linspace(0, 1, len(places)), 0, 1)
    gone = np.append(0, np.cumsum(length(np.diff(places[:, :2], axis=0)))) + 0.1 * times
    return gone / gone[-1]


def _own_slopes(limb: RigLimb, footings: list[LimbFooting], flat: Controls, route: WorldRoute) -> Floats:
    """(footings, 2) the roll that a foot owes to a slope of the source's ground, and is to lose with that."""
    rolls = np.zeros((len(footings), 2))
    if not limb.sole or route.ground is None:
        return rolls
    rises = np.pad([abs(after.level - before.level) for before, after in pairwise(footings)], 1)
    for number, each in enumerate(footings):
        roll = flat.scalars[limb.foot_roll][each.frames]
        first, last = (int(share * len(roll)) for share in FLAT_PHASE)
        if each.on_ground and not each.slides:
            rolls[number] = np.median(roll[first : last + 1], 0) * ramp(rises[number : number + 2].max(), *OWN_SLOPE)
    return rolls
