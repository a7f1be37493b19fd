"""A clip's props in its bakes and edits: shown, hidden and moved as in the action that the new one is made from."""

from collections.abc import Sequence

import bpy
import numpy as np

from ...character import Clip
from ...editing import Edit
from ...editing.carrying.properties import shares_of, values_on_frames
from ...geometry.vectors import Floats
from ..read.curves import sample
from ..versions import curves_of
from .faces import copy_keys_beside
from .props import PROP_CHANNELS, key_prop_channels, prop_keys

HIDDEN_PROP = np.array([0, 0, 0, 1, 0, 0, 0, 0, 0, 0.0])  # a row of its channels


def copy_props(original: bpy.types.Action, armature: bpy.types.Object) -> None:
    """From another of its actions to the new one that it plays, which has the same timing."""
    copy_keys_beside(prop_keys(original, armature), armature)


def retime_props(
    originals: Sequence[bpy.types.Action | None],
    armature: bpy.types.Object,
    clips: Sequence[Clip],
    edit: Edit,
    frames: Floats,
) -> None:
    """For the new action that it plays. On each frame a prop is as in the clip that counts most there."""
    leading, tables = shares_of(edit).argmax(1), dict[bpy.types.Object, Floats]()
    for i, (original, clip) in enumerate(zip(originals, clips, strict=True)):
        for thing, action, slot in prop_keys(original, armature) if original else ():
            own = _channels(thing, curves_of(action, slot), clip.frames)
            table = tables.setdefault(thing, np.tile(HIDDEN_PROP, (len(frames), 1)))
            table[leading == i] = values_on_frames(own, edit.sources[leading == i, i])
    for thing, table in tables.items():
        key_prop_channels(thing, armature.animation_data.action, np.split(table, [3, 7], axis=1), frames)


def _channels(thing: bpy.types.Object, curves: list[bpy.types.FCurve], frames: Floats) -> Floats:
    """(F, 10). One that has no curve stays as it is."""
    keyed = {(curve.data_path, curve.array_index): curve for curve in curves}
    return np.column_stack(
        [
            sample(keyed[path, index], frames) if (path, index) in keyed else np.full(len(frames), value)
            for path in PROP_CHANNELS
            for index, value in enumerate(getattr(thing, path))
        ]
    )
