"""The target's own motion, for the parts that are not retargeted."""

from contextlib import nullcontext
from dataclasses import dataclass

import bpy
import numpy as np

from ..character import Motion
from ..geometry.vectors import Floats
from . import actions
from .playback import read_motion
from .timing import is_animated
from .versions import active_curves, curve_holder, curves_of

KEY_FIELDS = {
    np.int32: {"handle_left_type": 1, "handle_right_type": 1, "interpolation": 1, "easing": 1, "type": 1},
    np.float32: {"co": 2, "handle_left": 2, "handle_right": 2, "back": 1, "amplitude": 1, "period": 1},
}


@dataclass(frozen=True)
class Own:
    target: bpy.types.Object
    action: bpy.types.Action | None
    displaced: bool  # an earlier run's result plays in its place
    world: Floats  # (4, 4) where the object stands

    def motion(self, context: bpy.types.Context, frames: Floats) -> Motion:
        """What its bones do, were the object to stay where it is."""
        with actions.playing(context, self.target, self.action) if self.displaced else nullcontext():
            if is_animated(self.target):
                return read_motion(context, self.target, frames, self.world)[0]
            still = read_motion(context, self.target, frames[:1], self.world)[0]
        return Motion(still.positions.repeat(len(frames), 0), still.rotations.repeat(len(frames), 0), still.fps)

    def curves(self) -> list[bpy.types.FCurve]:
        if not (self.displaced and self.action):
            return [] if self.displaced else active_curves(self.target)
        return curves_of(self.action, actions.playable(self.target).get(self.action.name))


def copy_other_curves(curves: list[bpy.types.FCurve], target: bpy.types.Object, with_travel: bool) -> None:
    """Add to the target's new action, key for key, those of the curves whose bones it does not key."""
    taken = {_owner(curve) for curve in active_curves(target)}
    holder = curve_holder(target)
    for curve in curves:
        places_object = curve.data_path.startswith(("location", "rotation_", "delta_"))
        if _owner(curve) in taken or (places_object and not with_travel):
            continue
        copy = holder.fcurves.new(curve.data_path, index=curve.array_index)
        if curve.group:
            copy.group = holder.groups.get(curve.group.name) or holder.groups.new(curve.group.name)
        copy.mute, copy.extrapolation, copy.auto_smoothing = curve.mute, curve.extrapolation, curve.auto_smoothing
        _copy_keys(curve, copy)
        for modifier in curve.modifiers:
            _copy_settings(modifier, copy.modifiers.new(modifier.type))


def _owner(curve: bpy.types.FCurve) -> str:
    """A bone's path for any of its transforms; else the curve's own."""
    owner, _, channel = curve.data_path.rpartition(".")
    return owner if owner and channel.startswith(("location", "rotation_", "scale")) else str(curve.data_path)


def _copy_keys(curve: bpy.types.FCurve, copy: bpy.types.FCurve) -> None:
    count = len(curve.keyframe_points)
    copy.keyframe_points.add(count)
    for kind, fields in KEY_FIELDS.items():
        for name, size in fields.items():
            values = np.empty(size * count, kind)
            curve.keyframe_points.foreach_get(name, values)
            copy.keyframe_points.foreach_set(name, values)
    copy.update()


def _copy_settings(modifier: bpy.types.FModifier, copy: bpy.types.FModifier) -> None:
    for each in modifier.bl_rna.properties:
        if not each.is_readonly:
            setattr(copy, each.identifier, getattr(modifier, each.identifier))
