"""Which branches of an upright body are its arms, and where their joints are, traced from the fingertips."""

import numpy as np
from scipy.spatial import KDTree

from .....geometry.vectors import Floats, X, Y, angle_between, length, ramp, unit
from ...shape.solid import Solid, find_branches
from ...shape.tubes import Tube, along_line, arc_lengths, evenly, free_part, ray_lengths, sharpest_bend, trace_tube
from ..slices import BodyColumns, Column
from .joints import ArmJoints

SHORTEST_ARM = 0.1  # heights
WHOLE_ARM = 0.36  # of the shoulder's height: more than any upper arm
LONG_ARM = 0.6  # the same, to the fingertips: more than a human's
LONG_CARTOON_ARM = 0.47  # heights
SHORTEST_ROD, SHORTEST_HANDLE, NARROWEST_PLATE = 0.13, 0.17, 0.07  # heights; the last is half a width
THICKEST_ROD = 0.014  # heights, in radius: less than a forearm
BEHIND_CUFF = 0.7  # of its girth
SLIM_HANDLE = 0.5  # of the upper arm's thickness
GRIP_BEND = np.radians(40)
DEEPEST_SHOULDER = 3.5  # radii of the arm, from front to back: if it is deeper, a chest or a rucksack has a share
HAND_SHARE = 0.27  # of the way from fingertip to shoulder: the prior on the wrist
HAND_SPREADS = (0.09, 0.12)  # of that prior, down and up: cartoons have large hands, and hardly ever small ones
ELBOW_SHARE = 0.52  # of the way from shoulder to wrist
PLACING_BEND = np.radians([15, 35])  # from where a limb's bend begins to place its joint, to where it alone does


def find_offshoots(solid: Solid, columns: BodyColumns) -> list[Tube]:
    """Whatever stands out from the trunk, apart from the two legs."""
    trunk = columns.trunk.centres[columns.trunk.radii > 0.4 * columns.trunk.radii.max()]
    trunk = trunk[trunk[:, 2] >= min(solid.floor + 0.4 * solid.height, trunk[-1, 2])]
    legs, offshoots = KDTree(np.vstack(columns.voxels)), []
    for path in find_branches(solid, np.unique(solid.nearest(trunk))):
        points, depths = solid.points[path], solid.depths[path]
        in_legs = legs.query(points[: len(path) // 2 + 1])[0] < 1.5 * solid.spacing
        if points[0, 2] < solid.floor + 0.3 * solid.height and in_legs.mean() > 0.7:
            continue
        beside = np.abs(points[:, 1] - np.interp(points[:, 2], columns.trunk.heights, columns.trunk.centres[:, 1]))
        in_trunk = (depths > np.abs(points[:, 0])) & (depths > 0.5 * depths.max()) & (2 * depths > beside)
        end = np.append(in_trunk, True).argmax()
        if end * solid.spacing > 0.05 * solid.height:
            offshoots.append(trace_tube(solid, points[: end + 1]))
    return offshoots


def traced_arm(solid: Solid, columns: BodyColumns, offshoots: list[Tube], side: int) -> ArmJoints | None:
    """Arms are thicker and rounder than wings or hair, start beside the trunk, and lower than ears do."""
    crotch = (columns.parted - solid.floor) / solid.height
    waist, options = max(crotch[crotch < 0.5].max(initial=0) + 0.1, 0.25), []
    for tube in offshoots:
        free = _past_cuff(tube, free_part(tube, solid.spacing))
        height = (tube.points[-1, 2] - solid.floor) / solid.height
        if side * free.points[-1, 0] > 0 and tube.span > SHORTEST_ARM * solid.height and height > waist:
            offset = np.abs(free.points[-1] - columns.trunk.at(free.points[-1, 2]))
            beside = unit(offset)[0] ** 2
            reach = length(free.points[0] - tube.points[-1])
            merit = reach**2 * np.sqrt(np.median(free.depths) / free.flatness) * beside
            options.append((merit * (1 - 0.9 * ramp(height, 0.84, 0.92)), height, tube, free))
    if not options:
        return None
    best = max(merit for merit, *_ in options)
    lowest = min(height for merit, height, *_ in options if merit >= 0.4 * best)
    _, _, tube, free = max((each for each in options if each[1] < lowest + 0.12), key=lambda each: each[0])
    return _arm_joints(solid, columns.trunk, tube, free)


def _past_cuff(tube: Tube, free: Tube) -> Tube:
    """A gauntlet or a wide sleeve may pass for the trunk. But the arm narrows again behind it, with air all round."""
    rest = tube[len(free) - 1 :]
    is_slim = rest.girths < BEHIND_CUFF * np.maximum.accumulate(rest.girths)
    is_round = rest.rays.max(1) < 2 * rest.depths
    return tube[: len(free) + np.flatnonzero(is_slim & is_round).max(initial=0)]


def _arm_joints(solid: Solid, trunk: Column, tube: Tube, free: Tube) -> ArmJoints:
    radius = float(np.median(free.girths[int(0.6 * len(free)) :]))
    line = evenly(_up_to_shoulder(solid, trunk, free, radius), solid.spacing)
    wrist, has_wrist = _wrist(tube[: int(0.55 * len(line)) + 1], arc_lengths(line)[-1])
    elbow = middle_joint(line[wrist:][::-1], ELBOW_SHARE)
    is_clear = free.span > 0.65 * arc_lengths(line)[-1]
    joints = np.array([line[-1], elbow, line[wrist], line[0]])
    return ArmJoints(joints, radius, has_wrist, is_clear, holds=_ends_in_prop(solid, tube, line))


def _ends_in_prop(solid: Solid, tube: Tube, line: Floats) -> bool:
    """Whether an arm is overlong because it runs on into a rod, a plate, or a handle that lies across its hand."""
    stature, span = line[-1, 2] - solid.floor, arc_lengths(line)[-1]
    if span < max(LONG_ARM * stature, LONG_CARTOON_ARM * solid.height):
        return False
    outer = tube[: int(np.clip((span - WHOLE_ARM * stature) / solid.spacing, 1, len(tube) - 1))]
    if np.mean((outer.widths > NARROWEST_PLATE * solid.height) & (outer.widths > 4 * outer.depths)) > 0.2:
        return True
    rod = round(SHORTEST_ROD * solid.height / solid.spacing)
    is_slim = (
        outer.girths < min(0.7 * np.median(tube.girths[len(outer) :]), THICKEST_ROD * solid.height) + solid.spacing / 2
    )
    if np.append(is_slim, False).argmin() > 1.5 * rod:
        return True
    steps, reach = np.arange(round(SHORTEST_HANDLE * solid.height / solid.spacing), len(outer)), max(rod // 2, 1)
    before, grips, after = (line[np.minimum(steps + shift, len(line) - 1)] for shift in (-reach, 0, reach))
    is_handle = tube.girths[steps - reach] < SLIM_HANDLE * np.median(tube.girths[len(outer) :])  # and no forearm
    return bool((is_handle & (angle_between(grips - before, after - grips) > GRIP_BEND)).any())


def _up_to_shoulder(solid: Solid, trunk: Column, free: Tube, radius: float) -> Floats:
    """The arm's line, up its axis until it is over the armpit, or as near the top of the shoulder as it is thick."""
    side, root = np.sign(free.points[-1, 0]), free.points[-1]
    levels = np.maximum(root[2] - radius * np.linspace(1, 2.5, 6), trunk.heights[0] + solid.spacing)  # above the legs
    chest = np.array([trunk.at(level) for level in levels])
    flanks = side * chest[:, 0] + ray_lengths(solid, chest, side * X)
    flank = float(flanks[np.argmax(flanks <= flanks.min() + radius / 2)])  # just under the arm, as a chest tapers
    upper = int(0.6 * len(free))
    if flank > side * free.points[upper, 0]:  # the arm lies against the flank, or over a belly
        flank = 0.8 * side * root[0]
    # From the flank on, the line bends towards the middle of the chest.
    clear = np.flatnonzero(side * free.points[:, 0] > flank + radius / 2).max(initial=0)
    line = free.points[: max(min(clear, int(0.92 * len(free))), upper + 1) + 1]
    inwards = unit(line[-1] - line[int(0.65 * len(line)) - 1])
    to_armpit = (side * line[-1, 0] - flank) / max(-side * inwards[0], 0.05)
    to_top = float(ray_lengths(solid, line[-1], inwards)) - radius
    shoulder = line[-1] + inwards * max(min(to_armpit, to_top), 0)
    ahead, behind = ray_lengths(solid, shoulder, np.array([Y, -Y]))
    if ahead + behind < DEEPEST_SHOULDER * radius:  # a path may wander in a stout arm, and point astray
        shoulder = shoulder + Y * (ahead - behind) / 2
    return np.vstack([line, shoulder])


def _wrist(tube: Tube, span: float) -> tuple[int, bool]:
    """The step at which an arm of that length is narrowest behind the palm, and whether it narrows at all."""
    girths = (tube.girths + tube.widths) / 2
    narrowed = np.log(np.maximum.accumulate(girths) / girths)
    off = length(tube.points - tube.points[0]) / span - HAND_SHARE  # as the crow flies: a path may wind among fingers
    prior = (off / np.where(off < 0, *HAND_SPREADS)) ** 2
    merits = 0.5 * np.tanh(2 * narrowed) - 0.1 * prior  # a finger is far narrower, and no better a wrist
    best = np.where(off > -HAND_SHARE / 2, merits, -np.inf)[1:].argmax() + 1
    return int(best), bool(narrowed[best] > 0.05)


def middle_joint(line: Floats, share: float) -> Floats:
    """The elbow or knee on a limb's line: at its bend, or at the usual share of a straight limb."""
    corner, angle = sharpest_bend(line, share - 0.15, share + 0.15)
    usual = along_line(line, [share])[0]
    return usual + ramp(angle, *PLACING_BEND) * (corner - usual)
