"""Finding where the source sits or leans on something unseen: it keeps still in a pose that its feet cannot hold up."""

from typing import NamedTuple

import numpy as np

from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.vectors import Bools, Floats, Y, length, unit
from ....rig_template.parts import Part
from ....rig_template.pose import Pose
from ...contacts.anchors import centre_of_mass

# Lengths are in body sizes, speeds in body sizes a second.
SETTLED_SPEED = (0.25, 0.1)  # of the hips: along the floor, and up or down
SETTLED_BLUR, FIDGET, BRIEFEST_REST = 0.08, 0.4, 0.4  # seconds
LOWEST_SITTING = 0.25  # hips that are lower sit on the floor itself
KNEELING = 0.17  # a knee or a wrist that is this little above the ankles bears weight
HANGING_HAND = 0.35  # over the head
SITTING_THIGH = np.sin(np.radians(48))  # how steeply thighs may point down or up
SITTING_TRUNK = np.cos(np.radians(60))
OFF_BALANCE = 0.16  # from the ankles and toes to under the centre of mass
BEHIND_THE_HEELS = 0.09  # the same for one who stands, whose weight is never outside the skin of the feet
ON_THE_HEELS, EVEN_THIGHS = -0.03, 0.3  # the same for a squat that may be a sitting; and how alike its thighs are
FOOT_AHEAD = 0.2  # leg lengths from an ankle to its toes
LEANING_HAND_SPEED = 0.08
COMPASS = np.column_stack([np.cos(np.arange(24) * np.pi / 12), np.sin(np.arange(24) * np.pi / 12)])


class Rest(NamedTuple):
    part: Part  # the seat, the back or a hand
    frames: slice
    way: Floats  # (2,) that the knees point while it sits, or that the body leans


def find_rests(pose: Pose, fps: float, must_sit: bool = False) -> list[Rest]:
    """With `must_sit`, a seat was given: so if the source never plainly sits, a still squat is taken for that."""
    rig = pose.rig
    hips = pose.carry(rig.roles.hips, rig.hips_pivot) / rig.size
    speeds = curves.smooth(curves.velocity(hips, fps), SETTLED_BLUR, fps)
    still = (length(speeds[:, :2]) < SETTLED_SPEED[0]) & (np.abs(speeds[:, 2]) < SETTLED_SPEED[1])
    shortest = min(len(pose), BRIEFEST_REST * fps)
    still &= hips[:, 2] > LOWEST_SITTING
    if still.sum() < shortest and not (still[0] or still[-1]):
        return []

    def lasting(flags: Bools, at_ends: bool = False) -> list[slice]:
        """With `at_ends`, also a moment at either end: a clip that only sits down or gets up has no more."""
        runs = curves.runs(curves.bridge(flags * 1.0, FIDGET, fps) > 0)
        return [
            run
            for run in runs
            if flags[run].sum() >= shortest
            or (at_ends and flags[run][[0, -1]].all() and (run.start == 0 or run.stop == len(flags)))
        ]

    thighs = np.array([unit(pose.positions[leg.lower] - pose.positions[leg.upper]) for leg in rig.roles.legs])
    upright = unit(pose.positions[rig.roles.head] / rig.size - hips)[:, 2] > SITTING_TRUNK
    folded = (np.abs(thighs[..., 2]).max(0) < SITTING_THIGH) & upright
    free, (overhang, ways) = still & ~_is_borne_otherwise(pose), _overhang(pose)
    ankles = np.array([pose.positions[leg.end] for leg in rig.roles.legs]) / rig.size
    standing = ankles[..., 2].min(0) < LOWEST_SITTING
    tipping = free & (overhang > OFF_BALANCE)

    squats = [run for run in lasting(still & folded, at_ends=True) if free[run].any()]
    seats = [run for run in squats if tipping[run].sum() >= min(shortest / 2, run.stop - run.start)]
    if must_sit and not seats:
        even = np.ptp(thighs[..., 2], axis=0) < EVEN_THIGHS
        seats = lasting(free & folded & even & standing & (overhang > ON_THE_HEELS))
    rests = [Rest(Part.SEAT, run, unit(thighs[:, run, :2].mean((0, 1)))) for run in seats]
    leaning = free & (overhang > BEHIND_THE_HEELS)
    for run in seats:
        leaning[run] = False
    feet = np.max([length(curves.velocity(curves.smooth(each, SETTLED_BLUR, fps), fps)) for each in ankles], 0)
    for run in lasting(
        leaning & standing & upright & (feet < SETTLED_SPEED[0]) & (thighs[..., 2].min(0) < -SITTING_THIGH)
    ):
        rests += _leaning(pose, run, unit(ways[run].mean(0)), fps)
    return rests


def _is_borne_otherwise(pose: Pose) -> Bools:
    """(F,) whether it kneels, has a hand on the floor, or may hang by its hands."""
    roles, heights = pose.rig.roles, {bone: at[:, 2] / pose.rig.size for bone, at in pose.positions.items()}
    ankles = np.min([heights[leg.end] for leg in roles.legs], 0)
    lowest = np.min([heights[leg.lower] for leg in roles.legs] + [heights[arm.end] for arm in roles.arms], 0)
    overhead = np.max([heights[arm.end] for arm in roles.arms], 0) > heights[roles.head] + HANGING_HAND
    return (lowest < ankles + KNEELING) | (overhead & (ankles > LOWEST_SITTING))


def _overhang(pose: Pose) -> tuple[Floats, Floats]:
    """(F,) how far the centre of mass is outside the feet, and (F, 2) which way."""
    ankles = [pose.positions[leg.end] for leg in pose.rig.roles.legs]
    toes = [pose.positions[leg.end] - FOOT_AHEAD * quat.rotate(pose.frame(leg.end), Y) for leg in pose.rig.roles.legs]
    offsets = (centre_of_mass(pose) - np.array(ankles + toes))[..., :2]
    beyond = np.einsum("pfa,da->pfd", offsets, COMPASS).min(0)
    return beyond.max(1) / pose.rig.size, COMPASS[beyond.argmax(1)]


def _leaning(pose: Pose, frames: slice, way: Floats, fps: float) -> list[Rest]:
    """On the hands that are still and out on that side, or else on the back."""
    rests, size = [], pose.rig.size
    for arm in pose.rig.arms:
        wrist = pose.positions[arm.bones.end][frames]
        out = (wrist - pose.positions[pose.rig.roles.chest][frames])[:, :2] @ way
        speed = length(curves.smooth(curves.velocity(wrist, fps), SETTLED_BLUR, fps))
        if out.min() > OFF_BALANCE * size and np.percentile(speed, 90) < LEANING_HAND_SPEED * size:
            rests.append(Rest(arm.control, frames, way))
    return rests or [Rest(Part.BACK, frames, way)]
