"""What every edit returns."""

from dataclasses import dataclass

import numpy as np

from ..character import Motion
from ..geometry.vectors import Floats


@dataclass(frozen=True, eq=False)
class Edit:
    motion: Motion
    sources: Floats  # (F, clips) the frame of each clip that a frame shows, counted from 0; NaN where it shows none
    warnings: tuple[str, ...] = ()  # sentences for the user
    misses: tuple[float, ...] = ()  # `adjust`: for each pin, its worst distance in the world's unit
    travel: Floats | None = None  # `root` to the object: (F, 4, 4) world transforms that carry it and `motion`


def same_frames(motion: Motion) -> Floats:
    """The `sources` of an edit that keeps the timing."""
    return np.arange(len(motion), dtype=float)[:, None]
