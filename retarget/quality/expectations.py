"""What the source leads one to expect of the result, as curves over the frames.

They are cut and joined as the controls are, so the result can be measured against them however it is changed later.
"""

from collections.abc import Collection
from enum import Enum, auto
from typing import Any

import numpy as np

from ...geometry import quaternions as quat
from ...geometry.vectors import Bools, Floats, Ints, Y, Z
from ...rig_template.parts import FEET, HANDS, Part
from ...rig_template.pose import Pose, segment_directions
from ...rig_template.rig import Rig
from ...torso_proxy.correction import BodyGoals
from ...torso_proxy.segments import end_segment
from ..contacts.detection import UNDERGROUND, Contacts

FIRMLY = 0.9  # of a weight from 0 to 1
UPRIGHT_HIPS = np.cos(np.radians(45))


class Curve(Enum):
    """Each is (F,) unless it says otherwise. A weight runs from 0 to 1, and is 0 in a window that lacks its curve."""

    # Of the whole body
    GROUND = auto()  # the height that no skin is to go under
    DIRECTIONS = auto()  # (F, S, 3) as `segment_directions` gives them
    GAZE = auto()  # (F, 3)
    CUT = auto()  # 1 if the next frame starts a new shot
    PINNED = auto()  # 1 if a pin has moved the frame
    CLASPING = auto()  # weight: the hands touch each other
    CLASP_GAP = auto()
    CLASP_LEAST = auto()  # the least gap between the hands: negative where fingers lace
    ADAPTED = auto()  # 1 if it has met a world, a seat or a wall
    BLOCKED = auto()  # 1 if it goes through a part of its ground or its seat
    UNSEATED = auto()  # 1 if it sits where its seat is not
    ASKEW = auto()  # 1 if that seat faces another way
    # Of a patch
    FLOOR = auto()  # in a world, this takes the place of GROUND
    # Of a part
    TILT = auto()  # (F, 3) from straight up to the normal of the ground under it, so that zeros are a level floor
    MARKED = auto()  # 1 if the world gives it a place
    OFF_MARK = auto()  # how far the stages have left it from there
    STILL = auto()  # weight: it stays where it is on the floor until the next frame
    GRIPPING = auto()  # weight: the same, for a hand that holds on
    RESTING = auto()  # weight: it is at exactly its HEIGHT
    HEIGHT = auto()
    # Of a string of spheres and a cone
    TOUCHING = auto()  # weight
    GAP = auto()


Expectations = dict[tuple[Curve, Any], Floats]  # by the curve and what it is of; None for the whole body


def find_expectations(source: Pose, contacts: Contacts, goals: BodyGoals) -> Expectations:
    frames = np.arange(len(source))
    expected: Expectations = {
        (Curve.GROUND, None): _ground(source, contacts),
        (Curve.DIRECTIONS, None): segment_directions(source),
        (Curve.GAZE, None): gaze_of(source),
    }
    for part, contact in contacts.floor.items():
        expected[Curve.STILL, part] = np.append(contact.still, 0)
        expected[Curve.RESTING, part], expected[Curve.HEIGHT, part] = contact.resting, contact.height
    for hand, grip in contacts.grips.items():
        expected[Curve.GRIPPING, hand] = np.append(grip.still, 0)

    of_body: Expectations = {}
    for touch in goals.touches:
        if touch.touching.max() > FIRMLY:
            between = touch.spheres, touch.cone
            of_body |= {(Curve.TOUCHING, between): touch.touching, (Curve.GAP, between): touch.gap}
    if clasp := goals.clasp:
        of_body[Curve.CLASPING, None], of_body[Curve.CLASP_GAP, None] = clasp.touching, clasp.gap
        of_body[Curve.CLASP_LEAST, None] = clasp.least
    return expected | {key: np.interp(frames, goals.keys, values) for key, values in of_body.items()}


def curves_of(expected: Expectations, curve: Curve) -> dict[Any, Floats]:
    """By what each is of."""
    return {subject: values for (kind, subject), values in expected.items() if kind is curve}


def with_cuts(expected: Expectations, last_frames: list[int]) -> Expectations:
    """Given the last frame of each shot."""
    cuts = np.zeros(len(expected[Curve.GROUND, None]))
    cuts[last_frames] = 1
    return expected | {(Curve.CUT, None): cuts}


def with_pins(expected: Expectations, rig: Rig, parts: Collection[Part], moved: Bools) -> Expectations:
    """A pinned hand or foot is meant to leave what the source's rests on or touches, so that is no fault."""
    ends = [end_segment(limb) for limb in rig.limbs if limb.control in parts]
    let_go: list[tuple[Curve, Any]] = [(Curve.RESTING, part) for part in parts]
    let_go += [(Curve.TOUCHING, between) for between in curves_of(expected, Curve.TOUCHING) if between[0] in ends]
    if any(hand in parts for hand in HANDS):
        let_go.append((Curve.CLASPING, None))
    changed = {key: expected[key] * ~moved for key in let_go if key in expected}
    return expected | changed | {(Curve.PINNED, None): moved * 1.0}


def gaze_of(pose: Pose) -> Floats:
    """(F, 3) the way that the head faces."""
    return quat.rotate(pose.frame(pose.rig.roles.head), -Y)


def on_keys(expected: Expectations, keys: Ints) -> Expectations:
    """A curve that tells of the step to the next frame then tells of the step to the next key."""
    over_steps: dict[Curve, np.ufunc] = {Curve.STILL: np.minimum, Curve.GRIPPING: np.minimum, Curve.CUT: np.maximum}
    own = slice(keys[0], keys[-1] + 1)
    return {
        key: over_steps[key[0]].reduceat(values[own], keys - keys[0]) if key[0] in over_steps else values[keys]
        for key, values in expected.items()
    }


def _ground(source: Pose, contacts: Contacts) -> Floats:
    """A body may dive, or go down steps. One that is upright under the floor throughout, on no step, has sunk."""
    on_steps = np.max([contacts.floor[foot].resting for foot in FEET], 0).mean() > 0.5
    upright = quat.rotate(source.frame(source.rig.roles.hips), Z)[:, 2].min() > UPRIGHT_HIPS
    has_sunk = upright and not on_steps and contacts.ground.max() < -UNDERGROUND
    return np.zeros(len(source)) if has_sunk else contacts.ground
