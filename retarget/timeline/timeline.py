"""A clip split into the windows that the stages solve, and their results joined into one clip again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from ...geometry.vectors import Floats, Ints, Z
from ...rig_template.pose import Pose, pose_of
from ..contacts.floor import find_floor
from ..options import Options
from ..pairing import FittedPair
from ..quality.expectations import with_cuts
from ..work import SolvedWindow, Work
from .loops import Loop, find_loop
from .shots import find_distinct_poses, find_shots
from .solved import SolvedFrames, end_to_end
from .windows import find_windows, join_windows

if TYPE_CHECKING:  # few retargets have a world
    from ..world.route import WorldRoute


@dataclass(frozen=True, eq=False)
class Shot:
    """The poses between two cuts."""

    poses: slice
    loop: Loop | None
    windows: list[slice]  # of its own poses; of a loop's, with the further cycles around them


@dataclass(frozen=True, eq=False)
class Timeline:
    """Only a clip's P distinct poses are solved. They are its F frames, unless it is stepped on twos or threes."""

    distinct: Ints  # (P,) the frame of each pose
    shown: Ints  # (F,) the pose on each frame
    fps: float  # poses a second
    origin: Floats  # (3,) the point of the source's rig space that becomes the target's origin
    floor_drift: Floats  # (P,) of the source's floor. Within a loop it is constant
    shots: list[Shot]
    route: "WorldRoute | None" = None  # of its poses, if it has a world

    def join(self, windows: list[SolvedWindow]) -> SolvedFrames:
        """The whole clip, from the results of all its windows in order."""
        remaining = iter(windows)
        whole = end_to_end([self._join_shot(shot, list(islice(remaining, len(shot.windows)))) for shot in self.shots])
        whole = replace(whole, expected=with_cuts(whole.expected, [shot.poses.stop - 1 for shot in self.shots]))
        return whole if len(self.distinct) == len(self.shown) else whole[self.shown]

    def _join_shot(self, shot: Shot, windows: list[SolvedWindow]) -> SolvedFrames:
        solved = join_windows([window.target for window in windows], self.fps)
        if shot.loop is None:
            return solved
        source = join_windows([window.source for window in windows if window.source], self.fps)
        return shot.loop.close(solved, source.controls)


def split(pair: FittedPair, options: Options) -> tuple[Timeline, Iterator[Work]]:
    """The timeline, and the work on each of its windows, with the source moved to stand on a floor at zero.

    Each window is cut when it is asked for, which bounds the memory.
    """
    pose = pose_of(pair.source.rig, pair.motion)
    distinct, shown = find_distinct_poses(pose)
    fps = pair.motion.fps / np.diff(distinct).max(initial=1)
    if len(distinct) < len(pose):
        pose = pose[distinct]
    floor = find_floor(pose, pair.source.patches, fps)
    if pair.is_lifted:
        floor = replace(floor, level=min(floor.level, floor.heights.min()), drift=0 * floor.drift)
    origin, drift, shots = _origin(pose, floor.level), floor.drift.copy(), []
    if pair.world and pair.world.is_fixed:
        origin = _origin_in_world(pair, pose, origin, int(shown[pair.world.frames[0]]))
    pose = pose.changed(lambda positions: positions - origin)
    cuts, route = find_shots(pose), None
    if pair.world:
        from ..world.route import find_route

        standing = pose.changed(lambda positions: positions - drift[:, None] * Z)
        route = find_route(pair, standing, floor.level, cuts, distinct, fps)
    for poses in cuts:
        loop = find_loop(pose[poses], fps)
        if loop and pair.world and pair.world.scenery and loop.travel.any():  # its next cycle meets other things
            loop = None
        if loop:
            drift[poses] = drift[poses].mean()
        shots.append(Shot(poses, loop, find_windows(loop.unrolled_count if loop else poses.stop - poses.start, fps)))
    timeline = Timeline(distinct, shown, fps, origin, drift, shots, route)
    return timeline, _windows(pair, options, timeline, pose)


def _windows(pair: FittedPair, options: Options, timeline: Timeline, pose: Pose) -> Iterator[Work]:
    for shot in timeline.shots:
        own, drift = pose[shot.poses], timeline.floor_drift[shot.poses]
        share = len(own) / len(pose) / len(shot.windows)
        route = timeline.route and timeline.route[shot.poses]
        if shot.loop:
            own, drift = shot.loop.unroll(own), np.full(shot.loop.unrolled_count, drift[0])
            route = route and route[shot.loop.unrolled_frames()[1]]
        for window in shot.windows:
            work = Work(pair, options, timeline.fps, own[window], drift[window], share, route=route and route[window])
            yield replace(work, in_loop=True, kept=shot.loop.cycle_in(window)) if shot.loop else work


def excerpt(pair: FittedPair, options: Options, timeline: Timeline, poses: slice) -> Work:
    """The work on some of the poses of one shot, as if the clip had no others."""
    pose = pose_of(pair.source.rig, pair.motion[timeline.distinct[poses]])
    pose = pose.changed(lambda positions: positions - timeline.origin)
    return Work(
        pair, options, timeline.fps, pose, timeline.floor_drift[poses], route=timeline.route and timeline.route[poses]
    )


def _origin(pose: Pose, floor_level: float) -> Floats:
    """On the floor under the first frame's hips, unless the clip was placed on purpose."""
    rig = pose.rig
    start = pose.carry(rig.roles.hips, rig.hips_pivot)[0] * [1, 1, 0]
    authored = np.linalg.norm(start) < rig.tolerances.authored_offset * rig.size
    return floor_level * Z + (0 if authored else start)


def _origin_in_world(pair: FittedPair, pose: Pose, usual: Floats, first_kept: int) -> Floats:
    """The solve has to know where the result will stand, so nothing moves it along the floor afterwards."""
    assert pair.world
    if pair.same_skeleton or pair.world.take_scale is not None:
        return usual * Z
    hips = pose.carry(pose.rig.roles.hips, pose.rig.hips_pivot)
    return usual + (hips[first_kept] - hips[0]) * [1, 1, 0]
