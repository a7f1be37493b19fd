"""The skeleton of a body that stands upright on two legs and has two arms, with Mixamo's names."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ....geometry.vectors import Floats, Y, Z, along_segment, cross, length, perpendicular, reject, unit
from ....retarget.progress import Task, within
from ...mesh import Mesh
from ..bones import BoneChain, Layout, hinged
from ..shape.cues import is_machined
from ..shape.solid import Solid
from ..shape.symmetry import MIRROR_X, BodySpace
from ..shape.tubes import Tube, along_line, smoothed
from .arms import find_arms
from .arms.fingers import Digits, find_hand, thumb_side
from .arms.joints import ArmJoints
from .arms.tracing import find_offshoots
from .head import HeadJoints, facing, find_head, head_before_hair
from .legs import LegJoints, find_leg, foot_joints, hip_height, shows_legs, with_even_hips
from .slices import BodyColumns, Column, find_columns
from .tail import tail_chains

MIXAMO_PREFIX = "mixamorig:"
MIXAMO_TRUNK = ("Hips", "Spine", "Spine1", "Spine2", "Neck", "Head")
MIXAMO_FINGERS = ("Index", "Middle", "Ring", "Pinky")
SPINE_SHARES = [0.0, 0.2, 0.44, 0.7]  # of the way from the hips to the neck
DEEPEST_CURVE = 0.04  # of the spine's length
LEAST_BEND = 0.025  # of a limb's length: how far a knee or an elbow stands out, which is about 6 degrees
NARROWEST_SHOULDERS = 0.06  # heights
STOUTEST_ROBE = 0.2  # heights: the radius at the shoulders of a figure that shows neither legs nor a neck
SMALLEST_HEAD = 0.012  # heights, in radius
STEEPEST_LEAN = np.radians(55)  # of the torso
OVERHANG, OVERHANGING_SHARE = 0.35, 0.06  # heights ahead of the trunk or behind it; the most volume that may be there
USUAL_FRONT = 0.6  # evidence for facing -Y in the world, as most files do
MIRRORED_JOINTS = 0.4  # of its depth: how far a joint may move to mirror its twin


@dataclass(frozen=True, eq=False)
class BipedJoints:
    """Pairs have the side of +X first."""

    trunk: Column
    head: HeadJoints
    arms: list[ArmJoints]
    legs: list[LegJoints]
    offshoots: list[Tube]
    has_crotch: bool


def biped_layout(mesh: Mesh, solid: Solid, space: BodySpace) -> Task[Layout | None]:
    """Of a mesh in that space. None if it is no biped."""
    symmetric = space.symmetric
    body = yield from within(_find_joints(mesh, solid, symmetric), 0, 0.8)
    if body is None:
        return None
    evidence = facing(mesh, body.trunk, body.head, body.arms, body.legs)
    shows_hand = any(arm.has_wrist and arm.is_clear for arm in body.arms)
    shows_limbs = body.has_crotch and all(arm.is_clear for arm in body.arms)
    if abs(evidence) < 1 and not shows_limbs and not shows_hand:  # bulges, as of a vase
        return None
    if abs(evidence) < 1:
        evidence += float(np.mean([thumb_side(mesh, arm) for arm in body.arms]))
    left = int(evidence - USUAL_FRONT * space.axes[1] @ Y > 0)
    forward = _ahead(body) * (1 if left else -1)
    body = replace(body, head=head_before_hair(solid, body.head, body.arms, forward))
    yield 0.85
    hands = [find_hand(mesh, arm, forward) for arm in body.arms[: 1 if symmetric else 2]]
    if symmetric:
        hands.append((hands[0][0] * MIRROR_X, hands[0][1].mirrored()))
    digits = [hand for _, hand in hands]
    arms = [_bent(arm, -forward) for arm in _twinned(solid, [arm for arm, _ in hands], symmetric)]
    legs = [np.vstack([leg.joints, foot_joints(leg, forward, solid.spacing)]) for leg in body.legs]
    legs = [_bent(leg, forward) for leg in _twinned(solid, legs, symmetric)]
    trunk = _twinned(solid, [_trunk(body, legs)] * 2, symmetric)[0]

    chains = [BoneChain([MIXAMO_PREFIX + name for name in MIXAMO_TRUNK], "", trunk, forward)]
    for side, each in (("Left", left), ("Right", 1 - left)):
        chains += _arm_chains(side, arms[each], digits[each], trunk, forward)
    for side, each in (("Left", left), ("Right", 1 - left)):
        chains.append(_leg_chain(side, legs[each]))
    chains += tail_chains(solid, body.offshoots, trunk[0], forward, MIXAMO_PREFIX + "Hips")
    return Layout(chains, forward, _doubts(body, left, evidence, digits), _flaw(body, left))


def _find_joints(mesh: Mesh, solid: Solid, symmetric: bool) -> Task[BipedJoints | None]:
    columns = find_columns(solid)
    if any(len(leg.heights) < 4 or leg.heights[0] > solid.floor + 0.3 * solid.height for leg in columns.legs):
        return None
    yield 0.2
    offshoots = find_offshoots(solid, columns)
    yield 0.5
    arms = yield from within(find_arms(mesh, solid, columns, offshoots, symmetric), 0.5, 1)
    if not arms:
        return None
    apart = arms[0].joints[0] - arms[1].joints[0]
    if apart[0] < max(abs(apart[1]), NARROWEST_SHOULDERS * solid.height):  # the plane does not lie between them
        return None
    shoulders = (arms[0].joints[0] + arms[1].joints[0]) / 2
    head = find_head(solid, columns.trunk, shoulders)
    hip, crotch = hip_height(solid, columns, shoulders[2])
    if head is None or any(hip < leg.heights[0] + 4 * solid.spacing for leg in columns.legs):
        return None
    if not _is_a_figure(mesh, solid, columns, arms, head):
        return None
    legs = [
        find_leg(solid, leg, voxels, hip, crotch, arm.joints[0])
        for leg, voxels, arm in zip(columns.legs, columns.voxels, arms, strict=True)
    ]
    legs = with_even_hips(legs, columns.trunk.at(hip)[0])
    hips = (legs[0].joints[0] + legs[1].joints[0]) / 2
    if unit(shoulders - hips)[2] < np.cos(STEEPEST_LEAN) or _is_beast(solid, hips, offshoots, arms):
        return None
    return BipedJoints(columns.trunk, head, arms, legs, offshoots, crotch is not None)


def _is_a_figure(mesh: Mesh, solid: Solid, columns: BodyColumns, arms: list[ArmJoints], head: HeadJoints) -> bool:
    """Joints can be guessed into anything. A body has a head, and shows its legs or two of its other marks."""
    shoulder = arms[0].joints[0, 2]
    if solid.depth_at(np.linspace(head.joints[1], head.joints[2], 8)).max() < SMALLEST_HEAD * solid.height:
        return False
    if shows_legs(solid, columns, shoulder):
        return True
    if head.has_neck:
        return any(arm.has_wrist for arm in arms) or not is_machined(mesh, columns.trunk.centres, columns.trunk.radii)
    shows_arm = any(arm.is_clear and not arm.is_fitted for arm in arms)
    return shows_arm and columns.trunk.radius_at(shoulder) < STOUTEST_ROBE * solid.height  # and no head with ears


def _is_beast(solid: Solid, hips: Floats, offshoots: list[Tube], arms: list[ArmJoints]) -> bool:
    """Whether it stands on more than two legs, or has much of its bulk in a tail or a level body."""
    standing = [
        np.sign(limb.points[0, 0])
        for limb in offshoots
        if limb.points[: len(limb) // 3, 2].min() < solid.floor + 0.04 * solid.height
        and abs(limb.points[0, 0]) > 0.04 * solid.height
        and limb.flatness < 2.5
        and np.median(limb.depths) > 0.4 * arms[0].radius
    ]
    middles = np.interp(solid.points[:, 2], [hips[2], arms[0].joints[0, 2]], [hips[1], arms[0].joints[0, 1]])
    overhanging = np.abs(solid.points[:, 1] - middles) > OVERHANG * solid.height
    overhanging &= np.abs(solid.points[:, 0]) < 0.15 * solid.height  # arms that reach forwards are farther out
    overhanging &= ndimage.binary_opening(solid.interior.inside)[solid.interior.inside]  # a cape is no bulk
    return len(set(standing)) == 2 or bool(overhanging.mean() > OVERHANGING_SHARE)


def _ahead(body: BipedJoints) -> Floats:
    """+Y, unless the shoulders and hips of a posed body are clearly turned from the plane that it best mirrors in."""
    across = body.arms[0].joints[0] - body.arms[1].joints[0] + body.legs[0].joints[0] - body.legs[1].joints[0]
    ahead = unit(cross(Z, across))
    return ahead if ahead @ Y < np.cos(np.radians(8)) else Y


def _twinned(solid: Solid, pair: list[Floats], symmetric: bool) -> list[Floats]:
    """Two chains made to mirror exactly, unless that would move a joint far from the middle of its limb."""
    mean = (pair[0] + pair[1] * MIRROR_X) / 2
    room = np.maximum(MIRRORED_JOINTS * solid.depth_at(pair[0]), solid.spacing / 2)
    if symmetric or ((length(mean - pair[0]) < room)[:3].all() and length(mean - pair[0]).max() < 2 * room.max()):
        return [mean, mean * MIRROR_X]
    return pair


def _bent(joints: Floats, way: Floats) -> Floats:
    """With the second joint standing out that way, unless the limb is clearly bent as a real one can be."""
    start, middle, end = joints[:3]
    span, on_line = length(end - start), start + along_segment(middle, start, end) * (end - start)
    way, out = perpendicular(unit(end - start), way), middle - on_line
    if length(out) > 4 * LEAST_BEND * span and unit(out) @ way > -0.3:
        return joints
    return np.vstack([start, on_line + way * max(out @ way, LEAST_BEND * span), joints[2:]])


def _trunk(body: BipedJoints, legs: list[Floats]) -> Floats:
    """(7, 3) from the hips to the crown."""
    thighs, neck = (legs[0][0] + legs[1][0]) / 2, body.head.joints[0]
    hips = thighs + 0.04 * (neck - thighs)
    line = body.trunk.between(hips[2], neck[2])
    line[[0, -1]] = hips, neck
    curve = along_line(smoothed(line, len(line) / 6), SPINE_SHARES)
    straight = hips + np.outer(SPINE_SHARES, neck - hips)
    most = DEEPEST_CURVE * length(neck - hips)  # a belly or a rucksack moves the middle of a slice, but not the spine
    return np.vstack([straight + np.clip((curve - straight) / 2, -most, most), body.head.joints])


def _leg_chain(side: str, leg: Floats) -> BoneChain:
    names = [MIXAMO_PREFIX + side + part for part in ("UpLeg", "Leg", "Foot", "ToeBase")]
    flexion = np.vstack([hinged(leg[:3], _hinge(leg)), hinged(leg[2:], cross(Z, leg[4] - leg[2]))])
    return BoneChain(names, MIXAMO_PREFIX + "Hips", leg, flexion)


def _hinge(limb: Floats) -> Floats:
    return unit(cross(unit(limb[1] - limb[0]), unit(limb[2] - limb[1])))


def _arm_chains(side: str, arm: Floats, digits: Digits, trunk: Floats, forward: Floats) -> list[BoneChain]:
    stem, (shoulder, _, wrist, tip) = MIXAMO_PREFIX + side, arm
    breastbone = trunk[3] + np.clip(along_segment(shoulder, trunk[3], trunk[4]) + 0.1, 0.3, 0.9) * (trunk[4] - trunk[3])
    clavicle = breastbone + 0.22 * (shoulder - breastbone)
    knuckles = np.mean([finger[0] for finger in digits.fingers], axis=0) if digits.fingers else tip
    joints, along = np.vstack([clavicle, arm[:3], knuckles]), unit(knuckles - wrist)

    thumbward = forward
    if len(digits.fingers) > 1:
        thumbward = digits.fingers[0][0] - digits.fingers[-1][0]
    elif digits.thumb is not None:
        thumbward = digits.thumb[1] - wrist
    palm = unit(cross(along, unit(thumbward))) * (1 if side == "Left" else -1)
    flexion = np.vstack([forward, hinged(arm[:3], _hinge(arm)), palm])
    names = [stem + part for part in ("Shoulder", "Arm", "ForeArm", "Hand")]
    chains = [BoneChain(names, MIXAMO_PREFIX + "Spine2", joints, flexion)]

    def digit(name: str, line: Floats, towards: Floats) -> BoneChain:
        flexion = hinged(line, cross(unit(line[1] - line[0]), towards))
        return BoneChain([f"{stem}Hand{name}{number}" for number in (1, 2, 3)], names[-1], line, flexion)

    if digits.thumb is not None:
        chains.append(digit("Thumb", digits.thumb, palm - unit(reject(thumbward, along))))
    return chains + [digit(name, line, palm) for name, line in zip(MIXAMO_FINGERS, digits.fingers, strict=False)]


def _flaw(body: BipedJoints, left: int) -> str:
    hidden = [side for side, each in (("left", left), ("right", 1 - left)) if body.arms[each].is_hidden]
    if not hidden:
        return ""
    return (
        f"The mesh stands like a biped, but its {'arms' if len(hidden) > 1 else f'{hidden[0]} arm'} cannot be told "
        "from its body. Move its arms clear of it, as in a T or an A pose, or make its skeleton yourself and bind "
        "the mesh to that."
    )


def _doubts(body: BipedJoints, left: int, evidence: float, digits: list[Digits]) -> list[str]:
    counts = {len(hand.fingers) + (hand.thumb is not None) for hand in digits}
    arms = {"left": body.arms[left], "right": body.arms[1 - left]}

    def of_arms(joints: str, reason: str, holds: Callable[[ArmJoints], bool]) -> dict[str, bool]:
        sides = [side for side, arm in arms.items() if holds(arm) and not arm.is_hidden]
        return {f"The {joints} of the {' and the '.join(sides)} arm {reason}.": bool(sides)}

    doubts = {
        "Its feet, knees and chin hardly tell front from back. Check that the toe bones point forwards.": (
            abs(evidence) < 1
        ),
        "The hips and knees are placed by proportion, because the mesh does not show where the legs part.": (
            not body.has_crotch
        ),
        "The neck and head joints are placed by proportion, because the mesh shows no neck.": not body.head.has_neck,
        **of_arms(
            "elbow and wrist",
            "are placed by proportion, because the hand seems to hold something",
            lambda arm: arm.holds,
        ),
        **of_arms(
            "elbow and wrist",
            "are placed by proportion, because the mesh does not show where the hand ends",
            lambda arm: arm.is_fitted and not arm.holds,
        ),
        **of_arms(
            "wrist",
            "is placed by proportion, because the mesh does not narrow behind the hand",
            lambda arm: not arm.has_wrist and not arm.is_fitted,
        ),
        **of_arms("shoulder and elbow", "are unsure, because they lie against the body", lambda arm: not arm.is_clear),
        "The fingers are unsure, because the two hands show different numbers of them.": len(counts) > 1,
    }
    return [sentence for sentence, holds in doubts.items() if holds]
