"""On which frames a clip is sampled, and the result keyed."""

import bpy
import numpy as np

from ..character import RetargetError
from ..geometry.vectors import Floats
from .curves import SAME_FRAME, key_times
from .live_rig.links import rig_of
from .versions import active_curves

MOST_FRAMES = 1_000_000
FINEST_STEP = 1 / 50  # frames
ON_GRID = 0.05  # steps


def scene_fps(scene: bpy.types.Scene) -> float:
    return float(scene.render.fps / scene.render.fps_base)


def set_scene_fps(scene: bpy.types.Scene, fps: float) -> None:
    scene.render.fps = max(1, round(fps))
    scene.render.fps_base = scene.render.fps / fps


def is_animated(thing: bpy.types.Object) -> bool:
    return bool(playing_strips(thing)) or any(curve.keyframe_points for curve in active_curves(thing))


def clip_frames(armature: bpy.types.Object, own: bool = False) -> Floats:
    """Evenly spaced frames over the armature's clip: its own key times if it was baked, else every frame.

    A character that follows an animated live rig plays that rig's clip, unless its `own` is asked for, to put
    on a rig. Either includes the strips under the action, which may be only a layer of edits.
    """
    rig = rig_of(armature)
    if rig and not own and is_animated(rig):
        armature = rig
    times = key_times(active_curves(armature))
    first, last = _frame_range(armature, times)
    for strip in playing_strips(armature) if own or rig else ():
        first, last = min(first, strip.frame_start), max(last, strip.frame_end)
    step = baked_step(times) or 1.0
    count = int(np.ceil((last - first) / step - ON_GRID)) + 1
    if count > MOST_FRAMES:
        raise RetargetError(f"'{armature.name}' has a clip of {count:,} frames: cut it to {MOST_FRAMES:,} or fewer.")
    return np.linspace(first, last, count)


def baked_step(times: Floats) -> float | None:
    """The step in frames of the grid that keys were baked on, if they fill most of one.

    Keys on whole frames count as no grid of their own: a clip keyed on twos still plays on every frame.
    """
    if len(times) < 3 or np.abs(times - times.round()).max() < SAME_FRAME:
        return None
    gaps = np.diff(times)
    steps = np.round(gaps / gaps.min())
    step = float((times[-1] - times[0]) / steps.sum())
    on_grid = np.abs(times[1:] - times[0] - np.cumsum(steps) * step).max() < ON_GRID * step
    return step if on_grid and step >= FINEST_STEP and len(gaps) > steps.sum() / 2 else None


def playing_strips(thing: bpy.types.Object) -> list[bpy.types.NlaStrip]:
    data = thing.animation_data
    tracks = [track for track in data.nla_tracks if not track.mute] if data and data.use_nla else []
    return [strip for track in tracks for strip in track.strips if not strip.mute]


def _frame_range(armature: bpy.types.Object, times: Floats) -> tuple[float, float]:
    data = armature.animation_data
    if len(times) and not data.use_tweak_mode:
        return tuple(data.action.frame_range) if data.action.use_frame_range else (times[0], times[-1])
    if strips := playing_strips(armature):
        return min(strip.frame_start for strip in strips), max(strip.frame_end for strip in strips)
    raise RetargetError(f"'{armature.name}' has no animation: give it an action, or pick another source.")
