"""A long shot, solved in overlapping windows, so that memory does not grow with it."""

from itertools import pairwise

import numpy as np

from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, ramp, wrapped
from ...rig_template.controls import Controls
from .solved import SolvedFrames, end_to_end

# Seconds. What a stage does to a frame depends on the frames within about a margin of it.
LONGEST_WINDOW, WINDOW_MARGIN, WINDOW_BLEND = 50.0, 2.0, 4.0


def find_windows(count: int, fps: float) -> list[slice]:
    overlap = _overlap(fps)
    pieces = max(1, int(np.ceil((count - overlap) / max(LONGEST_WINDOW * fps - overlap, 2 * overlap))))
    edges = np.rint(np.linspace(0, count - overlap, pieces + 1)).astype(int).tolist()
    return [slice(start, stop + overlap) for start, stop in pairwise(edges)]


def join_windows(solved: list[SolvedFrames], fps: float) -> SolvedFrames:
    """Each passes into the next in the middle of their overlap, where they all but agree."""
    overlap, margin = _overlap(fps), round(WINDOW_MARGIN * fps)
    shares = ramp(np.arange(overlap), margin, overlap - margin)
    kept, start = [], 0
    for piece, after in pairwise(solved):
        leaving, coming = piece[-overlap:], after[:overlap]
        halves = end_to_end([leaving[: overlap // 2], coming[overlap // 2 :]])
        kept += [
            piece[start:-overlap],
            SolvedFrames(_blended(leaving.controls, coming.controls, shares), *halves.tables),
        ]
        start = overlap
    return end_to_end([*kept, solved[-1][start:]]) if kept else solved[0]


def _overlap(fps: float) -> int:
    return max(2, round(WINDOW_BLEND * fps)) + 2 * round(WINDOW_MARGIN * fps)


def _blended(first: Controls, second: Controls, shares: Floats) -> Controls:
    def along(values: Floats, own_axes: int = 0) -> Floats:
        return shares.reshape(-1, *[1] * (values.ndim - 1 - own_axes))

    return Controls(
        {name: at + along(at) * (second.positions[name] - at) for name, at in first.positions.items()},
        {name: quat.slerp(each, second.rotations[name], along(each, 1)) for name, each in first.rotations.items()},
        {name: angle + along(angle) * wrapped(second.scalars[name] - angle) for name, angle in first.scalars.items()},
    )
