"""The edits that a retarget can make too: pins and root motion."""

from collections.abc import Sequence

from ...character import Character, Motion, RetargetError
from ...geometry.vectors import Floats
from ...retarget.contacts.floor import find_floor
from ...retarget.pins.meeting import meet_pins
from ...retarget.pins.pin import Pin
from ...retarget.root_motion.moving import move_root
from ...rig_template.pose import pose_of
from ..performer import controls_of, fit_to, performer_of
from ..result import Edit, changed_on, same_frames
from ..upright import stand_up


def adjust(character: Character, motion: Motion, pins: Sequence[Pin]) -> Edit:
    """Warp the clip through all the pins at once. Frames outside every radius stay as they are."""
    if not pins:
        raise RetargetError("There is nothing to adjust: add a pin.")
    upright = stand_up(character, [motion])
    return upright.restored(_adjust(upright.character, upright.motions[0], list(map(upright.pin, pins))))


def _adjust(character: Character, motion: Motion, pins: Sequence[Pin]) -> Edit:
    performer = performer_of(character, [motion])
    pose = pose_of(performer.rig, motion)
    floor = find_floor(pose, performer.patches, motion.fps)
    pinned = meet_pins(performer, controls_of(pose, motion.fps), pins, floor.heights, motion.fps)
    warped = changed_on(pinned.free, motion, performer.motion(pinned.controls, motion.fps))
    return Edit(warped, same_frames(motion), tuple(pinned.warnings), tuple(pinned.misses.values()))


def root(character: Character, motion: Motion, to: str = "bone", travel: Floats | None = None) -> Edit:
    """Move the travel and the heading to the root "bone", the "object" or the "hips", or drop them to run "in_place".

    `travel` is that of the motion's `Clip`.
    """
    upright = stand_up(character, [motion])
    rooted = move_root(
        fit_to(upright.character, upright.motions), upright.motions[0], to, None if upright.axis else travel
    )
    return upright.restored(Edit(rooted.motion, same_frames(motion), travel=rooted.travel))
