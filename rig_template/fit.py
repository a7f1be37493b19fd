"""Fitting the template to a character."""

from dataclasses import dataclass, replace

import numpy as np

from ..character import Character, Motion, Skeleton, Skin
from ..character.reference import feet, hands
from ..character.reference.calibration import calibrate_trunk
from ..character.reference.frames import (
    Stance,
    find_stance,
    hinge_in_clip,
    limb_frames,
    limb_joints,
    trunk_frames,
    usual_frame,
    usual_hinge,
)
from ..character.reference.heading import QUARTER
from ..character.reference.rest_pose import check_posed, with_usable_rest
from ..character.role_names import SIDES
from ..character.roles.biped import Limb, Roles, roles_of
from ..character.roles.findings import explain
from ..character.roles.name_hints import read_names
from ..character.roles.search import match_biped
from ..character.skin.held import empty_handed
from ..character.skin.surface import NO_SKIN, Surface
from ..geometry import quaternions as quat
from ..geometry.vectors import Bools, Floats, Ints, X, Y, Z, along_segment, length
from .estimated_body import estimate_body
from .rig import Rig, RigLimb, Root, Sole

LEFTNESS = (1, -1)
APPENDAGE = 0.3  # leg lengths: a chain of extra bones this long is a tail, a cape or hair, and holds no body up
HELD_PROP = 1.5  # forearm lengths: what reaches this far from the wrist is in the hand, not of it
HIPS_ON_ORIGIN = 0.4  # leg lengths
ANKLE_HEIGHTS = (0.02, 0.2)  # leg lengths over a floor that is stood on
FLAT_FOOT = np.radians(10)
ALOFT = 0.4  # leg lengths: ankles that stay this high never show a flat foot


@dataclass(frozen=True, eq=False)
class RestPose:
    """The first half of a fit: what a character's rest pose shows. The fields that a `Rig` has too mean the same."""

    character: Character
    skeleton: Skeleton  # with a stand-in for each hand that the character's lacks
    roles: Roles
    own_roles: Roles
    stance: Stance
    carriers: Ints
    surface: Surface  # in the world
    doubts: tuple[str, ...]

    @property
    def facing(self) -> Floats:
        """(4,) A bare skeleton that rests in some frame of its clip faces no way in particular: all its clips agree."""
        heading = self.stance.heading
        is_meant = self.stance.neutral or self.surface.skin is not NO_SKIN
        return quat.about(Z, heading if is_meant else np.round(heading / QUARTER) * QUARTER)


def fit_rig(character: Character, motion: Motion | None = None, clean_up: bool = True) -> Rig:
    """Find the character's roles and fit the template to it.

    A clip of a character that has no skin, or that does not stand in its rest pose, shows what its flat feet are;
    with `clean_up`, also how its head and shoulders sit.
    """
    return fit_rig_to(study_rest_pose(character, motion), motion, clean_up)


def study_rest_pose(character: Character, motion: Motion | None) -> RestPose:
    """Its own, or if that is no pose, one from the clip."""
    character = with_usable_rest(character, motion)
    match = match_biped(character)
    own_roles = roles_of(character, match)
    check_posed(character, own_roles)
    stance = find_stance(character, own_roles)
    skeleton, roles = _with_both_hands(character, own_roles)
    carriers = _carriers(skeleton, roles)
    surface = _body_surface(empty_handed(character, own_roles), skeleton, roles, carriers, stance.leg_length)
    return RestPose(character, skeleton, roles, own_roles, stance, carriers, surface, explain(character, match).doubts)


def fit_rig_to(pose: RestPose, motion: Motion | None, clean_up: bool) -> Rig:
    character, skeleton, roles, stance, surface = pose.character, pose.skeleton, pose.roles, pose.stance, pose.surface
    estimated = surface.skin is NO_SKIN
    ankles = [leg.end for leg in roles.legs]
    ankle_height = (skeleton.positions[ankles, 2].min() - character.origin_height) / stance.leg_length
    on_origin = bool(stance.upright and stance.straight and ANKLE_HEIGHTS[0] < ankle_height < ANKLE_HEIGHTS[1])
    lands = motion is not None and (
        motion.positions[:, ankles, 2].min() < character.origin_height + ALOFT * stance.leg_length or not on_origin
    )
    frames = _anatomical_frames(skeleton, roles, stance, surface, motion if lands else None)
    if motion is not None and estimated and clean_up:
        frames |= calibrate_trunk(skeleton, roles, frames, motion)

    hips = skeleton.positions[[leg.upper for leg in roles.legs]].mean(0)
    root = Root(hips, pose.facing, stance.leg_length)
    rest = root.from_world(skeleton.positions)
    frames = {bone: quat.relative(root.rotation, frame) for bone, frame in frames.items()}
    skin = replace(surface.skin, vertices=root.from_world(surface.skin.vertices))
    skin = estimate_body(rest, roles, frames) if estimated else skin

    origin = (character.origin_height - hips[2]) / root.scale
    flat_foot = not estimated and max(quat.rotate(frames[ankle], Z)[2] for ankle in ankles) > np.cos(FLAT_FOOT)
    stands = stance.upright and (stance.straight or flat_foot) and not (estimated and abs(origin) < HIPS_ON_ORIGIN)
    floor = Z * (Surface(skin).of(*_foot_bones(roles))[0][:, 2].min() if stands else origin)
    if stance.straight and not stance.upright and not estimated:  # one that lies down gets up over its feet
        floor[:2] = rest[ankles, :2].mean(0)
    root = replace(root, position=root.to_world(floor))
    rest, surface = rest - floor, Surface(replace(skin, vertices=skin.vertices - floor))

    legs = [_fit_leg(leg, side, rest, frames, surface) for leg, side in zip(roles.legs, SIDES, strict=True)]
    arms = [_fit_arm(arm, side, rest, frames, surface) for arm, side in zip(roles.arms, SIDES, strict=True)]
    return Rig(
        character,
        root,
        roles,
        rest,
        frames,
        pose.carriers,
        (legs[0], legs[1]),
        (arms[0], arms[1]),
        surface,
        estimated,
        estimated or not stance.neutral,
        on_origin,
        pose.doubts,
    )


def _foot_bones(roles: Roles) -> list[int]:
    return [bone for leg in roles.legs for bone in (leg.end, *leg.toes)]


def _with_both_hands(character: Character, roles: Roles) -> tuple[Skeleton, Roles]:
    skeleton, arms = character.skeleton, list(roles.arms)
    for i, arm in enumerate(arms):
        if arm.end < 0:
            wrist = hands.estimate_wrist(skeleton, arm, Surface(character.skin or NO_SKIN))
            arms[i] = replace(arm, end=len(skeleton))
            skeleton = Skeleton(
                (*skeleton.names, ""),
                np.append(skeleton.parents, arm.lower),
                np.vstack([skeleton.positions, wrist]),
                np.vstack([skeleton.rotations, skeleton.rotations[arm.lower]]),
                np.vstack([skeleton.tails, wrist]),
            )
    return skeleton, replace(roles, arms=(arms[0], arms[1]))


def _carriers(skeleton: Skeleton, roles: Roles) -> Ints:
    driven = {roles.hips, *roles.spine, *roles.neck, roles.head}
    for limb in roles.legs + roles.arms:
        driven |= {limb.shoulder, *limb.below_root}

    def carrier(bone: int) -> int:
        while bone >= 0 and bone not in driven:
            bone = roles.followers.get(bone, int(skeleton.parents[bone]))
        return bone

    return np.array([carrier(bone) for bone in range(len(skeleton))], np.int64)


def _body_surface(skin: Skin | None, skeleton: Skeleton, roles: Roles, carriers: Ints, leg_length: float) -> Surface:
    """The skin of the body proper, bound to driven bones. It is `NO_SKIN` unless there is some on both feet."""
    if skin is None:
        return Surface(NO_SKIN)
    of_body = (carriers >= 0) & ~_extras(Surface(skin), skeleton, roles, carriers, leg_length)
    weights = np.where(of_body[skin.bones], skin.weights, 0)
    total = weights.sum(1, keepdims=True)
    kept = total[:, 0] > 0.5
    triangles = (np.cumsum(kept) - 1)[skin.triangles[kept[skin.triangles].all(1)]]
    bones = np.where(weights > 0, carriers[skin.bones], roles.hips)
    surface = Surface(Skin(skin.vertices[kept], triangles, bones[kept], weights[kept] / total[kept]))
    return surface if all(len(surface.indices(leg.end, *leg.toes)) for leg in roles.legs) else Surface(NO_SKIN)


def _extras(surface: Surface, skeleton: Skeleton, roles: Roles, carriers: Ints, leg_length: float) -> Bools:
    """(J,) bones that ride on the body but are no part of it: by name, a long chain, a long thing in a hand."""
    riding = carriers != np.arange(len(skeleton))
    extras = riding & ["prop" in hint.roles for hint in read_names(skeleton.names)]
    out = np.zeros(len(skeleton))
    for bone, parent in enumerate(skeleton.parents):
        if riding[bone] and parent >= 0 and riding[parent] and carriers[parent] >= 0:
            out[bone] = out[parent] + length(skeleton.positions[bone] - skeleton.positions[parent])
            extras[bone] |= extras[parent]
    for arm in roles.arms:
        elbow, wrist = skeleton.positions[[arm.lower, arm.end]]
        for bone in np.flatnonzero(riding & (carriers == arm.end)):
            extras[bone] |= length(surface.of(bone)[0] - wrist).max(initial=0) > HELD_PROP * length(wrist - elbow)
    return extras | (out >= APPENDAGE * leg_length)


def _anatomical_frames(
    skeleton: Skeleton, roles: Roles, stance: Stance, surface: Surface, motion: Motion | None
) -> dict[int, Floats]:
    frames = trunk_frames(skeleton, roles, stance, surface.skin is not NO_SKIN)
    clip = motion if surface.skin is NO_SKIN and not stance.modelled else None  # its rest pose is but a frame of that
    if clip is not None:
        frames |= _usual_head(skeleton, roles, frames, clip)

    def frames_of(limb: Limb, carrier: int, leftness: int) -> Floats:
        joints = limb_joints(skeleton.positions, limb)
        seen = None if stance.neutral or motion is None else hinge_in_clip(skeleton, limb, motion)
        hinge = usual_hinge(joints, frames[carrier], leftness) if seen is None else seen
        return limb_frames(
            joints, hinge, frames[carrier], posed=not stance.neutral and seen is None, is_arm=leftness != 0
        )

    for side, leg in enumerate(roles.legs):
        thigh, shin = frames_of(leg, roles.hips, 0)
        frames |= {leg.upper: thigh, leg.lower: shin}
        frames |= feet.foot_frames(skeleton, roles.legs, side, stance, surface, shin, motion)
    for arm, leftness in zip(roles.arms, LEFTNESS, strict=True):
        upper, lower = frames_of(arm, roles.chest, leftness)
        in_clip = clip is not None and arm.end < clip.positions.shape[1]
        in_line = usual_frame(skeleton, clip, arm.end, arm.lower, lower) if clip and in_clip else lower
        hand = hands.hand_frame(skeleton, arm, surface, in_line, leftness)
        frames |= {arm.upper: upper, arm.lower: lower, arm.end: hand}
        for name, chain in arm.fingers.items():
            frames |= hands.finger_frames(skeleton, chain, surface, hand, is_thumb=name == "thumb")
    return frames


def _usual_head(skeleton: Skeleton, roles: Roles, frames: dict[int, Floats], motion: Motion) -> dict[int, Floats]:
    """The neck and the head as the clip mostly has them, unless their own axes have told."""
    usual = {}
    for bone in (*roles.neck, roles.head):
        axes = np.abs(quat.to_matrix(quat.relative(skeleton.rotations[bone], frames[bone])))
        if axes.max(0).min() < 0.9999:
            usual[bone] = usual_frame(skeleton, motion, bone, roles.chest, frames[roles.chest])
    return usual


def _fit_leg(leg: Limb, side: str, rest: Floats, frames: dict[int, Floats], surface: Surface) -> RigLimb:
    """The hinges are the edges of a box round the sole, square to the foot."""
    points, _ = feet.sole_of(surface, leg, quat.rotate(frames[leg.end], Z))
    box = quat.unrotate(frames[leg.end], points - rest[leg.end])
    low, high = box.min(0), box.max(0)
    ankle = -low[2] * Z
    ball = low[1] * Y
    if leg.toes:
        ball = ankle + quat.unrotate(frames[leg.end], rest[list(leg.toes)].mean(0) - rest[leg.end])
    sole = Sole(heel=high[1] * Y, ball=ball, left=high[0] * X, right=low[0] * X)
    return RigLimb(leg, side, _lengths(leg, rest), ankle, _twist_shares(leg, rest, surface), sole)


def _fit_arm(arm: Limb, side: str, rest: Floats, frames: dict[int, Floats], surface: Surface) -> RigLimb:
    points, areas = surface.of(arm.end)
    palm = np.zeros(3)
    if len(points):
        local = quat.unrotate(frames[arm.end], points - rest[arm.end])
        palm = np.average(local, 0, areas)
        palm[0] = np.percentile(local[:, 0], 85)
    return RigLimb(arm, side, _lengths(arm, rest), -palm, _twist_shares(arm, rest, surface))


def _lengths(limb: Limb, rest: Floats) -> tuple[float, float]:
    upper, lower = length(np.diff(limb_joints(rest, limb), axis=0))
    return float(upper), float(lower)


def _twist_shares(limb: Limb, rest: Floats, surface: Surface) -> dict[int, float]:
    """A segment's twist fades from the hinge outwards, so each bone's share is how far from the hinge its skin lies."""
    shares: dict[int, float] = {}
    for main, twists, far in ((limb.upper, limb.upper_twists, limb.upper), (limb.lower, limb.lower_twists, limb.end)):
        bones = [main, *twists] if twists else []
        middles = [rest[bone] if (centre := surface.centre(bone)) is None else centre for bone in bones]
        along = [float(np.clip(along_segment(middle, rest[limb.lower], rest[far]), 0, 1)) for middle in middles]
        shares |= {bone: share for bone, share in zip(bones, along, strict=True) if share > min(along)}
    return shares
