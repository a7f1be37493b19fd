"""The hips, knees, ankles and feet of an upright body."""

from dataclasses import dataclass, replace

import numpy as np

from ....geometry.vectors import Floats, Z, length, ramp, unit
from ..shape.solid import Solid
from ..shape.tubes import smoothed
from .arms.tracing import middle_joint
from .slices import BodyColumns, Column

USUAL_TORSO, LONGEST_TORSO = 0.29, 0.37  # heights, from shoulder to hip joint: alike in humans and cartoons
STOUT_TORSO = 3.5  # radii of the belly: a stout body on stubby legs may have a torso as long as this
WAIST_DROP, ROUND_TORSO = 0.2, 2.5  # heights under the shoulders; and the shortest torso, in the radius there
FLATTEST_LEG = 2.5  # its section over the largest circle in that
STUBBY_LEG = (5, 10)  # its length over its radius: from where a shin has a direction, to where that is sure
HIDDEN_HIP = 0.5  # of the shoulders' width: the least between hip joints that a skirt hides
UNEVEN_HIPS = 0.4  # how far one is from the middle, over how far the other is
HEM_STEP = 2.0  # the area of a skirt over that of the legs under it
HIGHEST_ANKLE = 0.07  # heights
ANKLE_SHARE = 0.3  # of a foot's length: the ankle's height


@dataclass(frozen=True, eq=False)
class LegJoints:
    joints: Floats  # (3, 3) hip, knee, ankle
    foot: Floats  # (N, 3) the voxels below the ankle


def hip_height(solid: Solid, columns: BodyColumns, shoulder: float) -> tuple[float, float | None]:
    """The height of the hip joints, and of the crotch unless something hides it."""
    usual = max(shoulder - USUAL_TORSO * solid.height, (shoulder + solid.floor) / 2.4)
    waist = columns.trunk.radius_at(shoulder - WAIST_DROP * solid.height)
    usual = min(usual, max(shoulder - ROUND_TORSO * waist, (shoulder + solid.floor) / 3.5))
    crotch = _top_of_gap(solid, columns, shoulder)
    if crotch is None:
        return usual, None
    thigh = np.mean([leg.radius_at(crotch - 0.02 * solid.height) for leg in columns.legs])
    hip = crotch + 0.8 * float(thigh)
    belly = max(map(columns.trunk.radius_at, np.linspace(hip, shoulder, 8)))
    is_stubby = hip - solid.floor < STUBBY_LEG[0] * thigh and not _is_hem(solid, columns, crotch)
    if shoulder - hip > max(LONGEST_TORSO * solid.height, STOUT_TORSO * belly if is_stubby else 0):
        return usual, None
    return hip, crotch


def shows_legs(solid: Solid, columns: BodyColumns, shoulder: float) -> bool:
    """Whether two limbs stand apart, if only under a hem. Two walls do not count."""
    top = _top_of_gap(solid, columns, shoulder)
    return top is not None and all(leg.flatness_below(top) < FLATTEST_LEG for leg in columns.legs)


def _top_of_gap(solid: Solid, columns: BodyColumns, shoulder: float) -> float | None:
    parted = columns.parted[columns.parted < shoulder - 0.12 * solid.height]
    lasting = parted[2:][parted[2:] - parted[:-2] < 2.5 * solid.spacing]
    return float(lasting.max()) + solid.spacing / 2 if len(lasting) else None


def _is_hem(solid: Solid, columns: BodyColumns, height: float) -> bool:
    """Thighs grow into a belly little by little, but come out of a skirt all at once."""
    around = height + np.array([-1, 1.5]) * solid.spacing
    below, above = np.sum([np.interp(around, leg.heights, leg.areas) for leg in columns.legs], axis=0)
    return bool(above > HEM_STEP * below)


def find_leg(
    solid: Solid, leg: Column, voxels: Floats, hip: float, crotch: float | None, shoulder: Floats
) -> LegJoints:
    sole = leg.heights[0] - solid.spacing / 2
    low = voxels[voxels[:, 2] < sole + 0.2 * (hip - sole), :2]
    foot_length = np.ptp(low @ np.linalg.svd(low - low.mean(0), full_matrices=False)[2][0]) + solid.spacing
    ankle_height = sole + min(ANKLE_SHARE * foot_length, 0.25 * (hip - sole), HIGHEST_ANKLE * solid.height)

    # The foot pulls the lowest slices forwards, so the ankle is found from the shin above it.
    shin = leg.between(ankle_height + 0.5 * (ankle_height - sole), ankle_height + 0.3 * (hip - sole))
    slim = shin[np.interp(shin[:, 2], leg.heights, leg.areas * (1 + leg.heights / (hip - sole))).argmin()]
    lean = unit(leg.at(slim[2] + 0.2 * (hip - sole)) - slim)
    lean[:2] *= ramp((hip - sole) / leg.radius_at(slim[2]), *STUBBY_LEG)
    ankle = slim + lean * (ankle_height - slim[2]) / lean[2]

    top = leg.at(hip)
    if crotch is None:
        top[0] = np.copysign(max(abs(top[0]), HIDDEN_HIP * abs(shoulder[0])), shoulder[0])
    else:
        top[0] = leg.at(crotch - 0.02 * solid.height)[0]
    line = np.vstack([ankle, leg.between(slim[2], max(crotch or hip, slim[2])), top])
    if crotch is None:
        line[:, 0] = np.interp(line[:, 2], [ankle[2], hip], [ankle[0], top[0]])
    knee = middle_joint(smoothed(line, 1.5)[::-1], 0.5)
    foot = voxels[voxels[:, 2] <= max(ankle_height, leg.heights[0])]
    return LegJoints(np.array([top, knee, ankle]), foot)


def with_even_hips(legs: list[LegJoints], middle: float) -> list[LegJoints]:
    """A robot's leg hangs beside its pelvis. If one was followed up into that, its hip mirrors the other's about X."""
    outs = [abs(leg.joints[0, 0] - middle) for leg in legs]
    inner = int(np.argmin(outs))
    if outs[inner] >= UNEVEN_HIPS * outs[1 - inner]:
        return legs
    joints = legs[inner].joints.copy()
    joints[0] = legs[1 - inner].joints[0]
    joints[0, 0] = 2 * middle - joints[0, 0]
    return [replace(leg, joints=joints) if each == inner else leg for each, leg in enumerate(legs)]


def foot_joints(leg: LegJoints, forward: Floats, spacing: float) -> Floats:
    """(2, 3) the ball and the tip of the toes. A leg that ends in a stump gets a short foot that points ahead."""
    ankle, sole = leg.joints[2], leg.foot[:, 2].min() - spacing / 2
    out = (leg.foot.mean(0) - ankle) * [1, 1, 0]
    if np.abs(leg.foot[:, 0]).min() < spacing / 2:  # feet that touch, or a hem, show no turn
        out = forward * (out @ forward)
    way = unit(out + forward * (max(-2 * out @ forward, 0) + 0.5 * (ankle[2] - sole)))
    ahead = (leg.foot - ankle) @ way
    reach = max(float(ahead.max()), 0.08 * float(length(leg.joints[0] - ankle)))
    front = leg.foot[ahead >= 0.5 * ahead.max()] if ahead.max() > 0 else leg.foot
    height = min(front[:, 2].min() - spacing / 2 + 0.25 * (ankle[2] - sole), ankle[2]) - ankle[2]
    return ankle + np.outer([0.65 * reach, reach], way) + height * Z
