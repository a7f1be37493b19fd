"""The figures of how the result moves beside its source: jolts, limbs that point elsewhere, and the gaze."""

import numpy as np

from ...geometry.neighbours import largest_within
from ...geometry.vectors import Bools, Floats, angle_between, length
from ...rig_template.pose import Pose, segment_directions
from ..jolts import INSTANT
from ..timeline.shots import find_distinct_poses
from .expectations import Curve, Expectations, gaze_of


def movement_faults(pose: Pose, expected: Expectations, spans: Floats) -> dict[str, Floats]:
    """(F,) in radians. `spans` are the (F - 1,) seconds between the frames."""
    directions, wanted = segment_directions(pose), expected[Curve.DIRECTIONS, None]
    pinned = expected.get((Curve.PINNED, None), 0.0) > 0  # the pose is then meant to differ
    angles = angle_between(directions, wanted)
    if (Curve.ADAPTED, None) in expected:  # and so are legs that meet a world
        angles[:, 1 : 1 + 2 * len(pose.rig.legs)] = 0
    distinct, shown = find_distinct_poses(pose)  # a clip on twos is meant to jump from one pose to the next
    seconds, cuts = np.append(0, np.cumsum(spans)), np.maximum.reduceat(expected[Curve.CUT, None], distinct)
    return {
        "jolt": _jolts(directions[distinct], wanted[distinct], np.diff(seconds[distinct]), cuts[:-1] > 0)[shown],
        "limb_angle": np.where(pinned, np.nan, angles.max(1)),
        "gaze": angle_between(gaze_of(pose), expected[Curve.GAZE, None]),
    }


def _jolts(directions: Floats, wanted: Floats, spans: Floats, cuts: Bools) -> Floats:
    """The most by which a segment swerves more than the source's does, on that frame or one beside it.

    It is told as the angle that it makes in an instant, whatever the frame rate.
    """
    jolts = np.full(len(directions), np.nan)
    if len(spans) > 1:
        # The first or the last pose of a clip may have a shorter span than the others do.
        usual = np.isclose(spans, span := spans.max()) & ~cuts
        even = usual[:-1] & usual[1:]
        in_result, in_source = (length(np.diff(each, 2, axis=0)) * even[:, None] for each in (directions, wanted))
        added = np.maximum(in_result - largest_within(in_source, 1), 0).max(1)
        jolts[1:-1] = np.where(even, added * (INSTANT / span) ** 2, np.nan)
    return jolts
