"""The source's control values, restated for the target's rig."""

import numpy as np

from ..character.names import FINGERS
from ..geometry import curves
from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, Y, Z
from ..rig_template.controls import Controls
from ..rig_template.displacement import Figure, figure_of
from ..rig_template.evaluate import equal_shares, twist_to_share
from ..rig_template.limbs import Reach
from ..rig_template.rig import Rig, RigLimb

TWIST_SECONDS = 0.06


def transfer(source: Rig, controls: Controls, target: Rig, fps: float) -> Figure:
    """The target in the source's pose, with its hips where the source's are.

    Rotations carry over as they are. Feet follow from the hips and hands from the chest: each control keeps its
    direction from the limb's root and its share of the limb's reach, so that it scales with the target's own limb.
    """
    turns = controls | _chain_details(source, controls, target)
    reaches = figure_of(source, controls).reaches
    for theirs, ours in zip(source.arms, target.arms, strict=True):
        turns |= _fingers(source, theirs, controls, target, ours)
        turns |= _forearm_twist(target, ours, reaches[ours.control], controls.rotations[ours.control], fps)
    return Figure(target, turns, reaches)


def _forearm_twist(rig: Rig, arm: RigLimb, reach: Reach, hand: Floats, fps: float) -> Controls:
    """A forearm with no twist bones turns half way with the hand, which spares the skin of both wrist and elbow."""
    twist = np.zeros(len(hand))
    if not arm.bones.lower_twists and arm.bones.end < len(rig.character.skeleton):
        at_rest = quat.relative(rig.frames[arm.bones.end], rig.frames[arm.bones.lower])
        twist = twist_to_share(quat.relative(reach.bone_frames()[1], quat.multiply(hand, at_rest)), Z) / 2
    return Controls(scalars={f"forearm.{arm.side}.detail": curves.smooth(twist, TWIST_SECONDS, fps)})


def has_finger_motion(rig: Rig, arm: RigLimb) -> bool:
    """Capture skeletons often have a stub or two for fingers, which record nothing but noise."""
    return len(arm.bones.fingers) > 2 or (bool(arm.bones.fingers) and not rig.estimated)


def _chain_details(source: Rig, controls: Controls, target: Rig) -> Controls:
    """The shape of the spine and the neck, resampled along their length."""
    details = {}
    for name in ("spine", "neck"):
        theirs, ours = (_stations(rig, name) for rig in (source, target))
        whole = controls.rotations[name]
        shape = quat.to_rotvec(quat.multiply(equal_shares(whole, len(theirs)), controls.rotations[f"{name}.detail"]))
        if not len(theirs):
            theirs, shape = np.ones(1), quat.to_rotvec(whole)[:, None]
        blend = np.array([np.interp(ours, [0, *theirs], [0, *row]) for row in np.eye(len(theirs))])
        details[f"{name}.detail"] = quat.relative(equal_shares(whole, len(ours)), quat.from_rotvec(blend.T @ shape))
    return Controls(rotations=details)


def _stations(rig: Rig, name: str) -> Floats:
    roles = rig.roles
    chain, end = (roles.spine, (*roles.neck, roles.head)[0]) if name == "spine" else (roles.neck, roles.head)
    return rig.stations(chain, end) if chain else np.zeros(0)


def _fingers(source: Rig, theirs: RigLimb, controls: Controls, target: Rig, ours: RigLimb) -> Controls:
    """A finger that the source lacks follows its nearest neighbour; with none, it keeps its resting shape."""
    moving = theirs.bones.fingers if has_finger_motion(source, theirs) else {}
    fingers = Controls()
    for finger, chain in ours.bones.fingers.items():
        name = f"{finger}.{ours.side}"
        alike = [each for each in moving if (each == "thumb") == (finger == "thumb")]
        model = min(alike, key=lambda each: abs(FINGERS.index(each) - FINGERS.index(finger)), default=None)
        if model is None:
            frames = np.array([target.frames[bone] for bone in (ours.bones.end, *chain)])
            joints = np.tile(quat.relative(frames[:-1], frames[1:]), (len(controls), 1, 1))
            first, curl, detail = joints[:, 0], np.zeros(len(controls)), joints[:, 1:]
        else:
            their_name = f"{model}.{theirs.side}"
            first, curl = controls.rotations[their_name], controls.scalars[their_name]
            detail = controls.rotations[f"{their_name}.detail"]
            if len(moving[model]) != len(chain):
                detail = quat.identity(len(controls), len(chain) - 1)
            if len(chain) == 1 < len(moving[model]):  # a stiff finger points where the bent one's tip is
                first = quat.multiply(first, quat.about(Y, curl * (len(moving[model]) - 1) / 2))
        fingers |= Controls({}, {name: first, f"{name}.detail": detail}, {name: curl})
    return fingers
