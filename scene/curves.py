"""Keys and values of F-curves, read in bulk."""

import bpy
import numpy as np

from ..geometry.vectors import Floats

SAME_FRAME = 2e-3  # frames; key times are single precision
LINEAR = 1  # Blender's number for that interpolation


def read_keys(curve: bpy.types.FCurve, part: str = "co") -> Floats:
    """(K, 2) frames and values: of the keys, or of their handles on one side."""
    flat = np.empty(len(curve.keyframe_points) * 2, np.float32)
    curve.keyframe_points.foreach_get(part, flat)
    return flat.reshape(-1, 2).astype(np.float64)


def sample(curve: bpy.types.FCurve, frames: Floats) -> Floats:
    """The curve's (F,) values. Baked and linear curves, which is nearly all of them, need no call per frame."""
    times, values = read_keys(curve).T
    if len(times) and not curve.modifiers:
        if len(times) == len(frames) and np.abs(times - frames).max() < SAME_FRAME:
            return values
        if curve.extrapolation == "CONSTANT" and (len(times) == 1 or _is_linear(curve)):
            return np.interp(frames, times, values)
    return np.array([curve.evaluate(frame) for frame in frames])


def key_times(curves: list[bpy.types.FCurve]) -> Floats:
    """The sorted frames on which any of the curves has a key."""
    rows = (read_keys(curve)[:, 0] for curve in curves)
    distinct = {row.tobytes(): row for row in rows}  # baked curves all have the same
    times = np.unique(np.concatenate([np.zeros(0), *distinct.values()]))
    return times[~(np.diff(times, prepend=-np.inf) <= SAME_FRAME)]  # a time that is no number stays, to be refused


def _is_linear(curve: bpy.types.FCurve) -> bool:
    kinds = np.empty(len(curve.keyframe_points), np.int32)
    curve.keyframe_points.foreach_get("interpolation", kinds)
    return bool((kinds == LINEAR).all())
