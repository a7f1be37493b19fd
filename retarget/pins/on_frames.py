"""Pins as a user gives them: on frame numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...character import RetargetError
from ...geometry.vectors import Floats
from .pin import RADIUS, Pin

# For the (F,) frame numbers that a pin lasts, its (F, 3) places.
MovingPlace = Callable[[Floats], Floats]


@dataclass(frozen=True)
class FramePin:
    part: str
    place: tuple[float, ...] | MovingPlace
    first: float
    last: float
    radius: float = RADIUS
    relative: bool = False


def pins_on(pins: Sequence[FramePin], frames: Floats) -> list[Pin]:
    """The pins, for a clip that has these frame numbers."""
    found = []
    for pin in pins:
        first, last = (nearest_frame(frames, frame, f"The pin on {pin.part}") for frame in (pin.first, pin.last))
        place = pin.place(frames[first : last + 1]) if callable(pin.place) else np.array(pin.place)
        found.append(Pin(pin.part, place, first, last, pin.radius, pin.relative))
    return found


def nearest_frame(frames: Floats, frame: float, what: str) -> int:
    if not frames[0] - 0.5 <= frame <= frames[-1] + 0.5:
        raise RetargetError(
            f"{what} is at frame {frame:g}, but the clip plays from {frames[0]:g} to {frames[-1]:g}: move it in."
        )
    return int(np.abs(frames - frame).argmin())
