"""A solved clip in the pieces that are solved again: shot by shot, round a loop's ends, and window by window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, Ints
from ....rig_template.controls import Controls
from ....rig_template.evaluate import evaluate_trunk
from ...progress import Task, within
from ...quality.expectations import Curve
from ...result import RigSolution
from ...timeline.solved import SolvedFrames, end_to_end
from ...timeline.windows import find_windows, join_windows
from .stooping import nod_of

ROUND_THE_SEAM = 1.0  # seconds of a loop that are solved again before and after it


@dataclass(frozen=True, eq=False)
class Cutting:
    """How F frames, which some clips share, are to be solved."""

    distinct: Ints  # (P,) the frame of each pose: fewer than F if they are all stepped alike
    shown: Ints  # (F,) the pose on each frame
    fps: float  # poses a second
    shots: list[slice]  # of the poses
    period: int | None  # if they all loop


def cutting_of(solutions: Sequence[RigSolution], kept: slice) -> Cutting:
    timelines, first = [each.timeline for each in solutions], solutions[0]
    shown, fps = first.timeline.shown[kept], first.timeline.fps
    if not all(np.array_equal(each.shown, first.timeline.shown) for each in timelines):
        shown, fps = np.arange(len(shown)), first.pair.motion.fps
    _, distinct, shown = np.unique(shown, return_index=True, return_inverse=True)
    cuts = np.flatnonzero(np.max([each.solved.expected[Curve.CUT, None] for each in solutions], 0)[distinct]) + 1
    edges = sorted({0, *cuts.tolist(), len(distinct)})
    loops = [shot.loop for each in timelines for shot in each.shots]
    periods = {loop.period if loop and loop.count == len(distinct) else None for loop in loops}
    period = periods.pop() if len(periods) == 1 else None
    return Cutting(distinct, shown, fps, [slice(*each) for each in pairwise(edges)], period)


class SolvedPiece(NamedTuple):
    """Of one clip, on the frames that were asked for."""

    controls: Controls
    holds: dict[str, Floats]  # as in `RigSolution`
    faults: dict[str, Floats]


def solve_again(
    solutions: Sequence[RigSolution], cutting: Cutting, solve: Callable[[Ints], Task[list[SolvedPiece]]]
) -> Task[list[RigSolution]]:
    """`solve` is given the frames of each piece."""
    shots = []
    for shot in cutting.shots:
        poses, own = np.arange(shot.start, shot.stop), slice(None)
        if cutting.period:
            lead = round(ROUND_THE_SEAM * cutting.fps)
            own, around = slice(lead, lead + len(poses)), np.arange(-lead, len(poses) + lead) % cutting.period
            around[own] = poses
            poses = around
        windows = []
        for window in find_windows(len(poses), cutting.fps):
            done = shot.start + np.array([window.start, window.stop]) * (shot.stop - shot.start) / len(poses)
            outcomes = yield from within(solve(cutting.distinct[poses[window]]), *done / len(cutting.distinct))
            windows.append([SolvedFrames(*outcome, {}) for outcome in outcomes])
        shots.append([join_windows(list(each), cutting.fps)[own] for each in zip(*windows, strict=True)])
    wholes = (end_to_end(list(each))[cutting.shown] for each in zip(*shots, strict=True))
    return [_with(each, whole.controls, *whole.tables[:2]) for each, whole in zip(solutions, wholes, strict=True)]


def _with(
    solution: RigSolution, controls: Controls, holds: dict[str, Floats], faults: dict[str, Floats]
) -> RigSolution:
    holds = {part: np.maximum(holds.get(part, 0), solution.holds.get(part, 0)) for part in holds | solution.holds}
    rig, expected = solution.pair.target.rig, solution.solved.expected
    nod = nod_of(evaluate_trunk(rig, controls), evaluate_trunk(rig, solution.solved.controls))
    expected = expected | {(Curve.GAZE, None): quat.rotate(nod, expected[Curve.GAZE, None])}
    solved = replace(solution.solved, controls=controls, expected=expected)
    return replace(solution, solved=solved, holds=holds, hold_faults=solution.hold_faults | faults)


def on_all_frames(values: Floats, keys: Ints, count: int) -> Floats:
    """(F,) from (K,): each frame has its nearest key's."""
    return values[np.searchsorted((keys[1:] + keys[:-1]) / 2, np.arange(count), side="right")]
