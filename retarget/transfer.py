"""The source's control values, restated for the target's rig."""

import numpy as np

from ..character.names import FINGERS
from ..geometry import curves
from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, Z, ramp
from ..rig_template.controls import Controls
from ..rig_template.evaluate import equal_shares, twist_to_share
from ..rig_template.figure import Figure, figure_of
from ..rig_template.fingers import finger_control, phalanx_frames
from ..rig_template.limbs import Reach, bone_frames
from ..rig_template.rig import Rig, RigLimb

TWIST_SECONDS = 0.06
HINGED = np.radians([70, 20])  # from where a limb is straight enough to keep some roll, to where it keeps all


def transfer(source: Rig, controls: Controls, target: Rig, fps: float) -> Figure:
    """The target in the source's pose, with its hips where the source's are.

    Rotations carry over as they are. Feet follow from the hips and hands from the chest: each control keeps its
    direction from the limb's root and its share of the limb's reach, so that it scales with the target's own limb.
    """
    turns = controls | _chain_details(source, controls, target)
    reaches = figure_of(source, controls).reaches
    for theirs, ours in zip(source.arms, target.arms, strict=True):
        turns |= _fingers(source, theirs, controls, target, ours)
    for limb in target.limbs:
        turns |= _roll_and_twist(target, limb, reaches[limb.control], controls, fps)
    return Figure(target, turns, reaches)


def _roll_and_twist(rig: Rig, limb: RigLimb, reach: Reach, controls: Controls, fps: float) -> Controls:
    """A nearly straight limb is rolled as the source's bones are; a bent one is a true hinge, or its skin would wring.

    A forearm with no twist bones turns half way with the hand, which spares the skin of both wrist and elbow.
    """
    name, forearm = f"{limb.pole}.detail", f"forearm.{limb.side}.detail"
    roll = controls.scalars[name].copy()
    kept = ramp(curves.smooth(reach.bend, TWIST_SECONDS, fps), *HINGED)
    for run in curves.runs(kept > 0):  # each stretch goes round by its own short way
        roll[run] = np.unwrap(roll[run])
    rolled = Controls(scalars={name: roll * kept})
    if limb.sole:
        return rolled
    rolled.scalars[forearm] = np.zeros(len(roll))
    if not limb.bones.lower_twists and limb.bones.end < len(rig.character.skeleton):
        at_rest = quat.relative(rig.frames[limb.bones.end], rig.frames[limb.bones.lower])
        wrist = quat.relative(
            bone_frames(limb, reach, rolled)[1], quat.multiply(controls.rotations[limb.control], at_rest)
        )
        rolled.scalars[forearm] = curves.smooth(twist_to_share(wrist, Z) / 2, TWIST_SECONDS, fps)
    return rolled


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
            resting = [quat.relative(target.frames[ours.bones.end], target.frames[bone]) for bone in chain]
            fingers |= finger_control(name, [frame[None] for frame in resting])[np.zeros(len(controls), int)]
        else:
            fingers |= finger_control(name, _resampled(phalanx_frames(controls, f"{model}.{theirs.side}"), len(chain)))
    return fingers


def _resampled(frames: list[Floats], count: int) -> list[Floats]:
    """The frames of `count` phalanges along the same curve."""
    if count == len(frames):
        return frames
    places = np.clip((np.arange(count) + 0.5) / count * len(frames) - 0.5, 0, len(frames) - 1)
    return [quat.slerp(frames[int(at)], frames[int(np.ceil(at))], at % 1) for at in places]
