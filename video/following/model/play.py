"""Which ways each bone of a character turns most readily, and how far."""

import numpy as np

from ....character.anatomy import Anatomy
from ....character.reference.frames import find_stance, limb_frames, usual_hinge
from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, X, Z, cross, length, perpendicular, unit

SIDEWAYS_BONE = 0.6  # the cosine to the body's left, above which a limb's bone has no favourite way to swing
# How far a joint usually turns from the start pose, in radians: in flexion, to the side, and about its own length.
TRUNK_PLAY = (0.12, 0.1, 0.08)
NECK_PLAY = (0.3, 0.25, 0.25)
LIMB_PLAY = (0.6, 0.12, 0.1)
SHOULDER_PLAY = (0.7, 0.35, 0.25)
SPREAD_PLAY = (0.4, 0.4, 0.1)
HINGE_PLAY = (0.7, 0.03, 0.05)
END_PLAY = (0.3, 0.12, 0.1)
LOOSE_PLAY = (0.25, 0.25, 0.08)
BODY_PLAY = (0.25, 0.25, 1.5)  # of the whole body, whose length is taken to be upright


def is_person(anatomy: Anatomy) -> bool:
    """A biped that stands straight. The roles of one that stoops, such as a dinosaur, say less of how it bends."""
    return bool(anatomy.roles and find_stance(anatomy.character, anatomy.roles).straight)


def find_hinge_axes(anatomy: Anatomy) -> dict[int, Floats]:
    """By both bones of each limb of a biped, the axis at rest about which its knee or elbow bends."""
    axes = {}
    for limb in anatomy.limbs if is_person(anatomy) else ():
        upper, lower = limb.bones
        joints = np.vstack([anatomy.character.skeleton.positions[[upper, lower]], anatomy.ends[lower]])
        usual = usual_hinge(joints, anatomy.frame, 0 if limb.stands else 1 if limb.side == "L" else -1)
        frames = limb_frames(joints, usual, anatomy.frame, False, not limb.stands)
        axes[upper], axes[lower] = quat.rotate(frames, X)
    return axes


def freedom_of(
    anatomy: Anatomy, bone: int, is_top: bool, is_at_a_side: bool, hinge_axes: dict[int, Floats]
) -> tuple[Floats, tuple[float, float, float]]:
    """A bone's (3, 3) axes at rest, and its play about them."""
    left, head = quat.rotate(anatomy.frame, X), anatomy.character.skeleton.positions[bone]
    along = Z if is_top or not length(span := anatomy.ends[bone] - head) else unit(span)
    limb = next((limb for limb in anatomy.limbs if bone in (*limb.bones, limb.end)), None)
    if limb and limb.stands and abs(along @ left) > SIDEWAYS_BONE:
        to_foot = unit(anatomy.ends[limb.bones[-1]] - head)
        along = to_foot if abs(to_foot @ left) < SIDEWAYS_BONE else along  # a leg swings from a bone that juts out
    flexion = perpendicular(along, hinge_axes.get(bone, left))
    if is_top:
        play = BODY_PLAY
    elif bone in (anatomy.hips, *anatomy.spine, *_girdles(anatomy)):
        play = TRUNK_PLAY
    elif bone in (*anatomy.neck, anatomy.head):
        play = NECK_PLAY
    elif limb is None:
        play = SPREAD_PLAY if is_at_a_side else LOOSE_PLAY
    elif not (limb.stands or hinge_axes):
        play = SHOULDER_PLAY
    elif bone == limb.end:
        play = END_PLAY
    elif hinge_axes:
        play = HINGE_PLAY if bone == limb.bones[1] else LIMB_PLAY if limb.stands else SHOULDER_PLAY
    else:
        play = SPREAD_PLAY if abs(along @ left) > SIDEWAYS_BONE else LIMB_PLAY
    return np.array([flexion, cross(along, flexion), along]), play


def _girdles(anatomy: Anatomy) -> list[int]:
    """The bones that lead out from the spine to a limb: collar bones, shoulder blades and the halves of a pelvis."""
    if anatomy.roles:
        return [arm.shoulder for arm in anatomy.roles.arms]
    heads = anatomy.character.skeleton.positions
    out = np.abs((heads - heads[anatomy.hips]).dot(quat.rotate(anatomy.frame, X)))
    return [
        limb.bones[0] for limb in anatomy.limbs if len(limb.bones) > 2 and 2 * out[limb.bones[0]] < out[limb.bones[1]]
    ]
