"""Bone channels written as F-curves, with a key on every frame or on the frames that key reduction chose."""

from collections.abc import Callable

import bpy
import numpy as np

from ...geometry.sparse_curves import Track
from ...geometry.vectors import Floats
from ..read.curves import CHOICE, LINEAR
from ..versions import curve_maker

Tracks = dict[tuple[str, str], Track]  # by bone and channel

AT_REST = {
    "location": np.zeros(3),
    "rotation_quaternion": np.array([1.0, 0, 0, 0]),
    "rotation_euler": np.zeros(3),
    "rotation_axis_angle": np.array([0, 0, 1.0, 0]),
    "scale": np.ones(3),
}
BEZIER, ALIGNED_HANDLE = 2, 3  # Blender's numbers for that interpolation and that kind of handle


def rotation_channel(mode: str) -> str:
    return {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}.get(mode, "rotation_euler")


def settled(values: Floats, noise: float, at_rest: Floats) -> Floats:
    """(F, N) values, made constant if they vary by no more than `noise`."""
    for constant in (at_rest, values.mean(0)):
        if np.abs(values - constant).max() <= noise:
            return np.tile(constant, (len(values), 1))
    return values


def share_kept(tracks: Tracks) -> float:
    """The keys on the curves that change, as a share of one on every frame."""
    moving = [track for track in tracks.values() if not track.constant]
    dense = sum(track.values.size for track in moving)
    kept = sum(track.values.size if track.keys is None else track.values[track.keys].size for track in moving)
    return kept / dense if dense else 1.0


def write_tracks(
    action: bpy.types.Action, armature: bpy.types.Object, tracks: Tracks, frames: Floats, skip_locked: bool = False
) -> Callable[[str, int, str], bpy.types.FCurve]:
    """Fill an empty action. Returns what adds more curves to it, by data path, index and group name."""
    make_curve = curve_maker(action, armature)
    for (name, channel), track in tracks.items():
        bone = armature.pose.bones[name]
        locks = {"rotation_euler": bone.lock_rotation, "scale": bone.lock_scale}.get(channel) if skip_locked else None
        for index in range(track.values.shape[1]):
            if not (locks and locks[index]):
                fill_curve(make_curve(bone.path_from_id(channel), index, name), track, index, frames)
    return make_curve


def fill_curve(curve: bpy.types.FCurve, track: Track, index: int, frames: Floats) -> None:
    """Replace a curve's keys by those of one channel of a track. A constant gets one key."""
    keys = track.keys
    if keys is None:
        keys = np.arange(1 if np.ptp(track.values[:, index]) == 0 else len(frames))
    places = np.column_stack([frames[keys], track.values[keys, index]])
    points = curve.keyframe_points
    points.clear()
    points.add(len(keys))
    points.foreach_set("co", places.astype(np.float32).ravel())
    if track.keys is None and len(keys) > 1:
        points.foreach_set("interpolation", np.full(len(keys), LINEAR, CHOICE))
    elif track.keys is not None:
        # Handles a third of the way to the next key make a Bezier curve the Hermite curve that was measured.
        tangents = np.column_stack([np.full(len(keys), frames[1] - frames[0]), track.slopes[keys, index]])
        thirds = np.pad(np.diff(keys), 1, mode="edge")[:, None] / 3
        points.foreach_set("interpolation", np.full(len(keys), BEZIER, CHOICE))
        for side, reach in (("left", -thirds[:-1]), ("right", thirds[1:])):
            points.foreach_set(f"handle_{side}_type", np.full(len(keys), ALIGNED_HANDLE, np.int32))
            points.foreach_set(f"handle_{side}", (places + reach * tangents).astype(np.float32).ravel())
    curve.update()
