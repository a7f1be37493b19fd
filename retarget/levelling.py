"""Clean-up: a planted foot or hand that capture left a few degrees off flat is laid flat."""

import numpy as np

from ..geometry import curves
from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, X, Z, angle_between, ramp
from ..rig_template.controls import Controls
from ..rig_template.rig import Rig, RigLimb
from .contacts import Contact, Contacts
from .transfer import has_finger_motion

# From where levelling starts, to where it is whole. Without a skin, what "flat" means is itself an estimate.
PITCH, PITCH_GUESSED = np.radians([6, 2]), np.radians([16, 5])
BANK, BANK_GUESSED = np.radians([6, 2]), np.radians([28, 12])
PALM_GUESSED = np.radians([70, 45])
EASING = 0.04  # seconds


def level(source: Rig, target: Rig, controls: Controls, contacts: Contacts, fps: float) -> Controls:
    """The target's controls, levelled."""
    for leg in target.legs:
        controls |= _level_foot(source, leg, controls, contacts.floor[leg.control], fps)
    for theirs, arm in zip(source.arms, target.arms, strict=True):
        if arm.control in contacts.floor:
            down = _eased(contacts.floor[arm.control].resting, 2 * EASING, fps)
            off_flat = angle_between(quat.rotate(controls.rotations[arm.control], X), -Z)
            flat = curves.smooth(down * ramp(off_flat, *PALM_GUESSED), EASING, fps)
            if source.estimated:
                controls |= _level_hand(arm, controls, flat)
            if not has_finger_motion(source, theirs):
                controls |= _spread_fingers(arm, controls, flat)
    return controls


def _eased(weights: Floats, seconds: float, fps: float) -> Floats:
    return curves.smooth(curves.widen(weights, seconds, fps), seconds, fps)


def _level_foot(source: Rig, leg: RigLimb, controls: Controls, contact: Contact, fps: float) -> Controls:
    name, toe = f"foot_roll.{leg.side}", f"toe.{leg.side}"
    roll, down = controls.scalars[name], _eased(contact.planted, EASING, fps)
    bands = (PITCH_GUESSED, BANK_GUESSED) if source.estimated else (PITCH, BANK)
    error = np.stack([angle * ramp(np.abs(angle), *band) for angle, band in zip(roll.T, bands, strict=True)], 1)
    levelled = Controls(scalars={name: roll - down[:, None] * error})
    if source.estimated:  # captured toes flap; the roll already keeps them on the floor
        levelled.rotations[toe] = quat.power(controls.rotations[toe], 1 - _eased(contact.near, EASING, fps))
    return levelled


def _level_hand(arm: RigLimb, controls: Controls, flat: Floats) -> Controls:
    hand = controls.rotations[arm.control]
    return Controls(rotations={arm.control: quat.multiply(quat.power(quat.between(quat.rotate(hand, X), -Z), flat), hand)})


def _spread_fingers(arm: RigLimb, controls: Controls, flat: Floats) -> Controls:
    """Fingers that only keep their resting curl would prop the palm up off the floor."""
    rotations = {}
    for finger in arm.bones.fingers:
        name = f"{finger}.{arm.side}"
        first = controls.rotations[name]
        along = quat.rotate(first, Z)
        rotations[name] = quat.multiply(quat.power(quat.between(along, along * [0, 1, 1]), flat), first)
        rotations[f"{name}.detail"] = quat.power(controls.rotations[f"{name}.detail"], 1 - flat[:, None])
    return Controls(rotations=rotations)
