"""The scene's camera or a fitted one, and the pose that the video opens with."""

from dataclasses import replace

import numpy as np

from ....geometry import quaternions as quat
from ....geometry.vectors import Z, angle_between, length
from ....retarget.progress import Task, within
from ...camera import Camera
from ..matching.outlines import overlap
from ..model.puppet import PuppetPose, SkinnedPuppet
from ..options import FollowOptions
from .views import LIKELY_FOCAL, FirstFrame, Opening, approached, fitted_opening, is_as_rendered, searched

ROUGHLY_THERE = 0.35  # the overlap of silhouettes
SCENE_TILT, SCENE_SHIFT = np.radians(20), 0.35  # the most that a body is moved to suit the scene's camera, in its size
FULL_FRAME = 36.0  # millimetres


def find_opening(
    frame: FirstFrame, puppets: list[SkinnedPuppet], camera: Camera | None, options: FollowOptions
) -> Task[Opening]:
    """The first puppet has the pose that was given. The result has that very `camera` if it is the one to use."""
    if camera and options.camera != "fit" and (seen := (yield from within(_through(frame, puppets, camera), 0, 0.3))):
        return seen
    bearing = None if options.view is None else np.radians(options.view)
    if camera and options.camera == "scene":
        lens = Camera(camera.size, camera.focal, shift=camera.shift)
        return _before(camera, (yield from within(fitted_opening(frame, puppets, lens, bearing, False), 0.3, 1)))
    height, width = frame.silhouette.shape
    lens = Camera((width, height), max(width, height) * (options.lens / FULL_FRAME if options.lens else LIKELY_FOCAL))
    return (yield from within(fitted_opening(frame, puppets, lens, bearing, options.lens is None), 0.3, 1))


def _through(frame: FirstFrame, puppets: list[SkinnedPuppet], camera: Camera) -> Task[Opening | None]:
    """None if the character does not stand about where this camera would show it as the video does."""
    near = []
    for puppet in puppets:
        fit = frame.fit(opening := Opening(puppet, camera, puppet.unmoved))
        if is_as_rendered(frame, opening):
            return replace(opening, is_exact=True)
        if overlap(fit.raster(opening.pose).covered, fit.cutout.silhouette) > ROUGHLY_THERE:
            near.append(approached(frame, opening))
        yield 0.2
    if not near:
        return None
    best = yield from within(searched(frame, min(near, key=lambda each: each.cost)), 0.2, 1)
    fit, size = frame.fit(best), best.puppet.linkage.size
    stays = (
        angle_between(quat.rotate(best.pose.turns[0], Z), Z) < SCENE_TILT
        and length(best.pose.shift) < SCENE_SHIFT * size
    )
    return best if stays and overlap(fit.raster(best.pose).covered, fit.cutout.silhouette) > 2 * ROUGHLY_THERE else None


def _before(camera: Camera, opening: Opening) -> Opening:
    """The same picture through another camera with the same lens."""
    pivot, pose = opening.puppet.linkage.pivots[0], opening.pose
    turn = quat.from_matrix(camera.camera_from_world.T @ opening.camera.camera_from_world)
    shift = camera.to_world(opening.camera.to_camera(pivot + pose.shift)) - pivot
    turns = np.vstack([quat.multiply(turn, pose.turns[0]), pose.turns[1:]])
    return replace(opening, camera=camera, pose=PuppetPose(shift, turns))
