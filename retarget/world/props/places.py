"""Where a prop is in the target's world while no hand carries it: lying, flying, or riding on the body."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.vectors import Bools, Floats, Z, length, ramp
from ....rig_template.pose import Pose
from ...result import RigSolution
from ..ground.levels import HIGHEST_STEP
from ..ground.terrain import tilt_of
from ..placing import stretch_of
from .grips import is_still
from .paths import RigidPath, last_or_first, seconds_from

EASY_REACH = 0.2  # body sizes: unless the world is set, a prop lies no farther from where the hand comes by itself
LYING_ON_FLOOR = 0.1  # leg lengths
RIDING = 0.8  # of the frames on which it is not carried: it is still against a bone


@dataclass(frozen=True, eq=False)
class PropPlaces:
    """A prop over the whole of its source's clip."""

    solution: RigSolution
    pose: Pose  # the source's
    path: RigidPath  # in the source's rig space
    hull: Floats  # (N, 3) at its size there
    size: float  # in the target's rig space, against that
    carried: Bools
    still: Bools

    def on_a_bone(self, hand: float) -> tuple[int, RigidPath] | None:
        """The target's bone that it rides on, as a sword in its sheath does, and its path there."""
        pair, loose = self.solution.pair, ~self.carried
        if (loose & ~self.still).sum() > loose.sum() / 2:
            roles = [each.rig.roles for each in (pair.source, pair.target)]
            bones = [(each.hips, each.chest, each.head, *(leg.upper for leg in each.legs)) for each in roles]
            for own, other in zip(*bones, strict=True):
                path = RigidPath(self.pose.positions[own], self.pose.frame(own)).inverse @ self.path
                if is_still(path, hand, pair.motion.fps)[loose].mean() > RIDING:
                    return other, replace(path, positions=path.positions * pair.target.rig.size / pair.source.rig.size)
        return None

    def in_world(self) -> RigidPath:
        """Where the take has it, on what it lay on. It is resized about the middle of its underside."""
        path, timeline = self.path, self.solution.timeline
        base = path.carry(self.hull.mean(0)) * (1 - Z) + path.bottom(self.hull)[:, None] * Z
        places = stretch_of(self.solution.pair) * (base - self._origin) + self.size * (path.positions - base)
        free = RigidPath(places, path.rotations)
        return self._shifted(free, timeline.route.shift[timeline.shown]) if timeline.route else free

    def with_the_body(self, free: RigidPath, turn: Floats, hips: Floats) -> RigidPath:
        """For a partner, which has been turned by (4,) and moved until its hips are at (F, 3)."""
        rig = self.pose.rig
        moved = hips - quat.rotate(turn, self.pose.carry(rig.roles.hips, rig.hips_pivot) - self._origin)
        return self._shifted(RigidPath(np.zeros(3), turn) @ free, moved * (1 - Z))

    def within_reach(self, free: RigidPath, in_hand: RigidPath) -> RigidPath:
        """Nearer to where the hand would have it by itself. What lies on the floor stays on it."""
        beyond, easy = in_hand.positions - free.positions, EASY_REACH * self.solution.pair.target.rig.size
        beyond *= np.maximum(1 - easy / np.maximum(length(beyond), 1e-9), 0)[:, None]
        beyond[:, 2] *= self.height > LYING_ON_FLOOR
        return self._shifted(free, beyond)

    def on_the_ground(self, free: RigidPath) -> RigidPath:
        """What lies on the source's floor lies along the target's ground, and nothing goes into that."""
        route, hull = self.solution.timeline.route, self.size * self.hull
        if not (route and route.ground):
            return free
        floor = free.bottom(hull) - self.height
        ceilings = (floor + HIGHEST_STEP * self.solution.pair.target.rig.size + np.ptp(hull))[:, None]
        points, lying = free.points(hull).T, ramp(self.height, 2 * LYING_ON_FLOOR, LYING_ON_FLOOR)
        heights = route.ground.top(points, ceilings)
        heights = np.where(np.isfinite(heights), heights, floor[:, None])
        middles = points.mean(1)
        offsets = (points - middles[:, None])[..., :2]
        spreads = np.einsum("fni,fnj->fij", offsets, offsets) + 1e-4 * len(hull) * np.eye(2)
        slopes = np.linalg.solve(spreads, np.einsum("fni,fn->fi", offsets, heights)[..., None])[..., 0]
        tilt = tilt_of(slopes * lying[:, None])
        free = RigidPath(middles - quat.rotate(tilt, middles), tilt) @ free
        points = free.points(hull).T
        gaps = (points[..., 2] - route.ground.top(points, ceilings)).min(1)
        lift = np.where(np.isfinite(gaps), np.minimum(self.height, LYING_ON_FLOOR) - gaps, 0)
        return replace(free, positions=free.positions + np.maximum(lift, lying * lift)[:, None] * Z)

    @cached_property
    def height(self) -> Floats:
        """(F,) of its lowest point over the source's floor, for the target."""
        return stretch_of(self.solution.pair) * (self.path.bottom(self.hull) - self.solution.timeline.origin[2])

    @property
    def _origin(self) -> Floats:
        """The point of the source's floor that lies under the target's origin."""
        pair, level = self.solution.pair, self.solution.timeline.origin * Z
        return level if pair.same_skeleton and not pair.world else self.solution.origin * (1 - Z) + level

    def _shifted(self, free: RigidPath, shift: Floats) -> RigidPath:
        """By (F, 3). While it lies still, it has the shift with which it is met."""
        carried, fps = self.carried, self.solution.pair.motion.fps
        meeting = (np.maximum(seconds_from(carried, fps), seconds_from(~carried, fps)) < 1.5 / fps) + 1e-9
        lying = self.still[1:] & self.still[:-1] & ~carried[1:]
        steady = curves.fit_curve(shift, meeting, 0.0, np.where(lying, 1e3, 1e-4), fps)
        return replace(free, positions=free.positions + steady)


def joined(own: RigidPath, theirs: RigidPath, carried: Bools, taken: Bools) -> RigidPath:
    """One path for a prop that this character has `carried` on some frames, and that others have `taken` on others.

    It is where they have it, also from when they leave it and until they take it. Its own path goes on from there.
    """
    frames, in_a_hand = np.arange(len(taken)), carried | taken
    if not in_a_hand.any() or carried.all():
        return theirs
    before, after = last_or_first(in_a_hand), frames[-1] - last_or_first(in_a_hand[::-1])[::-1]
    with_them = (taken[before] | taken[after]) & ~carried
    shifts = ((theirs.positions - own.positions) * with_them[:, None])[~carried]
    shift = np.column_stack([np.interp(frames, frames[~carried], axis) for axis in shifts.T])
    share = np.interp(frames, frames[~carried], with_them[~carried] * 1.0)
    return RigidPath(own.positions + shift, quat.slerp(own.rotations, theirs.rotations, share))
