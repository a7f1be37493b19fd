"""Repair, as an edit of a character's own clip."""

from ...character import Character, Motion
from ...retarget.repair import steps
from ..result import Edit, same_frames
from ..upright import stand_up


def repair(character: Character, motion: Motion) -> Edit:
    """Mend a broken capture. The edit's `repairs` say what has changed; a clean clip has none, and stays as it is."""
    upright = stand_up(character, [motion])
    repaired = steps.repair(upright.character, upright.motions[0])
    if not repaired.changes:
        return Edit(motion, same_frames(motion), repairs=())
    return upright.restored(Edit(repaired.motion, same_frames(motion), repairs=repaired.changes))
