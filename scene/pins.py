"""The places of an object that a pin follows."""

import bpy
import numpy as np

from ..character import RetargetError
from ..geometry.vectors import Floats
from . import borrow


def path_of(thing: bpy.types.Object, frames: Floats) -> Floats:
    """(F, 3) in the world, on these frames."""
    context = bpy.context
    if context.scene.objects.get(thing.name) is None:
        raise RetargetError(f"'{thing.name}' is not in this scene: pin to an object that is.")
    places = np.empty((len(frames), 3))
    with borrow.current_frame(context.scene), borrow.evaluated(context.scene, thing):
        for i, frame in enumerate(frames):
            context.scene.frame_set(int(frame // 1), subframe=float(frame % 1))
            places[i] = thing.evaluated_get(context.evaluated_depsgraph_get()).matrix_world.translation
    return places
