"""Pins as a user gives them: on frame numbers, and perhaps to an object."""

from collections.abc import Sequence
from dataclasses import dataclass

import bpy
import numpy as np

from ..character import RetargetError
from ..geometry.vectors import Floats
from ..retarget.pins.pin import RADIUS, Pin
from . import borrow


@dataclass(frozen=True)
class ScenePin:
    part: str
    place: tuple[float, ...] | bpy.types.Object
    first: float
    last: float
    radius: float = RADIUS
    relative: bool = False


def pins_on(context: bpy.types.Context, pins: Sequence[ScenePin], frames: Floats) -> list[Pin]:
    """The pins, for a clip that has these frame numbers."""
    found = []
    for pin in pins:
        first, last = (nearest_frame(frames, frame, f"The pin on {pin.part}") for frame in (pin.first, pin.last))
        follows = isinstance(pin.place, bpy.types.Object)
        place = _path_of(context, pin.place, frames[first : last + 1]) if follows else np.array(pin.place)
        found.append(Pin(pin.part, place, first, last, pin.radius, pin.relative))
    return found


def nearest_frame(frames: Floats, frame: float, what: str) -> int:
    if not frames[0] - 0.5 <= frame <= frames[-1] + 0.5:
        raise RetargetError(
            f"{what} is at frame {frame:g}, but the clip plays from {frames[0]:g} to {frames[-1]:g}: move it in."
        )
    return int(np.abs(frames - frame).argmin())


def _path_of(context: bpy.types.Context, thing: bpy.types.Object, frames: Floats) -> Floats:
    if context.scene.objects.get(thing.name) is None:
        raise RetargetError(f"'{thing.name}' is not in this scene: pin to an object that is.")
    places = np.empty((len(frames), 3))
    with borrow.current_frame(context.scene), borrow.evaluated(context.scene, thing):
        for i, frame in enumerate(frames):
            context.scene.frame_set(int(frame // 1), subframe=float(frame % 1))
            places[i] = thing.evaluated_get(context.evaluated_depsgraph_get()).matrix_world.translation
    return places
