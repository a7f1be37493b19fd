"""Finding where the source sits or leans on something unseen: it keeps still, and more than its feet hold it up."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.vectors import Bools, Floats, X, Y, dot, length, unit
from ....rig_template.parts import Part
from ....rig_template.pose import Pose
from ....rig_template.rig import RigLimb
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
LEANING_HAND_SPEED, BRIEFEST_LEAN = 0.08, 0.8  # of a wrist or an elbow; seconds
LEAST_SWAY, ELBOW_STRAY = 0.025, 0.03  # of a shoulder about an arm that leans; of an elbow that does
OFF_THE_BODY = 0.28  # from the bones of the trunk and the thighs
LEVEL_FOREARM, PROPPING_ARM, BOWED_TRUNK, FLAT_PALM = np.sin(np.radians([20, 45, 25, 50]))
COMPASS = np.column_stack([np.cos(np.arange(24) * np.pi / 12), np.sin(np.arange(24) * np.pi / 12)])


class Rest(NamedTuple):
    part: Part  # the seat, the back, an elbow or a hand
    frames: slice
    way: Floats  # (2,) that the knees point while it sits, or that it leans; zero if an arm leans on a top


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
    feet = np.max([_speed(each, fps) for each in ankles], 0)
    stands = free & standing & (feet < SETTLED_SPEED[0]) & (thighs[..., 2].min(0) < -SITTING_THIGH)
    for run in seats:
        stands[run] = False
    tips = (overhang > BEHIND_THE_HEELS)[:, None] * ways
    rests += [rest for arm in rig.arms for rest in _on_an_arm(pose, arm, stands, tips, fps)]
    for rest in rests:
        stands[rest.frames] = False
    on_its_back = lasting(stands & upright & (overhang > BEHIND_THE_HEELS))
    return rests + [Rest(Part.BACK, run, unit(ways[run].mean(0))) for run in on_its_back]


def _speed(points: Floats, fps: float) -> Floats:
    return length(curves.velocity(curves.smooth(points, SETTLED_BLUR, fps), fps))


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


def _on_an_arm(pose: Pose, arm: RigLimb, stands: Bools, tips: Floats, fps: float) -> Iterator[Rest]:
    """A forearm or a hand that keeps still, away from the body, bears it if that tips towards it or sways about it.

    `tips` are the (F, 2) ways in which it would fall, or zero. A level forearm under a bowed trunk needs no more proof.
    """
    rig, roles = pose.rig, pose.rig.roles
    shoulder, elbow, wrist, hips, chest = (
        pose.positions[bone] / rig.size
        for bone in (arm.bones.upper, arm.bones.lower, arm.bones.end, roles.hips, roles.chest)
    )
    trunk = unit(pose.positions[roles.head] / rig.size - hips)
    is_level = (np.abs(unit(wrist - elbow)[:, 2]) < LEVEL_FOREARM) & (unit(elbow - shoulder)[:, 2] < -PROPPING_ARM)
    is_bowed = dot(trunk[:, :2], unit((elbow - hips)[:, :2])) > BOWED_TRUNK
    palm = quat.rotate(pose.frame(arm.bones.end), X)
    is_pressing = (palm[:, 2] < -FLAT_PALM) | (dot(palm[:, :2], unit((wrist - chest)[:, :2])) > FLAT_PALM)
    free, shortest = stands.copy(), min(len(pose), BRIEFEST_LEAN * fps)
    for part, joint, may_lean in ((arm.pole, elbow, is_level), (arm.control, wrist, is_pressing | tips.any(1))):
        is_still = free & may_lean & (_speed(joint, fps) < LEANING_HAND_SPEED) & _is_off_the_body(pose, joint)
        for run in curves.runs(curves.bridge(is_still * 1.0, FIDGET, fps) > 0):
            stray, sway = (float(length(np.ptp(each[run], axis=0))) for each in (joint, shoulder))
            is_tipping = dot(joint - chest, np.pad(tips, [(0, 0), (0, 1)]))[run].mean() > OFF_BALANCE
            is_propped = part is arm.pole and is_bowed[run].mean() > 0.5 and stray < ELBOW_STRAY
            if is_still[run].sum() >= shortest and (is_tipping or is_propped or sway > max(3 * stray, LEAST_SWAY)):
                facing, free[run] = palm[run].mean(0), False
                way = np.zeros(2) if part is arm.pole or facing[2] < -FLAT_PALM else (joint - chest)[run, :2].mean(0)
                is_flat = way.any() and facing[:2] @ unit(way) > FLAT_PALM
                yield Rest(part, run, unit(facing[:2] if is_flat else way))


def _is_off_the_body(pose: Pose, points: Floats) -> Bools:
    """(F,) of (F, 3) points in body sizes. A hand on a hip or on a knee is still too."""
    roles = pose.rig.roles
    bones = [(roles.hips, roles.chest), *((leg.upper, leg.lower) for leg in roles.legs)]
    gaps = []
    for start, end in np.array([[pose.positions[bone] for bone in pair] for pair in bones]) / pose.rig.size:
        shares = np.clip(dot(points - start, end - start) / np.maximum(dot(end - start, end - start), 1e-9), 0, 1)
        gaps.append(length(points - start - shares[:, None] * (end - start)))
    return np.min(gaps, 0) > OFF_THE_BODY
