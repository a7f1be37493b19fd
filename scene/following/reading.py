"""What a scene knows of a video: its camera, the pose that it opens with, and the markers that were tracked in it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ...character import Motion, RetargetError
from ...geometry.vectors import Floats, unit
from ...video.camera import Camera
from ...video.following import VideoSetup
from ...video.following.opening.start_poses import MOST_CLIPS_READ
from ...video.frames import Video
from .. import borrow
from ..read.actions import playing
from ..read.playing.playback import read_motion
from ..read.sources import action_names

FAR_ENOUGH = 200.0  # widths of its view: from there a camera's perspective cannot be told from none


def read_setup(context: bpy.types.Context, armature: bpy.types.Object | None, video: Video) -> VideoSetup:
    """On the scene's first frame."""
    scene = context.scene
    start = armature and read_motion(context, armature, np.array([float(scene.frame_start)]))[0]
    with borrow.current_frame(scene):
        scene.frame_set(scene.frame_start)
        camera = scene.camera and read_camera(scene.camera.evaluated_get(context.evaluated_depsgraph_get()), video.size)
    clip = movie_clip_of(video.path)
    poses = armature and read_own_poses(context, armature)
    return VideoSetup(camera=camera, start=start, markers=clip and read_markers(clip, video), poses=poses)


def read_own_poses(context: bpy.types.Context, armature: bpy.types.Object) -> Motion | None:
    """The first frame of each of its actions. A linked armature, which cannot play them in turn, has none."""
    poses = []
    for action in map(bpy.data.actions.get, action_names(armature, None, "")[:MOST_CLIPS_READ]):
        with suppress(RetargetError), playing(context, armature, action):
            poses.append(read_motion(context, armature, np.array(action.frame_range[:1]))[0])
    if not poses:
        return None
    return Motion(np.vstack([pose.positions for pose in poses]), np.vstack([pose.rotations for pose in poses]), 1.0)


def read_camera(thing: bpy.types.Object, size: tuple[int, int]) -> Camera | None:
    """As it would render a picture of this size. None for a panorama."""
    if thing.type != "CAMERA" or thing.data.type not in ("PERSP", "ORTHO"):
        return None
    data, world = thing.data, np.array(thing.matrix_world)
    side = {"AUTO": max(size), "HORIZONTAL": size[0], "VERTICAL": size[1]}[data.sensor_fit]
    focal = side * data.lens / (data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width)
    axes = unit(world[:3, :3].T) * [[1], [-1], [-1]]
    camera = Camera(size, focal, axes, world[:3, 3], (-data.shift_x * side, data.shift_y * side))
    if data.type == "PERSP":
        return camera
    return replace(camera, focal=side * FAR_ENOUGH, position=camera.position - FAR_ENOUGH * data.ortho_scale * axes[2])


def movie_clip_of(path: Path) -> bpy.types.MovieClip | None:
    """That of this file, or else of one with its name, as after a move. Of several, the one with most tracks."""

    def likeness(clip: bpy.types.MovieClip) -> tuple[bool, int]:
        return Path(bpy.path.abspath(clip.filepath, library=clip.library)).resolve() == path.resolve(), len(
            tracks_of(clip)
        )

    named = [clip for clip in bpy.data.movieclips if bpy.path.basename(clip.filepath) == path.name and tracks_of(clip)]
    return max(named, key=likeness, default=None)


def tracks_of(clip: bpy.types.MovieClip) -> list[bpy.types.MovieTrackingTrack]:
    return [track for thing in clip.tracking.objects for track in thing.tracks if not track.hide]


def read_markers(clip: bpy.types.MovieClip, video: Video) -> Floats:
    """(F, N, 2) pixels, on the frames where each track has a marker that is not disabled, and NaN on the others."""
    tracks = tracks_of(clip)
    places = np.full((video.count, len(tracks), 2), np.nan)
    for number, track in enumerate(tracks):
        for marker in track.markers:
            if not marker.mute and 0 <= (frame := marker.frame - 1 + clip.frame_offset) < video.count:
                places[frame, number] = marker.co.x, 1 - marker.co.y
    return places * video.size
