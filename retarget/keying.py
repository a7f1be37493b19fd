"""Which of the target's bones need keys."""

import numpy as np

from ..geometry import quaternions as quat
from ..geometry.vectors import Bools, length
from ..rig_template.controls import OFFSETS, Controls
from ..rig_template.rig import Rig

NO_OFFSET = 1e-5  # leg lengths or radians


def keyed_bones(rig: Rig, controls: Controls) -> Bools:
    """(J,) those that their parents would not carry to the right place, and the ancestors of those.

    An ancestor is keyed at rest, so that a pose left on it does not move the result.
    """
    parents = rig.character.skeleton.parents
    carriers = rig.carriers[: len(parents)]
    keyed = carriers != np.where(parents < 0, -1, carriers[parents])
    if OFFSETS in controls.rotations:
        moves = length(controls.positions[OFFSETS]) + quat.angle(controls.rotations[OFFSETS])
        offset = moves.max(0)[: len(parents)] > NO_OFFSET
        keyed |= offset | (offset[parents] & (parents >= 0))
    for bone in range(len(parents) - 1, -1, -1):
        if keyed[bone] and parents[bone] >= 0:
            keyed[parents[bone]] = True
    return keyed
