"""Left for right, on each bone's turn away from rest: so bone rolls play no part, and the reflection undoes itself."""

import numpy as np
from scipy.spatial import KDTree

from ...character import Character, Motion
from ...character.bone_maps.mirroring import sides_swapped
from ...character.reference.rest_pose import with_usable_rest
from ...geometry import quaternions as quat
from ...geometry.vectors import Bools, Floats, Ints, Z, length
from ...retarget.clearing import Depths, Overlap, arm_depths, around_buried, clear_arms, newly_buried
from ...retarget.contacts.detection import find_contacts
from ...retarget.contacts.floor import find_floor
from ...retarget.contacts.holding import support_of
from ...retarget.timeline.loops import find_loop
from ...retarget.timeline.shots import find_shots
from ...rig_template.controls import Controls, concatenate, translate
from ...rig_template.evaluate import motion_of_controls
from ...rig_template.fit import fit_rig
from ...rig_template.patches import body_patches
from ...rig_template.pose import Pose, motion_of, pose_of
from ...rig_template.rig import Rig
from ...rig_template.state import state_of
from ...torso_proxy.body import Body, fit_body
from ...torso_proxy.segments import Segment
from ..performer import controls_of
from ..result import Edit, changed_on, same_frames
from ..upright import stand_up

POINT, TURN = np.array([-1.0, 1, 1]), np.array([1.0, 1, -1, -1])  # what a reflection multiplies each by
OPPOSITE = 0.02  # leg lengths from a bone's mirror image, within which another is its opposite
MOST_LEG_DIFFERENCE = 1.5  # centimetres
SYMMETRICAL = 0.5  # centimetres within which all of such a skin lies of its mirror image


def mirror(character: Character, motion: Motion) -> Edit:
    """Across the plane that divides the rest pose."""
    upright = stand_up(character, [motion])
    return upright.restored(_mirror(upright.character, upright.motions[0]))


def _mirror(character: Character, motion: Motion) -> Edit:
    # The fit must not depend on the clip, or the second mirror would not undo the first.
    rig = fit_rig(with_usable_rest(character, motion))
    pose, opposites = pose_of(rig, motion), _opposites(rig)
    parents, corrections = rig.character.skeleton.parents.tolist(), _corrections(rig, opposites)

    def shift(bone: int) -> Floats:
        """How far a bone is from where its parent would carry it."""
        return pose.positions[bone] - (
            pose.carry(parents[bone], rig.rest[bone]) if parents[bone] >= 0 else rig.rest[bone]
        )

    mirrored = Pose(rig)
    for bone, (parent, opposite) in enumerate(zip(parents, opposites.tolist(), strict=True)):
        carried = mirrored.carry(parent, rig.rest[bone]) if parent >= 0 else rig.rest[bone]
        if opposite >= 0:
            mirrored.turns[bone] = quat.multiply(pose.turns[opposite] * TURN, corrections[bone])
            mirrored.positions[bone] = carried + shift(opposite) * POINT
        else:  # what is on one side only, such as a sword, stays there and moves on its parent as it did
            change = quat.multiply(mirrored.turns[parent], quat.inverse(pose.turns[parent]))
            mirrored.turns[bone] = quat.multiply(change, pose.turns[bone])
            mirrored.positions[bone] = carried + quat.rotate(change, shift(bone))

    left, right = rig.legs
    uneven = np.abs(np.subtract(left.lengths, right.lengths)).sum() / rig.centimetre
    warning = f"The legs of '{character.name}' differ by {uneven:.1f} cm, so its feet may miss the floor by as much."
    warnings = (warning,) if uneven > MOST_LEG_DIFFERENCE else ()
    return Edit(_out_of_body(pose, mirrored, motion.fps), same_frames(motion), warnings, opposites=opposites)


def _out_of_body(pose: Pose, mirrored: Pose, fps: float) -> Motion:
    """Where a body's two sides differ, each arm is kept as far out of it as the other arm was."""
    rig, motion = pose.rig, motion_of(mirrored, fps)
    skin = rig.surface.skin.vertices
    if KDTree(skin).query(skin * POINT)[0].max() < SYMMETRICAL * rig.centimetre:
        return motion  # its proxy, which is fitted to samples, is less symmetrical than it is
    for arm in rig.roles.arms:
        if arm.end not in mirrored.turns:  # the stand-in for a hand that it lacks
            mirrored.attach(arm.end, arm.lower)
    own_frames = slice(None)
    if cycle := find_loop(mirrored, fps):  # further cycles on both sides keep its seam closed
        pose, mirrored, own_frames = cycle.unroll(pose), cycle.unroll(mirrored), cycle.own_frames
    body = fit_body(rig)
    depths, own = arm_depths(body, mirrored, fps), arm_depths(body, pose, fps)
    # What has no counterpart to go by is left where it is.
    allowed = {at: own.get(Overlap(*map(_other_side, at)), each) for at, each in depths.items()}
    buried = newly_buried(body, depths, allowed, len(mirrored), fps)
    if not (changed := around_buried(buried, fps)[own_frames]).any():
        return motion
    controls = _cleared(body, mirrored, buried, allowed, fps)
    return changed_on(changed, motion, motion_of_controls(rig, controls[own_frames], fps))


def _cleared(body: Body, pose: Pose, buried: Bools, allowed: Depths, fps: float) -> Controls:
    patches, shots = body_patches(pose.rig), []
    lift = Z * find_floor(pose, patches, fps).heights[:, None]
    controls = translate(controls_of(pose, fps), -lift)
    for shot in find_shots(pose):
        state, within = state_of(pose.rig, controls[shot]), {at: each[shot] for at, each in allowed.items()}
        support = support_of(patches, find_contacts(state.with_digits(), patches, fps, 0.0))
        shots.append(clear_arms(body, state, buried[shot], within, support, fps, np.ones(len(state), bool)).controls)
    return translate(concatenate(shots), lift)


def _other_side(segment: Segment) -> Segment:
    return segment._replace(side={"L": "R", "R": "L"}.get(segment.side, ""))


def _opposites(rig: Rig) -> Ints:
    """(J,) each bone's counterpart: by role, by name, by place. It is itself in the middle, and -1 if it has none."""
    skeleton, roles = rig.character.skeleton, rig.roles
    count = len(skeleton)
    opposites = np.full(count, -1)

    def pair(one: int, other: int) -> None:
        if 0 <= one < count and 0 <= other < count and opposites[one] < 0 and opposites[other] < 0:
            opposites[one], opposites[other] = other, one

    for bone in (roles.hips, *roles.spine, *roles.neck, roles.head):
        pair(bone, bone)
    for left, right in (roles.legs, roles.arms):
        chains = [
            [(limb.shoulder, limb.upper, limb.lower, limb.end), limb.upper_twists, limb.lower_twists]
            for limb in (left, right)
        ]
        fingers = [(chain, right.fingers.get(name, ())) for name, chain in left.fingers.items()]
        toes = [(left.toes, right.toes)] if len(left.toes) == 1 else []
        for on_left, on_right in [*zip(*chains, strict=True), *fingers, *toes]:
            for one, other in zip(on_left, on_right, strict=False):
                pair(one, other)
    index = {name: bone for bone, name in enumerate(skeleton.names)}
    for bone, name in enumerate(skeleton.names):
        if sides_swapped(name) != name:
            pair(bone, index.get(sides_swapped(name), -1))
    for bone, parent in enumerate(skeleton.parents.tolist()):
        if opposites[bone] < 0:
            gaps = length(rig.rest[:count] - rig.rest[bone] * POINT)
            gaps[bone] -= OPPOSITE / 2
            cousins = (opposites < 0) & (skeleton.parents == (opposites[parent] if parent >= 0 else -1))
            cousins &= parent < 0 or opposites[parent] >= 0
            if (cousins & (gaps < OPPOSITE)).any():
                pair(bone, int(np.where(cousins, gaps, np.inf).argmin()))
            elif parent < 0 or rig.carriers[bone] < 0:
                pair(bone, bone)
    return opposites


def _corrections(rig: Rig, opposites: Ints) -> Floats:
    """(J, 4) the turn from each bone's rest to the mirror image of its opposite's. A symmetrical pose has none."""
    hands = {bone for arm in rig.roles.arms for chain in ((arm.end,), *arm.fingers.values()) for bone in chain}
    corrections, parents = quat.identity(len(opposites)), rig.character.skeleton.parents
    for bone, opposite in enumerate(opposites.tolist()):
        if 0 <= opposite < bone:
            corrections[bone] = quat.inverse(corrections[opposite] * TURN)
        elif bone in rig.frames and opposite in rig.frames:
            # A hand's X points out of its palm on either side, where a limb's is its hinge.
            image = quat.multiply(rig.frames[opposite] * TURN, quat.about(Z, np.pi * (bone in hands)))
            corrections[bone] = quat.multiply(image, quat.inverse(rig.frames[bone]))
        elif parents[bone] >= 0 and (opposite != bone or opposites[parents[bone]] == parents[bone]):
            corrections[bone] = corrections[parents[bone]]
    return corrections
