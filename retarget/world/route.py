"""The way of a whole clip through its world. Windows are solved apart, so what has a history is settled here."""

from dataclasses import dataclass, replace

import numpy as np

from ...character import RetargetError
from ...character.wording import advice
from ...geometry import curves
from ...geometry.vectors import Bools, Floats, Ints, length
from ...rig_template.parts import Part
from ...rig_template.patches import patches_by_part
from ...rig_template.pose import Pose
from ...rig_template.rig import Rig
from ...torso_proxy.body import rest_pose
from ..contacts.floor import find_footfalls
from ..pairing import FittedCharacter, FittedPair
from ..root_motion.derived import steadied
from ..timeline.shots import main_joints
from .ground import levels
from .ground.lying import lying_shares
from .ground.terrain import Terrain, level_terrain, terrain_of
from .placing import stretch_of
from .seats.rests import find_rests
from .seats.surfaces import nearest_seat, rearmost, seat_extent
from .solids.intrusions import Solids
from .solids.skin_points import skin_points
from .solids.volume import Volume

PATH_SECONDS = 0.2  # over which the path of the feet is steadied
CRAWL_SECONDS = 0.6  # the same, for the hips of a body that lies
BARELY_MOVING = 0.2  # leg lengths a second
BESIDE_PATH = 3.0  # body sizes of ground that are kept on either side of it
TARGETS_FLOOR = 0.12  # body sizes: a take's floor that is this near the target's is that one
UNDER_ITS_FLOOR = 0.03  # body sizes
OVER_HIPS = 0.7  # body sizes of room that the trunk needs
BRIEFEST_SHOT = 0.2  # seconds: a shorter one, such as an opening T pose, needs no ground
MOST_DETOUR = 0.25  # of the way to a seat: by so much steps may change to meet it


@dataclass(frozen=True, eq=False)
class WorldRoute:
    """Over F frames, in the target's rig space."""

    shift: Floats  # (F, 3) that takes the body from its flat floor to about where it belongs, apart from `stretch`
    level: Floats  # (F,) of the ground under it
    source_level: Floats  # (F,) of the source's own ground
    trodden: Bools  # (F, 2) each of the source's feet bears it on that ground
    lying: Floats  # (F,) 0 to 1: more than its feet bear it, on a route with a ground
    seconds: Floats  # (F,) from the first frame that is kept; NaN where it does not matter if ground is missing
    stretch: float = 1.0
    keeps_place: bool = False
    floor: float = 0.0  # the height of the take's floor
    ground: Terrain | None = None
    seat: Terrain | None = None
    seat_height: float = 0.0
    solids: Solids | None = None  # what the body is kept out of

    def __getitem__(self, frames: slice | Ints) -> "WorldRoute":
        return replace(
            self,
            shift=self.shift[frames],
            level=self.level[frames],
            source_level=self.source_level[frames],
            trodden=self.trodden[frames],
            lying=self.lying[frames],
            seconds=self.seconds[frames],
        )

    @property
    def has_seat(self) -> bool:
        return bool(self.seat or self.seat_height)

    def gradient(self, hips: Floats, fps: float) -> Floats:
        """(F, 3, 2) how the shift changes along the floor, ahead of these (F, 3) hips and behind them.

        It tells where a step would have gone that the start or the end of the clip cuts off.
        """
        change, way = (
            curves.velocity(steadied(each, PATH_SECONDS / 2, fps), fps) for each in (self.shift, hips[:, :2])
        )
        return change[:, :, None] * (way / (length(way) ** 2 + BARELY_MOVING**2)[:, None])[:, None]


def plain_route(count: int) -> WorldRoute:
    """That of a clip with no world but its flat floor."""
    level, source_level, lying = np.zeros((3, count))
    return WorldRoute(
        np.zeros((count, 3)), level, source_level, np.zeros((count, 2), bool), lying, np.full(count, np.nan)
    )


def find_route(
    pair: FittedPair, pose: Pose, floor_level: float, shots: list[slice], frames: Ints, fps: float
) -> WorldRoute:
    """`pose` is the source's on these of its `frames`, standing on zero. Its floor was at `floor_level`."""
    world, rig = pair.world, pair.target.rig
    assert world
    stretch, seconds = stretch_of(pair), (frames - world.frames[0]) / pair.motion.fps
    matters = (seconds >= 0) & (frames < world.frames[1])
    for shot in shots:
        matters[shot] &= len(shots) == 1 or shot.stop - shot.start > BRIEFEST_SHOT * fps
    start = int(matters.argmax())
    route = replace(
        plain_route(len(pose)),
        seconds=np.where(matters, seconds, np.nan),
        stretch=stretch,
        keeps_place=world.take_scale is not None,
        floor=_floor_of_take(pair, floor_level),
        seat=terrain_of(world.scenery.seat, rig.root) if world.scenery.seat else None,
        seat_height=world.seat_height / rig.root.scale,
    )
    feet = np.mean([pose.positions[leg.end][:, :2] for leg in pose.rig.roles.legs], 0) * stretch
    path = np.concatenate([steadied(feet[shot], PATH_SECONDS, fps) for shot in shots])
    route.shift[:, 2] = route.level[:] = route.floor
    if route.seat and not route.keeps_place:
        route.shift[:, :2] = _detour(route.seat, pose, path, pair.target, fps)
        path = path + route.shift[:, :2]
    box = np.array([path.min(0), path.max(0)]) + np.array([[-1], [1]]) * BESIDE_PATH * rig.size * max(stretch, 1)
    ground = terrain_of(world.scenery.ground, rig.root, box) if world.scenery.ground else None
    if world.flatten:
        ground = ground or level_terrain(route.floor)
    route = replace(route, ground=ground)
    route = replace(route, solids=_solids(route, pose, rig, fps))
    if ground is None:
        return route
    for shot in shots:
        first = int(np.clip(start - shot.start, 0, shot.stop - shot.start - 1))
        _follow_ground(route[shot], pair, pose[shot], path[shot], first, fps)
    return route


def _solids(route: WorldRoute, pose: Pose, rig: Rig, fps: float) -> Solids | None:
    """A clip that does not sit leaves the seat out, as most of a library do. One that dives leaves out the floor."""
    meshes = [route.ground] if route.ground else []
    if route.seat and any(each.part is Part.SEAT for each in find_rests(pose, fps, must_sit=True)):
        meshes.append(route.seat)
    if not route.ground and (meshes or route.keeps_place) and main_joints(pose)[..., 2].min() > -UNDER_ITS_FLOOR:
        meshes.append(level_terrain(route.floor))
    return Solids(Volume(tuple(meshes), rig.size), skin_points(rig)) if meshes else None


def _floor_of_take(pair: FittedPair, floor_level: float) -> float:
    assert pair.world
    if pair.world.take_scale is None:
        return 0.0
    source, target = pair.source.rig, pair.target.rig
    height = pair.world.take_scale * (source.root.position[2] + floor_level * source.root.scale)
    floor = float(height - target.root.position[2]) / target.root.scale
    return floor if abs(floor) > TARGETS_FLOOR * max(target.size, source.size * stretch_of(pair)) else 0.0


def _follow_ground(route: WorldRoute, pair: FittedPair, pose: Pose, path: Floats, start: int, fps: float) -> None:
    """Fill in one shot's part of the route."""
    assert route.ground
    footfalls, size = find_footfalls(pose, pair.source.patches, fps), pair.target.rig.size
    route.source_level[:], route.trodden[:] = levels.source_ground(pose, footfalls)
    route.lying[:] = lying_shares(pose, pair.source.patches, route.source_level, fps)
    hips = pose.positions[pose.rig.roles.hips][:, :2] * route.stretch + route.shift[:, :2]
    path = path + route.lying[:, None] * (steadied(hips, CRAWL_SECONDS, fps) - path)
    trail, stands_at = levels.trail_of(path), route.source_level[start]
    headroom = pose.positions[pose.rig.roles.hips][start, 2] - stands_at + OVER_HIPS * size
    floor = route.floor + route.keeps_place * route.stretch * stands_at
    heights, along = levels.levels_along(route.ground, trail, start, floor, headroom, size), trail.along
    if not route.keeps_place:
        along = levels.shortened(trail, heights, levels.step_lengths(footfalls, along), route.lying, start)
        for axis, places in enumerate(trail.places.T):
            moved = np.interp(along, trail.stations, places) - np.interp(trail.along, trail.stations, places)
            route.shift[:, axis] += moved
    route.level[:] = np.interp(along, trail.stations, heights)
    rise = route.level - route.source_level
    route.shift[:, 2] = steadied(curves.smooth(rise, PATH_SECONDS / 2, fps), PATH_SECONDS, fps)


def _detour(seat: Terrain, pose: Pose, path: Floats, target: FittedCharacter, fps: float) -> Floats:
    """(F, 2) that brings each sitting to the seat. The steps that lead there take it up, if there are enough."""
    hips, along = pose.carry(pose.rig.roles.hips, pose.rig.hips_pivot), levels.trail_of(path).along
    stops, shifts = [], []
    for rest in find_rests(pose, fps, must_sit=True):
        if rest.part is Part.SEAT:
            place = hips[rest.frames, :2].mean(0)
            stops += [along[rest.frames.start], along[rest.frames.stop - 1]]
            shifts += [_place_on(seat, place, rest.way, target) - place] * 2
    if not stops:
        return np.zeros(path.shape)
    # The clip starts where the target stands, or as near to that as its steps allow.
    at_start = shifts[0] * max(0.0, 1 - MOST_DETOUR * stops[0] / max(float(length(shifts[0])), 1e-9))
    return np.column_stack([np.interp(along, [0, *stops], axis) for axis in np.transpose([at_start, *shifts])])


def _place_on(seat: Terrain, near: Floats, way: Floats, target: FittedCharacter) -> Floats:
    """(2,) about where the hips will sit, with the knees pointing this `way`."""
    rig = target.rig
    if (found := nearest_seat(seat, near, None, rig.size, np.inf)) is None:
        raise RetargetError(
            f"'{seat.name}' has no level surface that '{rig.character.name}' could sit on. {seat.bounds}"
            + advice("stand it upright on the floor, at a size that suits", "check {ground_up} and {ground_unit}")
        )
    skin = [patch.coordinates(rest_pose(rig)) for patch in patches_by_part(target.patches)[Part.SEAT].values()]
    flesh = float(np.concatenate(skin)[:, 1].max() - rig.hips_pivot[1])  # behind the hips, and then under them
    extent = seat_extent(seat, found, way, rig.size)
    return found[:2] + rearmost(extent, rig, found[2] + flesh, flesh) * way + extent.sideways * way[::-1] * [-1, 1]
